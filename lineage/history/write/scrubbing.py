"""Rewriting the files that hold an erased row's texts, attributes, answers or reasons."""

from collections.abc import Callable, Collection, Iterable
from pathlib import Path

import polars as pl

from lineage.history.read.timeline import reading_store
from lineage.model import progress
from lineage.model.hashing import are_stand_ins, stand_ins
from lineage.model.record_kinds import ERASURE, held_in
from lineage.model.records import Record, StoredFile
from lineage.store import manifests, parquet
from lineage.store.catalog import Catalog
from lineage.store.commits import checked_bytes, checked_path
from lineage.store.transaction import Transaction

_REASONS = ("reason", "retraction_reason")
_LABELS = ("label", "old_label")


def scrub(
    transaction: Transaction, catalog: Catalog, new_ids: Collection[str], reason: str | None
) -> Record | None:
    """The erasure that leaves no file of `catalog` with anything of these rows or earlier ones.

    None if there is nothing to record.
    """
    ids = catalog.erased_ids | set(new_ids)
    found, files, rewritten = unscrubbed(catalog, ids), [], []
    with progress.step("Rewriting files", len(found)) as advance:
        for original, old in found.items():
            # Checked, or a new digest would vouch for old damage.
            data = scrubbed(checked_bytes(catalog.path, old), old.table, ids)
            files.append(transaction.write_file(old.table, ".parquet", data))
            rewritten.append(
                {"original": original, "old_sha256": old.sha256, "new": files[-1].path}
            )
            advance(1)
    # Whoever is still writing one of these will lose the race to this record, and start again.
    strays = set(transaction.strays(catalog)) - catalog.erasures.discarded
    discarded = tainted(strays, lambda path: (catalog.path / path).read_bytes(), ids)
    new = sorted(ids - catalog.erased_ids)
    if not (new or rewritten or discarded):
        return None
    body = {"ids": new, "reason": reason, "rewritten": rewritten, "discarded": discarded}
    return ERASURE.new(transaction.stamp, body, *files)


def scrubbed(file: bytes, table: str, ids: Collection[str]) -> bytes:
    return bytes(parquet.encoded(table, without_erased_cells(pl.read_parquet(file), table, ids)))


def unscrubbed(catalog: Catalog, ids: Collection[str]) -> dict[str, StoredFile]:
    """The files that hold something of these rows, by their original paths."""
    current = catalog.erasures.current
    written = (f for r in catalog.published.values() if r.kind != ERASURE.name for f in r.files)
    files = {f.path: current.get(f.path, f) for f in written if held_in(f.table) != "document"}
    with reading_store():
        return {
            original: file
            for original, file in files.items()
            if ids and _holds(file.table, checked_path(catalog.path, file), ids)
        }


def _holds(table: str, file: Path | bytes, ids: Collection[str]) -> bool:
    lines = pl.scan_parquet(file, glob=False, hive_partitioning=False)
    names = lines.collect_schema().names()
    erasable = [name for name in names if _is_erasable(table, name)]
    if "id" not in names or not erasable:
        return False
    own = lines.filter(pl.col("id").is_in(list(ids))).collect()
    has_words = not all(are_stand_ins(each).all() for each in _answers(own, ids))
    return has_words or any(cells.count() for cells in own if cells.name in erasable)


def _answers(lines: pl.DataFrame, ids: Collection[str]) -> list[pl.Series]:
    """Each column of labels, with only the written answers of these rows."""
    if "erasable" not in lines.columns:
        return []
    is_theirs = pl.col("erasable") & pl.col("id").is_in(list(ids))
    names = (name for name in _LABELS if name in lines.columns)
    return lines.select(pl.when(is_theirs).then(name) for name in names).get_columns()


def tainted(paths: Iterable[str], read: Callable[[str], bytes], ids: Collection[str]) -> list[str]:
    """Which of these files, that no record names, may hold something of these rows."""

    def may_hold(path: str) -> bool:
        table = path.partition("/")[0]
        is_table = table != manifests.FOLDER and held_in(table) != "document"
        try:
            return is_table and _holds(table, read(path), ids)
        except FileNotFoundError:
            return False
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException):
            return True  # half a file, which nobody can search

    return sorted(filter(may_hold, paths)) if ids else []


def _is_erasable(table: str, column: str) -> bool:
    return column != "id" if held_in(table) == "content" else column in _REASONS


def without_erased_cells(lines: pl.DataFrame, table: str, ids: Collection[str]) -> pl.DataFrame:
    if not ids:
        return lines
    stays = ~pl.col("id").is_in(list(ids))
    if held_in(table) == "content":
        return lines.filter(stays)
    lines = lines.with_columns(
        stand_ins(each).fill_null(lines[each.name]) for each in _answers(lines, ids)
    )
    reasons = (name for name in _REASONS if name in lines.columns)
    return lines.with_columns(pl.when(stays).then(name).alias(name) for name in reasons)
