"""Committing a file, or seeing what it would change."""

from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field, create_model
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request

from lineage.errors import UsageError
from lineage.formats.options import TYPES, Names, Switch, Text
from lineage.history.commit.settings import Side
from lineage.history.query.diff import Change, Group, Transition
from lineage.history.query.span_changes import SpanChanges
from lineage.model.columns import AnnotatorKind
from lineage.model.records import Counts
from lineage.model.results import CommitResult
from lineage.server.access import Visit, Writing
from lineage.server.api.arguments import Given, OverrideLock, Reason, Several
from lineage.server.api.shapes import Result, gives
from lineage.server.receiving import Upload, received
from lineage.server.settings import settings_of
from lineage.server.turns import turns_of
from lineage.server.unpacking import require_within

router = APIRouter()

_CHANGES_SHOWN = 100
_OF_THE_WRITE = {"message", "dry_run", "override_lock", "unchanged_since"}
_FILE = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}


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


@router.post(
    "/commit",
    **gives(UploadResult, 409, 413, 423),
    openapi_extra={"requestBody": {"required": True, "content": _FILE}},
)
async def commit(request: Request, visit: Writing, options: Options) -> Result:
    """Commit the file that is the request's body. With `dry_run`, preview it."""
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
        return Result(await run_in_threadpool(_commit, visit, upload, options))


def _commit(visit: Visit, upload: Upload, options: _OfCommit) -> UploadResult:
    repository = visit.repository
    given = options.model_dump(exclude={"name", "branch", *_OF_THE_WRITE}, exclude_defaults=True)
    parent = next((version.commit for version in repository.log()), None)
    result = repository.commit(upload, **given, **options.model_dump(include=_OF_THE_WRITE))
    preview = None
    if options.dry_run and parent and result.version:
        diff = repository.preview(upload, at=parent, **given)
        summary = (diff.counts, diff.by_guideline, diff.by_annotator, diff.transitions, diff.spans)
        preview = Preview(*summary, diff.lines, diff.head(_CHANGES_SHOWN))
    return UploadResult(**vars(result), parent=parent, preview=preview)
