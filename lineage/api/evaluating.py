"""Scoring predictions against a version."""

from __future__ import annotations

from typing import TYPE_CHECKING, Unpack

from lineage.api.base import Base, Data
from lineage.errors import UsageError
from lineage.formats.options import Names, ReadOptions, checked, names

if TYPE_CHECKING:
    from lineage.release.evaluation.results import Evaluation

_READING = {"id", "label", "task", "label_separator"}
_READING |= {"format", "sheet", "encoding", "delimiter", "quotes", "header"}


class Evaluating(Base):
    def evaluate(
        self,
        predictions: Data,
        *,
        at: str = "HEAD",
        where: str | None = None,
        by: Names = (),
        score: str | None = None,
        positive: str | int | None = None,
        cutoff: float | None = None,
        compare: Data | None = None,
        leaks: Data | None = None,
        noise: float | None = None,
        resamples: int | None = None,
        seed: int = 0,
        **reading: Unpack[ReadOptions],
    ) -> Evaluation:
        """Check a file or table of predictions against a version's rows, and score it.

        A failed check raises nothing: see the result's `ok`. `label` and `score` name the columns
        of predicted labels and of scores, and `positive` the class that scores speak for.
        `compare` is a second model's predictions, `leaks` the pairs that `leak` found, and `noise`
        the share of labels that are wrong. `resamples=0` turns the intervals off.
        """
        from lineage.release.evaluation.entries import Reading
        from lineage.release.evaluation.evaluation import Settings, evaluate

        if unused := sorted(set(checked(reading)) - _READING):
            raise UsageError(f"predictions are read without the option {unused[0]}")
        return evaluate(
            *self._at(at),
            predictions,
            Reading(reading, score, None if positive is None else str(positive), cutoff),
            Settings(reading.get("task"), where, names(by), compare, leaks, noise, resamples, seed),
        )
