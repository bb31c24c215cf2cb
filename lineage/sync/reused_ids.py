"""Stopping a pull or repair before an erasure takes another row that has the same id.

An erasure names ids, and keeps only hashes of their texts. So the side that still holds the texts
must show that each is one that the erasing side had, or an edit of one.
"""

import shlex
from collections.abc import Callable, Iterable, Sequence
from functools import partial

import polars as pl

from lineage.errors import ConflictError, listed
from lineage.history.read.timeline import Timeline, reading_store
from lineage.model.columns import DEPTH, keys_of
from lineage.model.frames import among
from lineage.model.hashing import NO_TEXT, text_hashes
from lineage.model.records import StoredFile
from lineage.model.tables import conform
from lineage.store.catalog import Catalog
from lineage.store.commits import Commit, checked_bytes
from lineage.sync.remote_store import RemoteStore

# The share of its characters that an edit may change, and the least that it may leave standing.
_MOST_CHANGED, _SHORTEST_PART = 0.4, 12
_TEXTS = {"id": pl.String, "text_hash": pl.Binary, "text": pl.String, "file": pl.String}

_Read = Callable[[StoredFile], bytes]


def require_same_rows(catalog: Catalog, there: RemoteStore) -> None:
    read, remote = partial(checked_bytes, catalog.path), there.remote
    shared = Timeline(
        [c for id, c in catalog.all_commits.items() if id in there.catalog.all_commits]
    )
    if ids := sorted(other_rows(shared, catalog, read, there.catalog, there.read)):
        raise ConflictError(
            f"{remote.name} has erased {listed(ids, len(ids))}, but the text that you hold under "
            "that id may be another row's, so nothing was pulled",
            f"{_way_out(ids)}, and pull again.",
        )
    if ids := sorted(other_rows(shared, there.catalog, there.read, catalog, read)):
        raise ConflictError(
            f"you have erased {listed(ids, len(ids))}, but the text that {remote.name} holds under "
            "that id may be another row's, so nothing was pulled",
            f"Turn to its author's clone, or to a new one. {_way_out(ids)} and `lineage push` "
            "there, and pull again here.",
        )


def _way_out(ids: Sequence[str]) -> str:
    return (
        f"`lineage blame {shlex.quote(ids[0])}` shows the text. If it is to stay, commit it under "
        f"a new id. Either way, then run `lineage erase {shlex.join(ids)} --reason TEXT`"
    )


def other_rows(
    shared: Timeline,
    holder: Catalog,
    read: _Read,
    eraser: Catalog,
    read_erased: _Read,
    originals_may_be_gone: bool = False,
) -> dict[str, str]:
    """By erased id, a file of `holder` with a text that `eraser` never had, nor one like it.

    Where the two share a folder, the erasure may have deleted the texts to compare with.
    """
    ids = pl.Series("id", sorted(eraser.erased_ids - holder.erased_ids), dtype=pl.String)
    if ids.is_empty() or (new := _texts(_apart(holder, eraser), read, ids)).is_empty():
        return {}
    lines = shared.lines("rows", new["id"].unique(), columns=("id", "text_hash"))
    erased = [lines.drop(DEPTH)] + [
        among(_table(read_erased, file, ["id", "text_hash"]), ids)
        for commit in _apart(eraser, holder)
        for file in commit.files("rows")
    ]
    seen = new.join(pl.concat(erased), on=["id", "text_hash"], how="semi")
    unseen = new.join(seen, on=["id", "text_hash"], how="anti")
    places = among(lines, unseen["id"])[DEPTH].unique()
    commits = [holder.all_commits[shared.commits[n - 1].id] for n in places]
    if originals_may_be_gone:
        commits = [
            c for c in commits if all((c.folder / f.path).exists() for f in c.files("texts"))
        ]
    older = _texts(commits, read, ids)
    originals = pl.concat([seen, older]).group_by("id").agg(originals="text")
    pairs = unseen.join(originals, on="id", how="left").select("id", "file", "text", "originals")
    return {
        id: file
        for id, file, text, known in pairs.iter_rows()
        if not any(_is_edit(text, k) for k in known or ())
    }


def _apart(one: Catalog, other: Catalog) -> list[Commit]:
    return [commit for id, commit in one.all_commits.items() if id not in other.all_commits]


def _texts(commits: Iterable[Commit], read: _Read, ids: pl.Series) -> pl.DataFrame:
    """What these commits wrote under `ids`, with all of a row's texts as one."""
    found = [pl.DataFrame(schema=_TEXTS)]
    for commit in commits:
        keys = keys_of(commit.body.columns, "text")
        for file in commit.files("texts") if keys else ():
            texts = conform(among(_table(read, file), ids), "texts", keys)
            whole = pl.concat_str(keys, separator="\n", ignore_nulls=True)
            hashes = text_hashes(texts, keys)
            found.append(texts.select("id", hashes, text=whole, file=pl.lit(file.path)))
    return pl.concat(found).filter(pl.col("text_hash") != NO_TEXT).unique(["id", "text_hash"])


def _table(read: _Read, file: StoredFile, columns: list[str] | None = None) -> pl.DataFrame:
    with reading_store():
        return pl.read_parquet(read(file), columns=columns)


def _is_edit(one: str, other: str) -> bool:
    from rapidfuzz.distance.Levenshtein import normalized_distance

    short, long = sorted((one.casefold(), other.casefold()), key=len)
    is_part = len(short) >= _SHORTEST_PART and short in long
    return is_part or normalized_distance(short, long) <= _MOST_CHANGED
