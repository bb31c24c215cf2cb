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
from lineage.model.frames import aligned, are_distinct, without
from lineage.model.kinds.base import kind_of, refusal
from lineage.quality.aggregation.fitting import MOST_REPORTED, Fit, fitted, is_reportable
from lineage.quality.aggregation.results import SURE, Aggregation, FittedAnnotator
from lineage.quality.aggregation.settings import AggregationSettings
from lineage.quality.agreement.scale import scale_of
from lineage.quality.arrays import Codes
from lineage.quality.methods.ballots import MOST_CELLS, Ballots
from lineage.quality.methods.posteriors import vote_shares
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
    with progress.step("Committing the labels"):
        committed = commit_consensus(
            transaction, task_of(catalog, head, task), result.labels, result.method, used
        )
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
        del source  # it holds every event
        present = Timeline.at(catalog, commit).labels(task.name, columns=("label", "status"))
    undefined = _undefined(task, votes, where)
    if asked.method == "majority" and votes.height:
        undefined = None
    settings = asked if undefined is None else _COUNTING

    decided = present.filter(IS_DECIDED).select("id", "label")
    gold = without(gold, decided["id"]).filter(pl.col("label").ne_missing(task.abstain))
    anchors = decided if settings.method == "majority" else pl.concat([decided, gold])
    order: list[str] = list(task.labels)
    if asked.ordinal or (kind.is_ordered and settings.method == "minimax"):
        scale = scale_of(task, pl.concat([votes["label"], anchors["label"]]), True)
        order = order if scale is None else scale.labels.to_list()
        settings = replace(settings, ordinal=settings.method == "minimax")
    ballots = Ballots.of(votes, anchors, order)
    fit = fitted(ballots, settings)
    if fit.undefined is not None:
        undefined, settings = fit.undefined, _COUNTING

    present = aligned(ballots.ids, present)
    labels = pl.DataFrame(
        {
            "id": ballots.ids,
            "label": ballots.classes.gather(pl.Series(fit.winner).replace(-1, None)),
            "confidence": fit.confidence,
            "old_label": present["label"],
            "votes": ballots.votes_a_row,
        }
    )
    # Ids go by length first, so that numbers are in order.
    by_id = np.argsort(ballots.ids.str.len_chars().to_numpy(), kind="stable")
    has_columns = not kind.marks_text and len(by_id) * len(ballots.classes) <= MOST_CELLS
    adjudicated = present.filter(IS_DECIDED).height
    new, old = labels["label"], labels["old_label"]
    return Aggregation(
        source=commit.version,
        version=commit.version,
        task=task.name,
        method=settings.method,
        ordinal=settings.ordinal,
        undefined=undefined,
        classes=() if kind.marks_text else tuple(ballots.classes),
        rows=labels.height,
        votes=votes.height,
        adjudicated=adjudicated,
        gold=len(ballots.anchored) - adjudicated,
        changed=int((new != old).sum()),
        newly_labelled=int((new.is_not_null() & old.is_null()).sum()),
        tied=new.null_count(),
        unsure=int(np.sum((fit.winner >= 0) & (fit.confidence < SURE))),
        log_likelihood=fit.log_likelihood,
        converged=fit.converged,
        priors=None if fit.priors is None else _by_class(ballots, fit.priors.tolist()),
        annotators=tuple(_annotators(ballots, fit)),
        sampling=fit.sampling,
        committed=None,
        notes=tuple(_notes(task, asked, settings, ballots, fit, has_columns)),
        warnings=() if fit.converged else (_unconverged(fit),),
        _labels=labels[by_id],
        _posteriors=partial(_columns, ballots, fit, by_id) if has_columns else None,
    )


def _undefined(task: Task, votes: pl.DataFrame, where: str | None) -> str | None:
    """Why annotators cannot be weighed against each other."""
    if votes.is_empty():
        return "no row has a vote that counts" if where is None else "no such row has a vote"
    if kind_of(task).marks_text:
        return "lists of spans are not classes that rows share"
    if unnamed := votes["annotator"].null_count():
        return f"{counted(unnamed, 'vote')} came without a name"
    if (votes["annotator"] == votes["annotator"][0]).all():
        return "there is only one annotator"
    if (votes["label"] == votes["label"][0]).all():
        return "every vote is for one class"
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
    if (kind := kind_of(task)).is_set:
        yield "Each whole set counts as one class."
    if asked.ordinal and not kind.is_numeric and asked.method != "minimax":
        yield "Of the methods, only minimax uses the order of the labels."
    if used.method == "minimax" and fit.priors is not None:
        yield "One class dominates, so minimax took the classes' shares from the votes."
    if not has_columns and not kind.marks_text:
        yield f"With {counted(len(ballots.classes), 'label')}, the p_ columns are left out."
    if used.method not in ("majority", "glad") and not is_reportable(ballots):
        yield f"The confusion matrices have over {MOST_REPORTED:,} cells, and are not reported."


def _unconverged(fit: Fit) -> str:
    if fit.sampling is None:
        return "The fit was still moving at its last step: these votes do not fix it firmly."
    return (
        f"The chains disagree (R-hat {fit.sampling.r_hat:.3f}), so the intervals are not to be "
        "trusted. Raise --draws."
    )
