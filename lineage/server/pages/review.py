"""The review queue. review.js keeps the decisions, and commits them through the API."""

from typing import Annotated

from fastapi import APIRouter, Query
from starlette.responses import HTMLResponse

from lineage.server.pages.deciding import desk, from_queue
from lineage.server.pages.frame import Page

router = APIRouter()

_ROWS, _MOST_ROWS = 100, 1000


@router.get("/review")
def review(page: Page, limit: Annotated[int, Query(ge=1, le=_MOST_ROWS)] = _ROWS) -> HTMLResponse:
    if (task := page.task) is None:
        return page.show("no_labels.html", heading="Review")
    queue = page.repository.review(at=page.head.commit, task=task.name, limit=limit)
    items = queue.items.to_dicts()
    return page.show(
        "review.html",
        queue=queue,
        items=items,
        desk=desk(page, task, [from_queue(queue, task, item) for item in items], queue.guideline),
        more=min(limit + _ROWS, _MOST_ROWS) if limit < min(queue.waiting, _MOST_ROWS) else None,
    )
