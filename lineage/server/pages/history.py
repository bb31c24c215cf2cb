"""The versions, with class balance and agreement over time."""

from fastapi import APIRouter
from starlette.responses import HTMLResponse

from lineage.model.kinds.base import kind_of
from lineage.server.pages import charts
from lineage.server.pages.frame import Offset, Page

router = APIRouter()


@router.get("/")
def history(page: Page, offset: Offset = 0) -> HTMLResponse:
    trend, bands = None, []
    if page.task is not None:
        trend = page.repository.trend(page.head.commit, task=page.task.name, agreement=False)
        bands = charts.bands(trend.balance, page.task.labels, kind_of(page.task).is_list)
    return page.show("history.html", offset=offset, trend=trend, bands=bands, charts=charts)


@router.get("/agreement-over-time")
def agreement_over_time(page: Page, at: str = "HEAD") -> HTMLResponse:
    """It reads every vote, so the history does not wait for it."""
    trend = page.repository.trend(at, task=page.task.name if page.task else None)
    axis, points = charts.points(trend)
    return page.show("agreement_chart.html", trend=trend, axis=axis, points=points, charts=charts)
