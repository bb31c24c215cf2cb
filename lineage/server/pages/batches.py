"""How much of each batch has come back."""

from fastapi import APIRouter
from starlette.responses import HTMLResponse

from lineage.server.annotating import Annotating
from lineage.server.pages.frame import Offset, Page

router = APIRouter()


@router.get("/batches")
def batches(page: Page, annotator: Annotating, offset: Offset = 0) -> HTMLResponse:
    every = sorted(page.repository.batches(), key=lambda b: (b.is_out, b.time), reverse=True)
    return page.show(
        "batches.html",
        batches=every[offset : offset + page.size],
        offset=offset,
        total=len(every),
        own=[sheet for sheet in annotator.sheets() if not sheet.closed],
    )
