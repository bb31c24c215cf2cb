"""JSON and JSON Lines, with every number kept as it was typed."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

import polars as pl

from lineage.errors import InputError, quoted
from lineage.formats.options import ReadOptions
from lineage.formats.source import Source
from lineage.formats.spool import Spool
from lineage.formats.table import BATCH_ROWS, MAX_NESTING, Table, keyed, tidy
from lineage.model.columns import LINE

_SHAPE = 'Give a list of objects, or one object a line: {"id": "1", "text": "...", "label": "pos"}'


class Number(str):
    """A JSON number, as typed."""

    __slots__ = ()


class _RepeatedKeyError(ValueError):
    pass


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        repeated = Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise _RepeatedKeyError(f"an object has the key {quoted(repeated)} twice")
    return fields


_DECODER = json.JSONDecoder(
    parse_int=Number,
    parse_float=Number,
    # Python writes a missing number as NaN.
    parse_constant=lambda name: None if name == "NaN" else Number(name),
    object_pairs_hook=_object,
)


def read_json(source: Source, options: ReadOptions) -> Table:
    """A list of objects or one object a line, whatever the file is called."""
    with source.text() as text:
        start = text.read(65_536).lstrip()
    if not start:
        raise InputError(f"{source.name} is empty")
    if start.startswith("["):
        return table_of(_list_items(source), source.name, "record")
    return table_of(_lines(source), source.name, "line")


def _list_items(source: Source) -> Iterator[tuple[int, Any]]:
    with source.text() as text:
        content = text.read()
    return enumerate(_decode(content, source, 1), 1)


def _lines(source: Source) -> Iterator[tuple[int, Any]]:
    with source.text(newline="\n") as text:
        for number, line in enumerate(text, 1):
            if line.strip():
                yield number, _decode(line.rstrip(), source, number)


def _decode(content: str, source: Source, first_line: int) -> Any:
    try:
        return _DECODER.decode(content)
    except json.JSONDecodeError as error:
        cut_off = error.pos >= len(content.rstrip()) or error.msg.startswith("Unterminated")
        raise InputError(
            f"{source.name}, line {first_line + error.lineno - 1}, character {error.colno}: "
            f"not valid JSON ({error.msg.removesuffix(' at')})",
            f"The file may be cut off. {_SHAPE}" if cut_off else _SHAPE,
        ) from None
    except _RepeatedKeyError as error:
        raise InputError(f"{source.name}, from line {first_line}: {error}") from None
    except RecursionError:
        raise _too_deep(f"{source.name}, from line {first_line}") from None


def table_of(records: Iterable[tuple[int, Any]], name: str, unit: str) -> Table:
    """Numbered objects as a table. A key may first appear in the last, so all are read now."""
    spool, columns, records = Spool(), dict[str, str](), iter(records)
    while chunk := list(islice(records, BATCH_ROWS)):
        for number, record in chunk:
            if not isinstance(record, dict):
                raise InputError(f"{name}, {unit} {number}: a record is not an object", _SHAPE)
        fields = list({field: None for _, record in chunk for field in record})
        found = keyed(fields, name)
        batch = {LINE: pl.Series([number for number, _ in chunk], dtype=pl.Int64)}
        for key, field in zip(found, fields, strict=True):
            batch[key] = _cells(chunk, field, f"{name}, {unit}")
        columns |= {key: field for key, field in found.items() if key not in columns}
        keyed(list(columns), name)
        spool.append(tidy(pl.DataFrame(batch)))

    def batches() -> Iterator[pl.DataFrame]:
        for batch in spool:
            absent = (key for key in columns if key not in batch.columns)
            yield batch.with_columns(pl.lit(None, pl.String).alias(key) for key in absent)

    return Table(name, columns, batches, unit)


def _cells(chunk: list[tuple[int, Any]], field: str, place: str) -> pl.Series:
    cells = []
    for number, record in chunk:
        value = record.get(field)
        if value is not None and not isinstance(value, str):
            value = _dump(value, MAX_NESTING, f"{place} {number}")
        cells.append(value)
    try:
        return pl.Series(cells, dtype=pl.String)
    except UnicodeError:
        broken = (n for (n, _), cell in zip(chunk, cells, strict=True) if not _is_text(cell or ""))
        raise InputError(
            f"{place} {next(broken)}: {quoted(field)} holds half of a character (a lone surrogate)",
            "The text was probably cut inside an emoji. Remove the half, such as \\ud83d.",
        ) from None


def _is_text(cell: str) -> bool:
    return not any("\ud800" <= character <= "\udfff" for character in cell)


def _dump(value: Any, levels: int, place: str) -> str:
    if levels < 0:
        raise _too_deep(place)
    if isinstance(value, Number):
        return str(value)
    if isinstance(value, list):
        return "[" + ",".join(_dump(item, levels - 1, place) for item in value) + "]"
    if isinstance(value, dict):
        fields = (f"{_dump(k, 0, place)}:{_dump(v, levels - 1, place)}" for k, v in value.items())
        return "{" + ",".join(fields) + "}"
    return json.dumps(value, ensure_ascii=False)


def _too_deep(place: str) -> InputError:
    return InputError(f"{place}: JSON is nested deeper than the limit of {MAX_NESTING} levels")
