"""Batches of work: their progress for a lead, and for an annotator their own sheets."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import Field
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request

from lineage.model.batches import BatchProgress
from lineage.quality.assigning.own_sheets import OpenSheet, OwnSheet
from lineage.server.access import Reading
from lineage.server.annotating import Annotating, HandedIn
from lineage.server.api.arguments import PAGE, Body, Given, Limit, Offset, Text, page_of
from lineage.server.api.shapes import Result, gives
from lineage.server.turns import turns_of

router = APIRouter()

_CODE = "A sheet's `code`, from `/sheets`."


@dataclass(frozen=True)
class BatchPage:
    total: int
    offset: int
    batches: tuple[BatchProgress, ...]


@dataclass(frozen=True)
class OwnSheets:
    sheets: tuple[OwnSheet, ...]


class Answer(Body):
    """`label` is text, as everywhere. A preference names a side as the sheet shows it."""

    line: int = Field(ge=1, le=2**31 - 1)
    label: Annotated[Text, Field(pattern=r"\S")]
    reason: Given = None


class Answers(Body):
    code: Text = Field(description=_CODE)
    answers: list[Answer] = Field(min_length=1, max_length=1000)
    dry_run: bool = Field(False, description="Only check that each label is one.")


@router.get("/batches", **gives(BatchPage))
def batches(visit: Reading, offset: Offset = 0, limit: Limit = PAGE) -> Result:
    """Every batch that was handed out, oldest first, with what has come back of it."""
    return Result(BatchPage(*page_of(visit.repository.batches(), offset, limit)))


@router.get("/sheets", **gives(OwnSheets))
def sheets(annotator: Annotating) -> Result:
    """The sheets that `assign` gave to the token's name."""
    return Result(OwnSheets(tuple(annotator.sheets())))


@router.get("/sheet", **gives(OpenSheet))
def sheet(
    annotator: Annotating,
    code: Annotated[str, Query(description=_CODE)],
    offset: Offset = 0,
    limit: Limit = PAGE,
) -> Result:
    """One of them, with its guideline, its texts, and the answers that its owner has given."""
    return Result(annotator.sheet(code, offset, limit))


@router.post("/answers", **gives(HandedIn, 413, 423))
async def answers(request: Request, annotator: Annotating, body: Answers) -> Result:
    """Answer lines of one's own sheet, or correct earlier answers, all in one version.

    Those that a lock refuses are left out and listed. If that is all of them, the status is 423.
    """
    given = [(each.line, each.label, each.reason) for each in body.answers]
    async with turns_of(request).labels:
        return Result(await run_in_threadpool(annotator.answer, body.code, given, body.dry_run))
