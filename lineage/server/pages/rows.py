"""Searching a version's rows."""

from dataclasses import replace

from fastapi import APIRouter
from starlette.responses import HTMLResponse

from lineage.history.query.search import RowPage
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
    tasks = [each.name for each in page.repository.tasks(version)]
    task = page.task.name if page.task else next(iter(tasks), None)
    lacks_task = task not in tasks
    found = page.repository.rows(
        version,
        search=search,
        label=None if lacks_task else label or None,
        status=None if lacks_task else status or None,
        task=next(iter(tasks), None) if lacks_task else task,
        offset=offset,
        limit=page.size,
    )
    if lacks_task:
        found = _unlabelled(found, is_wanted=not label and status in ("", "unlabelled"))
    return page.show("rows.html", found=found, at=at, search=search, label=label, status=status)


def _unlabelled(found: RowPage, is_wanted: bool) -> RowPage:
    """The rows of a version from before the task, without the labels of any other."""
    if not is_wanted:
        return replace(found, task=None, total=0, rows=())
    rows = (replace(row, label=None, status="unlabelled", stale=False) for row in found.rows)
    return replace(found, task=None, rows=tuple(rows))
