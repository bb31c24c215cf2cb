"""Two models on the same rows, and the same resamples of them."""

from dataclasses import replace

import numpy as np

from lineage.release.evaluation.bootstrap import PLACES, interval, number
from lineage.release.evaluation.entries import Predictions
from lineage.release.evaluation.metrics import METRICS
from lineage.release.evaluation.results import Comparison, ScoreDifference
from lineage.release.evaluation.version import Measured


def compared(second: Predictions, ours: Measured, theirs: Measured) -> Comparison:
    from scipy.special import bdtr  # slow to import

    differences = {name: each for name in METRICS if (each := _difference(name, ours, theirs))}
    result = Comparison(second.read.file, second.submission.check, len(ours.places), differences)
    we, they = ours.scorer.right, theirs.scorer.right
    if we is None or they is None:
        return result
    won, lost = int((we > they).sum()), int((we < they).sum())
    # McNemar's exact two-sided test, on the rows that just one of the two gets right.
    p_value = min(1.0, 2 * float(bdtr(min(won, lost), won + lost, 0.5)))
    return replace(result, only_first_right=won, only_second_right=lost, mcnemar_p=p_value)


def _difference(name: str, ours: Measured, theirs: Measured) -> ScoreDifference | None:
    a, b = (number(each.figures.get(name, np.nan)) for each in (ours, theirs))
    if a is None or b is None:
        return None
    gaps = np.round(ours.samples.get(name, np.empty(0)) - theirs.samples.get(name, 0), PLACES)
    span, p_value = interval(gaps), None
    if span is not None:
        against = min(np.count_nonzero(gaps <= 0), np.count_nonzero(gaps >= 0))
        p_value = min(1.0, float(2 * (against + 1) / (np.isfinite(gaps).sum() + 1)))
    return ScoreDifference(a, b, round(a - b, PLACES), span, p_value)
