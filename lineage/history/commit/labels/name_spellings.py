"""One spelling for each annotator and guideline: `Ann1` is the store's `ann1`."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import polars as pl

from lineage.errors import InputError, listed, quoted
from lineage.formats.records.reading import Records
from lineage.history.commit.settings import CommitSettings
from lineage.history.read.timeline import Timeline, reading_store
from lineage.model.spellings import name_keys

_annotator = pl.col("annotator")


def as_stored(settings: CommitSettings, timeline: Timeline) -> CommitSettings:
    """`settings`, with the guideline and the annotator as the store spells them."""
    guideline, annotator = settings.guideline, settings.annotator
    if guideline is not None:
        guideline = _chosen([guideline], timeline.guidelines).get(guideline, guideline)
    if annotator is not None:
        annotator = _chosen([annotator], _annotators(timeline)).get(annotator, annotator)
    return replace(settings, guideline=guideline, annotator=annotator)


def respell_guidelines(files: Sequence[Records], timeline: Timeline) -> None:
    named = {name for file in files for name in file.lines["guideline"].drop_nulls().unique()}
    if chosen := _chosen(named, timeline.guidelines):
        files[0].notes.append(f"Read the guidelines {listed(chosen)} as {listed(chosen.values())}.")
        for file in files:
            file.lines = file.lines.with_columns(pl.col("guideline").replace(chosen))


def annotator_spellings(lines: Sequence[pl.DataFrame], timeline: Timeline) -> dict[str, str]:
    """The annotators of these label lines that are another's name in a new spelling."""
    named = {name for each in lines for name in each["annotator"].drop_nulls().unique()}
    chosen = _chosen(named, _annotators(timeline)) if named else {}
    for each in lines if chosen else ():
        voters = each.filter(_annotator.is_in([*chosen, *chosen.values()]))
        rows = voters.group_by("id", voter=_annotator.replace(chosen)).agg(_annotator.unique())
        if (both := rows.filter(_annotator.list.len() > 1).sort("id")).height:
            raise InputError(
                f"the annotators {listed(sorted(both['annotator'][0]))} differ only in spelling, "
                f"but each has labelled the row {quoted(both['id'][0])}",
                "If they are one, spell the name alike. If they are two, rename one of them.",
            )
    return chosen


def _annotators(timeline: Timeline) -> list[str]:
    voters = timeline.scan("events").filter(pl.col("kind") != "set").select("annotator")
    with reading_store():
        stored = voters.unique().drop_nulls().collect()["annotator"]
    return [*stored, *timeline.aliases, *timeline.aliases.values()]


def _chosen(given: Iterable[str], stored: Iterable[str]) -> dict[str, str]:
    """Each given name that changes, with its stored spelling or else the plainest one given."""
    held = set(stored)
    if not (new := set(given) - held):
        return {}
    names = [*sorted(held, reverse=True), *sorted(sorted(new, reverse=True), key=len)]
    keys = name_keys(pl.Series(names))
    first = dict(zip(keys.reverse(), reversed(names), strict=True))
    spelled = sorted(zip(names, keys, strict=True))
    return {name: first[key] for name, key in spelled if name in new and name != first[key]}
