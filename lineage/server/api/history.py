"""Versions, rows, and what happened to them."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Query
from starlette.requests import Request

from lineage.history.query.blame import Story
from lineage.history.query.change_pages import ChangePage
from lineage.history.query.search import RowPage
from lineage.history.records.details import VersionDetails
from lineage.history.records.guidelines import Guideline, as_text
from lineage.history.records.log import Version
from lineage.model.record_kinds import Access
from lineage.release.models.graph import Graph
from lineage.server.access import AnyBranch, Identity, Reading
from lineage.server.api.arguments import PAGE, At, Given, Limit, Names, Offset, TaskName, page_of
from lineage.server.api.shapes import Result, gives

router = APIRouter()


@dataclass(frozen=True)
class Caller:
    """`name` is the token's, and null where the store has no tokens."""

    name: str | None
    access: Access


@dataclass(frozen=True)
class VersionPage:
    total: int
    offset: int
    versions: tuple[Version, ...]


@dataclass(frozen=True)
class GuidelinePage:
    total: int
    offset: int
    guidelines: tuple[Guideline, ...]


@dataclass(frozen=True)
class GuidelineDocument(Guideline):
    """`document` is null if there is none, or if it is not text."""

    document: str | None


@router.get("/me", **gives(Caller))
def me(request: Request, branch: AnyBranch = None) -> Result:
    """Who the service takes the caller for."""
    who: Identity = request.state.identity
    return Result(Caller(who.name, who.access))


@router.get("/log", **gives(VersionPage))
def log(visit: Reading, at: At = "HEAD", offset: Offset = 0, limit: Limit = PAGE) -> Result:
    """The versions, the newest first."""
    return Result(VersionPage(*page_of(visit.repository.log(at=at), offset, limit)))


@router.get("/show", **gives(VersionDetails))
def show(visit: Reading, at: At = "HEAD") -> Result:
    """One version, with its columns and how its rows are labelled."""
    return Result(visit.repository.show(at))


@router.get("/rows", **gives(RowPage))
def rows(
    visit: Reading,
    at: At = "HEAD",
    search: Annotated[Given, Query(description="Words that are all in the id or a text.")] = None,
    label: Given = None,
    status: Given = None,
    task: TaskName = None,
    offset: Offset = 0,
    limit: Limit = PAGE,
) -> Result:
    """A version's rows, in the order in which they were added."""
    return Result(
        visit.repository.rows(
            at, search=search, label=label, status=status, task=task, offset=offset, limit=limit
        )
    )


# The id is not in the path, where clients and proxies would tidy away `..` and `//`.
@router.get("/blame", **gives(Story))
def blame(visit: Reading, id: str, at: At = "HEAD", task: TaskName = None) -> Result:
    """A row's whole story."""
    return Result(visit.repository.blame(id, at=at, task=task))


@router.get("/diff", **gives(ChangePage))
def diff(
    visit: Reading,
    old: At,
    guideline: Names,
    annotator: Names,
    label: Names,
    change: Names,
    new: At = "HEAD",
    task: TaskName = None,
    offset: Offset = 0,
    limit: Limit = PAGE,
) -> Result:
    """What changed between two versions. The counts are of all that passes the filters."""
    return Result(
        visit.repository.changes(
            old,
            new,
            guideline=guideline,
            annotator=annotator,
            label=label,
            change=change,
            task=task,
            offset=offset,
            limit=limit,
        )
    )


@router.get("/guidelines", **gives(GuidelinePage))
def guidelines(visit: Reading, offset: Offset = 0, limit: Limit = PAGE) -> Result:
    """The guidelines, in order of first use."""
    return Result(GuidelinePage(*page_of(visit.repository.guidelines(), offset, limit)))


@router.get("/guideline", **gives(GuidelineDocument))
def guideline(visit: Reading, name: str) -> Result:
    """One guideline, with its document."""
    document = as_text(visit.repository.guideline_document(name))
    return Result(GuidelineDocument(**vars(visit.repository.guideline(name)), document=document))


@router.get("/graph", **gives(Graph))
def graph(visit: Reading, at: At = "HEAD") -> Result:
    """The lineage from files through versions to models and checks."""
    return Result(visit.repository.graph(at=at))
