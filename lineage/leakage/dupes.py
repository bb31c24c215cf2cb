"""Finding the rows of one dataset that repeat each other."""

from pathlib import Path

import numpy as np
import polars as pl

from lineage.errors import InputError, counted, quoted
from lineage.formats.records import trimmed
from lineage.leakage.arrays import Array
from lineage.leakage.bands import bands, comparable_labels, labels_agree, whole_text_kind
from lineage.leakage.contained_rows import ContainedRows
from lineage.leakage.dataset import Dataset
from lineage.leakage.distinct_texts import DistinctTexts
from lineage.leakage.dupes_search import near_texts
from lineage.leakage.groups import unchained_groups
from lineage.leakage.inputs import extra_name, in_own_offsets
from lineage.leakage.paraphrases import paraphrases_within
from lineage.leakage.results import LABELS_AGREE, OTHER_TEXT, TEXT, DupesReport, LeakSettings
from lineage.leakage.workers import Workers

_COLUMNS = ("id", "other_id", "kind", "distance", "label", "other_label", "group")


def find_dupes(
    dataset: Dataset,
    settings: LeakSettings,
    across: str | None,
    exhaustive: bool | None,
    workers: Workers,
    store: Path,
) -> DupesReport:
    rows, warnings = dataset.rows, list[str]()
    if across is not None:
        rows, warnings = _with_sides(rows, across, dataset.name)
    texts = DistinctTexts.of(rows["text"], settings.raw)
    members = texts.members
    if across is not None:
        members = members.with_columns(rows["across"][members["place"]])
    kin = np.arange(len(texts)) if across is None else _kin(members)
    near, coverage = near_texts(texts, kin, settings, exhaustive, workers)
    if settings.semantic:
        alike = paraphrases_within(rows["text"], texts, kin, settings, store)
        near = pl.concat([near, alike.join(near, on=["row", "other"], how="anti").drop("cosine")])
    links = _links(texts, near) if across is None else _links_across(members, near)

    groups = _groups(rows, members, near, pl.concat([links["place"], links["other_place"]]))
    if settings.contained:
        inside = ContainedRows(rows["text"], texts, settings)
        links = pl.concat([links, inside.links(members, near, coverage, workers)], how="diagonal")
        warnings += inside.matcher.warnings

    both_ends = pl.concat(
        links.select(pl.col(end).alias("place"), "distance") for end in ("place", "other_place")
    )
    pairs = _listed(rows, links, groups)
    if settings.contained:
        kind = pl.when(pl.col("start").is_null()).then("kind").otherwise(pl.lit("contained"))
        pairs = in_own_offsets(
            pairs.with_columns(dataset.untidied[pairs["other_place"]], kind=kind)
        )
    if settings.semantic:
        pairs = _with_cosines(pairs, members, alike, settings.threshold)
    return DupesReport(
        **dataset.described(),
        **coverage.described(),
        matched_rows=both_ends["place"].n_unique(),
        pair_count=pairs.height,
        bands=bands(pairs, ["place", "other_place"], settings),
        settings=settings,
        read=dataset.read,
        warnings=(*dataset.notes, *warnings, *coverage.warnings(settings.max_pairs)),
        across=across,
        group_count=groups["group"].n_unique(),
        conflicting_groups=groups.filter("conflict")["group"].n_unique(),
        _groups=groups.drop("place"),
        _nearest=coverage.nearest(rows["id"], both_ends, settings.threshold),
        _pairs=pairs.select(
            *_COLUMNS,
            *(("start", "end") if settings.contained else ()),
            *(("cosine",) if settings.semantic else ()),
            *(() if across is None else ("across", "other_across")),
            TEXT,
            OTHER_TEXT,
            LABELS_AGREE,
        ),
    )


def _with_cosines(
    pairs: pl.DataFrame, members: pl.DataFrame, alike: pl.DataFrame, threshold: float
) -> pl.DataFrame:
    ends = [
        pl.col(end).replace_strict(members["place"], members["number"], return_dtype=pl.Int64)
        for end in ("place", "other_place")
    ]
    pairs = pairs.with_columns(row=pl.max_horizontal(ends), other=pl.min_horizontal(ends))
    pairs = pairs.join(
        alike.drop("distance"), on=["row", "other"], how="left", maintain_order="left"
    )
    is_paraphrase = pl.col("distance") >= threshold
    return pairs.with_columns(
        kind=pl.when(is_paraphrase).then(pl.lit("semantic")).otherwise("kind")
    )


