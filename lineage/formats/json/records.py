"""JSON objects as a table."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from operator import itemgetter
from typing import Any

import polars as pl

from lineage.errors import InputError, quoted
from lineage.formats.json.values import (
    SHAPE,
    JsonFile,
    Objects,
    dump,
    encoded,
    is_chat,
    is_named_for_lines,
    without_collector,
)
from lineage.formats.tables.spool import READER_BYTES, Spool
from lineage.formats.tables.table import (
    Table,
    chunks,
    is_text,
    keyed,
    most_cells,
    tidy,
    too_deep,
    with_all,
)
from lineage.model import progress
from lineage.model.columns import LINE
from lineage.model.structured import JsonNumber, string_cells

_OF_A_RECORD = frozenset({"id", "text", "label", "question", "instruction", "prompt"})
_AROUND_RECORDS = frozenset({"data", "records", "rows", "items", "examples", "results"})
# Marks a column's strings, until the last record has shown whether it also has structures.
_IS_STRING = "is string "
_RARE = 10


def read_json(file: JsonFile) -> Table:
    objects = file.objects(careful=True)
    first = list(islice(objects, 2))
    if len(first) == 1 and (inner := wrapped_records(first[0][1], file.source.name)) is not None:
        return table_of(iter(enumerate(inner, 1)), file.source.name, "record")
    return table_of(chain(first, objects), file.source.name, file.unit)


def wrapped_records(whole: dict[str, Any], name: str) -> list[dict[str, Any]] | None:
    """The records of a file that is one object around them, as in {"data": [...]}."""
    plain = {key.lower() for key, value in whole.items() if not isinstance(value, list | dict)}
    if plain & _OF_A_RECORD or len(plain) == len(whole):
        return None
    is_wrapper = not _AROUND_RECORDS.isdisjoint(map(str.lower, whole))
    if not is_wrapper and (is_named_for_lines(name) or any(map(is_chat, whole.values()))):
        return None
    lists = [
        value
        for value in whole.values()
        if isinstance(value, list) and value and all(isinstance(item, dict) for item in value)
    ]
    if len(lists) == 1 and not any("start" in item for item in lists[0]):
        return lists[0]
    if plain:
        return None
    raise InputError(
        f"{name} is one object of columns or parts, not a list of records",
        f'{SHAPE}. pandas writes that with orient="records".',
    )


@dataclass
class _Seen:
    """What one key's values were, which their cells no longer tell."""

    types: frozenset[type] = frozenset()
    records: int = 0
    has_null: bool = False
    has_blank: bool = False

    def add(self, cells: pl.Series, types: set[type], records: int) -> None:
        """`records` of those that gave these `cells` had the key."""
        self.types |= types
        self.records += records
        self.has_null |= cells.count() < records
        self.has_blank |= (cells == "").any()


