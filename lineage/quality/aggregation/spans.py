"""Aggregate votes on spans: by the sequence model, or by a plain count of each span."""

from dataclasses import dataclass

import polars as pl

from lineage.model.columns import Task
from lineage.model.frames import aligned, among, without
from lineage.model.kinds.spans import Spans
from lineage.quality.spans.weighing import SPAN, WeighedSpans, spans_of, with_words

_KIND = Spans()


@dataclass(frozen=True)
class SpanLabels:
    """`rows` has id, label, confidence and votes; `spans` id, `SPAN`, text and probability."""

    rows: pl.DataFrame
    spans: pl.DataFrame
    converged: bool

    def probabilities(self, ids: pl.Series) -> pl.DataFrame:
        """p_spans: for each row, a JSON list with the probability of each span of its label."""
        shown = pl.col("probability").round(4).cast(pl.String).str.join(",")
        lists = aligned(ids, self.spans.group_by("id").agg(shown))
        return lists.select(p_spans="[" + pl.col("probability").fill_null("") + "]")


def weighed(votes: pl.DataFrame, known: pl.DataFrame, texts: pl.DataFrame) -> SpanLabels:
    """A row's confidence is the probability that it has exactly these spans."""
    model = WeighedSpans(votes, known, texts)
    spans, confidence = model.likeliest()
    parts = aligned(model.ids, spans.group_by("id").agg(part=pl.struct(SPAN)))["part"]
    labels = {
        "id": model.ids,
        "label": _KIND.encoded(parts.fill_null([])),
        "confidence": confidence,
    }
    return _finished(pl.DataFrame(labels), spans, votes, known, texts, model.converged)


def counted(
    votes: pl.DataFrame, known: pl.DataFrame, texts: pl.DataFrame, task: Task
) -> SpanLabels:
    """A row's confidence is the share of votes on the winning side of its closest span."""
    share = pl.col("probability")
    tallies = _KIND.tallied(votes).with_columns(probability=pl.col("support") / pl.col("votes"))
    closest = tallies.group_by("id").agg(confidence=pl.max_horizontal(share, 1 - share).min())
    rows = _KIND.compromise(votes, task).join(closest, on="id", how="left")
    rows = rows.select("id", "label", pl.col("confidence").fill_null(1.0))
    return _finished(rows, tallies.filter(share > 0.5).unnest("part"), votes, known, texts, True)


def _finished(
    rows: pl.DataFrame,
    spans: pl.DataFrame,
    votes: pl.DataFrame,
    known: pl.DataFrame,
    texts: pl.DataFrame,
    converged: bool,
) -> SpanLabels:
    """Known answers stand exactly as they were given."""
    known, columns = among(known, rows["id"]), ("id", *SPAN, "probability")
    rows = pl.concat([without(rows, known["id"]), known.with_columns(confidence=1.0)])
    sure = spans_of(known).with_columns(probability=1.0)
    spans = pl.concat(each.select(columns) for each in (without(spans, known["id"]), sure))
    cast = votes.group_by("id").agg(votes=pl.len().cast(pl.Int64))
    by_id = (pl.col("id").str.len_chars(), "id")
    spans = with_words(spans, texts).sort(*by_id, "start", "end", "label", "on")
    return SpanLabels(rows.join(cast, on="id").sort("id"), spans, converged)
