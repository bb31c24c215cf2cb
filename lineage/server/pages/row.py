"""The page with one row's history."""

from dataclasses import replace
from itertools import groupby

from fastapi import APIRouter
from starlette.responses import HTMLResponse

from lineage.server.pages.deciding import desk_for_row
from lineage.server.pages.frame import Page

router = APIRouter()


@router.get("/row")
def row(page: Page, id: str, at: str = "") -> HTMLResponse:
    at = "" if not at or page.is_newest(at) else page.name_of(at)
    story = page.repository.blame(id, at=at or page.head.commit)
    columns = page.repository.columns(at or page.head.commit)
    texts = [column.name for column in columns if column.role == "text"]
    steps = [(name, list(run)) for name, run in groupby(story.history, lambda e: e.version)]
    versions = {each.version: each for each in page.versions_up_to(at or page.head.commit)}
    removal = None
    if not (story.present or story.erased):
        removal = next(e.version for e in reversed(story.history) if e.kind == "removed")
        # Removing a row clears its labels.
        story = replace(story, labels=page.repository.blame(id, at=f"{removal}~1").labels)
    return page.show(
        "row.html",
        story=story,
        texts=texts,
        steps=steps,
        versions=versions,
        at=at,
        removal=removal,
        desk=None if at else desk_for_row(page, story),
    )
