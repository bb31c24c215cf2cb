"""How each annotator departs from the true spans: in their moves, and in the types they choose.

An annotator's rates start from the crowd's, and the crowd's from those of a careful person.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.special import log_expit, logit

from lineage.quality.arrays import Codes, Floats, Mask, shares, totals
from lineage.quality.spans.states import BEFORE, BEGINS, NO_SPAN, OUTSIDE, REST, roles
from lineage.quality.spans.tagging import CLOSES, GOES_ON, MOVES, OPENS, STAYS_OUT, Tagging

# A careful person's moves. The truth is outside, before, after, a beginning, and the rest.
_CAREFUL = np.array(
    [
        [0.98, 0.95, 0.98, 0.20, 0.90],
        [0.02, 0.05, 0.02, 0.80, 0.10],
        [0.45, 0.45, 0.89, 0.10, 0.09],
        [0.05, 0.05, 0.02, 0.40, 0.01],
        [0.50, 0.50, 0.09, 0.50, 0.90],
    ]
)
_RIGHT_TYPE = 0.85
# How many observations the broader estimate is worth.
_PRIOR = 10.0
# Some spans are harder for everyone to notice. Their ease is a standard normal shift of the log
# odds, taken at three points, and the odds are widened so that each person's recall stays.
_EASES, _EASE_SHARES, _WIDENED = np.sqrt(3) * np.array([-1, 0, 1]), np.array([1, 4, 1]) / 6, 1.16


@dataclass(frozen=True, eq=False)
class Testimony:
    """Sparse matrices by token: of each annotator's moves, and of the types of the spans that
    they open there, and that they carry on."""

    moves: csr_array
    opened: csr_array
    carried: csr_array


class Habits:
    """`annotator` has each vote's, or -1 for one that is nobody's."""

    def __init__(self, tagging: Tagging, annotator: Codes, types: int) -> None:
        self._tagging, self._types, self._people = tagging, types, int(annotator.max()) + 1
        self._who = annotator[tagging.moves.vote]
        self._choices, self._choice = np.unique(
            self._who.clip(0) * types + tagging.moves.type.clip(0), return_inverse=True
        )
        unmarked, row_of, is_cast = tagging.unmarked, tagging.row_of, annotator >= 0
        by_row = np.bincount(unmarked["row"], unmarked["tokens"], row_of[-1] + 1)
        self._cast = row_of[is_cast], annotator[is_cast]
        self._unmarked = np.bincount(annotator[is_cast], by_row[row_of[is_cast]])
        self.everyone = self.testimony(self._who >= 0)

    def testimony(self, is_heard: Mask) -> Testimony:
        moves, tokens = self._tagging.moves, len(self._tagging.row)

        def marks(kept: Mask, column: Codes, width: int) -> csr_array:
            cells = (np.ones(np.count_nonzero(kept)), (moves.token[kept], column[kept]))
            return csr_array(cells, shape=(tokens, width))

        is_heard, goes_on = is_heard & (self._who >= 0), moves.move == GOES_ON
        return Testimony(
            marks(is_heard, self._who * len(MOVES) + moves.move, self._people * len(MOVES)),
            marks(is_heard & (moves.type >= 0) & ~goes_on, self._choice, len(self._choices)),
            marks(is_heard & goes_on, self._choice, len(self._choices)),
        )

    def learn(self, posteriors: Floats) -> None:
        moves = self._move_rates(posteriors)
        odds = _WIDENED * logit(moves[:, OPENS, [BEGINS.start]]) + _EASES
        by_ease = np.zeros((self._people, len(MOVES), len(_EASES)))
        by_ease[:, STAYS_OUT], by_ease[:, OPENS] = log_expit(-odds), log_expit(odds)
        moves[:, :CLOSES, BEGINS] = 1  # `by_ease` has these
        self._move_logs = np.log(moves).reshape(-1, moves.shape[-1])
        self._ease_logs = by_ease.reshape(-1, len(_EASES))
        rates = self._type_rates(posteriors)
        self._type_logs = np.log(rates[:, 1:] / rates[:, :1])

    def missed_by_all(self) -> Floats:
        """By row, the chance that none of its voters notices a span."""
        row, who = self._cast
        logs = totals(row, self._ease_logs[who * len(MOVES) + STAYS_OUT], row[-1] + 1)
        return np.asarray(np.exp(logs) @ _EASE_SHARES)

    def evidence(self, said: Testimony) -> Floats:
        """By token, log-likelihoods that add up over voters, and that `by_state` finishes.

        A chosen type is credited once: where its span opens, or before the true span if it opens
        early. Where it is carried into a true span it can only tell against that one's type, or
        cutting a span in two would earn the credit twice.
        """
        logs, opened = said.moves @ self._move_logs, said.opened @ self._type_logs
        carried = said.carried @ self._type_logs
        credit = said.carried @ self._type_logs.max(axis=1)
        logs[:, BEFORE] += np.roll(credit, -1)
        logs[:, BEGINS] += opened + carried - credit[:, None]
        logs[:, REST] += opened
        return np.hstack([logs, said.moves @ self._ease_logs])

    def _move_rates(self, posteriors: Floats) -> Floats:
        """All types share them. With its own, a type can drift into whatever a few mark."""
        role = roles(self._types)
        by_role = posteriors @ np.eye(role.max() + 1)[role]
        counts = (self.everyone.moves.T @ by_role).reshape(self._people, len(MOVES), -1)
        counts[:, STAYS_OUT, OUTSIDE] += self._unmarked
        crowd = _by_context(counts.sum(axis=0) + _PRIOR * _CAREFUL)
        return _by_context(counts + _PRIOR * crowd)[..., role]

    def _type_rates(self, posteriors: Floats) -> Floats:
        """By annotator and chosen type, its chance where there is no span, and in each type."""
        types, (who, said) = self._types, np.divmod(self._choices, self._types)
        opened = self.everyone.opened.T @ posteriors
        carried = self.everyone.carried.T @ posteriors[:, BEGINS]
        counts = np.column_stack(
            [opened[:, NO_SPAN].sum(axis=1), opened[:, BEGINS] + opened[:, REST] + carried]
        )
        careful = np.full((types, types + 1), 1 / types)
        careful[:, 1:] += _RIGHT_TYPE * (np.eye(types) - 1 / types)
        crowd = shares(totals(said, counts, types) + _PRIOR * careful, axis=0)
        met = totals(who, counts, self._people)[who]
        return np.asarray((counts + _PRIOR * crowd[said]) / (met + _PRIOR))


def by_state(evidence: Floats) -> Floats:
    """The last columns say, for each ease, who would have noticed a span that begins here."""
    logs, by_ease = np.split(evidence.copy(), [-len(_EASES)], axis=1)
    logs[:, BEGINS] += np.logaddexp.reduce(by_ease + np.log(_EASE_SHARES), axis=1, keepdims=True)
    return logs


def _by_context(counts: Floats) -> Floats:
    """Shares among the moves from outside a span, and among those from inside one."""
    parts = np.split(counts, [CLOSES], axis=-2)
    return np.concatenate([shares(part, axis=-2) for part in parts], axis=-2)
