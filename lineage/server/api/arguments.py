"""Arguments that mean the same in every route that takes them."""

from collections.abc import Sequence
from typing import Annotated, TypeVar

from fastapi import Query
from pydantic import AfterValidator, BaseModel, ConfigDict, Field
from starlette.requests import Request

from lineage.errors import UsageError, listed, quoted

T = TypeVar("T")

MOST_A_PAGE = 1000
PAGE = 50


def _whole(text: str) -> str:
    """JSON can spell half a character, which no file can hold."""
    try:
        text.encode()
    except UnicodeError:
        raise ValueError("it is not valid text") from None
    return text


Text = Annotated[str, AfterValidator(_whole)]
# A form sends the fields that were left empty too.
Given = Annotated[Text | None, AfterValidator(lambda text: text or None)]
Several = Annotated[list[str], AfterValidator(lambda texts: [text for text in texts if text])]

At = Annotated[str, Query(description="A version, tag, branch or commit id.")]
TaskName = Annotated[Given, Query(description="The task, where there are several.")]
Names = Annotated[Several, Query(default_factory=list, description="May be repeated.")]
Offset = Annotated[int, Query(ge=0, le=2**31 - 1)]
Limit = Annotated[int, Query(ge=0, le=MOST_A_PAGE)]
Reason = Annotated[Given, Field(description="Why, for the labels that give no reason themselves.")]
OverrideLock = Annotated[Given, Field(description="Change locked rows, for this reason.")]


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


def page_of(items: Sequence[T], offset: int, limit: int) -> tuple[int, int, tuple[T, ...]]:
    """The total, the offset and the items, as every paged result has them."""
    return len(items), offset, tuple(items[offset : offset + limit])


async def refuse_unknown(request: Request) -> None:
    """A misspelt `dry_run` must not commit, nor a misspelt filter be ignored."""
    operation = request.app.openapi()["paths"][request.scope["path"]][request.method.lower()]
    known = {each["name"]: each["schema"] for each in operation.get("parameters", ())}
    for name in request.query_params:
        if name not in known:
            hint = f"This route takes: {listed(known, most=len(known)) or 'none'}."
            raise UsageError(f"there is no parameter {quoted(name)}", hint)
        if len(request.query_params.getlist(name)) > 1 and known[name].get("type") != "array":
            raise UsageError(f"{quoted(name)} is given more than once")
