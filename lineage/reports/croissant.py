"""A datasheet as Croissant 1.0, which tells a loader how to read the exported file."""

import json
import re
from collections.abc import Iterator
from typing import Any

from lineage.errors import UsageError, counted
from lineage.model.kinds.base import kind_of
from lineage.release.card.results import Card, DataFile

_MEDIA_TYPES = {
    "parquet": "application/x-parquet",
    "jsonl": "application/jsonlines",
    "csv": "text/csv",
    "tsv": "text/tab-separated-values",
}
_TYPES = {"text": "sc:Text", "integer": "sc:Integer", "float": "sc:Float"}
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
        # An id is part of a URL, and a column's name can hold anything.
        name = re.sub(r"[^A-Za-z0-9_-]", "_", column.name)[:100]
        while name in taken:
            name += "_"
        taken.add(name)
        about = f"The {column.role} {column.name}."
        if column.name in lists and data.format != "jsonl":
            about += " Each cell is a list in JSON."
        yield {
            "@type": "cr:Field",
            "@id": f"rows/{name}",
            "name": name,
            "description": "The row's id." if column.name == "id" else about,
            "dataType": _TYPES[column.type],
            "source": {"fileObject": {"@id": "file"}, "extract": {"column": column.name}},
        }
