"""Writing a folder that both `load_from_disk` and `load_dataset` of Hugging Face open."""

import hashlib
import json
import os
import re
from collections.abc import Iterable, Sequence
from itertools import chain, count
from pathlib import Path
from typing import Any

import polars as pl
import pyarrow

from lineage.errors import UsageError, quoted
from lineage.formats.arrow.class_labels import UNLABELLED
from lineage.formats.arrow.json_columns import arrow_table, json_names, with_types
from lineage.formats.files.targets import drafting, outside_stores
from lineage.formats.tables.writing import JSON
from lineage.formats.tools.task_files import Dataset
from lineage.model.columns import column_key
from lineage.model.kinds.base import kind_of

_SHARD = "data-00000-of-00001.arrow"
_MOST_SPLITS = 1000
_NO_SPLIT = "unassigned"
# Hugging Face's word for every split together, and Windows' names for devices.
_RESERVED = ("all", "aux", "con", "nul", "prn")


def write_huggingface(batches: Iterable[pl.DataFrame], named: object, data: Dataset) -> None:
    if not isinstance(named, str | os.PathLike):
        raise UsageError("a Hugging Face dataset is a folder", "Name one with -o.")
    folder = Path(named)
    target = outside_stores(folder)
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise UsageError(f"{folder} exists already", "Name a new folder, or remove that one.")
    rows, features = _encoded(pl.concat(with_types(batches)), data)
    splits = _splits(rows)
    with drafting(folder) as temporary:
        temporary.mkdir()
        for name, part in splits.items():
            _write_split(temporary / name, part, features)
        (temporary / "dataset_dict.json").write_text(json.dumps({"splits": list(splits)}))
        (temporary / "README.md").write_text(_card(splits, data.version), "utf-8")
        if target.exists():  # it is empty, and Windows replaces no folder
            target.rmdir()
        temporary.replace(target)


def _encoded(rows: pl.DataFrame, data: Dataset) -> tuple[pl.DataFrame, dict[str, Any]]:
    """Classes as their numbers, and the features that name them."""
    features: dict[str, Any] = {name: {"_type": "Json"} for name in json_names(rows)}
    for tagging in data.taggings.values():
        tags = pl.col(tagging.tags).cast(pl.List(pl.String))
        rows = rows.with_columns(_numbered(tags, tagging.names))
        features[tagging.tags] = _list_of_classes(tagging.names)
    for task in data.tasks:
        if task.name in features or rows.schema.get(task.name) in (None, pl.Boolean):
            continue
        kind, names = kind_of(task), list(data.choices[task.name])
        label = kind.decoded(pl.col(task.name).cast(pl.String))
        if kind.is_set:
            rows = rows.with_columns(_numbered(label, names))
            features[task.name] = _list_of_classes(names)
        elif kind.is_one_class:
            numbers = {name: number for number, name in enumerate(names)}
            numbered = label.replace_strict(numbers, default=UNLABELLED, return_dtype=pl.Int64)
            rows = rows.with_columns(numbered)
            features[task.name] = {"_type": "ClassLabel", "names": names}
        elif kind.is_list:
            cells = rows[task.name].cast(pl.String)
            if value_type := kind.value_type(cells):
                rows = rows.with_columns(cells.str.json_decode(value_type))
            else:
                rows = rows.with_columns(cells.ext.to(JSON))
                features[task.name] = {"_type": "Json"}
    return rows, features


def _numbered(lists: pl.Expr, names: Sequence[str]) -> pl.Expr:
    numbers = {name: number for number, name in enumerate(names)}
    number = pl.element().replace_strict(numbers, default=None, return_dtype=pl.Int64)
    return lists.list.eval(number)


def _list_of_classes(names: Sequence[str]) -> dict[str, Any]:
    return {"_type": "Sequence", "feature": {"_type": "ClassLabel", "names": list(names)}}


def _splits(rows: pl.DataFrame) -> dict[str, pl.DataFrame]:
    """A split for each value of the column `split`, and one for the rows that have none."""
    column = next((name for name in rows.columns if column_key(name) == "split"), None)
    if column is None or rows.is_empty():
        return {"train": rows}
    values = rows[column].cast(pl.String).unique(maintain_order=True)
    if len(values) > _MOST_SPLITS:
        raise UsageError(
            f"the column {quoted(column)} has {len(values):,} values, and each would be a split",
            f"Choose at most {_MOST_SPLITS:,} with --where, or export Parquet.",
        )
    parts = rows.partition_by(column, maintain_order=True)
    return dict(zip(_split_names(values.to_list()), parts, strict=True))


def _split_names(values: list[str | None]) -> list[str]:
    """Names that Hugging Face takes, and that are different folders on every system."""
    names, taken = {}, set(_RESERVED)
    wanted = {
        value: re.sub(r"\W+", "_", (value or "").strip())[:50] or _NO_SPLIT for value in values
    }
    # A value that is fit as it stands keeps its name, and `test` comes before `Test`.
    for value in sorted(values, key=lambda v: (v != wanted[v], not wanted[v].islower(), v or "")):
        numbered = (f"{wanted[value]}_{number}" for number in count(2))
        free = (each for each in chain([wanted[value]], numbered) if each.casefold() not in taken)
        names[value] = next(free)
        taken.add(names[value].casefold())
    return [names[value] for value in values]


def _write_split(folder: Path, rows: pl.DataFrame, features: dict[str, Any]) -> None:
    table = arrow_table(rows.clear(), pl.CompatLevel.oldest())
    fields = [field.with_type(_narrow(field.type)) for field in table.schema]
    schema = pyarrow.schema(fields, {"huggingface": json.dumps({"info": {"features": features}})})
    folder.mkdir()
    with (folder / _SHARD).open("w+b") as file:
        with pyarrow.ipc.new_stream(file, schema) as writer:
            for part in rows.iter_slices(1000):
                writer.write_table(arrow_table(part, pl.CompatLevel.oldest()).cast(schema))
        file.seek(0)
        fingerprint = hashlib.file_digest(file, "sha256").hexdigest()[:16]
    state: dict[str, Any] = {
        "_data_files": [{"filename": _SHARD}],
        "_fingerprint": fingerprint,
        "_format_columns": None,
        "_format_kwargs": {},
        "_format_type": None,
        "_output_all_columns": False,
        "_split": folder.name,
    }
    (folder / "state.json").write_text(json.dumps(state))
    (folder / "dataset_info.json").write_text("{}")


def _narrow(kind: Any) -> Any:
    """The types with 32-bit offsets, which are what features stand for."""
    if pyarrow.types.is_large_list(kind):
        return pyarrow.list_(_narrow(kind.value_type))
    if pyarrow.types.is_struct(kind):
        return pyarrow.struct([field.with_type(_narrow(field.type)) for field in kind])
    return pyarrow.string() if pyarrow.types.is_large_string(kind) else kind


def _card(splits: Iterable[str], version: str) -> str:
    files = "".join(f'  - split: "{name}"\n    path: "{name}/*.arrow"\n' for name in splits)
    header = f"---\nconfigs:\n- config_name: default\n  data_files:\n{files}---\n"
    return f"{header}\nVersion {version}, exported by lineage.\n"
