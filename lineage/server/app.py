"""Build the FastAPI application."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any

from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.staticfiles import StaticFiles

from lineage.errors import LineageError
from lineage.history.query.memo import Memo
from lineage.server import api, pages, signing_in
from lineage.server.guards import STATIC, Guards
from lineage.server.pages.frame import NothingYetError, welcome
from lineage.server.problems import response_for
from lineage.server.queries import Queries
from lineage.server.settings import API, ServerSettings
from lineage.server.turns import Turns
from lineage.store.store import Store

_WATCH_SECONDS = 1
# Every memo forgets a store as soon as any one of them is shown an erasure there.
_lookout = Memo[None](1)


class _App(FastAPI):
    def openapi(self) -> dict[str, Any]:
        self.openapi_schema = self.openapi_schema or api.corrected(super().openapi())
        return self.openapi_schema


def create_app(settings: ServerSettings) -> FastAPI:
    app = _App(
        title="lineage",
        summary="Version control for labelled text",
        version="1",
        openapi_url=f"{API}/openapi.json",
        # FastAPI's own pages about the API load their scripts from a CDN.
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        lifespan=_lifespan,
    )
    app.state.settings = settings
    app.state.queries = Queries(settings.limits)
    app.state.turns = Turns(settings.limits)
    app.state.error_page = pages.error_page
    app.add_middleware(Guards)
    # `Guards` catches every other kind.
    for kind in (HTTPException, RequestValidationError):
        app.add_exception_handler(kind, response_for)
    app.add_exception_handler(NothingYetError, welcome)
    app.include_router(api.router, prefix=API)
    app.include_router(signing_in.router, include_in_schema=False)
    app.include_router(pages.router, include_in_schema=False)
    app.mount(STATIC.rstrip("/"), StaticFiles(directory=Path(pages.__file__).parent / "static"))
    return app


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    watching = asyncio.create_task(_forget_erased(Store(app.state.settings.store)))
    yield
    watching.cancel()


async def _forget_erased(store: Store) -> None:
    """No request is answered from before an erasure. This clears the memory if none comes."""
    while True:
        await asyncio.sleep(_WATCH_SECONDS)
        with suppress(LineageError, OSError):
            await asyncio.to_thread(lambda: _lookout.get(store.catalog(), None, lambda: None))
