"""From a task's votes and texts to the model, and from its tokens back to offsets."""

from collections.abc import Mapping

import polars as pl

from lineage.history.read.timeline import Timeline
from lineage.model.columns import keys_of
from lineage.model.frames import aligned, among
from lineage.model.kinds.spans import Spans
from lineage.quality.spans.model import SpanModel
from lineage.quality.spans.tagging import tagged

SPAN = ["start", "end", "label", "on"]
# The best annotators are those who are more precise than this share of the marks' authors.
_BEST = 0.9


def texts_of(timeline: Timeline, ids: pl.Series) -> pl.DataFrame:
    """id, and each text under its key."""
    return timeline.cells("texts", ids, keys_of(timeline.head.columns, "text"))


def spans_of(labels: pl.DataFrame) -> pl.DataFrame:
    """A line for each span of each `label`, with `SPAN` in its place."""
    return Spans().parts(labels).unnest("part")


def with_words(spans: pl.DataFrame, texts: pl.DataFrame) -> pl.DataFrame:
    """Add the `text` that each covers."""
    cells = aligned(spans["id"], texts).drop("id")
    words = pl.lit(None, pl.String)
    for number, column in enumerate(cells):
        is_on = (pl.col("on") == column.name).fill_null(number == 0)
        covered = pl.lit(column).str.slice("start", pl.col("end") - pl.col("start"))
        words = pl.when(is_on).then(covered).otherwise(words)
    return spans.with_columns(text=words)


class WeighedSpans:
    """The model, fitted to `votes` (id, annotator, label), of which some must have a span.

    `known` (id, label) are answers that it is held to. `texts` are as `texts_of` gives them.
    """

    def __init__(self, votes: pl.DataFrame, known: pl.DataFrame, texts: pl.DataFrame) -> None:
        lines = [votes.select("id", "annotator", "label"), among(known, votes["id"])]
        self._votes = pl.concat(lines, how="diagonal").sort("id", "annotator")
        self.ids = self._votes["id"].unique(maintain_order=True)
        spans = spans_of(self._votes.select("label").with_row_index("vote")).with_columns(
            pl.col("vote").cast(pl.Int64), pl.col("on").fill_null(""), type=_number("label")
        )
        row_of, annotator = self._votes.select(_number("id"), _number("annotator").fill_null(-1))
        self._tagging = tagged(spans, row_of.to_numpy(), self._texts(texts, spans["on"]))
        self._model = SpanModel(self._tagging, annotator.to_numpy(), spans["label"].n_unique())
        self.converged = bool(self._model.converged)

    def likeliest(self) -> tuple[pl.DataFrame, pl.Series]:
        """id, `SPAN` and probability of each span; and by row, that of just those spans."""
        spans, whole = self._model.spans()
        row = self._tagging.row
        spans = spans.with_columns(id=self.ids.gather(row[spans["first"].to_numpy()]))
        spans = self._in_offsets(spans.sort("probability", descending=True), "id")
        spans = spans.with_columns(trust=self._trust(spans))
        by_row = aligned(self.ids, spans.group_by("id").agg(pl.col("trust").product()))["trust"]
        spans = spans.select("id", *SPAN, pl.col("probability") * pl.col("trust"))
        return spans, pl.Series(whole) * by_row.fill_null(1)

    def _trust(self, spans: pl.DataFrame) -> pl.Series:
        """The model takes each vote against a span for an oversight, and some are right. So in the
        share of its row's votes that lack it, a span is no surer than the best annotators' are."""
        votes, key = self._votes.drop_nulls("annotator"), ["id", *SPAN]
        kept = spans.select(*key, is_kept=True)
        given = spans_of(votes).join(kept, on=key, how="left", nulls_equal=True)
        precision = pl.col("is_kept").fill_null(False).mean().over("annotator")
        best = given.select(precision.quantile(_BEST)).item()
        support = given.group_by(key).len("support")
        found = kept.join(support, on=key, how="left", nulls_equal=True, maintain_order="left")
        cast = aligned(spans["id"], votes.group_by("id").len())["len"]
        return 1 - (1 - (best or 0)) * (1 - found["support"].fill_null(0) / cast)

    def by_the_others(self) -> pl.DataFrame:
        """id, annotator and `SPAN`: what each one's rows would have without their vote."""
        spans = pl.concat(self._model.spans_without_each())
        spans = spans.hstack(self._votes.select("id", "annotator")[spans["vote"]])
        return self._in_offsets(spans, "vote").select("id", "annotator", *SPAN)

    def _texts(self, texts: pl.DataFrame, used: pl.Series) -> Mapping[str, pl.Series]:
        """A span that names no text is on the first. Rows may have none."""
        cells = aligned(self.ids, texts).drop("id")
        none = pl.repeat(None, len(self.ids), dtype=pl.String, eager=True)
        first = next(iter(cells.columns), "")
        return {on: cells.get_column(on or first, default=none) for on in used.unique().sort()}

    def _in_offsets(self, spans: pl.DataFrame, owner: str) -> pl.DataFrame:
        """Offsets that differ only by spaces are one token's edge. The commonest is taken."""
        given = self._tagging.spans

        def commonest(key: str, *values: str) -> pl.DataFrame:
            counts = given.group_by(key, *values).len().sort(-pl.col("len").cast(int), *values)
            return counts.unique(key, keep="first").drop("len")

        for key, *values in (("first", "on", "start"), ("stop", "end"), ("type", "label")):
            spans = spans.join(commonest(key, *values), on=key, maintain_order="left")
        # Layers are fitted apart, and two may find the same span.
        spans = spans.unique([owner, *SPAN], keep="first", maintain_order=True)
        return spans.with_columns(pl.col("on").replace("", None))


def _number(column: str) -> pl.Expr:
    return pl.col(column).rank("dense").cast(pl.Int64) - 1
