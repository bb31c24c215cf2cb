"""Percentile intervals from resampled rows, and the paired comparison of two models."""

from collections.abc import Sequence

import numpy as np

from lineage.leakage.arrays import Array
from lineage.model import progress
from lineage.release.evaluation.metrics import METRICS, Figures, Scorer
from lineage.release.evaluation.results import Difference, Interval

MOST_RESAMPLES = 100_000
_LARGE = 200_000
_USUAL, _FEWEST, _ROWS_IN_ALL = 1_000, 200, 20_000_000
_PLACES = 12


def usual_resamples(rows: int, columns: int) -> int:
    """Fewer as the rows grow, and none where the intervals would be narrow and slow."""
    size = rows * max(1, columns // 10)  # each class's probabilities are ranked on their own
    return 0 if size > _LARGE else min(_USUAL, max(_FEWEST, _ROWS_IN_ALL // max(size, 1)))


def resampled(scorers: Sequence[Scorer], resamples: int, seed: int) -> list[Figures]:
    """Each scorer's figures, with a first axis of resamples. They all see the same draws."""
    random, rows = np.random.default_rng(seed), scorers[0].height
    drawn: list[list[Figures]] = [[] for _ in scorers]
    with progress.step("Resampling", resamples) as advance:
        for _ in range(resamples):
            weights = np.bincount(random.integers(rows, size=rows), minlength=rows).astype(float)
            for figures, scorer in zip(drawn, scorers, strict=True):
                figures.append(scorer.figures(weights))
            advance(1)
    return [
        {name: np.array([each[name] for each in figures]) for name in figures[0]} if figures else {}
        for figures in drawn
    ]


def number(figure: float | Array) -> float | None:
    """Rounded, so that the order in which rows were summed does not show."""
    return round(float(figure), _PLACES) + 0.0 if np.isfinite(figure) else None


def interval(samples: Array | None) -> Interval | None:
    """Of the resamples in which the figure is defined, if most are."""
    if samples is None or 2 * len(defined := samples[np.isfinite(samples)]) <= len(samples):
        return None
    return Interval(*np.quantile(defined, [0.025, 0.975]).round(_PLACES).tolist())


def differences(first: Scorer, second: Scorer, resamples: int, seed: int) -> dict[str, Difference]:
    ours, theirs = first.figures(), second.figures()
    our_samples, their_samples = resampled([first, second], resamples, seed)
    found = {}
    for name in METRICS:
        a, b = number(ours.get(name, np.nan)), number(theirs.get(name, np.nan))
        if a is None or b is None:
            continue
        gaps = (our_samples[name] - their_samples[name]).round(_PLACES) if resamples else None
        span, p_value = interval(gaps), None
        if gaps is not None and span is not None:
            against = min(np.count_nonzero(gaps <= 0), np.count_nonzero(gaps >= 0))
            p_value = min(1.0, float(2 * (against + 1) / (np.isfinite(gaps).sum() + 1)))
        found[name] = Difference(a, b, round(a - b, _PLACES), span, p_value)
    return found


def mcnemar(only_first: int, only_second: int) -> float:
    """The exact two-sided test, on the rows that just one of the two gets right."""
    from scipy.special import bdtr

    return min(1.0, 2 * float(bdtr(min(only_first, only_second), only_first + only_second, 0.5)))
