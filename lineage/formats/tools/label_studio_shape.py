"""The fields of Label Studio's tasks that are read, which are about a third of an export.

The types need only fit the usual export. A task of any other shape is decoded whole, and then
its fields hold whatever it had. What may hold a number stays `Raw`, to be read as it was typed.
"""

from typing import Any

from msgspec import UNSET, Raw, Struct, UnsetType

from lineage.formats.json.values import DECODER

_NULL = Raw(b"null")


class Result(Struct, gc=False, kw_only=True):
    from_name: str | UnsetType = UNSET
    to_name: str | UnsetType | None = UNSET
    type: str | UnsetType = UNSET
    value: Raw


class Annotation(Struct, gc=False):
    result: list[Result] | UnsetType | None = UNSET
    completed_by: Raw = _NULL
    created_at: str | None = None
    updated_at: str | None = None
    was_cancelled: bool | None = None
    skipped: bool | None = None
    ground_truth: bool | None = None
    last_action: str | None = None
    prediction: Raw = _NULL


class Task(Struct, gc=False):
    data: Raw
    id: Raw = _NULL
    annotations: list[Annotation] | None = None
    completions: list[Annotation] | None = None
    predictions: list[Raw] | None = None
    drafts: list[Raw] | None = None


def task_of(fields: dict[str, Any]) -> Task:
    annotations = fields.get("annotations") or fields.get("completions") or ()
    return Task(
        fields["data"],
        fields.get("id", _NULL),
        [_annotation_of(each) for each in annotations],
        predictions=fields.get("predictions"),
        drafts=fields.get("drafts"),
    )


def _annotation_of(fields: dict[str, Any]) -> Annotation:
    values: dict[str, Any] = {name: fields.get(name) for name in Annotation.__struct_fields__}
    return Annotation(**values | {"result": fields.get("result", UNSET)})


def plain(value: Any) -> Any:
    return DECODER.raw_decode(str(value, "utf-8"))[0] if type(value) is Raw else value
