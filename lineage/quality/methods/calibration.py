"""Confidence that allows for annotators who err together. It never changes which class leads.

A fit takes a row's n votes for n independent witnesses. If their errors correlate by r, they are
worth n / (1 + (n - 1) * r), so the row's log-odds are divided by that design effect
(Kish 1965, Survey Sampling).

A few votes cannot show r: three who agree look the same whether they are right or misled together.
But what even the best annotators get wrong is mostly the row's doing, and would mislead others too.
So a row's chance of error is raised to about the best annotators' error rate, if it is below that.
This floor falls quickly as the row's votes grow, because they then show r.
"""

import numpy as np

from lineage.quality.arrays import Floats
from lineage.quality.methods.ballots import Ballots
from lineage.quality.methods.posteriors import anchored, normalized

# Errors are measured against the fitted classes, which follow the votes and so hide most of r.
_HIDDEN_CORRELATION = 4
# The best annotators are those who gave this share of the votes.
_BEST = 0.1
# So few votes cannot show that an annotator is not among the best, so half their errors count.
_UNTRIED = 8
# Up to so many votes on a row, the floor is the whole of their error rate.
_FEW_VOTES = 3


def calibrated(ballots: Ballots, log_joint: Floats, priors: Floats, rates: Floats) -> Floats:
    """The posteriors, from log P(a row's class and its votes) and the annotators' matrices."""
    votes, chance = ballots.votes_a_row[:, None], 1 / len(ballots.classes)
    measured = _error_correlation(ballots, normalized(ballots, log_joint)[0], rates)
    correlation = np.clip(_HIDDEN_CORRELATION * measured, 0, 1)
    posteriors, _ = normalized(ballots, log_joint / (1 + (votes - 1) * correlation))

    # Error rates here are shares of what guessing gets wrong, so at 1 no class would lead.
    volumes = np.bincount(ballots.annotator)
    errors = (1 - np.einsum("jkk,k->j", rates, priors)) * volumes / (volumes + _UNTRIED)
    of_the_best = min(np.quantile(errors[ballots.annotator], _BEST) / (1 - chance), 0.99)
    floor = of_the_best * np.minimum(_FEW_VOTES / votes, 1) ** 2
    doubt = np.minimum((1 - posteriors.max(axis=1, keepdims=True)) / (1 - chance), 1 - 1e-9)
    # A smooth maximum of the two, so that the surer of two rows stays the surer.
    raised = np.sqrt(doubt**2 + floor**2 * (1 - doubt**2))
    return anchored(ballots, chance + (posteriors - chance) * (1 - raised) / (1 - doubt))


def _error_correlation(ballots: Ballots, posteriors: Floats, rates: Floats) -> float:
    """Of being right, between two votes on one row, beyond what their annotators' rates explain."""
    answers = ballots.answers
    right = answers.label[:, None] == np.arange(len(ballots.classes))
    surprises = right - np.einsum("jkk->jk", rates)[answers.annotator]
    alone = np.einsum("ik,ik->i", posteriors, answers.given @ surprises**2)
    together = np.einsum("ik,ik->", posteriors, (answers.given @ surprises) ** 2)
    return float((together - alone.sum()) / max(alone @ (ballots.votes_a_row - 1), 1e-9))
