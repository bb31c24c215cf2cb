"""The kinds of array that the statistics pass around."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Floats: TypeAlias = NDArray[np.float64]
Codes: TypeAlias = NDArray[np.intp]
Mask: TypeAlias = NDArray[np.bool_]


def sums(groups: Codes, values: Floats, size: int = 0) -> Floats:
    """The sum of `values` in each group."""
    return np.bincount(groups, values, size).astype(np.float64, copy=False)


def totals(groups: Codes, lines: Floats, size: int) -> Floats:
    """The sum of a table's `lines` in each group."""
    width = lines.shape[1]
    cells = (groups[:, None] * width + np.arange(width)).ravel()
    return sums(cells, lines.ravel(), size * width).reshape(size, width)


def shares(counts: Floats, axis: int) -> Floats:
    return np.asarray(counts / counts.sum(axis=axis, keepdims=True))
