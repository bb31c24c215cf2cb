"""Estimate how label noise affects a measured accuracy.

Let a share e of the labels be wrong, each as likely to be any of the other k - 1 classes, whatever
the model says. A model of true accuracy a then measures a(1 - e) + (1 - a)e / (k - 1).
"""

from lineage.errors import UsageError
from lineage.model.kinds.base import kind_of
from lineage.release.evaluation.answers import TrueLabels
from lineage.release.evaluation.results import Evaluation, Interval, Noise


def under_noise(rate: float, answers: TrueLabels, scored: Evaluation) -> Noise:
    if not answers.one_a_row:
        plural = "numbers" if answers.kind == "numbers" else kind_of(answers.task).plural
        raise UsageError(f"--noise corrects the accuracy of predicted classes, not of {plural}")
    if "accuracy" not in scored.metrics:
        raise UsageError("--noise corrects the accuracy of predicted classes, and none is here")
    accuracy, interval = scored.metrics["accuracy"], scored.intervals.get("accuracy")
    others = max(len(answers.classes), 2) - 1
    if not 0 <= rate < others / (others + 1):
        raise UsageError(
            f"with {others + 1} classes, --noise must be at least 0 and below "
            f"{others / (others + 1):.4g}, where labels say nothing",
            "Give the share of wrong labels, such as 0.05.",
        )

    def corrected(measured: float) -> float:
        return min(1.0, max(0.0, (measured - rate / others) / (1 - rate - rate / others)))

    span = interval and Interval(corrected(interval.low), corrected(interval.high))
    return Noise(rate, 1 - rate, corrected(accuracy), span)
