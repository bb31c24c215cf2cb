"""Reading a few rows of a large store, without unpacking every file.

A file's index is the hash of each line's id. It is made when first needed, and kept in memory.
"""

from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from itertools import groupby
from pathlib import Path

import polars as pl

from lineage.history.query.memo import Memo
from lineage.history.read.parts import Folded, Part, parts
from lineage.history.read.timeline import Timeline, reading_store, scan_of
from lineage.model.columns import DEPTH
from lineage.model.frames import among, is_among
from lineage.model.tables import TableName, frame_schema
from lineage.store.catalog import Catalog
from lineage.store.commits import CELL_TABLES, Commit, columns_ever
from lineage.store.parquet import ROW_GROUP

_MB = 1_000_000
_READ_WHOLE_BYTES = 250_000
_HASH = pl.col("id").hash().cast(pl.UInt32, wrap_numerical=True)

_indexes = Memo[pl.Series](200 * _MB, lambda hashes: int(hashes.estimated_size()) + 1000)
_blocks = Memo[pl.DataFrame](500 * _MB, lambda lines: int(lines.estimated_size()) + 10_000)
# The stores that this process has looked into. Asked once, it may be a command that ends there.
_asked: set[Path] = set()


def narrowed(catalog: Catalog, commit: Commit, ids: pl.Series, *tables: TableName) -> Timeline:
    """As `Timeline.narrowed`, with these tables."""
    loaded = {}
    for table in tables:
        keys = columns_ever(commit.line, CELL_TABLES[table]) if table in CELL_TABLES else ()
        schema = frame_schema(table, keys)
        # Texts are slow to unpack, and a page wants them from all over the store.
        keep = table == "texts" and (len(ids) > 1 or catalog.path in _asked)
        found = [pl.DataFrame(schema=schema | {DEPTH: pl.Int32()})]
        with ExitStack() as held, reading_store():
            for part in parts(commit.line, table, 0, held) if len(ids) else ():
                found += _candidates(catalog, part, schema, ids, keep)
        loaded[table] = among(pl.concat(found), ids)
    _asked.add(catalog.path)
    return Timeline(commit.line, loaded)


def _candidates(
    catalog: Catalog, part: Part, schema: dict[str, pl.DataType], ids: pl.Series, keep: bool
) -> Iterator[pl.DataFrame]:
    """The part's lines for `ids`, and perhaps a few others."""
    if isinstance(part, Folded):
        yield scan_of(part, schema).filter(is_among(ids)).collect()
    elif sum(Path(path).stat().st_size for path in part) < _READ_WHOLE_BYTES:
        whole = _blocks.get(catalog, (*part, *schema), lambda: scan_of(part, schema).collect())
        yield among(whole, ids)
    else:
        wanted = ids.to_frame("id").select(_HASH)["id"]
        for path, depth in part.items():
            yield from _lines(catalog, path, depth, schema, wanted, keep)


def _lines(
    catalog: Catalog,
    path: str,
    depth: int,
    schema: dict[str, pl.DataType],
    wanted: pl.Series,
    keep: bool,
) -> Iterator[pl.DataFrame]:
    """Those of one file whose ids have one of these hashes. To `keep` holds their row groups."""

    def read(start: int, length: int) -> pl.DataFrame:
        return scan_of({path: depth}, schema).slice(start, length).collect()

    def hashes() -> pl.Series:
        return scan_of({path: depth}, schema).select(_HASH).collect(engine="streaming")["id"]

    index = _indexes.get(catalog, path, hashes)
    is_wanted = index == wanted[0] if len(wanted) == 1 else index.is_in(wanted.implode())
    for block, found in groupby(is_wanted.arg_true(), lambda place: place // ROW_GROUP):
        places = pl.Series(list(found))
        if keep or len(index) <= ROW_GROUP:
            start = block * ROW_GROUP
            lines = _blocks.get(catalog, (path, block, *schema), partial(read, start, ROW_GROUP))
        else:
            start = places[0]
            lines = read(start, places[-1] - start + 1)
        yield lines[places - start]