def table_of(records: Objects, name: str, unit: str) -> Table:
    """A key may first appear in the last object, so all are read now, into a spool."""
    spool, columns, given = Spool(READER_BYTES), dict[str, str](), 0
    seen: dict[str, _Seen] = defaultdict(_Seen)
    with progress.step(f"Parsing {name}") as advance, without_collector():
        for chunk in chunks(_packed(records), itemgetter(2)):
            numbers, objects, _ = zip(*chunk, strict=True)
            fields = Counter(chain.from_iterable(objects))
            found = keyed(list(fields), name)
            columns |= {key: title for key, title in found.items() if key not in columns}
            keyed(list(columns), name)
            given += fields.total()
            refuse_sparse(name, spool.height + len(chunk), len(columns), given)
            batch = {LINE: pl.Series(numbers, dtype=pl.Int64)}
            for key, (title, values) in zip(found, values_by_key(objects, fields), strict=True):
                types = set(map(type, values)) - {type(None)}
                batch[key] = cells_of(values, numbers, title, f"{name}, {unit}")
                seen[key].add(batch[key], types, fields[title])
                if types == {str}:
                    batch[_IS_STRING + key] = batch[key].is_not_null()
                elif str in types:
                    batch[_IS_STRING + key] = pl.Series([type(value) is str for value in values])
            spool.append(pl.DataFrame(batch))
            advance(len(chunk))

    def keys(test: Callable[[_Seen], object]) -> frozenset[str]:
        return frozenset(key for key in seen if test(seen[key]))

    structured = keys(lambda each: each.types & {bytes, bool})

    def batches() -> Iterator[pl.DataFrame]:
        for batch in spool:
            mixed = (key for key in structured if _IS_STRING + key in batch.columns)
            batch = batch.with_columns(
                string_cells(batch[key]).zip_with(batch[_IS_STRING + key], batch[key])
                for key in mixed
            )
            yield tidy(with_all(batch, columns).select(LINE, *columns))

    return Table(
        name,
        columns,
        batches,
        unit,
        structured=structured,
        numbers=keys(lambda each: each.types == {JsonNumber}),
        strings=keys(lambda each: each.types == {str}),
        blanks=keys(lambda each: each.records == spool.height and not each.has_null),
        nulls=keys(lambda each: each.records == spool.height and not each.has_blank),
    )


def values_by_key(
    objects: Sequence[dict[str, Any]], fields: Counter[str]
) -> Iterator[tuple[str, list[Any]]]:
    """`fields` counts the records that have each key. Not every record is asked for a rare one."""
    rare = {title for title, count in fields.items() if count * _RARE < len(objects)}
    places = defaultdict(list)
    for index, each in enumerate(objects if rare else ()):
        for title in rare.intersection(each):
            places[title].append(index)
    for title in fields:
        values = [None] * len(objects) if title in rare else [each.get(title) for each in objects]
        for index in places.get(title, ()):
            values[index] = objects[index][title]
        yield title, values


def refuse_sparse(name: str, records: int, keys: int, values: int) -> None:
    if records * keys > (most := most_cells(values)):
        raise InputError(
            f"{name}: {records:,} of its records have {keys:,} different keys, which as columns "
            f"are past the limit of {most:,} cells for {values:,} values",
            "Put the keys that vary inside one object, or give one record a vote.",
        )


def _packed(records: Objects) -> Iterator[tuple[int, dict[str, Any], int]]:
    """Each record with its size, and with its lists and objects as the bytes of their JSON.

    Those take a fraction of the memory, and are quickest made while the record is in the cache.
    """
    for number, record in records:
        packed, size = record, 0
        for field, value in record.items():
            if isinstance(value, str):
                size += len(value)
            elif type(value) in (list, dict):
                try:
                    text = encoded(value)
                except (UnicodeError, RecursionError):
                    continue  # `cells_of` refuses it
                packed, size = {**packed, field: text}, size + len(text)
        yield number, packed, size


def cells_of(values: Sequence[Any], numbers: Sequence[int], field: str, place: str) -> pl.Series:
    """JSON values as cells: strings and numbers as they are, and anything else as JSON."""
    cells = list(values)
    kinds = set(map(type, cells)) - {type(None)}
    if kinds == {bytes}:
        return pl.Series(cells, dtype=pl.Binary).cast(pl.String)
    if not all(issubclass(kind, str) for kind in kinds):
        for index, value in enumerate(values):
            if isinstance(value, bytes):
                cells[index] = value.decode()
            elif value is not None and not isinstance(value, str):
                try:
                    cells[index] = dump(value)
                except RecursionError:
                    raise too_deep(f"{place} {numbers[index]}") from None
    try:
        return pl.Series(cells, dtype=pl.String)
    except UnicodeError:
        broken = (n for n, cell in zip(numbers, cells, strict=True) if not is_text(cell or ""))
        raise InputError(
            f"{place} {next(broken)}: {quoted(field)} holds half of a character (a lone surrogate)",
            "The text was probably cut inside an emoji. Remove the half, such as \\ud83d.",
        ) from None
