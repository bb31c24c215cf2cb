"""Results go out as `--json` prints them, and OpenAPI is told so from the same dataclasses."""

import json
import operator
from dataclasses import fields, is_dataclass
from functools import cache, reduce
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from pydantic import create_model
from starlette.responses import JSONResponse

from lineage.model.plain import plain
from lineage.model.wording import Wording
from lineage.quality.agreement.results import OrdinalPair, Pair
from lineage.server.problems import Problem

_VARIANTS: dict[type, tuple[type, ...]] = {Pair: (OrdinalPair,)}
_FAILURES = {
    400: "The request, its file or its query cannot be read as it is.",
    401: "The token is missing, unknown or revoked.",
    403: "The token or the branch does not allow this, or the request comes from another site.",
    404: "There is no such branch, version, row, task, guideline, check or sheet.",
    408: "The body stopped arriving. Nothing was written.",
    409: "The rows in `ids` changed after `unchanged_since`. Nothing was written.",
    413: "The request is over a limit of size.",
    422: "The query is over a limit of time, memory or size.",
    423: "The write would change locked rows. Nothing was written.",
    429: "Too many queries are running. Try again.",
}


class Result(JSONResponse):
    def render(self, content: object) -> bytes:
        text = json.dumps(content, ensure_ascii=False, default=plain, allow_nan=False)
        return text.encode(errors="backslashreplace")


def gives(result: type, *statuses: int) -> dict[str, Any]:
    """What to declare a route with, if it returns this or fails with one of these statuses."""
    return {"response_model": _model(result), "responses": failures(*statuses)}


def failures(*statuses: int) -> dict[int | str, dict[str, Any]]:
    return {n: {"model": _model(Problem), "description": _FAILURES[n]} for n in statuses}


@cache
def _model(result: Any) -> Any:
    hints = get_type_hints(result)
    public: dict[str, Any] = {
        field.name: (_shape(hints[field.name]), ...)
        for field in fields(result)
        if not field.name.startswith("_")
    }
    # A dataclass without a docstring is given its signature as one.
    about = None if result.__doc__.startswith(f"{result.__name__}(") else result.__doc__
    return create_model(result.__name__, __doc__=about, **public)


def _shape(hint: Any) -> Any:
    origin, parts = get_origin(hint), get_args(hint)
    if isinstance(hint, type) and is_dataclass(hint):
        return reduce(operator.or_, map(_model, (hint, *_VARIANTS.get(hint, ()))))
    if hint is Wording:
        return str
    if origin is None or origin is Literal:
        return hint
    if origin in (Union, UnionType):
        return reduce(operator.or_, map(_shape, parts))
    return origin[tuple(map(_shape, parts))]
