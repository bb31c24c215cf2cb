"""Compute all agreement statistics for one set of votes."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from lineage.errors import InputError, advice, quoted
from lineage.model.columns import Task
from lineage.model.kinds.base import Kind, kind_of
from lineage.model.kinds.ordinal import Ordinal
from lineage.quality.agreement import alpha, distances, overlap_alpha
from lineage.quality.agreement.confusions import confusions
from lineage.quality.agreement.estimate import Estimate
from lineage.quality.agreement.fleiss import fleiss, raw_agreement
from lineage.quality.agreement.marks import Marks, marks_of
from lineage.quality.agreement.per_class import per_class
from lineage.quality.agreement.results import Figures
from lineage.quality.agreement.scale import Scale
from lineage.quality.agreement.tallies import Tallies
from lineage.quality.methods.ballots import Ballots

_MOST_MEETINGS = 50_000_000


@dataclass(frozen=True, eq=False)
class Panel:
    """`votes` has one line for each id and annotator, and one for each vote without a name."""

    votes: pl.DataFrame
    task: Task
    scale: Scale | None

    @property
    def kind(self) -> Kind:
        return kind_of(self.task)

    @cached_property
    def ballots(self) -> Ballots:
        return Ballots.of(self.votes, order=self.scale.labels.to_list() if self.scale else ())

    @property
    def named(self) -> "Panel":
        """Without the votes that have no name, for figures about annotators."""
        if not self.votes["annotator"].has_nulls():
            return self
        return replace(self, votes=self.votes.drop_nulls("annotator"))

    @cached_property
    def used_scale(self) -> Scale | None:
        return self.scale.of(self.ballots.classes) if self.scale else None

    @cached_property
    def ids(self) -> pl.Series:
        """Of the rows that have two votes or more."""
        return self.ballots.ids.gather(self._tallies.rows)

    @property
    def levels(self) -> tuple[str, ...]:
        """Those of alpha that suit the task, the best first."""
        kind = Ordinal() if self.scale and self.kind.is_one_class else self.kind
        return kind.distances or ("nominal",)

    @property
    def alpha(self) -> Estimate | None:
        return self._alphas.get(self.levels[0])

    def figures(self) -> Figures:
        tallies, kind = self._tallies, self.kind
        has_fleiss = not self._no_chance and kind.classifies
        estimates = {"fleiss": fleiss(tallies) if has_fleiss else None, "alpha": self.alpha}
        reason = self._no_chance or kind.why_no_kappa or "every vote is the same number"
        undefined = {name: reason for name, each in estimates.items() if each is None}
        intervals = {name: each and each.interval() for name, each in estimates.items()}
        values = {name: each.value for name, each in (estimates | self._alphas).items() if each}
        raw = None
        if len(tallies.rows):
            raw, intervals["raw"] = raw_agreement(tallies)
        else:
            undefined["raw"] = reason
        has_classes = raw is not None and (kind.classifies or kind.marks_text)
        classes = per_class(tallies, self._marks, kind.marks_text) if has_classes else []
        is_single = has_classes and kind.is_one_class
        confused, table = confusions(tallies, self._marks.classes) if is_single else ([], {})
        has_spans = kind.marks_text and classes
        shared = self.ballots.is_shared[self.ballots.row]
        names = self.ballots.annotators.gather(self.ballots.annotator[shared])
        return Figures(
            rows=len(tallies.rows),
            votes=int(shared.sum()),
            annotators=names.drop_nulls().n_unique(),
            unnamed=names.null_count(),
            raw=raw,
            fleiss=values.get("fleiss"),
            alpha=values.get("alpha"),
            alphas={level: values.get(level) for level in self.levels},
            span_f1=min(1, sum(c.share * c.agreement for c in classes)) if has_spans else None,
            intervals={name: each for name, each in intervals.items() if each},
            undefined=undefined,
            classes=tuple(classes),
            confusions=tuple(confused),
            _coincidences=table,
        )

    @cached_property
    def _tallies(self) -> Tallies:
        tallies = Tallies.of(self.ballots)
        meetings = int(np.sum(np.diff(tallies.counts.indptr).astype(np.int64) ** 2))
        if meetings > _MOST_MEETINGS and self.kind.classifies:
            raise InputError(
                f"different labels meet on a row {meetings:,} times, and the limit is "
                f"{_MOST_MEETINGS:,}",
                advice("Take part of the rows with {--where}."),
            )
        return tallies

    @cached_property
    def _marks(self) -> Marks:
        return marks_of(self.ballots.classes, self.kind)

    @cached_property
    def _no_chance(self) -> str | None:
        """Why agreement cannot be told from chance."""
        if reason := why_no_overlap(self.ballots):
            return reason
        if len(used := np.flatnonzero(self._tallies.totals)) == 1:
            only = quoted(self.ballots.classes[int(used[0])])
            return f"every shared row got only {only}, so chance alone would agree as well"
        return None

    @cached_property
    def _alphas(self) -> dict[str, Estimate | None]:
        tallies, scale = self._tallies, self.used_scale
        if self._no_chance or not self.kind.distances:
            return {}
        alphas: dict[str, Estimate | None] = {"nominal": alpha.nominal(tallies)}
        if scale:
            alphas["ordinal"] = alpha.ordinal(tallies, scale.steps)
            alphas["interval"] = alpha.interval(tallies, scale.values)
        if measure := distances.BY_LEVEL.get(self.levels[0]):
            alphas |= overlap_alpha.alphas(tallies, measure(self.ballots.classes))
        return alphas


def why_no_overlap(ballots: Ballots) -> str | None:
    if not len(ballots.row):
        return "there are no votes"
    if len(ballots.annotators) == 1 and ballots.annotators[0] is not None:
        return f"only {quoted(ballots.annotators[0])} has voted"
    return None if ballots.is_shared.any() else "no row has votes from two annotators"
