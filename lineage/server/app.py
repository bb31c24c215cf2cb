"""The service, put together."""

from pathlib import Path

from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.responses import PlainTextResponse
from starlette.staticfiles import StaticFiles

from lineage.server import api, signing_in
from lineage.server.guards import STATIC, Guards
from lineage.server.problems import response_for
from lineage.server.settings import API, Settings


def create_app(settings: Settings) -> FastAPI:
    # FastAPI's own pages about the API load their scripts from a CDN.
    app = FastAPI(title="lineage", openapi_url=f"{API}/openapi.json", docs_url=None, redoc_url=None)
    app.state.settings = settings
    app.state.error_page = lambda _, problem: PlainTextResponse(problem.message, problem.status)
    app.add_middleware(Guards)
    # `Guards` catches every other kind.
    for kind in (HTTPException, RequestValidationError):
        app.add_exception_handler(kind, response_for)
    app.include_router(api.router, prefix=API)
    app.include_router(signing_in.router, include_in_schema=False)
    if (Path(__file__).parent / "pages/__init__.py").exists():
        from lineage.server import pages

        app.state.error_page = getattr(pages, "error_page", app.state.error_page)
        app.include_router(pages.router, include_in_schema=False)
    static = StaticFiles(directory=Path(__file__).parent / "pages/static", check_dir=False)
    app.mount(STATIC.rstrip("/"), static)
    return app
