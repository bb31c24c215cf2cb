"""One file's revisions in git, as a single line that runs through renames and merges."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from lineage.formats.files.names import suffix_of, unpacked
from lineage.formats.registry import with_suffix
from lineage.history.importing.git import Blob, Git, GitCommit

_COMPARED_BYTES = 1_000_000
# How much of a deleted file's words a new one must have, to be its conversion.
_SHARED_WORDS = 0.8


@dataclass(frozen=True)
class Revision:
    """`blob` is None where the commit deletes the file. `merged` are what a merge brings to it."""

    commit: GitCommit
    path: str
    blob: Blob | None
    merged: tuple[GitCommit, ...] = ()


def revisions_of(git: Git, path: str, head: str) -> list[Revision]:
    """The oldest first.

    A merge that takes one side's file leads along that side, so that its authors keep their
    credit. Where both sides changed the file, the line is the first parent's.
    """
    found: list[Revision] = []
    start: tuple[str, str] | None = (head, path)
    while start:
        line, start = list(_line(git, *start)), None
        for revision, before in zip(line, [*line[1:], None], strict=False):
            found.append(revision)
            is_added = revision.blob and not (before and before.blob)
            if is_added and (start := _earlier_name(git, revision, head)):
                break
    merges = git.merges(head)
    return [
        _with_merged(git, revision, before) if before and revision.commit.id in merges else revision
        for revision, before in zip(found, [*found[1:], None], strict=False)
    ][::-1]


def _line(git: Git, start: str, path: str) -> Iterator[Revision]:
    commits = git.commits([start], path)
    commit = next(iter(commits.values()), None)
    while commit:
        yield Revision(commit, path, next(iter(git.files(commit.id, path)), None))
        commit = next((commits[id] for id in commit.parents if id in commits), None)


def _with_merged(git: Git, revision: Revision, before: Revision) -> Revision:
    """One side may have edited the file while the other renamed it."""
    id = revision.commit.id
    names = filter(None, (git.renamed_to(revision.path, each, id) for each in git.parents(id)))
    span = [id, f"^{before.commit.id}", "--no-merges"]
    merged = git.commits(span, revision.path, before.path, *names)
    return replace(revision, merged=tuple(reversed(merged.values())))


def _earlier_name(git: Git, revision: Revision, head: str) -> tuple[str, str] | None:
    """The commit before one that adds the file, and the path that the file had there."""
    for parent in git.parents(revision.commit.id):
        path = git.renamed_to(revision.path, parent, revision.commit.id)
        if path := path or _converted_from(git, revision, parent, head):
            return parent, path
    return None


def _converted_from(git: Git, revision: Revision, parent: str, head: str) -> str | None:
    """git sees no rename where the format changes too, as from `train.csv` to `train.jsonl`."""
    assert revision.blob is not None
    then, now = ({blob.path for blob in git.files(each)} for each in (revision.commit.id, head))
    tables = [blob for blob in git.files(parent) if with_suffix(suffix_of(blob.path))]
    # The old file may be kept for a while.
    gone = [blob for blob in tables if blob.path not in then or blob.path not in now]
    namesakes = [blob.path for blob in gone if _bare(blob.path) == _bare(revision.path)]
    if len(namesakes) == 1:
        return namesakes[0]
    if not (deleted := [blob for blob in gone if blob.path not in then]):
        return None
    words = _words(git, revision.blob)
    shares = {blob.path: _share(_words(git, blob), words) for blob in deleted}
    best = max(shares, key=shares.__getitem__)
    return best if shares[best] >= _SHARED_WORDS else None


def _bare(path: str) -> str:
    return PurePosixPath(unpacked(path).as_posix()).with_suffix("").as_posix()


def _words(git: Git, blob: Blob) -> set[bytes]:
    """Runs of several words, since any two files in one language share most single ones."""
    start = git.read(blob)[:_COMPARED_BYTES]
    return set(re.findall(rb"\w+(?: \w+){2,}", start))


def _share(old: set[bytes], new: set[bytes]) -> float:
    return len(old & new) / max(1, min(len(old), len(new)))
