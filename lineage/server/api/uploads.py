"""Committing a file, or seeing what it would change."""

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Query
from pydantic import AfterValidator, BaseModel, Field, TypeAdapter, create_model
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request

from lineage.errors import NotFoundError, UsageError
from lineage.formats.options import TYPES, Names, Switch, Text
from lineage.history.commit.settings import Side
from lineage.history.query.diff import Change, Confirmation, Diff, Group, Transition
from lineage.history.query.span_changes import SpanChanges
from lineage.history.query.trial import FirstRows
from lineage.model.columns import AnnotatorKind
from lineage.model.kind_registry import TaskKind
from lineage.model.records import Counts
from lineage.model.results import CommitResult
from lineage.model.wording import Phrase
from lineage.reports.edits import readable
from lineage.server.access import Visit, Writing
from lineage.server.api.arguments import Body, Given, OverrideLock, Reason, Several
from lineage.server.api.arguments import Text as WholeText
from lineage.server.api.shapes import Result, gives
from lineage.server.questions import Piece, question
from lineage.server.receiving import Upload, received
from lineage.server.settings import settings_of
from lineage.server.turns import turns_of
from lineage.server.unpacking import require_within

router = APIRouter()

_CHANGES_SHOWN = 100
_OF_THE_WRITE = {"message", "dry_run", "override_lock", "unchanged_since"}
_FILE = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}
_BODY = {"requestBody": {"required": True, "content": _FILE}}


class _Declared(Body):
    kind: TaskKind | None = None
    labels: list[WholeText] | None = None
    abstain: WholeText | None = None


_TASKS = TypeAdapter(dict[WholeText, _Declared])


def _declared(text: str | None) -> str | None:
    _TASKS.validate_json(text or "{}")
    return text


class _OfCommit(BaseModel):
    """The options of `lineage commit` that are not about reading."""

    name: str = Field(description="The file's name, which tells its format and is recorded.")
    dry_run: bool = False
    message: Given = None
    guideline: Given = None
    annotator: Given = None
    annotator_kind: AnnotatorKind | None = None
    reason: Reason = None
    snapshot: bool = False
    adjudicate: bool = False
    confirm: bool = False
    update_text: bool = False
    base: Given = None
    prefer: Side | None = None
    unchanged_since: Given = Field(None, description="The `parent` that a dry run gave.")
    override_lock: OverrideLock = None
    tasks: Annotated[Given, AfterValidator(_declared)] = Field(
        None, description='Tasks to declare with it, as JSON: {"label": {"kind": "number"}}.'
    )


def _reading() -> dict[str, Any]:
    """The reading options as fields, first those that may be repeated and the ids' prefix."""
    fields: dict[Any, Any] = {Names: (Several, []), Text: (Given, None), Switch: (Switch, None)}
    order = sorted(TYPES, key=lambda name: TYPES[name] != Names and name != "id_prefix")
    return {name: fields[TYPES[name]] for name in order}


# FastAPI reads a model from the query only if no other parameter is there.
_BRANCH: Any = (Given, Field(None, description="Default: the store's own."))
_Options = create_model("Options", __base__=_OfCommit, **_reading(), branch=_BRANCH)
Options: Any = Annotated[_Options, Query()]


@dataclass(frozen=True)
class Preview:
    """As `diff --json`. `changes` are the first of `lines`."""

    counts: Counts
    by_guideline: tuple[Group, ...]
    by_annotator: tuple[Group, ...]
    transitions: tuple[Transition, ...]
    spans: tuple[SpanChanges, ...]
    lines: int
    changes: list[Change]


@dataclass(frozen=True)
class UploadResult(CommitResult):
    """As `commit --json`. `parent` was the newest commit when the file was read.

    Only a dry run that has a parent and something new has a `preview`.
    """

    parent: str | None = None
    preview: Preview | None = None


@dataclass(frozen=True)
class TaskFilled:
    """`kind` is null until a file has shown it. `labels` are those that are declared."""

    name: str
    kind: str | None
    labels: tuple[str, ...]


