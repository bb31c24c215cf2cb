"""Sign in and out, keeping the token in a cookie that scripts cannot read."""

import re
from typing import Annotated
from urllib.parse import urlencode

from fastapi import APIRouter, Form
from starlette.requests import Request
from starlette.responses import RedirectResponse

import lineage
from lineage.server.access import cookie_name
from lineage.server.settings import settings_of

router = APIRouter()

_KEPT_SECONDS = 30 * 24 * 3600
# Browsers read //host and /\host as another site, and drop tabs and line ends first.
_OWN_PATH = re.compile(r"/(?![/\\])[^\x00-\x1f\x7f]*")


@router.post("/login")
def sign_in(
    request: Request, token: Annotated[str, Form()] = "", next: Annotated[str, Form()] = "/"
) -> RedirectResponse:
    next = next if _OWN_PATH.fullmatch(next) else "/"
    if lineage.open(settings_of(request).store).authenticate(token) is None:
        return RedirectResponse(f"/login?{urlencode({'failed': 1, 'next': next})}", 303)
    response = RedirectResponse(next, 303)
    response.set_cookie(
        cookie_name(request),
        token.strip(),
        max_age=_KEPT_SECONDS,
        httponly=True,
        samesite="strict",
        secure=request.headers.get("origin", "").startswith("https:"),
    )
    return response


@router.post("/logout")
def sign_out(request: Request) -> RedirectResponse:
    response = RedirectResponse("/login", 303)
    response.delete_cookie(cookie_name(request), httponly=True, samesite="strict")
    return response
