"""The true states of a token, and which may follow which."""

import numpy as np
import polars as pl

from lineage.quality.arrays import Codes, Floats

# Tokens next to a span have states of their own, because that is where edges slip to.
OUTSIDE, BEFORE, AFTER = range(3)
NO_SPAN = slice(0, 3)
# Then each type has two: a span's first token, and the rest of it.
BEGINS, REST = slice(3, None, 2), slice(4, None, 2)


def state_count(types: int) -> int:
    return NO_SPAN.stop + 2 * types


def roles(types: int) -> Codes:
    """Each state without its type: as if there were only one."""
    return np.append([OUTSIDE, BEFORE, AFTER], np.tile([BEGINS.start, REST.start], types))


def possible_transitions(types: int) -> Floats:
    """A count of one for each way onward, which the types share where a span begins."""
    possible = np.zeros((state_count(types),) * 2)
    possible[np.ix_([OUTSIDE, AFTER], [OUTSIDE, BEFORE])] = 1
    possible[BEFORE:, BEGINS] = 1 / types
    possible[NO_SPAN.stop :, AFTER] = 1
    possible[BEGINS, REST] = possible[REST, REST] = np.eye(types)
    return possible


def spans_in(states: Codes) -> pl.DataFrame:
    """The `type` of each, and its tokens from `first` up to `stop`."""
    kind, is_rest = np.divmod(states - BEGINS.start, 2)
    first = np.flatnonzero((kind >= 0) & (is_rest == 0))
    breaks = np.flatnonzero((kind < 0) | (is_rest == 0))
    stop = breaks[np.searchsorted(breaks, first, "right")]
    return pl.DataFrame({"first": first, "stop": stop, "type": kind[first]})
