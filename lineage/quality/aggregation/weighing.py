"""Aggregate a version's votes into labels, and commit them on request."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import TypeVar

import numpy as np
import polars as pl

from lineage.errors import UsageError, counted, quoted
from lineage.history.edit.consensus import commit_consensus
from lineage.history.query.selection import task_of
from lineage.history.query.votes import TaskVotes
from lineage.history.read.timeline import Timeline
from lineage.history.rules import IS_DECIDED
from lineage.model import progress
from lineage.model.columns import Task
from lineage.model.frames import aligned, among, are_distinct, without
from lineage.model.kinds.base import kind_of, refusal
from lineage.model.kinds.parts import Parts
from lineage.quality.aggregation import spans
from lineage.quality.aggregation.fitting import MOST_REPORTED, Fit, fitted, is_reportable
from lineage.quality.aggregation.members import by_member
from lineage.quality.aggregation.results import SURE, Aggregation, FittedAnnotator, Sampling
from lineage.quality.aggregation.settings import AggregationSettings
from lineage.quality.agreement.scale import scale_of
from lineage.quality.agreement.steps import INFERRED, shows_scale, steps_of
from lineage.quality.arrays import Codes
from lineage.quality.methods.ballots import MOST_CELLS, Ballots
from lineage.quality.methods.posteriors import vote_shares
from lineage.quality.spans.weighing import texts_of
from lineage.store.catalog import Catalog
from lineage.store.commits import Commit
from lineage.store.transaction import Transaction

T = TypeVar("T")

_COUNTING = AggregationSettings("majority", ordinal=False, bayesian=None)


def aggregate_and_commit(
    transaction: Transaction,
    version: str,
    task: str | None,
    where: str | None,
    settings: AggregationSettings,
) -> Aggregation:
    catalog = transaction.catalog
    head = catalog.resolve("HEAD")
    if catalog.resolve(version).id != head.id:
        raise UsageError(
            f"--commit works on the latest version, {head.version}, not {quoted(version)}",
            "Leave out --at, or write the older version's labels to a file with -o.",
        )
    result = aggregate(catalog, head, task, where, settings)
    used: dict[str, object] = {"ordinal": True} if result.ordinal else {}
    if result.sampling is not None and settings.bayesian is not None:
        used |= {"bayesian": True, **vars(settings.bayesian)}
    labels = result.labels
    chosen = task_of(catalog, head, task)
    if isinstance(kind_of(chosen), Parts) and result.method == "majority":
        labels = labels.filter(pl.col("confidence") > 0.5)  # a level part keeps its row tied
    with progress.step("Committing the labels"):
        committed = commit_consensus(transaction, chosen, labels, result.method, used)
    return replace(result, version=committed.version, committed=committed)


def aggregate(
    catalog: Catalog,
    commit: Commit,
    name: str | None,
    where: str | None,
    asked: AggregationSettings,
) -> Aggregation:
    task = task_of(catalog, commit, name)
    if not (kind := kind_of(task)).is_measurable:
        raise refusal(task, "aggregated")
    if kind.is_numeric and not asked.ordinal:
        raise UsageError(
            f"the task {quoted(task.name)} takes numbers, and its labels are their votes' means",
            "If the numbers are steps of a scale, --ordinal picks one step for each row.",
        )
    with progress.step("Reading the votes"):
        source = TaskVotes(catalog, commit, task, where)
        votes, gold = source.counted.select("id", "annotator", "label"), source.gold
        is_evident = asked.method == "auto" and shows_scale(task, source.latest_everywhere)
        del source  # it holds every event
        present = Timeline.at(catalog, commit).labels(task.name, columns=("label", "status"))
    undefined = _undefined(task, votes, where, asked.method)
    if asked.method == "majority" and votes.height:
        undefined = None
    settings = asked if undefined is None else _COUNTING

    decided = present.filter(IS_DECIDED).select("id", "label")
    gold = without(gold, decided["id"]).filter(pl.col("label").ne_missing(task.abstain))
    anchors = decided if settings.method == "majority" else pl.concat([decided, gold])
    # What is known without a fit. The rest is filled in below.
    result = Aggregation(
        source=commit.version,
        version=commit.version,
        task=task.name,
        method=settings.method,
        undefined=undefined,
        votes=votes.height,
    )
    if kind.marks_text:
        scale_of(task, votes["label"], asked.ordinal)  # refuses an order
        texts = texts_of(Timeline.at(catalog, commit), votes["id"].unique())
        result = _of_spans(result, task, votes, anchors, texts)
    elif kind.is_set and settings.method in ("auto", "majority") and votes.height:
        scale_of(task, votes["label"], asked.ordinal)
        result = _of_sets(result, task, votes, anchors)
    else:
        result = _of_classes(result, task, votes, anchors, asked, settings, is_evident)

    labels = result.labels
    present = aligned(labels["id"], present)
    new, old, adjudicated = labels["label"], present["label"], present.filter(IS_DECIDED).height
    return replace(
        result,
        rows=labels.height,
        adjudicated=adjudicated,
        gold=among(anchors, labels["id"]).height - adjudicated,
        changed=int((new != old).sum()),
        newly_labelled=int((new.is_not_null() & old.is_null()).sum()),
        tied=new.null_count(),
        unsure=int((new.is_not_null() & (labels["confidence"] < SURE)).sum()),
        _labels=labels.select("id", "label", "confidence", old.alias("old_label"), "votes"),
    )


def _of_classes(
    result: Aggregation,
    task: Task,
    votes: pl.DataFrame,
    anchors: pl.DataFrame,
    asked: AggregationSettings,
    settings: AggregationSettings,
    is_evident: bool,
) -> Aggregation:
    order: list[str] = list(task.labels)
    is_scale = asked.ordinal or kind_of(task).is_ordered
    if asked.ordinal or (is_scale and settings.method == "minimax"):
        scale = scale_of(task, pl.concat([votes["label"], anchors["label"]]), True)
        order = order if scale is None else scale.labels.to_list()
        settings = replace(settings, ordinal=settings.method == "minimax")
    ballots = Ballots.of(votes, anchors, order)
    steps = steps_of(task, ballots.classes) if is_scale or is_evident else None
    fit = fitted(ballots, settings, steps)
    if fit.undefined is not None:
        result, settings = replace(result, undefined=fit.undefined), _COUNTING
    if settings.method in ("auto", "majority"):
        settings = replace(settings, ordinal=steps is not None)
    labels = pl.DataFrame(
        {
            "id": ballots.ids,
            "label": ballots.classes.gather(pl.Series(fit.winner).replace(-1, None)),
            "confidence": fit.confidence,
            "votes": ballots.votes_a_row,
        }
    )
    by_id = _by_id(ballots.ids)
    has_columns = len(by_id) * len(ballots.classes) <= MOST_CELLS
    return replace(
        result,
        method=settings.method,
        ordinal=settings.ordinal,
        classes=tuple(ballots.classes),
        log_likelihood=fit.log_likelihood,
        converged=fit.converged,
        priors=None if fit.priors is None else _by_class(ballots, fit.priors.tolist()),
        annotators=tuple(_annotators(ballots, fit)),
        sampling=fit.sampling,
        notes=tuple(_notes(task, asked, settings, ballots, fit, has_columns)),
        warnings=() if fit.converged else (_unconverged(fit.sampling),),
        _labels=labels[by_id],
        _posteriors=partial(_columns, ballots, fit, by_id) if has_columns else None,
    )


def _of_spans(
    result: Aggregation, task: Task, votes: pl.DataFrame, anchors: pl.DataFrame, texts: pl.DataFrame
) -> Aggregation:
    if result.method == "majority":
        found = spans.counted(votes, anchors, texts, task)
    else:
        found = spans.weighed(votes, anchors, texts)
    labels = found.rows[_by_id(found.rows["id"])]
    return replace(
        result,
        converged=found.converged,
        annotators=_volumes(votes),
        warnings=() if found.converged else (_unconverged(None),),
        _labels=labels,
        _posteriors=partial(found.probabilities, labels["id"]),
        _spans=found.spans,
    )


def _of_sets(
    result: Aggregation, task: Task, votes: pl.DataFrame, anchors: pl.DataFrame
) -> Aggregation:
    found = by_member(votes, anchors, task, weighs=result.method == "auto")
    by_id = _by_id(found.rows["id"])
    if found.undefined:
        result = replace(result, method="majority", undefined=found.undefined)
    return replace(
        result,
        classes=tuple(found.members),
        converged=found.converged,
        annotators=_volumes(votes),
        notes=() if found.has_columns else (_without_columns(len(found.members)),),
        warnings=() if found.converged else (_unconverged(None),),
        _labels=found.rows[by_id],
        _posteriors=partial(found.probabilities, by_id) if found.has_columns else None,
    )


def _volumes(votes: pl.DataFrame) -> tuple[FittedAnnotator, ...]:
    volumes = votes["annotator"].drop_nulls().value_counts().sort("annotator")
    return tuple(FittedAnnotator(name, n, None, None) for name, n in volumes.iter_rows())


def _without_columns(labels: int) -> str:
    return f"With {counted(labels, 'label')}, the p_ columns are left out."


def _by_id(ids: pl.Series) -> Codes:
    """Sorted ids go by length first, so that numbers are in order."""
    return np.argsort(ids.str.len_chars().to_numpy(), kind="stable")


def _undefined(task: Task, votes: pl.DataFrame, where: str | None, method: str) -> str | None:
    """Why annotators cannot be weighed against each other."""
    if votes.is_empty():
        return "no row has a vote that counts" if where is None else "no such row has a vote"
    if kind_of(task).marks_text and method != "auto":
        return f"{method} is for classes, and only auto weighs spans"
    unnamed = votes["annotator"].null_count()
    if unnamed == votes.height or (unnamed and (method != "auto" or kind_of(task).marks_text)):
        return f"{counted(unnamed, 'vote')} came without a name"
    if votes["annotator"].n_unique() == 1:
        return "there is only one annotator"
    if (votes["label"] == votes["label"][0]).all():
        return "every vote is " + ("the same" if kind_of(task).marks_text else "for one class")
    if are_distinct(votes["id"]):
        return "no row has votes from two annotators"
    return None


def _by_class(ballots: Ballots, values: list[T]) -> dict[str, T]:
    return dict(zip(ballots.classes.to_list(), values, strict=True))


def _annotators(ballots: Ballots, fit: Fit) -> Iterator[FittedAnnotator]:
    volumes = np.bincount(ballots.annotator).tolist()
    for j, name in enumerate(ballots.annotators):
        if name is None:
            continue
        confusion = None
        if fit.confusion is not None and is_reportable(ballots):
            lines = [_by_class(ballots, line) for line in fit.confusion[j].tolist()]
            confusion = _by_class(ballots, lines)
        ability = None if fit.abilities is None else float(fit.abilities[j])
        yield FittedAnnotator(name, volumes[j], confusion, ability)


def _columns(ballots: Ballots, fit: Fit, order: Codes) -> pl.DataFrame:
    posteriors = vote_shares(ballots) if fit.posteriors is None else fit.posteriors
    names = [f"p_{name}" for name in ballots.classes]
    return pl.DataFrame(dict(zip(names, posteriors[order].T, strict=True)))


def _notes(
    task: Task,
    asked: AggregationSettings,
    used: AggregationSettings,
    ballots: Ballots,
    fit: Fit,
    has_columns: bool,
) -> Iterator[str]:
    if (kind := kind_of(task)).is_set and len(ballots.row):
        yield f"{used.method} takes each whole set for one class, where auto weighs each member."
    if asked.ordinal and not kind.is_numeric and used.method in ("dawid-skene", "glad"):
        yield f"{used.method} does not use the order of the labels."
    if used.ordinal and not (asked.ordinal or kind.is_ordered):
        yield INFERRED
    if used.method == "auto" and ballots.annotators.has_nulls():
        yield "The votes without a name are all weighed alike."
    if used.method == "minimax" and fit.priors is not None:
        yield "One class dominates, so minimax took the classes' shares from the votes."
    if not has_columns:
        yield _without_columns(len(ballots.classes))
    if used.method not in ("majority", "glad") and not is_reportable(ballots):
        yield f"The confusion matrices have over {MOST_REPORTED:,} cells, and are not reported."


def _unconverged(sampling: Sampling | None) -> str:
    if sampling is None:
        return "The fit was still moving at its last step: these votes do not fix it firmly."
    return (
        f"The chains disagree (R-hat {sampling.r_hat:.3f}), so the intervals are not to be "
        "trusted. Raise --draws."
    )
