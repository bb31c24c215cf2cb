"""Count the spans that were added, removed, retyped and moved between two columns of labels.

All spans are laid on one line and sorted, so each is compared only with its neighbours.
"""

import polars as pl

_STORED = pl.List(
    pl.Struct({"on": pl.String, "start": pl.Int64, "end": pl.Int64, "label": pl.String})
)
_start, _end, _label, _is_new = map(pl.col, ("start", "end", "label", "is_new"))


def span_counts(old: pl.Series, new: pl.Series) -> pl.DataFrame:
    """change, old, new and spans: how many of each class changed in each way.

    A span of `old` is `retyped` if one of `new` has its bounds, and `moved` if one overlaps it.
    Those of `new` that overlap one are `moved_to`. Spans that both have are left out first.
    """
    spans = _on_one_line(pl.concat([_spans(old, is_new=False), _spans(new, is_new=True)]))
    spans = spans.filter(~_repeats(*spans.columns)).filter(~_has_twin("start", "end", "label"))
    shares_bounds = _has_twin("start", "end")
    gone, come = (_numbered(spans.filter(shares_bounds, is_new=side)) for side in (False, True))
    twins = ["start", "end", "nth"]
    retyped = gone.join(come, on=twins, suffix=" new")
    left = (a.join(b, on=twins, how="anti").drop("nth") for a, b in ((gone, come), (come, gone)))
    rest = pl.concat([spans.filter(~shares_bounds), *left]).sort("start", "end")
    way = (
        pl.when(_is_new)
        .then(pl.when(_overlaps(~_is_new)).then(pl.lit("moved_to")).otherwise(pl.lit("added")))
        .otherwise(pl.when(_overlaps(_is_new)).then(pl.lit("moved")).otherwise(pl.lit("removed")))
    )
    was, now = pl.when(~_is_new).then(_label), pl.when(_is_new).then(_label)
    changes = [
        retyped.select(change=pl.lit("retyped"), old=_label, new="label new"),
        rest.select(change=way, old=was, new=now),
    ]
    counts = pl.concat(changes).group_by("change", "old", "new").len("spans")
    return counts.sort("spans", "old", "new", descending=[True, False, False])


def _spans(labels: pl.Series, is_new: bool) -> pl.DataFrame:
    """A line a span. A missing label and an abstention have none."""
    rows = (
        labels.to_frame("span").with_row_index("row").filter(pl.col("span").str.starts_with("[{"))
    )
    spans = rows.with_columns(pl.col("span").str.json_decode(_STORED), is_new=is_new)
    return spans.explode("span").unnest("span")


def _on_one_line(spans: pl.DataFrame) -> pl.DataFrame:
    """Sorted, with offsets that count as if every text of every row followed the one before."""
    on = pl.col("on").rank("dense").fill_null(0).cast(pl.Int64)
    before = (pl.col("row") * (on.max() + 1) + on) * (_end.max() + 1)
    return spans.select(_start + before, _end + before, _label, _is_new).sort(pl.all())


def _repeats(*names: str) -> pl.Expr:
    return pl.all_horizontal(pl.col(name).eq_missing(pl.col(name).shift()) for name in names)


def _has_twin(*names: str) -> pl.Expr:
    return _repeats(*names) | _repeats(*names).shift(-1, fill_value=False)


def _numbered(spans: pl.DataFrame) -> pl.DataFrame:
    """`nth` tells apart those with the same bounds."""
    place = pl.int_range(pl.len())
    first = pl.when(~_repeats("start", "end")).then(place).forward_fill()
    return spans.with_columns(nth=place - first)


def _overlaps(is_other: pl.Expr) -> pl.Expr:
    reached = pl.when(is_other).then(_end).otherwise(0).cum_max()
    return (reached > _start) | (pl.when(is_other).then(_start).backward_fill() < _end)
