"""A Hugging Face dataset folder: from `save_to_disk`, or of Parquet files as on the Hub."""

import json
import re
from collections.abc import Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl
import pyarrow

from lineage.errors import InputError, listed
from lineage.formats.arrow.class_labels import classes_in, features_of, with_class_names
from lineage.formats.arrow.frames import typed_table
from lineage.formats.arrow.parquet import (
    ARROW_ERRORS,
    frame_of,
    parquet_frames,
    parquet_schema,
    stored_columns,
)
from lineage.formats.files.library_errors import refusing
from lineage.formats.files.source import Source
from lineage.formats.options import ReadOptions
from lineage.formats.tables.table import Table, with_all
from lineage.model.columns import column_key

_SPLIT = re.compile(r"(?<![a-z])(train|validation|valid|val|dev|test)(?![a-z])")


@dataclass(frozen=True)
class _Shard:
    split: str
    path: Path
    schema: Any
    features: dict[str, Any]


def read_huggingface(source: Source, options: ReadOptions) -> Table:
    """Where there are several splits, each row's is in the column `split`."""
    with _readable(source.name):
        shards = shards_of(source.path)
    if not shards:
        raise InputError(
            f"{source.name} is a folder, and not a Hugging Face dataset or one of texts",
            "Name the files in it.",
        )
    widest = max(shards, key=lambda shard: len(stored_columns(shard.schema)))
    header = stored_columns(widest.schema)
    for shard in shards:
        own = set(stored_columns(shard.schema))
        # A test split may come without its labels.
        if own != set(header) and not (own < set(header) and shard.split != widest.split):
            raise InputError(
                f"{shard.path} has other columns than {widest.path}", "Name one folder or file."
            )
    splits = list(dict.fromkeys(shard.split for shard in shards))
    adds_split = len(splits) > 1 and "split" not in map(column_key, header)

    def frames() -> Iterator[pl.DataFrame]:
        for shard in shards:
            own = stored_columns(shard.schema)
            for frame in _frames(shard.path, own):
                named = with_class_names(frame, shard.features, str(shard.path))
                named = with_all(named, header).select(header)
                yield named.with_columns(split=pl.lit(shard.split)) if adds_split else named

    notes = (f"Read the splits {listed(splits)} of {source.name}.",) if len(splits) > 1 else ()
    # A test split without labels often has no names for them either.
    classes = classes_in(*(s.features for s in sorted(shards, key=lambda s: s.split != "train")))
    columns = [*header, "split"] if adds_split else header
    return typed_table(source.name, columns, frames, notes, classes)


def shards_of(folder: Path) -> list[_Shard]:
    if (index := folder / "dataset_dict.json").exists():
        return [shard for split in _json(index)["splits"] for shard in _saved(folder / split)]
    if (folder / "state.json").exists():
        return _saved(folder)
    shards, homes = [], set()
    for path in sorted(folder.rglob("*.parquet")):
        *folders, name = parts = path.relative_to(folder).parts
        if any(part.startswith(".") for part in parts):
            continue
        split = _split_of(folders, name.removesuffix(".parquet"))
        schema = parquet_schema(Source(path))
        shards.append(_Shard(split, path, schema, features_of(schema)))
        homes.add("/".join(part for part in folders if part != split))
    if len(homes) > 1:
        raise InputError(
            f"{folder} holds several datasets: {listed(sorted(homes))}", "Name the folder of one."
        )
    return shards


def _split_of(folders: list[str], stem: str) -> str:
    """A name keeps what follows its usual word: test_matched is not test_mismatched."""
    name = re.sub(r"-[0-9]{5}-of-.*", "", stem)
    if name != stem and name not in ("data", "part", "shard"):
        return name
    for part in [*folders, re.sub(r"([-_.](part|shard|chunk))?[-_.][0-9].*", "", stem)]:
        if found := _SPLIT.search(part):
            return part[found.start() :]
    # Shards such as part-0 and part-1 are one split, and an unusual name is one of its own.
    return re.sub(r"[-_.]?[0-9].*", "", stem) or "train"


def _saved(folder: Path) -> list[_Shard]:
    described = _json(folder / "dataset_info.json").get("features") or {}
    shards = []
    for file in _json(folder / "state.json")["_data_files"]:
        path = folder / Path(file["filename"]).name
        with path.open("rb") as stream:
            schema = pyarrow.ipc.open_stream(stream).schema
        shards.append(_Shard(folder.name, path, schema, features_of(schema) | described))
    return shards


def _frames(path: Path, columns: list[str]) -> Iterator[pl.DataFrame]:
    if path.suffix == ".parquet":
        yield from parquet_frames(Source(path), columns)
        return
    with _readable(str(path)), path.open("rb") as stream:
        for batch in pyarrow.ipc.open_stream(stream):
            yield frame_of(batch, columns)


def _json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def _readable(name: str) -> AbstractContextManager[None]:
    kinds = (OSError, KeyError, TypeError, AttributeError, *ARROW_ERRORS)
    hint = "Save or download it again."
    return refusing(kinds, f"{name} is not a whole Hugging Face dataset", hint)
