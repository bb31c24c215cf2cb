"""Stream a JSON Lines file for a search: in one pass, and without spelling its values as cells."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, compress, islice
from typing import Any

import msgspec
import polars as pl

from lineage.errors import InputError
from lineage.formats.files.memory import too_large
from lineage.formats.files.source import Source
from lineage.formats.json.records import refuse_sparse, table_of, values_by_key
from lineage.formats.json.repeated_keys import require_whole_lines
from lineage.formats.json.values import (
    DECODER,
    JsonFile,
    as_record,
    dump,
    without_collector,
)
from lineage.formats.options import ReadOptions
from lineage.formats.readers import file_format
from lineage.formats.registry import FORMATS, with_suffix
from lineage.formats.tables.table import MAX_COLUMNS, Table, too_deep, too_wide
from lineage.formats.tokens.reading import read_tagged
from lineage.formats.tools.content import Content
from lineage.formats.tools.squad import by_question
from lineage.leakage.inputs.cell_words import Cells, strings
from lineage.model.columns import LINE, column_key
from lineage.model.structured import JsonNumber

_BYTES_AT_ONCE = 4_000_000
_RETURN = ord("\r")
_FIRST_RECORDS = 100
_QUICK = msgspec.json.Decoder(dict[str, Any], float_hook=JsonNumber)


def first_records(source: Source, options: ReadOptions) -> Table | None:
    """The beginning of a file that can be streamed, from which its columns' roles are told."""
    named = (options.get("format") or "").lower() or None
    if named not in (None, "json", "jsonl") or source.encoding != "utf-8" or source.path.is_dir():
        return None
    if file_format(source, named) not in ("json", "jsonl"):
        return None
    file = JsonFile(source)
    first = list(islice(file.objects(), _FIRST_RECORDS)) if file.unit == "line" else []
    if len(first) < 2:  # one object may be a wrapper around the records
        return None
    content = Content(file, source)
    if any(each.tool and each.tool.recognises(content) for each in FORMATS.values()):
        return None
    mended = (
        (line, {key: DECODER.decode(strings([dump(value)])[0]) for key, value in record.items()})
        for line, record in first
    )
    table = table_of(mended, source.name, "line")
    # Tagged tokens and SQuAD's articles are read as other records than the file's own.
    is_plain = by_question(table) is table and not read_tagged(Content(table, source), options, ())
    return table if is_plain else None


def is_blank(source: Source) -> bool:
    """Whether a JSON file has no records, as a shard that was cleaned may not."""
    if with_suffix(source.suffix) not in ("json", "jsonl") or source.path.is_dir():
        return False
    with source.bytes() as stream:
        return not stream.read(1024).strip(b"[] \t\r\n") and not stream.read(1)


def streamed(source: Source, with_blanks: bool) -> Iterator[dict[str, Cells]]:
    """Batches of records, with `LINE` and whichever fields they have.

    A table has no record whose fields are all blank, but `with_blanks` keeps those.
    """
    done = 0
    for lines in _lines(source):
        lines[0] = lines[0] if done else lines[0].removeprefix(b"\xef\xbb\xbf")
        try:
            with without_collector():
                records = list(map(_QUICK.decode, lines))
        except (msgspec.DecodeError, ValueError, RecursionError):
            records = [_record(line, n, source) for n, line in enumerate(lines, done + 1)]
        except MemoryError:
            raise too_large(source.name) from None
        require_whole_lines(lines, records, source.name, done + 1)
        numbers = pl.int_range(done + 1, done + 1 + len(lines), eager=True)
        done += len(lines)
        if not all(are_kept := list(map(bool if with_blanks else _holds_anything, records))):
            numbers, records = numbers.filter(are_kept), list(compress(records, are_kept))
        if records:
            yield _by_field(records, source.name) | {LINE: numbers}


def _lines(source: Source) -> Iterator[list[bytes]]:
    with source.lines() as stream:
        while lines := stream.readlines(_BYTES_AT_ONCE):
            # A carriage return may end a line by itself.
            yield b"".join(lines).splitlines() if any(_RETURN in each for each in lines) else lines


def as_text(cells: Cells) -> pl.Series:
    """A field as a table would have it."""
    if isinstance(cells, pl.Series):
        return cells
    return strings(
        [each if each is None or isinstance(each, str) else dump(each) for each in cells]
    )


def _record(line: bytes, number: int, source: Source) -> dict[str, Any]:
    """The quick decoder takes neither a blank line, nor NaN, nor half of a character."""
    with suppress(msgspec.DecodeError, ValueError, RecursionError):
        return _QUICK.decode(line)
    try:
        record = as_record(DECODER.decode(line.decode().strip() or "{}"))
    except RecursionError:
        raise too_deep(f"{source.name}, line {number}") from None
    except ValueError:
        record = None
    if isinstance(record, dict):
        return record
    for _ in JsonFile(source).objects():  # which says what is wrong, and where
        pass
    raise InputError(f"{source.name}, line {number}: not valid JSON")


def _holds_anything(record: dict[str, Any]) -> bool:
    return any(v.strip() if type(v) is str else v is not None for v in record.values())


def _by_field(records: list[dict[str, Any]], file: str) -> dict[str, Cells]:
    names = Counter(chain.from_iterable(records))
    if len(names) > MAX_COLUMNS:
        raise too_wide(file)
    refuse_sparse(file, len(records), len(names), names.total())
    fields: dict[str, list[Any]] = {}
    for name, values in values_by_key(records, names):
        key = column_key(name)
        if key in fields:  # `Text` in some records, and `text` in others
            pairs = list(zip(fields[key], values, strict=True))
            fields[key] = [new if old is None else old for old, new in pairs]
            key, values = f"{key} {name}", [None if old is None else new for old, new in pairs]
        fields[key] = values
    return {key: _cells(values) for key, values in fields.items()}


def _cells(values: list[Any]) -> Cells:
    kinds = set(map(type, values))
    if kinds <= {str, type(None)}:
        cells = strings(values)
        return cells.replace("", None) if (cells == "").any() else cells
    if kinds <= {int, JsonNumber, type(None)}:
        return strings([None if value is None else str(value) for value in values])
    return values