@dataclass(frozen=True)
class UploadTrial:
    """Either the `result` of a dry run, or its `refusal` and the hint as a `question`.

    `notes` and `warnings` are the result's, as questions too. `marked` has the phrases of each
    previewed change's `in_words`, as pairs of a tone and words.
    """

    author: str
    parent: str | None
    first_rows: FirstRows | None
    tasks: tuple[TaskFilled, ...]
    result: UploadResult | None = None
    confirmed: tuple[Confirmation, ...] = ()
    notes: tuple[tuple[Piece, ...], ...] = ()
    warnings: tuple[tuple[Piece, ...], ...] = ()
    refusal: str | None = None
    question: tuple[Piece, ...] = ()
    marked: tuple[list[Phrase], ...] = ()


@router.post("/commit", **gives(UploadResult, 408, 409, 413, 423), openapi_extra=_BODY)
async def commit(request: Request, visit: Writing, options: Options) -> Result:
    """Commit the file that is the request's body. With `dry_run`, preview it."""
    return await _answer(request, options, lambda upload: _commit(visit, upload, options))


@router.post("/commit/trial", **gives(UploadTrial, 408, 413), openapi_extra=_BODY)
async def trial(request: Request, visit: Writing, options: Options) -> Result:
    """How a file is read, and what committing it would do or be refused for. Nothing is saved."""
    return await _answer(request, options, lambda upload: _try(visit, upload, options))


async def _answer(request: Request, options: Any, work: Callable[[Upload], object]) -> Result:
    if request.headers.get("content-type", "").lower().startswith("multipart/"):
        raise UsageError(
            "the body must be the file itself, not a form", "With curl: --data-binary."
        )
    most = settings_of(request).limits.unpacked_bytes
    async with (
        received(request.stream(), options.name, options.encoding) as upload,
        turns_of(request).upload,
    ):
        await run_in_threadpool(require_within, upload, most)
        return Result(await run_in_threadpool(work, upload))


def _keywords(options: _OfCommit) -> dict[str, Any]:
    given = options.model_dump(exclude={"name", "branch", *_OF_THE_WRITE}, exclude_defaults=True)
    return given | {"tasks": json.loads(options.tasks or "{}")}


def _commit(visit: Visit, upload: Upload, options: _OfCommit) -> UploadResult:
    repository, given = visit.repository, _keywords(options)
    parent = None
    with suppress(NotFoundError):  # the first upload makes the store
        parent = next((version.commit for version in repository.log()), None)
    result = repository.commit(upload, **given, **options.model_dump(include=_OF_THE_WRITE))
    has_preview = options.dry_run and result.version
    diff = repository.preview(upload, at=parent, **given) if has_preview and parent else None
    return _with_preview(result, parent, diff)


def _with_preview(result: CommitResult, parent: str | None, diff: Diff | None) -> UploadResult:
    preview = None
    if diff is not None:
        summary = (diff.counts, diff.by_guideline, diff.by_annotator, diff.transitions, diff.spans)
        preview = Preview(*summary, diff.lines, diff.head(_CHANGES_SHOWN))
    return UploadResult(**vars(result), parent=parent, preview=preview)


def _try(visit: Visit, upload: Upload, options: _OfCommit) -> UploadTrial:
    repository, given = visit.repository, _keywords(options)
    tried = repository.try_commit(upload, override_lock=options.override_lock, **given)
    tasks = (
        TaskFilled(t.name, None if t.open_kind else t.kind, () if t.open_labels else t.labels)
        for t in tried.tasks
    )
    parent, result = tried.parent, tried.result
    seen = UploadTrial(tried.author, parent, tried.first_rows, tuple(tasks))
    asked = partial(question, parameters=_Options.model_fields)
    if result is None:
        assert tried.refusal is not None
        message = tried.refusal.message.replace(str(repository.path), ".lineage")
        return replace(seen, refusal=message, question=asked(tried.refusal.hint or ""))
    diff = repository.preview(upload, at=parent, **given) if parent and result.version else None
    previewed = _with_preview(result, parent, diff)
    changes = previewed.preview.changes if previewed.preview else ()
    return replace(
        seen,
        result=previewed,
        marked=tuple(list(map(readable, each.in_words.phrases)) for each in changes),
        confirmed=() if diff is None else diff.confirmations(),
        notes=tuple(map(asked, result.notes)),
        warnings=tuple(map(asked, result.warnings)),
    )
