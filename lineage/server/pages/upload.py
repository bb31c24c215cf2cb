"""Uploading a round. upload.js previews it and commits it through the API."""

from dataclasses import dataclass, field

from fastapi import APIRouter
from starlette.responses import HTMLResponse

from lineage.formats.options import OPTIONS, TYPES, Names, Switch, flags, is_column_option
from lineage.formats.registry import FORMATS
from lineage.model.columns import ANNOTATOR_KINDS
from lineage.model.kind_registry import KINDS, loaded
from lineage.server.pages.frame import AnyPage

router = APIRouter()


@dataclass(frozen=True)
class Field:
    """A parameter of the upload. `choices` has a title for each value, if there are only some."""

    name: str
    title: str
    help: str = ""
    choices: dict[str, str] = field(default_factory=dict)
    takes_several: bool = False


def _title(name: str) -> str:
    return name.replace("_", " ").replace("-", " ").capitalize()


def _reading(name: str) -> Field:
    option, choices = OPTIONS[name], {}
    if TYPES[name] == Switch:
        choices = dict(zip(("true", "false"), map(_title, flags(name)), strict=False))
    elif name == "format":
        choices = {each: each for each in FORMATS}
    return Field(name, option.form or _title(name), option.help, choices, TYPES[name] == Names)


_OF_COMMIT = (
    Field("annotator_kind", "The annotators are", choices={k: k for k in ANNOTATOR_KINDS}),
    Field("reason", "Reason", "Why, for each label that gives no reason itself."),
    Field("base", "Edited from", "Apply only what differs from this version, such as v3."),
    Field(
        "prefer",
        "Where both changed a cell",
        choices={"file": "The file wins", "store": "The store wins"},
    ),
    Field("override_lock", "Reason to change locked rows"),
    Field("confirm", "Unchanged labels", choices={"true": "Record them as rechecked"}),
    Field("update_text", "Rewritten texts", choices={"true": "Accept the file's texts"}),
)


@router.get("/upload")
def upload(page: AnyPage) -> HTMLResponse:
    others = [name for name in OPTIONS if not is_column_option(name) and name != "task"]
    return page.show(
        "upload.html",
        guidelines=page.repository.guidelines() if page.has_versions else [],
        roles=[_reading(name) for name in OPTIONS if is_column_option(name)],
        fields=[*map(_reading, others), *_OF_COMMIT],
        kinds={name: loaded(name) for name in KINDS},
    )
