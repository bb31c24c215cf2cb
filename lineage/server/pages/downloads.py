"""The rows that a search finds, as a file for a spreadsheet."""

import codecs
import tempfile
from contextlib import ExitStack
from typing import Literal

from fastapi import APIRouter
from starlette.concurrency import run_in_threadpool
from starlette.responses import Response

from lineage.formats.registry import FORMATS
from lineage.server.pages.frame import Page
from lineage.server.pages.rows import filters_at
from lineage.server.sending import saved_as, sent
from lineage.server.turns import turns_of

router = APIRouter()


@router.get("/rows/download")
async def download(
    page: Page,
    at: str = "HEAD",
    search: str = "",
    label: str = "",
    status: str = "",
    format: Literal["xlsx", "csv"] = "xlsx",
) -> Response:
    """The file names its commit, so only the edits made in it come back."""

    def write() -> Response:
        with ExitStack() as on_failure:
            file = on_failure.enter_context(tempfile.TemporaryFile())
            # Without this mark, Excel reads text in the machine's own code page.
            file.write(codecs.BOM_UTF8 if format == "csv" else b"")
            done = page.repository.export_rows(
                file,
                page.visit.commit_of(at),
                search=search,
                **filters_at(page, at, label, status),
                format=format,
            )
            on_failure.pop_all()
        response = sent(file, FORMATS[format].media_type)
        response.headers.update(saved_as(f"{page.dataset}-{done.version}.{format}"))
        return response

    async with turns_of(page.request).upload:
        return await run_in_threadpool(write)
