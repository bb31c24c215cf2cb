"""The one place where errors become responses."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import urlencode

from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, RedirectResponse, Response

from lineage import errors
from lineage.errors import LineageError, quoted, spelt
from lineage.formats.files.system_errors import explained, system_cause
from lineage.server.settings import ANNOTATORS_HOME, MB

_log = logging.getLogger("lineage.server")
_TELL = "Tell whoever runs the service. Its own output has the details."


@dataclass(frozen=True)
class Problem:
    """`error` is a word for programs to test. `ids` are the outdated rows."""

    status: int
    error: str
    message: str
    hint: str | None = None
    ids: tuple[str, ...] = ()


class RefusedError(LineageError):
    """The service's own reason not to do something."""

    def __init__(self, status: int, message: str, hint: str | None = None) -> None:
        super().__init__(message, hint)
        self.status = status


class AnnotatorsOnlyError(RefusedError):
    def __init__(self) -> None:
        super().__init__(403, "this token only labels its own batches")


def too_large(excess: str, most_bytes: int) -> RefusedError:
    hint = "Send it in parts, or use `lineage commit` where the store is."
    return RefusedError(413, f"{excess} {most_bytes / MB:g} MB", hint)


_WORDS = {
    400: "invalid",
    401: "unauthorized",
    403: "forbidden",
    404: "not_found",
    405: "method_not_allowed",
    408: "stalled",
    409: "conflict",
    413: "too_large",
    422: "over_limit",
    423: "locked",
    429: "busy",
    500: "failed",
}
_STATUSES = {
    errors.InputError: 400,
    errors.UsageError: 400,
    errors.NotFoundError: 404,
    errors.ConflictError: 409,
    errors.LockedError: 423,
}


def response_for(request: Request, error: BaseException) -> Response:
    """JSON under /api, and a page elsewhere."""
    path, query = request.scope["path"], request.scope["query_string"].decode("latin-1")
    on_page = not path.startswith("/api/")
    problem = _problem_of(error, str(request.app.state.settings.store), on_page)
    headers: Mapping[str, str] = getattr(error, "headers", None) or {}
    if not on_page:
        response: Response = JSONResponse(vars(problem), problem.status)
        if problem.status == 401:
            headers = {"WWW-Authenticate": "Bearer"}
    elif problem.status == 401:
        back = urlencode({"next": f"{path}?{query}" if query else path})
        response = RedirectResponse(f"/login?{back}", 303)
    elif isinstance(error, AnnotatorsOnlyError):
        response = RedirectResponse(ANNOTATORS_HOME, 303)
    else:
        response = request.app.state.error_page(request, problem)
    response.headers.update(headers)
    return response


def _problem_of(error: BaseException, store: str, on_page: bool) -> Problem:
    def problem(status: int, message: str, hint: str | None = None) -> Problem:
        word = _WORDS.get(status, _WORDS[400])
        hint = spelt(hint, {}) if hint and on_page else hint  # a page has no options
        return Problem(status, word, _shown(message, store), hint and _shown(hint, store))

    if isinstance(error, errors.OutdatedError):
        return Problem(409, "outdated", error.message, error.hint, error.ids)
    if isinstance(error, RefusedError):
        return problem(error.status, error.message, error.hint)
    if isinstance(error, LineageError):
        status = next((n for kind, n in _STATUSES.items() if isinstance(error, kind)), 500)
        return problem(status, error.message, error.hint)
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        if first["type"] == "json_invalid" or first["loc"] == ("body",):
            hint = "Send one, with `Content-Type: application/json`."
            return problem(400, "the body is not a JSON object", hint)
        place = ".".join(map(str, first["loc"][1:]))
        return problem(400, f"{quoted(place)}: {first['msg']}")
    if isinstance(error, HTTPException):
        if isinstance(error.__cause__, RefusedError):  # FastAPI wraps what reading a body raises
            return _problem_of(error.__cause__, store, on_page)
        if system_cause(error.__cause__) and error.__cause__:
            return _problem_of(error.__cause__, store, on_page)
        return problem(error.status_code, str(error.detail).lower())
    if isinstance(error, ClientDisconnect):
        return problem(400, "the request was cut off")
    if refusal := system_cause(error):
        _log.error("%s", explained(refusal))
        return problem(500, f"on the server, {explained(refusal, with_path=False).message}", _TELL)
    _log.error("lineage failed unexpectedly", exc_info=error)
    return problem(500, "lineage failed unexpectedly", "The service's own output has the details.")


def _shown(text: str, store: str) -> str:
    """Without the store's place on the server, or half a character that JSON let in."""
    return text.replace(store, ".lineage").encode(errors="replace").decode()
