"""Reading a few rows of a large store, without a scan of every file.

A file's index is the hash of each line's id. It is made when first needed, and kept in memory.
"""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lineage.history.memo import Memo
from lineage.history.timeline import Timeline, reading_store
from lineage.model.columns import DEPTH, Role, keys_of
from lineage.model.frames import among
from lineage.model.records import StoredFile
from lineage.model.tables import TableName, conform, frame_schema
from lineage.store.catalog import Catalog
from lineage.store.commits import Commit, path_of

Hashes = NDArray[np.uint32]

_ROLES: dict[TableName, Role] = {"texts": "text", "attributes": "attribute"}
# As many lines as a file's row groups have, which are unpacked whole.
_BLOCK = 32_768
_MB = 1_000_000

_indexes = Memo[Hashes](200 * _MB, lambda hashes: hashes.nbytes + 1000)
_blocks = Memo[pl.DataFrame](500 * _MB, lambda lines: int(lines.estimated_size()) + 10_000)


def narrowed(catalog: Catalog, commit: Commit, ids: pl.Series, *tables: TableName) -> Timeline:
    """As `Timeline.narrowed`, with these tables."""
    loaded = {}
    for table in tables:
        columns = (c for each in commit.line for c in each.body.columns)
        keys = list(dict.fromkeys(keys_of(columns, _ROLES[table]))) if table in _ROLES else []
        parts = [pl.DataFrame(schema=frame_schema(table, keys) | {DEPTH: pl.Int32()})]
        with reading_store():
            for depth, lines in _lines(catalog, commit.line, table, ids):
                parts.append(lines.with_columns(pl.lit(depth, pl.Int32).alias(DEPTH)))
        lines = among(pl.concat(parts, how="diagonal_relaxed"), ids)
        loaded[table] = conform(lines, table, keys).with_columns(lines[DEPTH])
    return Timeline(commit.line, loaded)


def _lines(
    catalog: Catalog, line: Sequence[Commit], table: TableName, ids: pl.Series
) -> Iterator[tuple[int, pl.DataFrame]]:
    """Those with the hash of one of `ids`, each file's with its commit's depth."""
    wanted = _hashed(ids)
    files = ((c.depth, file) for c in line for file in c.record.files if file.table == table)
    for depth, file in files if len(ids) else ():
        index = _indexes.get(catalog, file.path, partial(_index_of, catalog, file))
        found = _places(index, wanted)
        for block in sorted(set((found // _BLOCK).tolist())):
            places = found[found // _BLOCK == block]
            # Texts are slow to unpack, and a page wants them from all over the store.
            if table == "texts" or len(index) <= _BLOCK:
                start = block * _BLOCK
                read = partial(_read, catalog, file, start, _BLOCK)
                lines = _blocks.get(catalog, (file.path, block), read)
            else:
                start = int(places[0])
                lines = _read(catalog, file, start, int(places[-1]) - start + 1)
            yield depth, lines[places - start]


def _places(index: Hashes, wanted: Hashes) -> NDArray[np.intp]:
    if len(wanted) == 1:
        return np.flatnonzero(index == wanted[0])
    # numpy's `isin` would pass over the index once for each row of a page.
    return pl.Series(index).is_in(wanted.tolist()).arg_true().to_numpy().astype(np.intp)


def _hashed(ids: pl.Series) -> Hashes:
    return ids.hash().to_numpy().astype(np.uint32)


def _scan(catalog: Catalog, file: StoredFile) -> pl.LazyFrame:
    return pl.scan_parquet(path_of(catalog.path, file), glob=False, hive_partitioning=False)


def _index_of(catalog: Catalog, file: StoredFile) -> Hashes:
    return _hashed(_scan(catalog, file).select("id").collect()["id"])


def _read(catalog: Catalog, file: StoredFile, start: int, length: int) -> pl.DataFrame:
    return _scan(catalog, file).slice(start, length).collect()
