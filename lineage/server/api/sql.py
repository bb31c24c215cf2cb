"""Users' SQL, which never runs in this process."""

from dataclasses import dataclass
from typing import Any, Literal

from anyio import from_thread
from fastapi import APIRouter
from pydantic import Field
from starlette.requests import Request
from starlette.responses import Response

from lineage.formats.registry import FORMATS
from lineage.server.access import Reading, Visit
from lineage.server.api.arguments import Body, Text
from lineage.server.api.shapes import failures, gives
from lineage.server.query_process import Job
from lineage.server.sending import sent
from lineage.server.settings import Limits, settings_of

router = APIRouter()


_MEDIA_TYPES = {name: each.media_type for name, each in FORMATS.items() if each.write}


class Statement(Body):
    query: Text = Field(description="DuckDB's SQL, on the views that `lineage sql` has.")
    at: Text = "HEAD"


class Query(Statement):
    limit: int = Field(1000, ge=0, le=Limits.sql_rows)


class Download(Statement):
    format: Literal[tuple(_MEDIA_TYPES)] = "csv"  # type: ignore[valid-type]


@dataclass(frozen=True)
class QueryColumn:
    """`type` is that of its cells in JSON. Any of them may be null."""

    name: str
    type: Literal["string", "integer", "number", "boolean", "array", "object"]


@dataclass(frozen=True)
class QueryResult:
    """Each of `rows` has a cell for each of `columns`. If `truncated`, there were more."""

    columns: list[QueryColumn]
    rows: list[list[Any]]
    truncated: bool


@router.post("/sql", **gives(QueryResult, 413, 422, 429))
def sql(request: Request, visit: Reading, body: Query) -> Response:
    """The first rows of a query."""
    most_bytes = settings_of(request).limits.sql_bytes
    return _answer(request, visit, body, None, body.limit, most_bytes)


@router.post(
    "/sql/download",
    response_class=Response,
    responses={200: {"content": {kind: {} for kind in _MEDIA_TYPES.values()}}}
    | failures(413, 422, 429),
)
def sql_download(request: Request, visit: Reading, body: Download) -> Response:
    """All the rows of a query, as a file. In CSV and TSV, a formula gets a leading apostrophe."""
    limits = settings_of(request).limits
    response = _answer(
        request, visit, body, body.format, limits.download_rows, limits.download_bytes
    )
    response.headers["Content-Disposition"] = f'attachment; filename="query.{body.format}"'
    return response


def _answer(
    request: Request, visit: Visit, body: Statement, format: str | None, rows: int, size: int
) -> Response:
    store, commit = str(visit.repository.path), visit.commit_of(body.at)
    file = request.app.state.queries.run(
        Job(store, visit.branch, commit, body.query, format, rows),
        size,
        lambda: from_thread.run(request.is_disconnected),
    )
    return sent(file, _MEDIA_TYPES[format or "json"])
