"""Searching a version's rows."""

from dataclasses import replace

from fastapi import APIRouter
from starlette.responses import HTMLResponse

from lineage.history.query.search import RowPage
from lineage.server.pages.frame import Frame, Offset, Page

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
    chosen = filters_at(page, version, label, status)
    found = page.repository.rows(version, search=search, **chosen, offset=offset, limit=page.size)
    if page.task and found.task != page.task.name:
        found = _unlabelled(found, is_wanted=not label and status in ("", "unlabelled"))
    return page.show("rows.html", found=found, at=at, search=search, label=label, status=status)


def filters_at(page: Frame, version: str, label: str, status: str) -> dict[str, str | None]:
    """For the page and its download. Before the task, every row is read, under any other."""
    tasks = [each.name for each in page.repository.tasks(version)]
    task = page.task.name if page.task else next(iter(tasks), None)
    if page.task and task not in tasks:
        return {"task": next(iter(tasks), None)}
    return {"task": task, "label": label or None, "status": status or None}


def _unlabelled(found: RowPage, is_wanted: bool) -> RowPage:
    """The rows of a version from before the task, without the labels of any other."""
    if not is_wanted:
        return replace(found, task=None, total=0, rows=())
    rows = (replace(row, label=None, status="unlabelled", stale=False) for row in found.rows)
    return replace(found, task=None, rows=tuple(rows))
