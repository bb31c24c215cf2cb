"""The objects of a JSON or JSON Lines file, one at a time, with every number kept as typed."""

import gc
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import PurePath
from types import GenericAlias
from typing import Any, TextIO

import msgspec
import polars as pl

from lineage.errors import InputError, quoted
from lineage.formats.files.source import Source
from lineage.formats.options import ReadOptions
from lineage.formats.tables.table import MAX_NESTING, Table, too_deep
from lineage.model.columns import LINE
from lineage.model.structured import JsonNumber as JsonNumber
from lineage.model.structured import turns_of, typed_bytes

CHUNK_CHARACTERS = 1_000_000
SHAPE = 'Give a list of objects, or one object a line: {"id": "1", "text": "...", "label": "pos"}'
_LONGEST_CHAT = 16_000_000
_TURN = re.compile(r'\[ *\{.*"(role|from)" *:')
_NESTED = (list, dict)
_INNERMOST = r"\[\]|\{\}"
_SPACE = re.compile(r"[ \t\r\n]*")
_AFTER_ITEM = re.compile(r"[ \t\r\n]*([,\]])[ \t\r\n]*")
_BETWEEN_OBJECTS = re.compile(r"\}[ \t\r\n]*,[ \t\r\n]*(?=\{)")
# How far from the end of a chunk a record's beginning is looked for.
_TAILS = (8_000, 200_000)

# Each with the number of its line, or of its place in a list.
Objects = Iterator[tuple[int, dict[str, Any]]]


class RepeatedKeyError(ValueError):
    pass


def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        repeated = Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise RepeatedKeyError(f"an object has the key {quoted(repeated)} twice")
    return fields


def _decoder(**hooks: Any) -> json.JSONDecoder:
    return json.JSONDecoder(
        parse_int=JsonNumber,
        parse_float=JsonNumber,
        # Python writes a missing number as NaN.
        parse_constant=lambda name: None if name == "NaN" else JsonNumber(name),
        **hooks,
    )


DECODER = _decoder()
# Half as fast, and needed only for what a person may have typed.
_CAREFUL_DECODER = _decoder(object_pairs_hook=without_repeats)


class JsonFile:
    """A list of objects or one object a line, whatever the file is called."""

    def __init__(self, source: Source) -> None:
        self.source = source
        with source.text() as text:
            chunks = iter(lambda: text.read(65_536), "")
            start = next(filter(None, map(str.lstrip, chunks)), "")
        if not start:
            raise InputError(f"{source.name} is empty")
        self.is_list = start.startswith("[") and not _has_a_chat_a_line(source, start)
        self._is_indented = re.match(r"\{([^\r\n]*[\[{,])?[ \t]*[\r\n]", start) is not None
        self.unit = "record" if self.is_list or self._is_indented else "line"

    def objects(self, careful: bool = False, used: type | None = None) -> Objects:
        """A list's records may come as `used`, a Struct of the only fields that are decoded."""
        decoder = _CAREFUL_DECODER if careful else DECODER
        number = 0
        with self.source.text(newline=None) as text:
            is_by_line = self.unit == "line"
            values = self._lines(text, decoder) if is_by_line else self._values(text, decoder, used)
            try:
                for number, value in values:
                    if type(value) not in (dict, used):
                        value = as_record(value)
                    if type(value) not in (dict, used):
                        place = f"{self.source.name}, {self.unit} {number}"
                        raise InputError(f"{place}: a record is not an object", SHAPE)
                    yield number, value
            except RepeatedKeyError as error:
                raise InputError(f"{self.source.name}, {self.unit} {number + 1}: {error}") from None
            except RecursionError:
                raise too_deep(f"{self.source.name}, {self.unit} {number + 1}") from None

    def _lines(self, text: TextIO, decoder: json.JSONDecoder) -> Iterator[tuple[int, Any]]:
        for number, line in enumerate(text, 1):
            if not line.isspace():
                try:
                    yield number, decoder.decode(line.rstrip())
                except json.JSONDecodeError as error:
                    raise self._invalid(error, number - 1) from None

    def _values(
        self, text: TextIO, decoder: json.JSONDecoder, used: type | None
    ) -> Iterator[tuple[int, Any]]:
        """A list's items, or objects that follow each other. Only a chunk is held at a time."""
        chunk, lines_before, number = "", 0, 0
        while not chunk.lstrip().strip(" \t\n[") and (more := text.read(CHUNK_CHARACTERS)):
            chunk += more
        at = _skip(chunk, chunk.index("[") + 1 if self.is_list else 0)
        closed = self.is_list and chunk[at : at + 1] == "]"
        at += closed
        is_new_chunk = True
        while not closed:
            try:
                value, end = decoder.raw_decode(chunk, _skip(chunk, at))
                if self.is_list:
                    if (after := _AFTER_ITEM.match(chunk, end)) is None:
                        raise json.JSONDecodeError("Expecting ',' or ']'", chunk, _skip(chunk, end))
                    end, closed = after.end(), after[1] == "]"
            except json.JSONDecodeError as error:
                more, held = "", len(chunk) - at
                if _ran_out(error):
                    more = text.read(min(max(CHUNK_CHARACTERS, held), self.source.room_after(held)))
                if not more and not self.is_list and not chunk[at:].strip():
                    return
                if not more:
                    raise self._invalid(error, lines_before) from None
                lines_before += chunk.count("\n", 0, at)
                chunk, at, is_new_chunk = chunk[at:] + more, 0, True
            else:
                number, at = number + 1, end
                yield number, value
                if used and is_new_chunk and self.is_list and not closed:
                    run, at = _run_of(used, chunk, at, value)
                    yield from enumerate(run, number + 1)
                    number, is_new_chunk = number + len(run), False
                    # An error counts the lines before it, and every chunk ends in one.
                    lines_before += chunk.count("\n", 0, at) if "\n" in chunk else 0
                    chunk, at = chunk[at:], 0
        chunk += text.read()
        if (at := _skip(chunk, at)) < len(chunk):
            raise self._invalid(json.JSONDecodeError("Extra data", chunk, at), lines_before)

    def _invalid(self, error: json.JSONDecodeError, lines_before: int) -> InputError:
        near = error.doc[error.pos : error.pos + 20].partition("\n")[0]
        is_cut_off = not error.doc[error.pos :].strip() or error.msg.startswith("Unterminated")
        return InputError(
            f"{self.source.name}, line {lines_before + error.lineno}: not valid JSON "
            f"({error.msg.removesuffix(' at')} at {quoted(near) if near else 'the end'})",
            f"The file may be cut off. {SHAPE}" if is_cut_off else SHAPE,
        )


