"""Out-of-fold probabilities from a linear model on character n-grams."""

import warnings

import numpy as np
import polars as pl
from scipy.optimize import minimize
from scipy.special import softmax
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.svm import LinearSVC

from lineage.model import progress
from lineage.quality.arrays import Array
from lineage.quality.audit.ngrams import features, prepared

# Training takes characters times classes, so beyond these it learns from a sample of the rows.
_MOST_WORK, _FEWEST_CHARACTERS, _MOST_CHARACTERS = 200_000_000, 1_500_000, 6_000_000
_SAMPLED_OF_EACH_CLASS = 20
_MOST_FEATURES = 100_000
_BATCH_CHARACTERS = 1_000_000
_CALIBRATED_CELLS = 1_000_000
_FEWEST_EXAMPLES = 2
# The score of a class that a model has not seen, which gives it no probability.
_UNSEEN = -1e4


def out_of_fold(texts: pl.DataFrame, labels: Array, folds: Array) -> tuple[Array, Array]:
    """Whether each row could be judged, and the probabilities of those that could.

    One cannot if the other folds have hardly any row of its class, or no other class.
    """
    texts, width = prepared(texts), labels.max() + 1
    lengths = texts.select(pl.all().str.len_chars()).sum_horizontal().to_numpy() * texts.width
    sample = _sample(labels, lengths)
    known = features(texts[sample])
    spread = np.bincount(known.indices, minlength=known.shape[1])
    used = np.sort(np.argsort(-spread, kind="stable")[: min(_MOST_FEATURES, (spread > 1).sum())])
    weighting = TfidfTransformer()
    known = weighting.fit_transform(known[:, used])

    scores, judged = np.full((len(labels), width), _UNSEEN), np.zeros(len(labels), bool)
    with progress.step("Learning the labels", len(labels)) as advance:
        for fold in np.unique(folds):
            held_out, training = np.flatnonzero(folds == fold), folds[sample] != fold
            examples = np.bincount(labels[sample][training], minlength=width)
            if np.count_nonzero(examples) < 2:
                continue
            model = LinearSVC(C=0.3, dual=True, tol=0.3, max_iter=100, random_state=0)
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                model.fit(known[training], labels[sample][training])
            judged[held_out] = examples[labels[held_out]] >= _FEWEST_EXAMPLES
            for rows in _batches(held_out, lengths):
                found = model.decision_function(weighting.transform(features(texts[rows])[:, used]))
                found = np.column_stack([-found, found]) if found.ndim == 1 else found
                scores[np.ix_(rows, model.classes_)] = found
                advance(len(rows))
    scores = scores if judged.all() else scores[judged]
    return judged, _calibrated(scores, labels[judged]) if judged.any() else scores


def _sample(labels: Array, lengths: Array) -> Array:
    """The rows to learn from: the same share of each class, but never very few of a rare one."""
    budget = np.clip(_MOST_WORK / (labels.max() + 1), _FEWEST_CHARACTERS, _MOST_CHARACTERS)
    sizes = np.bincount(labels)
    wanted = np.maximum(sizes * budget / lengths.sum(), _SAMPLED_OF_EACH_CLASS)
    # A stream of its own: the draws that made the folds would put the whole sample in one.
    draws = np.random.PCG64(0).jumped().random_raw(len(labels))
    order = np.lexsort((draws, labels))
    place_in_class = np.arange(len(labels)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    return np.sort(order[place_in_class < wanted[labels[order]]])


def _batches(rows: Array, lengths: Array) -> list[Array]:
    numbers = np.cumsum(lengths[rows]) // _BATCH_CHARACTERS
    return np.split(rows, np.flatnonzero(np.diff(numbers)) + 1)


def _calibrated(scores: Array, labels: Array) -> Array:
    """A softmax, mixed with labelling at random, in the way that makes the labels likeliest.

    Without that share of noise, a few wrong labels would make the model unsure of every row.
    """

    def mixed(scores: Array, sharpness: float, noise: float) -> Array:
        chances: Array = softmax(scores * sharpness, axis=1)
        chances *= 1 - noise
        chances += noise / scores.shape[1]
        return chances

    step = 1 + scores.size // _CALIBRATED_CELLS
    some, theirs = scores[::step], labels[::step, None]

    def surprise(settings: Array) -> float:
        return -float(np.log(np.take_along_axis(mixed(some, *settings), theirs, axis=1)).mean())

    return mixed(scores, *minimize(surprise, (4, 0.05), bounds=((0.1, 20), (1e-4, 0.5))).x)
