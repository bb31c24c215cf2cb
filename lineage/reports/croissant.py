"""A datasheet as Croissant 1.0, which tells a loader how to read the exported file."""

import json
import re
from collections.abc import Iterator
from typing import Any

from lineage.errors import UsageError, counted
from lineage.model.kinds.base import kind_of
from lineage.release.card.results import Card, DataFile
from lineage.release.card.shapes import MIXED, Shape

_MEDIA_TYPES = {
    "parquet": "application/x-parquet",
    "jsonl": "application/jsonlines",
    "csv": "text/csv",
    "tsv": "text/tab-separated-values",
}
_TYPES = {"text": "sc:Text", "integer": "sc:Integer", "float": "sc:Float", "boolean": "sc:Boolean"}
_TERMS = """citeAs column equivalentProperty extract field fileObject fileProperty fileSet format
    includes isLiveDataset jsonPath key md5 parentField path recordSet references regex repeated
    replace samplingRate separator source subField transform"""
_CONTEXT = {
    "@language": "en",
    "@vocab": "https://schema.org/",
    "sc": "https://schema.org/",
    "cr": "http://mlcommons.org/croissant/",
    "rai": "http://mlcommons.org/croissant/RAI/",
    "dct": "http://purl.org/dc/terms/",
    "conformsTo": "dct:conformsTo",
    "dataType": {"@id": "cr:dataType", "@type": "@vocab"},
    **{term: {"@id": f"cr:{term}", "@type": "@json"} for term in ("data", "examples")},
    **{term: f"cr:{term}" for term in _TERMS.split()},
}


def croissant(card: Card, location: str | None) -> str:
    """`location` is the path of `card.data` from where this will stand."""
    version, data = card.version, card.data
    if data is None:
        raise UsageError(
            "Croissant describes a file, and none is named",
            f"Export {version.version}, and give that file to `card` as `data`.",
        )
    number = re.search(r"v([0-9]+)$", version.version)
    part = "" if data.whole else "Drawn from "
    document = {
        "@context": _CONTEXT,
        "@type": "sc:Dataset",
        "conformsTo": "http://mlcommons.org/croissant/1.0",
        "name": card.name[:255],
        "description": f"{part}{card.name} {version.version}, which has "
        f"{counted(card.rows, 'row')} and the dataset hash {version.dataset_hash}.",
        "version": f"{number[1]}.0.0" if number else version.commit[:12],
        "dateCreated": card.created.date().isoformat(),
        "dateModified": version.time.date().isoformat(),
        **({"license": card.license} if card.license else {}),
        "distribution": [
            {
                "@type": "cr:FileObject",
                "@id": "file",
                "name": data.name,
                "contentUrl": location,
                "contentSize": f"{data.bytes} B",
                "encodingFormat": _MEDIA_TYPES[data.format],
                "sha256": data.sha256,
            }
        ],
        "recordSet": [
            {
                "@type": "cr:RecordSet",
                "@id": "rows",
                "name": "rows",
                "field": [*_fields(card, data)],
            }
        ],
    }
    return json.dumps(document, ensure_ascii=False, indent=2) + "\n"


def _fields(card: Card, data: DataFile) -> Iterator[dict[str, Any]]:
    lists, taken = {task.name for task in card.tasks if kind_of(task.kind).is_list}, set[str]()
    for column in data.columns:
        shape = data._shapes.get(column.name) or column.type
        about = "The row's id." if column.name == "id" else f"The {column.role} {column.name}."
        if column.name in lists and shape == "text":
            about += " Each cell is a list in JSON."
        source = {"fileObject": {"@id": "file"}, "extract": {"column": column.name}}
        if field := _field("rows", _new_name(column.name, taken), shape, source):
            yield field | {"description": about}


def _field(parent: str, name: str, shape: Shape, source: dict[str, Any]) -> dict[str, Any] | None:
    """None for what a loader could not read: mixed types, and objects within objects."""
    field: dict[str, Any] = {"@type": "cr:Field", "@id": f"{parent}/{name}", "name": name}
    if isinstance(shape, list):
        field["repeated"], shape = True, shape[0]
    if isinstance(shape, dict) and parent == "rows":
        taken = set[str]()
        parts = (
            _field(field["@id"], _new_name(key, taken), inner, source | _at(key))
            for key, inner in shape.items()
        )
        # In a list, each item gives one value, which may be a list itself.
        inner = [
            {k: v for k, v in part.items() if k != "repeated" or k not in field}
            for part in parts
            if part
        ]
        return field | {"subField": inner} if inner else None
    if not isinstance(shape, str | None) or shape == MIXED:
        return None
    return field | {"dataType": _TYPES[shape or "text"], "source": source}


def _at(key: str) -> dict[str, Any]:
    path = (
        key
        if re.fullmatch("[A-Za-z_]+", key) and key != "where"
        else json.dumps(key, ensure_ascii=False)
    )
    return {"transform": {"jsonPath": f"$.{path}"}}


def _new_name(name: str, taken: set[str]) -> str:
    """An id is part of a URL, and a column's name can hold anything."""
    name = re.sub(r"[^A-Za-z0-9_-]", "_", name)[:100] or "_"
    while name in taken:
        name += "_"
    taken.add(name)
    return name
