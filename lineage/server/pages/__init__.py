"""The pages, one file each. They read through the Python API; their scripts write through /api."""

from fastapi import APIRouter

from lineage.server.pages import (
    annotators,
    batches,
    checks,
    diff,
    downloads,
    graph,
    guidelines,
    history,
    label,
    login,
    review,
    row,
    rows,
    sql,
    upload,
)
from lineage.server.pages.rendering import error_page

__all__ = ["error_page", "router"]

router = APIRouter()
for _page in (
    *(history, diff, rows, downloads, row, review, upload),
    *(guidelines, annotators, batches, label, checks, graph, sql, login),
):
    router.include_router(_page.router)
