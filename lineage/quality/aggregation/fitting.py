"""Run an aggregation method, and return its fit in a form common to all methods."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from lineage.quality.aggregation.results import SampledParameter, Sampling
from lineage.quality.aggregation.settings import AggregationSettings, Chains
from lineage.quality.arrays import Codes, Floats
from lineage.quality.methods import auto, dawid_skene, glad, majority
from lineage.quality.methods.ballots import Ballots

# More cells of confusion matrices than this are not reported.
MOST_REPORTED = 250_000
# Posteriors this close differ only by rounding, which depends on how things are spelled.
_ROUNDING = 1e-7
_MONTE_CARLO_ERRORS = 4


@dataclass(frozen=True, eq=False)
class Fit:
    """`winner` is each row's class, or -1 for a tie. A plain count has no `posteriors`.

    `undefined` says why it is a plain count, if the method failed to be more.
    """

    winner: Codes
    confidence: Floats
    posteriors: Floats | None = None
    priors: Floats | None = None
    confusion: Floats | None = None
    abilities: Floats | None = None
    log_likelihood: float | None = None
    converged: bool = True
    sampling: Sampling | None = None
    undefined: str | None = None


def fitted(ballots: Ballots, settings: AggregationSettings, steps: Codes | None) -> Fit:
    """`steps` places the classes on a scale, if they have one."""
    if settings.bayesian is not None:
        return _sampled(ballots, settings.method, settings.bayesian)
    if settings.method == "majority":
        return Fit(*majority.winners(ballots, steps))
    if settings.method == "auto":
        if steps is not None and len(steps) > auto.LONGEST_SCALE:
            reason = f"the scale has over {auto.LONGEST_SCALE} steps"
            return Fit(*majority.winners(ballots, steps), undefined=reason)
        weighed = auto.fit(ballots, steps)
        won = _won(weighed.posteriors)
        return Fit(*won, weighed.priors, weighed.confusion, converged=weighed.converged)
    if settings.method == "dawid-skene":
        best = dawid_skene.fit(ballots)
        return Fit(
            *_won(best.posteriors),
            priors=best.priors,
            confusion=best.confusion if is_reportable(ballots) else None,
            log_likelihood=best.log_likelihood,
            converged=best.converged,
        )
    if settings.method == "glad":
        able = glad.fit(ballots)
        return Fit(
            *_won(able.posteriors),
            abilities=able.abilities,
            log_likelihood=able.log_likelihood,
            converged=able.converged,
        )
    from lineage.quality.methods import minimax  # scipy.optimize is slow to import

    found = minimax.fit(ballots, settings.ordinal)
    if found.collapsed:
        reason = "each annotator has too few votes to outweigh minimax's penalty"
        return Fit(*majority.winners(ballots, steps), undefined=reason)
    won = _won(found.posteriors, minimax.PRECISION)
    return Fit(*won, found.priors, found.confusion, converged=found.converged)


def is_reportable(ballots: Ballots) -> bool:
    _, annotators, classes = ballots.shape
    return annotators * classes**2 <= MOST_REPORTED


def _won(posteriors: Floats, margin: Floats | float = 0) -> tuple[Codes, Floats, Floats]:
    """A class wins if it leads every other by more than rounding and `margin`."""
    top = posteriors.max(axis=1, keepdims=True)
    is_tied = np.count_nonzero(posteriors >= top - margin - _ROUNDING, axis=1) > 1
    return np.where(is_tied, -1, posteriors.argmax(axis=1)), top[:, 0], posteriors


def _sampling_margin(ballots: Ballots, posteriors: Floats, errors: Floats) -> Floats:
    """Chance in sampling must not break a tie between classes that have as many votes."""
    leader = posteriors.argmax(axis=1)[:, None]
    is_level = ballots.tallies == np.take_along_axis(ballots.tallies, leader, axis=1)
    both = errors + np.take_along_axis(errors, leader, axis=1)
    return np.where(is_level, _MONTE_CARLO_ERRORS * both, 0)


def _sampled(ballots: Ballots, method: str, how: Chains) -> Fit:
    from lineage.quality.methods import bayesian_dawid_skene, bayesian_glad
    from lineage.quality.methods.sampling import GOOD_R_HAT

    classes, annotators = ballots.classes.to_list(), ballots.annotators.to_list()
    names: list[tuple[str, str | None, str | None, str | None]]
    priors = confusion = abilities = None
    if method == "glad":
        sample = bayesian_glad.fit(ballots, how.chains, how.draws, how.seed)
        names = [("ability", annotator, None, None) for annotator in annotators]
        abilities = sample.mean
    else:
        sample = bayesian_dawid_skene.fit(ballots, how.chains, how.draws, how.seed)
        names = [("prior", None, name, None) for name in classes]
        names += product(["confusion"], annotators, classes, classes)
        priors, cells = np.split(sample.mean, [len(classes)])
        confusion = cells.reshape(len(annotators), len(classes), -1)
    figures = np.column_stack([sample.mean, sample.low, sample.high, sample.r_hat, sample.ess])
    sampling = Sampling(
        **vars(how),
        thinning=sample.thinning,
        r_hat=float(sample.r_hat.max()),
        ess=float(sample.ess.min()),
        parameters=tuple(
            SampledParameter(*name, mean, (low, high), r_hat, ess)
            for name, (mean, low, high, r_hat, ess) in zip(names, figures.tolist(), strict=True)
        ),
    )
    return Fit(
        *_won(sample.posteriors, _sampling_margin(ballots, sample.posteriors, sample.errors)),
        priors=priors,
        confusion=confusion,
        abilities=abilities,
        converged=sampling.r_hat < GOOD_R_HAT,
        sampling=sampling,
    )
