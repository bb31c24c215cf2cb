"""How good the labels are, and which to look at next."""

from dataclasses import dataclass, fields
from typing import Annotated

from fastapi import APIRouter, Query

from lineage.history.query.check_matches import MatchPage
from lineage.history.records.audits import RecordedAudit
from lineage.history.records.checks import Check
from lineage.quality.agreement.results import AgreementReport
from lineage.quality.annotators.results import AnnotatorsReport
from lineage.quality.judging.results import JudgeReport
from lineage.server.access import Reading
from lineage.server.api.arguments import PAGE, At, Given, Limit, Offset, TaskName, page_of
from lineage.server.api.shapes import Result, gives

router = APIRouter()


@dataclass(frozen=True)
class CheckPage:
    total: int
    offset: int
    checks: tuple[Check, ...]


@dataclass(frozen=True)
class ReviewVote:
    annotator: str | None
    label: str | None
    kind: str
    guideline: str | None
    reason: str | None


@dataclass(frozen=True)
class ReviewItem:
    """`why` lists the causes. Only a suspect has `suggested` and `score`."""

    id: str
    why: list[str]
    label: str | None
    status: str
    guideline: str | None
    suggested: str | None
    score: float | None
    texts: dict[str, str | None] | None
    votes: list[ReviewVote]


@dataclass(frozen=True)
class ReviewPage:
    """`items` start at `offset` among the `total`. Decide them as unchanged since `commit`.

    `counts` has the waiting rows by cause. `guideline` is the task's newest.
    """

    version: str
    commit: str
    task: str
    counts: dict[str, int]
    guideline: str | None
    audit: RecordedAudit | None
    notes: tuple[str, ...]
    warnings: tuple[str, ...]
    total: int
    offset: int
    items: list[ReviewItem]


@router.get("/agreement", **gives(AgreementReport))
def agreement(
    visit: Reading,
    at: At = "HEAD",
    task: TaskName = None,
    ordinal: bool = False,
    by: Annotated[Given, Query(description="`guideline`, or an attribute.")] = None,
) -> Result:
    """How far annotators agree."""
    return Result(visit.repository.agreement(at, task=task, ordinal=ordinal, by=by))


@router.get("/annotators", **gives(AnnotatorsReport))
def annotators(
    visit: Reading,
    at: At = "HEAD",
    task: TaskName = None,
    adjudicated: Annotated[bool, Query(description="Take decisions as known answers.")] = False,
    by: Annotated[Given, Query(description="An attribute.")] = None,
) -> Result:
    """How good each annotator is."""
    return Result(visit.repository.annotators(at, task=task, adjudicated=adjudicated, by=by))


@router.get("/judge", **gives(JudgeReport))
def judge(
    visit: Reading,
    at: At = "HEAD",
    task: TaskName = None,
    epsilon: Annotated[float, Query(ge=0, lt=1, description="How far a model may lag.")] = 0.1,
    ordinal: bool = False,
    by: Annotated[Given, Query(description="An attribute.")] = None,
) -> Result:
    """Whether each model can label in place of people."""
    return Result(visit.repository.judge(at, task=task, epsilon=epsilon, ordinal=ordinal, by=by))


@router.get("/checks", **gives(CheckPage))
def checks(visit: Reading, offset: Offset = 0, limit: Limit = PAGE) -> Result:
    """The recorded leak checks, the newest first."""
    return Result(CheckPage(*page_of(visit.repository.checks(), offset, limit)))


@router.get("/check", **gives(MatchPage))
def check(visit: Reading, id: str, offset: Offset = 0, limit: Limit = PAGE) -> Result:
    """One leak check, with the rows that it matched."""
    return Result(visit.repository.check_matches(id, offset=offset, limit=limit))


@router.get("/review", **gives(ReviewPage))
def review(
    visit: Reading, at: At = "HEAD", task: TaskName = None, offset: Offset = 0, limit: Limit = PAGE
) -> Result:
    """The rows to decide next, the most pressing first."""
    commit = visit.commit_of(at)
    queue = visit.repository.review(at=commit, task=task, limit=offset + limit)
    items = queue.items.slice(offset).to_dicts()
    page = {"commit": commit, "total": queue.waiting, "offset": offset, "items": items}
    known = vars(queue) | page
    return Result({field.name: known[field.name] for field in fields(ReviewPage)})
