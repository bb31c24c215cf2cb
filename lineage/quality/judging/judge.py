"""Judge each model's votes against people's."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from lineage.errors import NotFoundError, UsageError, advice, counted, listed, quoted
from lineage.history.query.cells import cells_of
from lineage.history.query.votes import TaskVotes
from lineage.model import numbers, progress
from lineage.model.columns import Task, column_key
from lineage.model.frames import aligned, among
from lineage.model.kinds.base import kind_of
from lineage.model.kinds.preference import ANSWERS, winners
from lineage.quality.agreement import voters
from lineage.quality.agreement.steps import INFERRED, shows_scale
from lineage.quality.arrays import Codes
from lineage.quality.judging import mistakes
from lineage.quality.judging.alternative_test import LEAST_ROWS
from lineage.quality.judging.panel import Labels, Panel, codes
from lineage.quality.judging.results import Judgement, JudgeReport
from lineage.quality.judging.verdicts import verdict_on
from lineage.store.catalog import Catalog
from lineage.store.commits import Commit

_SIDES = pl.Series(["a", "b"])


def judge(
    catalog: Catalog,
    commit: Commit,
    task: Task,
    names: Sequence[str] = (),
    epsilon: float = 0.1,
    where: str | None = None,
    by: str | None = None,
    ordinal: bool = False,
) -> JudgeReport:
    """`names` are judged as models, whatever their kind. Without any, every model is."""
    if not 0 <= epsilon < 1:
        raise UsageError(f"epsilon must be at least 0 and under 1, and is {epsilon:g}")
    stored = TaskVotes(catalog, commit, task, where)
    votes, is_evident = stored.latest, not ordinal and shows_scale(task, stored.latest_everywhere)
    del stored  # it holds every event
    names = _models(catalog, votes, names)
    is_judged = pl.col("annotator").is_in(names).fill_null(False)
    is_answer = voters.is_answer(task)
    people = votes.filter(is_answer, voters.BY_PERSON, ~is_judged)
    # A model has often labelled far more rows than people have, and those need no reading.
    answers = pl.concat([people, among(votes.filter(is_answer, is_judged), people["id"])])
    labels = Labels.of(task, answers["label"], ordinal or is_evident)
    bench = _Bench(catalog, commit, task, Panel.of(people, labels), by)
    found = []
    with progress.step("Judging", len(names)) as advance:
        for name in names:
            own = answers.filter(annotator=name)
            abstentions = votes.filter(~is_answer, annotator=name).height
            found.append(bench.judgement(name, own, epsilon, abstentions))
            advance(1)
    found.sort(key=lambda each: (-(each.winning_rate or 0), -(each.advantage or 0)))
    return JudgeReport(
        version=commit.version,
        task=task.name,
        epsilon=epsilon,
        measure="agreement" if labels.values is None else "rmse",
        people=len(bench.panel.people),
        by=by,
        models=tuple(found),
        notes=(*bench.notes(found), *[INFERRED] * is_evident),
    )


def _models(catalog: Catalog, votes: pl.DataFrame, names: Sequence[str]) -> list[str]:
    named = votes.drop_nulls("annotator")
    if not names:
        return named.filter(annotator_kind="model")["annotator"].unique().sort().to_list()
    known = named["annotator"].unique().sort()
    names = list(dict.fromkeys(catalog.aliases.get(name, name) for name in names))
    for name in names:
        if name not in known:
            hint = f"These have: {listed(known, most=20)}." if len(known) else None
            raise NotFoundError(f"{quoted(name)} has no vote on these rows", hint)
    return names


@dataclass
class _Bench:
    """What every model is held against."""

    catalog: Catalog
    commit: Commit
    task: Task
    panel: Panel
    by: str | None

    def judgement(self, name: str, own: pl.DataFrame, epsilon: float, abstained: int) -> Judgement:
        panel, values = self.panel, self.panel.labels.values
        said = panel.answers(own)
        found = verdict_on(name, panel, said, epsilon, abstained)
        if not found.rows:
            return found
        votes = mistakes.compared(panel, said)
        found = replace(
            found,
            overall=mistakes.parts(votes.with_columns(name=pl.lit(None, pl.String)), panel, {})[0],
            classes=mistakes.by_class(votes, panel, self.task),
            scale=None if values is None else mistakes.on_scale(panel, said, values),
        )
        if self.by is not None:
            grouped = votes.with_columns(name=self._groups.gather(votes["row"]))
            found = replace(found, subgroups=mistakes.parts(grouped, panel, {}))
        if self._sides is None:
            return found
        # A vote that came with ids alone is about the answers in the order of an export.
        first = aligned(panel.ids, own)["shown_first"].fill_null("a")
        return replace(
            found,
            picks_first=mistakes.picks(panel, said, self._sides, codes(first, _SIDES)),
            picks_longer=mistakes.picks(panel, said, self._sides, self._longer),
        )

    @cached_property
    def _groups(self) -> pl.Series:
        if self.by is None or column_key(self.by) == voters.GUIDELINE:
            raise UsageError("--by takes an attribute here")
        rows = self.panel.ids.to_frame()
        return voters.grouped(rows, self.catalog, self.commit, self.by)[0]["group"]

    @cached_property
    def _sides(self) -> Codes | None:
        """The answer that each label picks, if they all name one or a tie, as `model_a` does."""
        names = self.panel.labels.names
        if not kind_of(self.task).is_one_class or self.panel.labels.values is not None:
            return None
        picked = winners(names)
        is_pair = not picked.has_nulls() and not numbers.canonical(names).count()
        return codes(picked, _SIDES) if is_pair else None

    @cached_property
    def _longer(self) -> Codes:
        """Each row's longer answer, or -1."""
        columns = [c for key in ANSWERS for c in self.commit.body.columns if c.key == key]
        if len(columns) < len(ANSWERS):
            return np.full(len(self.panel.ids), -1, np.intp)
        sizes = cells_of(
            self.catalog, self.commit, self.panel.ids, columns, lambda c: c.str.len_chars(), True
        )
        a, b = (each.fill_null(0).to_numpy() for each in sizes.values())
        return np.select([a > b, b > a], [0, 1], -1)

    def notes(self, found: Sequence[Judgement]) -> list[str]:
        if not found:
            return [
                "No model has voted on these rows. Commit a model's votes with --annotator-kind "
                "model, or name the annotators to judge."
            ]
        notes: list[str] = []
        names, kind = self.panel.labels.names, kind_of(self.task)
        is_numbered = len(names) > 2 and not numbers.canonical(names).has_nulls()
        if kind.is_one_class and self.panel.labels.values is None and is_numbered:
            notes.append(
                advice("The labels are read as classes.", "For a scale, pass {--ordinal}.")
            )
        tested = {match.person for each in found for match in each.people}
        if tested and (few := len(self.panel.people) - len(tested)):
            notes.append(
                f"Of the people, {few:,} share under {LEAST_ROWS} rows, and only score the others."
            )
        return notes + [
            f"{each.annotator} abstained on {counted(each.abstentions, 'row')}, where it is not "
            "scored."
            for each in found
            if each.abstentions
        ]
