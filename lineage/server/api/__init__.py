"""The JSON API. Its routes, arguments and keys are named as the command line's are."""

from typing import Any

from fastapi import APIRouter, Depends
from fastapi.security import HTTPBearer

from lineage.server.api import history, labels, quality, sheets, sql, uploads
from lineage.server.api.arguments import refuse_unknown
from lineage.server.api.shapes import failures

# `Guards` has checked the token by now. This only has OpenAPI mention it.
_bearer = HTTPBearer(scheme_name="token", description="From `lineage token add`.", auto_error=False)

router = APIRouter(
    dependencies=[Depends(_bearer), Depends(refuse_unknown)],
    responses=failures(400, 401, 403, 404),
    generate_unique_id_function=lambda route: route.name,
)
for _part in (history, quality, sql, labels, sheets, uploads):
    router.include_router(_part.router)


def corrected(document: dict[str, Any]) -> dict[str, Any]:
    """Without FastAPI's own answer to a malformed request, which here is a 400 like any other."""
    for operation in (each for path in document["paths"].values() for each in path.values()):
        if "HTTPValidationError" in str(operation["responses"].get("422")):
            del operation["responses"]["422"]
    for name in ("HTTPValidationError", "ValidationError"):
        document["components"]["schemas"].pop(name, None)
    return document
