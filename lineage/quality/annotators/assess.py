"""Assess each annotator from one version's votes."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from lineage.errors import UsageError, counted
from lineage.formats.options import ReadOptions
from lineage.history.query.selection import task_of
from lineage.history.query.votes import TaskVotes
from lineage.history.read.timeline import Timeline
from lineage.model.columns import Task, column_key
from lineage.model.frames import aligned
from lineage.model.intervals import Z
from lineage.model.kinds.base import kind_of
from lineage.model.kinds.parts import Parts
from lineage.model.ordering import as_people_count
from lineage.quality.agreement import voters
from lineage.quality.agreement.figures import why_no_overlap
from lineage.quality.agreement.steps import INFERRED, shows_scale, steps_of
from lineage.quality.annotators import marking, notes
from lineage.quality.annotators.ability import ability_errors, difficulties
from lineage.quality.annotators.accuracy import accuracies, confusion_tables
from lineage.quality.annotators.flags import flags_of
from lineage.quality.annotators.gold import gold_of
from lineage.quality.annotators.lean import group_leans, leans
from lineage.quality.annotators.models import compared_with_people
from lineage.quality.annotators.others import reference
from lineage.quality.annotators.ratings import rated
from lineage.quality.annotators.results import Annotator, AnnotatorsReport
from lineage.quality.arrays import Codes, Mask
from lineage.quality.methods import dawid_skene, glad
from lineage.quality.methods.ballots import Ballots
from lineage.quality.spans.weighing import texts_of
from lineage.store.catalog import Catalog
from lineage.store.commits import Commit

_MOST_CLASSES = 200


def assess_annotators(
    catalog: Catalog,
    commit: Commit,
    options: ReadOptions,
    where: str | None,
    given_gold: Any,
    adjudicated: bool,
    by: str | None,
) -> AnnotatorsReport:
    if by is not None and column_key(by) == voters.GUIDELINE:
        raise UsageError(
            "--by takes an attribute here", "Compare guidelines with `lineage agreement --by`."
        )
    task = task_of(catalog, commit, options.get("task"))
    stored = TaskVotes(catalog, commit, task, where)
    gold = gold_of(catalog, commit, stored, given_gold, options, adjudicated)
    named = stored.with_gold_votes.drop_nulls("annotator")
    unnamed = stored.with_gold_votes.height - named.height
    everyone = _volumes(named, task)
    # In the order of the ballots, so that a column of either lines up with the other.
    votes = voters.answers(named, task).sort("id", "annotator")
    is_scale = kind_of(task).is_ordered or shows_scale(task, stored.latest_everywhere)
    del stored, named  # they hold every event
    values: list[str | None] = []
    if by is not None:
        votes, values = voters.grouped(votes, catalog, commit, by)
    ballots = Ballots.of(votes, gold.answers, task.labels)
    known = _known_classes(ballots, votes, gold.answers)
    by_person = votes.select(voters.BY_PERSON).to_series().to_numpy()
    of_people = voters.people_suffice(votes)
    heard = by_person | (not of_people)

    annotators = [
        replace(everyone.pop(name), gold=accuracy)
        for name, accuracy in zip(ballots.annotators, accuracies(ballots, known), strict=True)
    ]
    if isinstance(kind := kind_of(task), Parts):
        ids = ballots.ids if kind.marks_text else ballots.ids.clear()
        texts = texts_of(Timeline.at(catalog, commit), ids)
        of_gold = marking.against_gold(votes, gold.answers, kind)
        of_others = marking.against_others(votes, pl.Series(heard), kind, texts)
        annotators = [
            replace(each, gold_marking=of_gold.get(name), consensus_marking=of_others.get(name))
            for each, name in zip(annotators, ballots.annotators, strict=True)
        ]
    undefined = _why_not_classes(ballots, task)
    if unnamed and not annotators:
        undefined = "no vote has a name"
    models = [] if undefined else compared_with_people(ballots, by_person)
    undefined = undefined or _why_no_fit(ballots)
    fit, undecided = None, list[str]()
    steps = steps_of(task, ballots.classes) if is_scale and not undefined else None
    if not undefined:
        fit = glad.fit(ballots)
        if steps is None:
            annotators = _with_abilities(annotators, ballots, fit)
            annotators, undecided = _against_others(annotators, ballots, heard, known)
        else:
            annotators, undecided = rated(annotators, ballots, steps, heard, known)
        heard = heard & np.array([not each.flag for each in annotators])[ballots.annotator]
        annotators = _with_leans(annotators, ballots, heard, votes, values)
    annotators = sorted([*annotators, *everyone.values()], key=_concern)

    gold_rows = len(ballots.anchored)
    if gold.answers.height and not gold_rows:
        gold.warnings.append("None of the gold rows has a vote here.")
    said = [
        *notes.on_flags(annotators, undecided),
        *notes.on_weak_raters(annotators),
        *notes.on_biases(annotators),
        *notes.on_leans(annotators, None if undefined else by),
        *notes.on_models(models if steps is None else ()),
        *notes.on_evidence(annotators, gold_rows, of_people),
    ]
    if steps is not None and not kind.is_ordered:
        said.append(INFERRED)
    if unnamed:
        said.append(f"This leaves out {counted(unnamed, 'vote')} without a name.")
    return AnnotatorsReport(
        version=commit.version,
        task=task.name,
        rows=len(ballots.ids),
        votes=votes.height,
        gold_rows=gold_rows,
        voters="people" if of_people else "all",
        by=by,
        annotators=tuple(annotators),
        models=tuple(models),
        undefined=undefined,
        read=tuple(gold.read),
        notes=tuple(said),
        warnings=tuple(gold.warnings),
        ordinal=steps is not None,
        _classes=tuple(ballots.classes),
        _difficulty=difficulties(ballots, fit),
    )


def _volumes(votes: pl.DataFrame, task: Task) -> dict[str, Annotator]:
    """Someone who has voted as a person and as something else is called a person."""
    abstains, kind = pl.col("label").eq_missing(task.abstain), pl.col("annotator_kind")
    volumes = votes.group_by("annotator").agg(
        kind=pl.when(voters.BY_PERSON.any()).then(pl.lit("person")).otherwise(kind.min()),
        votes=(~abstains).sum(),
        abstentions=abstains.sum(),
    )
    return {line[0]: Annotator(*line) for line in volumes.iter_rows()}


def _known_classes(ballots: Ballots, votes: pl.DataFrame, answers: pl.DataFrame) -> Codes:
    """Each vote's gold class, or -1. Nobody is scored on a row that they decided."""
    known = ballots.anchor[ballots.row]
    if answers["deciders"].count():
        deciders = aligned(votes["id"], answers.drop("label")).with_columns(votes["annotator"])
        is_own = deciders.select(pl.col("deciders").list.contains(pl.col("annotator")))
        known[is_own.to_series().fill_null(False).to_numpy()] = -1
    return known


