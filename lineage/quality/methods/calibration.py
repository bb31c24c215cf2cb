"""Confidence that allows for annotators who err together. It never changes which class leads.

A fit takes a row's n votes for n independent witnesses. If their errors correlate by r, they are
worth n / (1 + (n - 1) * r), so the row's log-odds are divided by that design effect
(Kish 1965, Survey Sampling).

Rows that mislead nearly everyone leave no trace in the votes. They are taken to be a tenth as
common as the errors that the fit itself expects, and every posterior is flattened by that much.
"""

import numpy as np

from lineage.quality.arrays import Floats
from lineage.quality.methods.ballots import Ballots
from lineage.quality.methods.posteriors import anchored, normalized

# Errors are measured against the fitted classes, which follow the votes and so hide most of r.
_HIDDEN_CORRELATION = 4
_UNSEEN_ERRORS = 0.1


def calibrated(ballots: Ballots, log_joint: Floats, rates: Floats) -> Floats:
    """The posteriors, from log P(a row's class and its votes) and the annotators' matrices."""
    classes = len(ballots.classes)
    measured = _error_correlation(ballots, normalized(ballots, log_joint)[0], rates)
    correlation = np.clip(_HIDDEN_CORRELATION * measured, 0, 1)
    design_effect = 1 + (ballots.votes_a_row[:, None] - 1) * correlation
    posteriors, _ = normalized(ballots, log_joint / design_effect)
    errors = 1 - posteriors.max(axis=1)[ballots.anchor < 0]
    flattening = _UNSEEN_ERRORS * errors.sum() / max(len(errors), 1) * classes / (classes - 1)
    return anchored(ballots, (1 - flattening) * posteriors + flattening / classes)


def _error_correlation(ballots: Ballots, posteriors: Floats, rates: Floats) -> float:
    """Of being right, between two votes on one row, beyond what their annotators' rates explain."""
    answers = ballots.answers
    right = answers.label[:, None] == np.arange(len(ballots.classes))
    surprises = right - np.einsum("jkk->jk", rates)[answers.annotator]
    alone = np.einsum("ik,ik->i", posteriors, answers.given @ surprises**2)
    together = np.einsum("ik,ik->", posteriors, (answers.given @ surprises) ** 2)
    return float((together - alone.sum()) / max(alone @ (ballots.votes_a_row - 1), 1e-9))
