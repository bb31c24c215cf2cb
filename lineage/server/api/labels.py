"""Decisions and votes, sent as JSON."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Annotated, Any

import polars as pl
from fastapi import APIRouter
from pydantic import Field
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request

from lineage.errors import (
    InputError,
    LockedError,
    NotFoundError,
    OutdatedError,
    UsageError,
    counted,
    listed,
    quoted,
)
from lineage.model.columns import AnnotatorKind, Task
from lineage.model.results import CommitResult
from lineage.repository import Repository
from lineage.server.access import Visit, Writing
from lineage.server.api.arguments import Body, Given, OverrideLock, Reason, Text
from lineage.server.api.shapes import Result, gives
from lineage.server.problems import RefusedError
from lineage.server.tasks import on_tasks, task_among
from lineage.server.turns import turns_of

router = APIRouter()

# The store remembers which column held reasons, so this must be one that no user's file has.
_REASONS = "lineage_reason"
_Filled = Annotated[Text, Field(pattern=r"\S")]
_SINCE = "The version that the sender saw. If any of these rows changed after it, this is a 409."
_SIGNED_IN = "Refuse the request unless its token has this name. Empty stands for no token."


class Label(Body):
    """`label` is text, as everywhere: a set or spans as their JSON, a number as its digits."""

    id: _Filled
    label: _Filled
    reason: Given = None
    unchanged_since: Given = Field(None, description="If this row was seen at another version.")


class Labels(Body):
    labels: list[Label] = Field(min_length=1)
    task: Given = None
    annotator: Given = Field(None, description="Default: the token's name.")
    guideline: Given = None
    reason: Reason = None
    message: Given = None
    override_lock: OverrideLock = None
    dry_run: bool = False
    signed_in_as: Text | None = Field(None, description=_SIGNED_IN)


class Decisions(Labels):
    unchanged_since: Text = Field(description=_SINCE)


class Votes(Labels):
    annotator_kind: AnnotatorKind | None = None
    unchanged_since: Given = Field(None, description=_SINCE)


@router.post("/decisions", **gives(CommitResult, 409, 413, 423))
async def decisions(request: Request, visit: Writing, body: Decisions) -> Result:
    """Adjudicate rows, all in one version."""
    async with turns_of(request).labels:
        return Result(await run_in_threadpool(_commit, visit, body, body.annotator))


@router.post("/votes", **gives(CommitResult, 409, 413, 423))
async def votes(request: Request, visit: Writing, body: Votes) -> Result:
    """Record one annotator's votes, all in one version."""
    if (annotator := body.annotator or visit.name) is None:
        raise UsageError("nothing says whose votes these are", "Give `annotator`.")
    async with turns_of(request).labels:
        return Result(await run_in_threadpool(_commit, visit, body, annotator))


def _commit(visit: Visit, body: Decisions | Votes, annotator: str | None) -> CommitResult:
    if body.signed_in_as not in (None, visit.name or ""):
        # A browser's tabs share one cookie, so signing in on one changes who all of them are.
        raise RefusedError(
            403,
            f"you are now signed in as {quoted(visit.name or 'nobody')}",
            f"Sign in as {quoted(name)} again." if (name := body.signed_in_as) else "Reload.",
        )
    repository, task = visit.repository, _task(visit.repository, body.task)
    options = body.model_dump(exclude={"labels", "task", "annotator", "signed_in_as"})

    def send(cells: Sequence[tuple[str | None, ...]], **changed: Any) -> CommitResult:
        return repository.commit(
            pl.DataFrame(cells, dict.fromkeys(("id", task, _REASONS), pl.String), orient="row"),
            id="id",
            label=task,
            task=task,
            reason_column=_REASONS,
            adjudicate=isinstance(body, Decisions),
            annotator=annotator,
            **options | changed,
        )

    def commit(labels: Sequence[Label], **changed: Any) -> CommitResult:
        try:
            with _naming_rows(labels):
                return send([(each.id, each.label, each.reason) for each in labels], **changed)
        except InputError:
            # A span may have fitted the text that the sender saw. The ids alone find that conflict.
            with suppress(InputError, LockedError):
                send([(each.id, None, None) for each in labels], **changed | {"dry_run": True})
            raise

    by_version: dict[str | None, list[Label]] = {}
    for each in body.labels:
        by_version.setdefault(each.unchanged_since or body.unchanged_since, []).append(each)
    if list(by_version) == [body.unchanged_since]:
        return commit(body.labels)
    # Each row is checked from its own version up to here, and by the commit itself from here on.
    now = visit.commit_of("HEAD")
    outdated: list[str] = []
    for seen, labels in by_version.items():
        if seen not in (None, now):
            outdated += _outdated(visit, seen, labels, commit)
    if outdated:
        raise OutdatedError(
            f"{counted(len(outdated), 'row')} changed: {listed(outdated, len(outdated))}",
            "Nothing was written. Look at them again, or leave them out.",
            tuple(outdated),
        )
    return commit(body.labels, unchanged_since=now)


def _outdated(
    visit: Visit, seen: str, labels: Sequence[Label], commit: Callable[..., CommitResult]
) -> Sequence[str]:
    """Where the version has gone with its branch, nothing shows that its rows are as they were."""
    try:
        visit.commit_of(seen)
    except NotFoundError:
        return [each.id for each in labels]
    try:
        with suppress(LockedError):
            commit(labels, unchanged_since=seen, dry_run=True)
    except OutdatedError as error:
        return error.ids
    return ()


@contextmanager
def _naming_rows(labels: Sequence[Label]) -> Iterator[None]:
    """The table is ours, so a place in it would tell the sender nothing."""
    try:
        yield
    except InputError as error:
        if not (place := re.match(r"the table, row ([\d,]+)", error.message)):
            raise
        row = quoted(labels[int(place[1].replace(",", "")) - 1].id)
        raise InputError(f"the row {row}{error.message[place.end() :]}", error.hint) from None


def _task(repository: Repository, name: str | None) -> str:
    """`commit` would take a misspelt task for a new one."""
    tasks = repository.tasks() or [Task()]
    if (task := task_among(tasks, name)) is None:
        raise UsageError("there are several tasks, so give `task`", on_tasks(tasks))
    return task.name
