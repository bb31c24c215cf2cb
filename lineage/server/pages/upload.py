"""Uploading a round. upload.js previews it and commits it through the API."""

from fastapi import APIRouter
from starlette.responses import HTMLResponse

from lineage.server.pages.frame import Page

router = APIRouter()


@router.get("/upload")
def upload(page: Page) -> HTMLResponse:
    return page.show("upload.html", guidelines=page.repository.guidelines() if page.head else [])
