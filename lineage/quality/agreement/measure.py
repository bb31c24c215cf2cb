"""The agreement of one version's votes."""

from contextlib import suppress
from dataclasses import replace

import polars as pl

from lineage.errors import InputError, advice, counted
from lineage.history.query.selection import task_of
from lineage.history.query.votes import TaskVotes
from lineage.model.columns import Task, column_key
from lineage.quality.agreement import notes, voters
from lineage.quality.agreement.figures import Panel
from lineage.quality.agreement.groups import compared
from lineage.quality.agreement.pairs import pairs_of
from lineage.quality.agreement.results import AgreementGroup, AgreementReport
from lineage.quality.agreement.scale import Scale, scale_of
from lineage.quality.agreement.steps import INFERRED, shows_scale
from lineage.quality.agreement.voters import BY_PERSON, GUIDELINE, answers, people_suffice
from lineage.store.catalog import Catalog
from lineage.store.commits import Commit


def usual_panel(catalog: Catalog, commit: Commit, task: Task) -> tuple[Panel, bool]:
    """What `measure_agreement` takes its figures from by default, and whether it is of people."""
    latest = TaskVotes(catalog, commit, task).latest
    return panel_of(latest, task, shows_scale(task, latest))


def panel_of(latest: pl.DataFrame, task: Task, is_evident: bool) -> tuple[Panel, bool]:
    """`usual_panel` for each annotator's latest votes. `is_evident` as `shows_scale` says."""
    votes = answers(latest, task)
    scale, of_people = _scale(task, votes["label"], False, is_evident), people_suffice(votes)
    return Panel(votes.filter(BY_PERSON) if of_people else votes, task, scale), of_people


def _scale(task: Task, labels: pl.Series, ordinal: bool, is_evident: bool) -> Scale | None:
    if is_evident:
        with suppress(InputError):  # earlier votes may have labels that are not on today's scale
            return scale_of(task, labels, True)
    return scale_of(task, labels, ordinal)


def measure_agreement(
    catalog: Catalog,
    commit: Commit,
    task_name: str | None,
    where: str | None,
    ordinal: bool,
    by: str | None,
) -> AgreementReport:
    task = task_of(catalog, commit, task_name)
    stored = TaskVotes(catalog, commit, task, where)
    votes = answers(stored.latest, task)
    by_guideline = by is not None and column_key(by) == GUIDELINE
    to_group = answers(stored.latest_by_guideline, task) if by_guideline else votes
    is_evident = not ordinal and shows_scale(task, stored.latest_everywhere)
    del stored  # it holds every event
    scale = _scale(task, to_group["label"], ordinal, is_evident)
    panel = Panel(votes, task, scale)
    everyone = panel.named
    others = votes.filter(~BY_PERSON)["annotator"].n_unique()
    of_people = people_suffice(votes)
    if others and of_people:
        panel, to_group = Panel(votes.filter(BY_PERSON), task, scale), to_group.filter(BY_PERSON)

    groups: list[AgreementGroup] = []
    said: list[str] = []
    if by is not None:
        to_group, values = voters.grouped(to_group, catalog, commit, by)
        groups = compared(replace(panel, votes=to_group), values, in_turn=by_guideline)
        said += notes.on_guidelines(groups) if by_guideline else notes.on_attribute(groups, by)
    figures = panel.figures()
    said += notes.on_figures(figures, panel.kind.is_one_class)
    pairs, is_cut = pairs_of(everyone.ballots, panel.kind, everyone.used_scale)
    if ordinal and not panel.kind.is_ordered and task.labels:
        said.append(
            "The scale is the order in which the labels were declared. If that is not from low to "
            "high, declare them again with `lineage init --kind ordinal --labels`."
        )
    if is_evident and scale:
        said.append(INFERRED)
    if figures.unnamed and pairs:
        said.append(f"The pairs leave out {counted(figures.unnamed, 'vote')} without a name.")
    if is_cut:
        said.append(
            f"Only the {len(pairs):,} pairs of busy annotators that share most rows are listed. "
            "The other figures use every vote."
        )
    if others and figures.rows:
        said.append(
            f"The votes of {counted(others, 'model or rule annotator')} count only in the pairs."
            if of_people
            else "No two people share a row, so the votes of models and rules are counted."
        )
    if not by_guideline and panel.votes[GUIDELINE].drop_nulls().n_unique() > 1:
        said.append(
            advice("These votes follow several guidelines.", "Compare them with {--by} guideline.")
        )
    return AgreementReport(
        **vars(figures),
        version=commit.version,
        task=task.name,
        level=panel.levels[0],
        scale=tuple(scale.labels) if scale and not panel.kind.is_numeric else (),
        voters="people" if of_people else "all",
        pairs=tuple(pairs),
        by=by,
        groups=tuple(groups),
        notes=tuple(said),
    )
