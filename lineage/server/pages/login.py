"""The form for a token, which is sent to `signing_in`."""

from fastapi import APIRouter
from starlette.responses import HTMLResponse

from lineage.server.pages.rendering import render

router = APIRouter()


@router.get("/login")
def login(next: str = "/", failed: bool = False) -> HTMLResponse:
    return render("login.html", next=next, failed=failed)
