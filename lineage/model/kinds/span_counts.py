"""Count the spans that were added, removed, retyped and moved between two columns of labels."""

import polars as pl

_TEXT = ["row", "on"]
_BOUNDS = [*_TEXT, "start", "end"]
_STORED = pl.List(
    pl.Struct({"on": pl.String, "start": pl.Int64, "end": pl.Int64, "label": pl.String})
)


def span_counts(old: pl.Series, new: pl.Series) -> pl.DataFrame:
    """change, old, new and spans: how many of each class changed in each way.

    A span of `old` is `retyped` if one of `new` has its bounds, and `moved` if one overlaps it.
    Those of `new` that overlap one are `moved_to`. Spans that both have are left out first.
    """
    before, after = _spans(old), _spans(new)
    gone, come = _lacking(before, after), _lacking(after, before)
    twins = [*_BOUNDS, "nth"]
    retyped = gone.join(come, on=twins, suffix=" new")
    gone, come = gone.join(come, on=twins, how="anti"), come.join(gone, on=twins, how="anti")
    label, none = pl.col("label"), pl.lit(None, pl.String)
    changes = [
        retyped.select(change=pl.lit("retyped"), old=label, new="label new"),
        _judged(gone, come, "moved", "removed").select("change", old=label, new=none),
        _judged(come, gone, "moved_to", "added").select("change", old=none, new=label),
    ]
    counts = pl.concat(changes).group_by("change", "old", "new").len("spans")
    return counts.sort("spans", "old", "new", descending=[True, False, False])


def _spans(labels: pl.Series) -> pl.DataFrame:
    """A line a span. A missing label and an abstention have none."""
    rows = (
        labels.to_frame("span").with_row_index("row").filter(pl.col("span").str.starts_with("[{"))
    )
    spans = (
        rows.with_columns(pl.col("span").str.json_decode(_STORED)).explode("span").unnest("span")
    )
    return spans.with_columns(pl.col("on").fill_null("")).unique()


def _lacking(spans: pl.DataFrame, others: pl.DataFrame) -> pl.DataFrame:
    """`nth` tells apart those with the same bounds."""
    lacking = spans.join(others, on=[*_BOUNDS, "label"], how="anti").sort(*_BOUNDS, "label")
    return lacking.with_columns(nth=pl.int_range(pl.len()).over(_BOUNDS))


def _judged(
    spans: pl.DataFrame, others: pl.DataFrame, overlapping: str, alone: str
) -> pl.DataFrame:
    spans = spans.with_row_index("number")
    pairs = spans.join(others, on=_TEXT, suffix=" other")
    met = pairs.filter(pl.col("start") < pl.col("end other"), pl.col("start other") < pl.col("end"))
    is_met = pl.col("number").is_in(met["number"].implode())
    return spans.with_columns(
        change=pl.when(is_met).then(pl.lit(overlapping)).otherwise(pl.lit(alone))
    )
