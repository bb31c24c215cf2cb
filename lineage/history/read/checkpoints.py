"""Checkpoints: one table's lines from a block of small commits, in one Parquet file of the cache.

Whoever reads a block and finds no sound checkpoint makes it. Its name ends in a hash of its bytes,
which is checked at every use.
"""

import io
import os
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

from xxhash import xxh3_128_hexdigest

from lineage.model.columns import DEPTH
from lineage.store import durable
from lineage.store.commits import CommitBlock, checked_bytes
from lineage.store.store import CHECKPOINTS, Store


@dataclass(frozen=True)
class Checkpoint:
    """Each line has its commit's depth as `DEPTH`. Deleting the cache harms neither field."""

    data: bytes
    path: str


def checkpoint(block: CommitBlock, table: str, held: ExitStack) -> Checkpoint | None:
    """Find or make a block's checkpoint, or return None. Its `path` lasts as long as `held`."""
    store = Store(block.commits[0].folder)
    folder, start = store.path / CHECKPOINTS, f"{block.name}.{table}."
    for path in (folder / name for name in store.checkpoints() if name.startswith(start)):
        if found := _opened(path, held):
            return found
        with suppress(OSError):
            durable.remove(path)
    if not _is_writable(folder) or block.name not in _wanted(store):
        return None
    if (data := _folded(block, table)) is None:
        return None
    path = folder / f"{start}{_ending(data)}"
    with suppress(OSError):
        try:
            durable.write_new(path, data)
        except OSError as error:
            if not isinstance(error, FileExistsError):  # half of it would keep a full disk full
                durable.remove(path)
        finally:
            # This also deletes the new one, if an erasure has cleared the cache too early for it.
            _delete_superseded(store)
    return _opened(path, held)


def _opened(path: Path, held: ExitStack) -> Checkpoint | None:
    try:
        file = held.enter_context(path.open("rb"))
        data = file.read()
    except OSError:
        return None
    if not is_sound(path.name, data):
        file.close()  # or Windows would not delete it
        return None
    # On macOS this path shares the file's offset, which DuckDB, reading by position, never uses.
    # Where there is no /dev/fd, as on Windows, a file that is open cannot be deleted.
    lasting = Path(f"/dev/fd/{file.fileno()}")
    return Checkpoint(data, str(lasting if lasting.exists() else path))


def is_sound(name: str, data: bytes) -> bool:
    return name.endswith(_ending(data))


def _ending(data: bytes) -> str:
    return f"{xxh3_128_hexdigest(data)}.parquet"


def _is_writable(folder: Path) -> bool:
    return os.access(next(each for each in (folder, *folder.parents) if each.exists()), os.W_OK)


def _wanted(store: Store) -> set[str]:
    """The names of the store's blocks now. A reader may still be at an earlier catalog."""
    commits = store.catalog().all_commits.values()
    return {commit.block.name for commit in commits if commit.block}


def _delete_superseded(store: Store) -> None:
    names, wanted = store.checkpoints(), _wanted(store)
    superseded = (name for name in names if name.partition(".")[0] not in wanted)
    durable.remove_for_good([store.path / CHECKPOINTS / name for name in superseded])


def _folded(block: CommitBlock, table: str) -> bytes | None:
    """None for files that are not tables. Reading those themselves will say so."""
    import polars as pl

    from lineage.store.parquet import ROW_GROUP

    # Checked, or the damage would outlast the file's repair.
    files = ((c.depth, checked_bytes(c.folder, f)) for c in block.commits for f in c.files(table))
    lines = [
        pl.scan_parquet(data).with_columns(pl.lit(depth, pl.Int32).alias(DEPTH))
        for depth, data in files
    ]
    buffer = io.BytesIO()
    try:
        folded = pl.concat(lines, how="diagonal_relaxed").collect()
    except pl.exceptions.PolarsError:
        return None
    folded.write_parquet(buffer, row_group_size=ROW_GROUP)
    return buffer.getvalue()
