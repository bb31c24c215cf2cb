"""Searching a version's rows."""

from fastapi import APIRouter
from starlette.responses import HTMLResponse

from lineage.server.pages.frame import Offset, Page

router = APIRouter()


@router.get("/rows")
def rows(
    page: Page,
    at: str = "",
    search: str = "",
    label: str = "",
    status: str = "",
    offset: Offset = 0,
) -> HTMLResponse:
    version = at or page.head.commit
    page.showing(at=version)
    # An older version may be from before the task.
    task = page.task.name if page.task and page.task in page.repository.tasks(version) else None
    found = page.repository.rows(
        version,
        search=search,
        label=label or None,
        status=status or None,
        task=task,
        offset=offset,
        limit=page.size,
    )
    return page.show("rows.html", found=found, at=at, search=search, label=label, status=status)
