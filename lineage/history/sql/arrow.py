"""The stored tables as Arrow datasets, which DuckDB can scan with no access to any file."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from functools import cache

import pyarrow as pa
import pyarrow.dataset as ds
from pyarrow.fs import LocalFileSystem

from lineage.history.read.checkpoints import checkpoint
from lineage.history.read.parts import has_many, unreadable
from lineage.history.sql.scanning import LazyTable
from lineage.model.columns import DEPTH
from lineage.store.commits import Commit, CommitBlock, Placed, fetch_table

_TYPES = {
    "VARCHAR": pa.large_string(),
    "VARCHAR[]": pa.large_list(pa.large_string()),
    "BIGINT": pa.int64(),
    "BLOB": pa.large_binary(),
    "BOOLEAN": pa.bool_(),
    "TIMESTAMP": pa.timestamp("us"),
}
_PARQUET = ds.ParquetFileFormat()
_depth = ds.field(DEPTH)


def arrow_table(commits: Sequence[Commit], table: str, types: Mapping[str, str]) -> ds.Dataset:
    """A stored table as an unordered Arrow dataset. `DEPTH` is each line's place in `commits`."""
    schema = pa.schema([*((key, _TYPES[kind]) for key, kind in types.items()), (DEPTH, pa.int32())])
    files = cache(lambda: _files(commits, table, schema))

    def scan(names: list[str], rule: ds.Expression | None) -> Iterator[pa.RecordBatch]:
        stored = files()
        try:
            yield from stored.to_batches(columns=names, filter=rule)
        except (pa.ArrowInvalid, OSError) as error:
            raise unreadable(error) from None

    return LazyTable(schema, scan)


def _files(commits: Sequence[Commit], table: str, schema: pa.Schema) -> ds.Dataset:
    fetch_table(commits, table)
    # A checkpoint gives depths, so it serves the commits whose places are those.
    by_block: defaultdict[CommitBlock | None, list[Placed]] = defaultdict(list)
    for place, commit in enumerate(commits, 1):
        by_block[commit.block if place == commit.depth else None].append((place, commit))

    fragments: list[ds.Fragment] = []
    cut, files = [], LocalFileSystem()
    for block, run in by_block.items():
        with ExitStack() as held:
            folded = checkpoint(block, table, held) if block and has_many(run, table) else None
        if block is None or folded is None:
            paths = ((place, str(path)) for place, commit in run for path in commit.paths(table))
            fragments += (_PARQUET.make_fragment(path, files, _depth == at) for at, path in paths)
            continue
        fragment = _PARQUET.make_fragment(pa.py_buffer(folded.data))
        if len(run) == len(block.commits):
            fragments.append(fragment)
        else:
            wanted = _depth.isin([place for place, _ in run])
            cut.append(ds.dataset(fragment.to_table(schema, filter=wanted)))
    whole = ds.FileSystemDataset(fragments, schema, _PARQUET)
    return ds.dataset([whole, *cut]) if cut else whole
