"""Precision, recall and F1 of each annotator's spans, or of the members of their sets."""

from collections import defaultdict
from contextlib import suppress

import polars as pl

from lineage.model.frames import are_distinct
from lineage.model.kinds.parts import Parts
from lineage.quality.annotators.results import Marking, MarkScore
from lineage.quality.spans.tagging import TooManySpansError
from lineage.quality.spans.weighing import SPAN, WeighedSpans

_VOTE = ["id", "annotator"]
_MARK = [*_VOTE, "part"]


def against_gold(votes: pl.DataFrame, gold: pl.DataFrame, kind: Parts) -> dict[str, Marking]:
    """`gold` has id, label and deciders. Nobody is scored on a row that they decided."""
    judged = votes.select(_VOTE).join(gold, on="id")
    judged = judged.filter(~pl.col("deciders").list.contains(pl.col("annotator")).fill_null(False))
    return _scored(kind.parts(votes), kind.parts(judged), judged, kind)


def against_others(
    votes: pl.DataFrame, heard: pl.Series, kind: Parts, texts: pl.DataFrame
) -> dict[str, Marking]:
    """Each vote against what its row's other `heard` votes give, where there are any."""
    votes = votes.select(*_VOTE, "label", heard=heard)
    others = pl.col("heard").sum().over("id").cast(pl.Int64) - pl.col("heard")
    judged = votes.with_columns(others=others).filter(pl.col("others") > 0)
    said, witnesses = kind.parts(votes), votes.filter("heard")
    if kind.marks_text and said["heard"].any() and not are_distinct(witnesses["id"]):
        with suppress(TooManySpansError):
            return _scored(said, _fitted(witnesses, judged, texts), judged, kind)
    support = said.filter("heard").group_by("id", "part").len("support")
    marks = judged.join(support, on="id").join(
        said.select(*_MARK, own="heard"), on=_MARK, how="left"
    )
    backing = pl.col("support").cast(pl.Int64) - pl.col("own").fill_null(False)
    lead = 2 * backing - pl.col("others")
    # Where the others are level on a part, it is neither right nor wrong.
    said = said.join(marks.filter(lead == 0), on=_MARK, how="anti")
    return _scored(said, marks.filter(lead > 0), judged, kind)


def _fitted(witnesses: pl.DataFrame, judged: pl.DataFrame, texts: pl.DataFrame) -> pl.DataFrame:
    """The others are weighed, since a plain majority misses spans, and would blame the thorough."""
    model = WeighedSpans(witnesses, witnesses.select("id", "label").clear(), texts)
    unheard = judged.filter(~pl.col("heard")).select(_VOTE).join(model.likeliest()[0], on="id")
    return pl.concat(
        spans.select(*_VOTE, part=pl.struct(SPAN)) for spans in (model.by_the_others(), unheard)
    )


def _scored(
    said: pl.DataFrame, expected: pl.DataFrame, judged: pl.DataFrame, kind: Parts
) -> dict[str, Marking]:
    said, expected = (
        marks.join(judged, on=_VOTE, how="semi").select(_MARK) for marks in (said, expected)
    )
    marks = said.with_columns(given=True).join(
        expected.with_columns(expected=True), on=_MARK, how="full", coalesce=True
    )
    label = pl.col("part").struct.field("label") if kind.marks_text else pl.col("part")
    counts = marks.group_by("annotator", label.alias("label")).agg(
        pl.sum("given", "expected"), correct=(pl.col("given") & pl.col("expected")).sum()
    )
    classes = defaultdict[str, dict[str, MarkScore]](dict)
    for annotator, name, *numbers in counts.sort("label").iter_rows():
        classes[annotator][name] = MarkScore.of(*numbers)
    rows = judged["annotator"].value_counts().iter_rows()
    return {name: Marking(count, _overall(classes[name]), classes[name]) for name, count in rows}


def _overall(classes: dict[str, MarkScore]) -> MarkScore:
    names = ("given", "expected", "correct")
    return MarkScore.of(*(sum(getattr(each, n) for each in classes.values()) for n in names))
