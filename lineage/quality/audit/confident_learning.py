"""Confident learning: Northcutt, Jiang and Chuang, JAIR 70 (2021).

A class's threshold is the mean probability that its own rows get for it. A row counts for the class
whose threshold it reaches, or for its likeliest if it reaches several. Those counts, scaled to the
rows of each label, estimate how many rows of each label truly belong to each class.
"""

from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from lineage.quality.arrays import Array

Method = Literal["confident-learning", "noise-rate", "both"]
METHODS: tuple[Method, ...] = get_args(Method)

# Probabilities nearer to each other than this are equal.
_SAME = 1e-6


@dataclass(frozen=True)
class NoiseEstimate:
    """`joint[label, true class]` counts rows. A class without rows has an infinite threshold."""

    thresholds: Array
    joint: Array
    suspect: Array


def find_noise(labels: Array, probabilities: Array, method: Method) -> NoiseEstimate:
    """`labels` index the columns of `probabilities`. Of equal rows, the earlier is the suspect."""
    width = probabilities.shape[1]
    own, sizes = probabilities[np.arange(len(labels)), labels], np.bincount(labels, minlength=width)
    means = np.bincount(labels, own, width) / np.maximum(sizes, 1)
    thresholds = np.where(sizes > 0, np.maximum(means, 2 * _SAME), np.inf)

    reaches = probabilities >= thresholds - _SAME
    reached = reaches.sum(axis=1)
    guesses = np.where(reached > 1, probabilities.argmax(axis=1), reaches.argmax(axis=1))
    counts = np.bincount((labels * width + guesses)[reached > 0], minlength=width * width)
    joint = _scaled(counts.reshape(width, width), sizes)

    if method == "confident-learning":
        suspect = (reached > 0) & (guesses != labels)
    else:
        suspect = _by_noise_rate(labels, probabilities, joint, also_by_class=method == "both")
    return NoiseEstimate(thresholds, joint, suspect & (probabilities.max(axis=1) > own + _SAME))


def _scaled(counts: Array, sizes: Array) -> Array:
    """Whole numbers that add up to each label's rows. At least one row is taken to be right."""
    np.fill_diagonal(counts, np.maximum(counts.diagonal(), 1))
    exact = counts / counts.sum(axis=1, keepdims=True) * sizes[:, None]
    joint: Array = exact.round().astype(np.int64)
    np.fill_diagonal(joint, np.maximum(joint.diagonal(), sizes > 0))
    lacking, remainders = (sizes - joint.sum(axis=1))[:, None], exact - joint
    last_right = np.flatnonzero((joint.diagonal() == 1) & (lacking[:, 0] < 0))
    remainders[last_right, last_right] = np.inf
    ranks = remainders.argsort(axis=1, kind="stable").argsort(axis=1)
    joint += ranks >= len(sizes) - lacking
    joint -= ranks < -lacking
    return joint


def _by_noise_rate(labels: Array, probabilities: Array, joint: Array, also_by_class: bool) -> Array:
    """For each label and other class, as many rows as `joint` has: those that lean most that way.

    `also_by_class` keeps those that are also among their label's least likely rows.
    """
    suspect = np.zeros(len(labels), bool)
    by_label = np.split(np.argsort(labels, kind="stable"), np.cumsum(joint.sum(axis=1))[:-1])
    for label, rows in enumerate(by_label):
        own = probabilities[rows, label]
        for other in np.flatnonzero(joint[label]):
            if other != label:
                leaning = np.argsort(own - probabilities[rows, other], kind="stable")
                suspect[rows[leaning[: joint[label, other]]]] = True
        if also_by_class:
            wrong = len(rows) - joint[label, label]
            suspect[rows[np.argsort(own, kind="stable")[wrong:]]] = False
    return suspect