def _why_not_classes(ballots: Ballots, task: Task) -> str | None:
    if not kind_of(task).classifies:
        return f"the labels of a {task.kind} task are not classes"
    if len(ballots.classes) > _MOST_CLASSES:
        return f"there are {len(ballots.classes):,} labels, and the limit is {_MOST_CLASSES}"
    return None


def _why_no_fit(ballots: Ballots) -> str | None:
    if not len(ballots.anchored) and (reason := why_no_overlap(ballots)):
        return reason
    return "every vote is for the same label" if len(ballots.classes) == 1 else None


def _with_abilities(
    annotators: list[Annotator], ballots: Ballots, fit: glad.Glad
) -> list[Annotator]:
    tested = np.bincount(
        ballots.annotator[ballots.is_tested[ballots.row]], minlength=len(annotators)
    )
    reaches = (Z * ability_errors(ballots, fit)).tolist()
    return [
        replace(each, ability=value, interval=(value - reach, value + reach)) if rows else each
        for each, value, reach, rows in zip(
            annotators, fit.abilities.tolist(), reaches, tested, strict=True
        )
    ]


def _against_others(
    annotators: list[Annotator], ballots: Ballots, heard: Mask, known: Codes
) -> tuple[list[Annotator], list[str]]:
    """With their consensus accuracy, confusion and flag; and the names of the undecided."""
    fit = dawid_skene.fit(ballots)
    others = reference(fit, heard, known)
    scores = accuracies(ballots, others.consensus)
    tables = confusion_tables(ballots, np.where(known >= 0, known, others.consensus))
    flags, undecided = flags_of(fit, heard, known, others)
    judged = [
        replace(each, consensus=scores[n], confusion=tables[n], flag=flags.get(n))
        for n, each in enumerate(annotators)
    ]
    return judged, [annotators[n].annotator for n in undecided]


def _with_leans(
    annotators: list[Annotator],
    ballots: Ballots,
    heard: Mask,
    votes: pl.DataFrame,
    groups: list[str | None],
) -> list[Annotator]:
    overall, within = leans(ballots, heard), {}
    if groups:
        numbers = votes["group"].replace_strict(groups, range(len(groups)), return_dtype=pl.Int64)
        within = group_leans(ballots, heard, numbers.to_numpy(), groups)
    return [
        replace(each, lean=overall.get(n), group_leans=tuple(within.get(n, ())))
        for n, each in enumerate(annotators)
    ]


def _concern(each: Annotator) -> tuple[object, ...]:
    """By F1, or by the top of the interval, so that a few unlucky votes put nobody first."""
    interval = each.interval or (each.gold and each.gold.interval)
    best_case = round(interval[1], 6) if interval else math.inf
    if each.marking and each.marking.overall.f1 is not None:
        return False, each.marking.overall.f1, -each.votes, as_people_count(each.annotator)
    return not each.flag, best_case, -each.votes, as_people_count(each.annotator)
