"""Estimate what people would say of every row, from a model's labels and a random sample.

This is power-tuned prediction-powered inference (Angelopoulos, Duchi and Zrnic 2023). With y a
person's answer and f the model's, the estimate is the sample's mean of y - w f, plus w times the
mean of f on the other rows. The weight w makes it narrowest, and is 0 for a useless model.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from lineage.model.intervals import Z, wilson
from lineage.release.stats.results import Estimate, Estimates

LEAST_SAMPLE = 10
# A small sample may show none of a good model's errors. It is taken to hide this many.
_UNSEEN_ERRORS = 2

_value = pl.col("value")


@dataclass(frozen=True)
class Sample:
    """Answers are frames of `row`, `class` and `value`; a number is the value of the class "".

    `rows` were drawn at random from a `reach` of the version's rows, and `people` answered them.
    """

    rows: pl.Series
    people: pl.DataFrame
    models: Mapping[str, pl.DataFrame]
    reach: float


def best_estimates(sample: Sample, rows: pl.Series, classes: Sequence[str]) -> Estimates | None:
    """With the model that leaves least doubt. Without `classes`, the labels are numbers."""
    found = [estimates(sample, model, rows, classes) for model in sample.models]
    return min(filter(None, found), key=_doubt, default=None)


def _doubt(found: Estimates) -> float:
    return sum((each.interval[1] - each.interval[0]) ** 2 for each in found.figures)


def estimates(
    sample: Sample, model: str, rows: pl.Series, classes: Sequence[str]
) -> Estimates | None:
    """Of `rows`, unless too few of them are in the sample, or all."""
    drawn = rows.filter(rows.is_in(sample.rows.implode()))
    if not LEAST_SAMPLE <= len(drawn) < len(rows):
        return None
    is_drawn = pl.col("row").is_in(drawn.implode())
    people = sample.people.filter(is_drawn)
    said = sample.models[model].filter(pl.col("row").is_in(rows.implode()))
    both = people.join(said, on=["row", "class"]).with_columns(_value * pl.col("value_right"))
    sums = [_sums(each) for each in (people, said.filter(is_drawn), said.filter(~is_drawn), both)]
    figures = (
        _estimate(name, len(drawn), len(rows) - len(drawn), sample.reach, sums)
        for name in [*classes, *([] if classes else [None])]
    )
    return Estimates(model, len(drawn), tuple(figures))


def _sums(answers: pl.DataFrame) -> dict[str, tuple[float, float]]:
    """Of each class's values, and of their squares."""
    found = answers.group_by("class").agg(_value.sum(), squares=(_value**2).sum())
    return {name: (total, squares) for name, total, squares in found.iter_rows()}


def _estimate(
    label: str | None,
    drawn: int,
    others: int,
    reach: float,
    sums: Sequence[Mapping[str, tuple[float, float]]],
) -> Estimate:
    (y, yy), (f, ff), (rest, rest_squares), (yf, _) = (s.get(label or "", (0, 0)) for s in sums)
    alone, rows = y / drawn, drawn + others
    of_people, of_model = max(yy / drawn - alone**2, 0), ff / drawn - (f / drawn) ** 2
    together = yf / drawn - alone * f / drawn
    overall = (ff + rest_squares - (f + rest) ** 2 / rows) / (rows - 1)
    weight = min(max(together * others / rows / overall, 0), 1) if overall > 0 else 0.0

    value = alone + weight * (rest / others - f / drawn)
    errors = max(of_people - 2 * weight * together + weight**2 * of_model, 0)
    # The square of one error: a wrong class, or a number drawn afresh.
    one_error = 2 * overall if label is None else 1
    errors = max(errors, weight**2 * _UNSEEN_ERRORS * one_error / drawn)
    of_others = max(rest_squares / others - (rest / others) ** 2, 0)
    variance = errors / drawn + weight**2 * of_others / others
    if label is None:
        spans = (_of_mean(value, variance, drawn), _of_mean(alone, of_people / drawn, drawn))
        return Estimate(None, value, spans[0], alone, spans[1], weight)
    value = min(max(value, 0), 1)
    interval = _of_share(value, variance, drawn, reach)
    return Estimate(label, value, interval, alone, _of_share(alone, 0, drawn, reach), weight)


def _of_mean(value: float, variance: float, drawn: int) -> tuple[float, float]:
    """Student's interval. The sample has given up two degrees, for the mean and the weight."""
    from scipy.special import stdtrit  # slow to import, and most runs of `stats` have no sample

    reach = float(stdtrit(drawn - 2, 0.975)) * math.sqrt(variance * drawn / (drawn - 2))
    return value - reach, value + reach


def _of_share(share: float, variance: float, drawn: int, reach: float) -> tuple[float, float]:
    """Wilson's interval reaches further than the usual one for a rare class, on the side where
    that falls short. Rows that the draw could not reach may be anything."""
    spread = share * (1 - share)
    low, high = wilson(share, spread / variance if spread and variance else drawn)
    usual = Z * math.sqrt(variance or spread / drawn)
    low, high = max(min(low, share - usual), 0), min(max(high, share + usual), 1)
    return reach * low, reach * high + 1 - reach
