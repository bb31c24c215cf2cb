"""Where a model errs: by class and subgroup, on a scale, and between two answers."""

import math

import numpy as np
import polars as pl

from lineage.model.columns import Task
from lineage.model.intervals import Z, wilson
from lineage.model.kinds.base import class_names, kind_of
from lineage.quality.arrays import Codes, Floats, Mask
from lineage.quality.judging.panel import Panel
from lineage.quality.judging.results import Interval, OnScale, Part, Pick

_weight, _paired = pl.col("weight"), pl.col("paired")


def compared(panel: Panel, said: Codes) -> pl.DataFrame:
    """A line for each vote on the model's rows, with its distance from the model and from a second
    person. Every row weighs the same, however many have voted on it."""
    kept = np.flatnonzero((said >= 0)[panel.row])
    row, label = panel.row[kept], panel.label[kept]
    voters = panel.voters[row]
    votes = {
        "row": row,
        "label": label,
        "said": said[row],
        "weight": 1 / voters,
        "paired": (voters > 1) / voters,
        "model": panel.labels.distance(said[row], label),
        "people": panel.from_others[kept] / (voters - 1).clip(1),
    }
    return pl.DataFrame(votes)


def by_class(votes: pl.DataFrame, panel: Panel, task: Task) -> tuple[Part, ...]:
    if not (kind := kind_of(task)).names_classes or kind.is_sequence:
        return ()
    names = panel.labels.names
    votes = votes.with_columns(name=class_names(names, task).list.unique().gather(votes["label"]))
    votes = votes.filter(pl.col("name").list.len() > 0).explode("name")
    instead = {}
    if kind.is_one_class:
        wrong = votes.filter(pl.col("said") != pl.col("label")).group_by("name", "said")
        commonest = wrong.agg(_weight.sum().round(9)).sort("weight", "said")
        instead = dict(zip(commonest["name"], names.gather(commonest["said"]), strict=True))
    return parts(votes, panel, instead)


def parts(votes: pl.DataFrame, panel: Panel, instead: dict[str, str]) -> tuple[Part, ...]:
    """The figures of the votes with each `name`, the model's worst first."""
    rows = votes.group_by("name", "row").agg(
        pl.col("weight", "paired").sum(),
        model=(_weight * pl.col("model")).sum(),
        people=(_paired * pl.col("people")).sum(),
        gap=(_paired * (pl.col("model") - pl.col("people"))).sum(),
    )
    gap = pl.col("gap").sum() / _paired.sum()
    totals = rows.group_by("name").agg(
        rows=pl.len(),
        model=pl.col("model").sum() / _weight.sum(),
        people=pl.col("people").sum() / _paired.sum(),
        gap=gap,
        squares=((pl.col("gap") - gap * _paired) ** 2).sum(),
        paired=_paired.sum(),
    )
    lag = -pl.col("gap", "model").round(9)
    worst_first = totals.fill_nan(None).sort(lag, "name", nulls_last=True)
    on_scale = panel.labels.values is not None
    return tuple(
        Part(name, count, *_figures(*distances, on_scale=on_scale), instead.get(name))
        for name, count, *distances in worst_first.iter_rows()
    )


def _figures(
    model: float, people: float | None, gap: float, squares: float, paired: float, *, on_scale: bool
) -> tuple[float, float | None, float | None, Interval | None]:
    """Mean distances as agreement, or on a scale as a root of the mean square."""

    def figure(distance: float) -> float:
        return math.sqrt(max(distance, 0)) if on_scale else min(max(1 - distance, 0), 1)

    if people is None:
        return figure(model), None, None, None
    # A made-up row each way keeps a few rows from looking like certainty.
    reach = Z * math.sqrt(squares + 2 * (max(people, model) ** 2 if on_scale else 1)) / paired
    gaps = gap, gap - reach, gap + reach
    # A second person's agreement is uncertain too, so it does not bound the interval.
    difference, *ends = (
        figure(people + each) - figure(people) if on_scale else min(max(0 - each, -1), 1)
        for each in gaps
    )
    return figure(model), figure(people), difference, (min(ends), max(ends))


def on_scale(panel: Panel, said: Codes, values: Floats) -> OnScale:
    own, rows = values[panel.label], said >= 0
    totals = panel.row_sums(own)
    model, mean = values[said[rows]], (totals / panel.voters)[rows]
    bias, interval = float(np.mean(model - mean)), None
    if len(model) > 1:
        reach = Z * float(np.std(model - mean, ddof=1)) / math.sqrt(len(model))
        interval = bias - reach, bias + reach
    shared = (rows & (panel.voters > 1))[panel.row]
    others = (totals[panel.row] - own)[shared] / (panel.voters[panel.row][shared] - 1)
    return OnScale(bias, interval, _spearman(model, mean), _spearman(own[shared], others))


def _spearman(first: Floats, second: Floats) -> float | None:
    # Equal means must tie, in whichever order their votes were summed.
    pairs = pl.DataFrame({"a": first, "b": second}).select(pl.all().round_sig_figs(12))
    found = pairs.select(pl.corr("a", "b", method="spearman").fill_nan(None)).item()
    return None if found is None else float(found)


def picks(panel: Panel, said: Codes, side_of: Codes, favoured: Codes) -> Pick | None:
    """How often the `favoured` answer of each row wins. `side_of` each label is 0, 1 or -1."""

    def share(labels: Codes, rows: Codes, among: Mask) -> tuple[int, float | None]:
        side, wanted = side_of[labels], favoured[rows]
        counts = among & (side >= 0) & (wanted >= 0)
        return int(counts.sum()), float(np.mean((side == wanted)[counts])) if counts.any() else None

    rows, model = share(said, np.arange(len(said)), said >= 0)
    if model is None:
        return None
    people = share(panel.label, panel.row, said[panel.row] >= 0)[1]
    return Pick(rows, model, wilson(model, rows), people)