def _with_sides(rows: pl.DataFrame, across: str, name: str) -> tuple[pl.DataFrame, list[str]]:
    """`rows` with their value in `across`. One that has none is compared as if it had no text."""
    sides = trimmed(rows[extra_name(0)]).alias("across")
    rows = rows.with_columns(
        sides, text=pl.when(sides.is_not_null()).then("text").otherwise(pl.lit(""))
    )
    if rows.filter(pl.col("text") != "")["across"].n_unique() < 2:
        raise InputError(
            f"{quoted(across)} has fewer than two values in the rows of {name} that have text",
            "--across takes a column that parts the rows, such as train and test.",
        )
    unplaced = f"{counted(sides.null_count(), 'row')} with no {quoted(across)} went unchecked."
    return rows, [unplaced] if sides.has_nulls() else []


def _kin(members: pl.DataFrame) -> Array:
    """Texts that stand on one and the same side are kin; one on several sides has no kin."""
    texts = members.group_by("number").agg(pl.col("across").first(), sides=pl.n_unique("across"))
    side = pl.col("across").rank("dense").cast(pl.Int64) + pl.len()
    kin = pl.when(pl.col("sides") == 1).then(side).otherwise("number")
    return texts.sort("number").select(kin).to_series().to_numpy()


def _links(texts: DistinctTexts, near: pl.DataFrame) -> pl.DataFrame:
    """Equal rows each against the first of them, which then stands for them all."""
    members, firsts = texts.members, texts.firsts()
    equal = members.select("place", other_place=firsts[members["number"]], distance=0.0)
    unequal = near.select(place=firsts[near["row"]], other_place=firsts[near["other"]])
    return pl.concat(
        [equal.filter(pl.col("place") != pl.col("other_place")), unequal.hstack([near["distance"]])]
    )


def _links_across(members: pl.DataFrame, near: pl.DataFrame) -> pl.DataFrame:
    """Each row against the first row of a matching text that is on another side.

    The first row of each text and side has all its pairs; a repeat of it has only the nearest.
    """
    members = members.with_columns(leads=pl.struct("number", "across").is_first_distinct())
    leaders = members.filter("leads")
    # Of any two sides, one is not the row's own.
    targets = leaders.filter(pl.int_range(pl.len()).over("number") < 2).select(
        other="number", other_place="place", other_across="across"
    )
    numbers = leaders["number"].unique()
    matching = pl.concat(
        [
            pl.DataFrame({"row": numbers, "other": numbers}).with_columns(distance=0.0),
            near,
            near.select(row="other", other="row", distance="distance"),
        ]
    )
    led = (
        leaders.join(matching, left_on="number", right_on="row")
        .join(targets, on="other")
        .filter(pl.col("across") != pl.col("other_across"))
        .sort("place", "distance", "other_place")
        .filter(pl.struct("place", "other").is_first_distinct())
    )
    nearest = led.filter(pl.col("place").is_first_distinct()).drop("place")
    repeats = members.filter(~pl.col("leads")).join(nearest, on=["number", "across"])
    return (
        pl.concat(each.select("place", "other_place", "distance") for each in (led, repeats))
        .with_columns(
            place=pl.max_horizontal("place", "other_place"),
            other_place=pl.min_horizontal("place", "other_place"),
        )
        .unique(["place", "other_place"])
    )


def _groups(
    rows: pl.DataFrame, members: pl.DataFrame, near: pl.DataFrame, matched: pl.Series
) -> pl.DataFrame:
    """The matched rows that share a group with another, numbered from 1 in the rows' order."""
    numbers = members["number"].to_numpy()
    grouped = (
        members.select("place", group=pl.Series(unchained_groups(numbers.max() + 1, near)[numbers]))
        .filter(pl.col("place").is_in(matched.implode()))
        .filter(pl.len().over("group") > 1)
        .with_columns(pl.col("group").rank("dense").cast(pl.Int64))
        .sort("group", "place")
    )
    own = rows[grouped["place"]]
    return grouped.with_columns(
        own["id"], own["label"], conflict=comparable_labels(own["label"])
    ).with_columns(pl.col("conflict").drop_nulls().n_unique().over("group") > 1)


def _listed(rows: pl.DataFrame, links: pl.DataFrame, groups: pl.DataFrame) -> pl.DataFrame:
    links = links.sort("place", "distance", "other_place")
    rows = rows.with_columns(
        pl.repeat(None, rows.height, dtype=pl.Int64, eager=True)
        .scatter(groups["place"], groups["group"])
        .alias("group")
    )
    own = rows[links["place"]].rename({"text": TEXT})
    other = rows[links["other_place"]].rename(lambda name: f"other_{name}")
    other = other.rename({"other_text": OTHER_TEXT})
    return links.with_columns(
        *own, *other, labels_agree(own["label"], other["other_label"])
    ).with_columns(
        kind=whole_text_kind(),
        group=pl.when(pl.col("group") == pl.col("other_group")).then("group"),
    )
