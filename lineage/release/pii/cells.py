"""Finding personal details in a column's cells, which may be texts or JSON values."""

import json
import re

import polars as pl

from lineage.model.structured import is_json
from lineage.release.pii.finder import Finder
from lineage.release.pii.matches import matches

_STRING = r'"(?:[^"\\]|\\.)*"'
# Most numbers are times, counts and scores. One is searched where its key says what it is.
_NUMBER = r'"\w*(?i:phone|mobile|tel|fax|msisdn|contact|card)\w*"\s*:\s*[0-9]{7,}\b'
# Keys are the value's shape, unless they are plainly addresses, as in votes by annotator.
_TELLING_KEY = r'[@+]|^"[0-9]+(\.[0-9]+){3}"$'
_CHARACTER = re.compile(r"\\u[dD][89abAB]..\\u....|\\u....|\\.|.", re.DOTALL)
_PLACED = pl.Schema(
    {"index": pl.UInt32, "start": pl.Int64, "end": pl.Int64, "kind": pl.String, "mask": pl.String}
)


def find_in(cells: pl.Series, structured: bool, finder: Finder) -> pl.DataFrame:
    """index, start, end, kind, and the `mask` that can stand there and leave JSON valid."""
    nested = cells.clear(len(cells))
    if structured:
        likely = cells.str.contains(r'^\s*[\[{"]').arg_true()
        places = likely.filter(pl.Series(map(is_json, cells[likely]), dtype=pl.Boolean))
        nested, cells = nested.scatter(places, cells[places]), cells.clone().scatter(places, None)
    found = finder.find(cells).with_columns(mask=pl.format("[{}]", "kind")).cast(_PLACED)
    if not nested.count():
        return found
    tokens = matches(nested, f"{_NUMBER}|{_STRING}")
    is_number = ~pl.col("found").str.ends_with('"')
    is_key = pl.col("after").str.contains(r"^\s*:")
    strings = tokens.filter(~is_number, ~is_key | pl.col("found").str.contains(_TELLING_KEY))
    inside = _in_strings(strings.with_columns(is_key=is_key), finder)
    return pl.concat([found, inside, _in_numbers(tokens.filter(is_number), finder)]).sort(
        "index", "start"
    )


def _in_strings(tokens: pl.DataFrame, finder: Finder) -> pl.DataFrame:
    """A string may hold JSON in its turn, as the arguments of a tool call do."""
    strings = pl.Series(json.loads(f"[{tokens['found'].str.join(',').item()}]"), dtype=pl.String)
    found = find_in(strings, True, finder)
    lines, masked_keys = [], dict[int, int]()
    own = tokens[found["index"]].select("index", "start", "found", "is_key")
    for (_, start, end, kind, mask), (index, at, token, is_key) in zip(
        found.rows(), own.rows(), strict=True
    ):
        if "\\" in token:
            offsets = [each.start() - 1 for each in _CHARACTER.finditer(token, 1)]
            start, end = offsets[start], offsets[end]
        if is_key:  # an object would lose all but one of the keys with the same mask
            masked_keys[index] = nth = masked_keys.get(index, 0) + 1
            mask += f" {nth}" if nth > 1 else ""
        lines.append((index, at + 1 + start, at + 1 + end, kind, json.dumps(mask)[1:-1]))
    return pl.DataFrame(lines, _PLACED, orient="row")


def _in_numbers(tokens: pl.DataFrame, finder: Finder) -> pl.DataFrame:
    """The mask of a number is a string. A fraction is no such number."""
    digits = pl.col("found").str.extract("[0-9]+$", 0)
    tokens = tokens.filter(~pl.col("after").str.starts_with(".")).with_columns(found=digits)
    found = finder.find(tokens["found"]).unique("index", keep="first")
    numbers = tokens[found["index"]].with_columns(found["kind"])
    start = pl.col("end") - pl.col("found").str.len_chars()
    return (
        numbers.with_columns(start=start, mask=pl.format('"[{}]"', "kind"))
        .select(_PLACED.names())
        .cast(_PLACED)
    )
