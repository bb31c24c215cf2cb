"""The SQL console. sql.js sends each query to the API, which runs it in a process of its own."""

from fastapi import APIRouter
from starlette.responses import HTMLResponse

from lineage.formats.registry import format_names
from lineage.server.pages.frame import Page

router = APIRouter()


@router.get("/sql")
def sql(page: Page, at: str = "", whole: bool = False) -> HTMLResponse:
    most_wanted = ("xlsx", "csv", "tsv", "jsonl")
    formats = dict.fromkeys([*most_wanted, *format_names(lambda f: f.write)])
    views = page.repository.schema() if whole else None
    return page.show("sql.html", at=at or page.head.commit, formats=formats, views=views)
