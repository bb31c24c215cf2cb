"""Uploading a round. upload.js previews it and commits it through the API."""

from fastapi import APIRouter
from starlette.responses import HTMLResponse

from lineage.formats.options import OPTIONS
from lineage.server.pages.frame import AnyPage

router = APIRouter()


@router.get("/upload")
def upload(page: AnyPage) -> HTMLResponse:
    guidelines = page.repository.guidelines() if page.has_versions else []
    shown = [(name, each.form, each.form_hint) for name, each in OPTIONS.items() if each.form]
    fields = sorted(shown, key=lambda field: field[0] == "id_prefix")  # it is seldom needed
    return page.show("upload.html", guidelines=guidelines, reading=fields)