def _run_of(used: type, chunk: str, at: int, last: Any) -> tuple[list[Any], int]:
    """Most of a chunk's remaining items at once, and where the next begins; or none, and `at`.

    The run ends before an object with the keys of the `last` item. That is a guess at an item's
    beginning, but no other place would leave a valid list before it.
    """
    for tail in _TAILS if isinstance(last, dict) else ():
        for gap in _BETWEEN_OBJECTS.finditer(chunk, max(at, len(chunk) - tail)):
            try:
                if DECODER.raw_decode(chunk, gap.end())[0].keys() != last.keys():
                    continue
            except (ValueError, RecursionError):
                break
            try:
                run = f"[{chunk[at : gap.start() + 1]}]"
                return msgspec.json.decode(run, type=GenericAlias(list, used)), gap.end()
            except (msgspec.DecodeError, ValueError, RecursionError):
                return [], at
    return [], at


def as_record(value: Any) -> Any:
    """A bare list of turns is a chat, under the name that trainers know it by."""
    if isinstance(value, list) and turns_of(value):
        return {"conversations" if "from" in value[0] else "messages": value}
    return value


def is_chat(value: Any) -> bool:
    """Turns that each have a label are rows."""
    return isinstance(value, list) and bool(turns_of(value)) and "label" not in value[0]


def is_named_for_lines(name: str) -> bool:
    return not {".jsonl", ".ndjson"}.isdisjoint(PurePath(name.lower()).suffixes)


def _has_a_chat_a_line(source: Source, start: str) -> bool:
    """Whether a file that begins with a list is JSON Lines all the same."""
    if not _TURN.match(start):
        return False
    with source.text(newline=None) as text:
        pieces = iter(lambda: text.readline(_LONGEST_CHAT), "")
        lines = list(islice(filter(None, map(str.strip, pieces)), 2))
    return is_chat(parsed(lines[0])) and (len(lines) > 1 or is_named_for_lines(source.name))


def open_json(source: Source, options: ReadOptions) -> JsonFile:
    return JsonFile(source)


@contextmanager
def without_collector() -> Iterator[None]:
    """Parsed JSON has no cycles, and looking for them would add half to the time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _skip(chunk: str, at: int) -> int:
    space = _SPACE.match(chunk, at)
    return space.end() if space else at


def _ran_out(error: json.JSONDecodeError) -> bool:
    """Whether the fault may only be that the chunk ends, perhaps inside a word such as `false`."""
    return len(error.doc) - error.pos < 16 or error.msg.startswith("Unterminated")


def dump(value: Any) -> str:
    """Raises RecursionError past the limit of nesting."""
    try:
        return encoded(value).decode()
    except UnicodeError:  # half of a character, which is refused where its place is known
        return json.dumps(value, ensure_ascii=False)


def encoded(value: Any) -> bytes:
    """As `dump`, in UTF-8. Also raises UnicodeError."""
    text = typed_bytes(value)
    level = [value] if text.count(b"[") + text.count(b"{") > MAX_NESTING else []
    for _ in range(MAX_NESTING + 1):
        inner = [v.values() if type(v) is dict else v for v in level if type(v) in _NESTED]
        if not inner:
            return text
        level = list(chain.from_iterable(inner))
    raise RecursionError


def parsed(cell: Any) -> Any:
    """The list or object that a table's cell holds as JSON; any other cell as it is."""
    if isinstance(cell, str) and cell.startswith(("[", "{")):
        try:
            return DECODER.decode(cell)
        except (ValueError, RecursionError):
            pass
    return cell


def as_list(value: Any) -> list[Any]:
    """A string in a list's place must not be read letter by letter."""
    if not isinstance(value, list):
        raise TypeError(value)
    return value


def require_shallow(batch: pl.DataFrame, keys: Iterable[str], table: Table) -> None:
    """The limit of nesting, for JSON that came as cells. A turn takes off the innermost level."""
    for key in keys:
        is_long = batch[key].str.len_bytes() > 2 * MAX_NESTING
        if not is_long.any():
            continue
        cell = pl.col(key).str
        left = batch.select(LINE, key).filter(is_long, cell.contains(r"^\s*[\[{]"))
        brackets = cell.count_matches("[", literal=True) + cell.count_matches("{", literal=True)
        left = left.filter(brackets > MAX_NESTING).with_columns(
            cell.replace_all(r'"(?:[^"\\]|\\.)*"|[^\[\]{}"]+', "")
        )
        for _ in range(MAX_NESTING):
            if left.height:
                left = left.with_columns(cell.replace_all(_INNERMOST, ""))
                left = left.filter(cell.contains(_INNERMOST))
        if left.height:
            raise too_deep(table.place(left[LINE][0]))
