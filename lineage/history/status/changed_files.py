"""Find the committed files that have changed on disk, and work out what they would change."""

import os
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

from lineage.errors import InputError, LineageError
from lineage.formats.files.source import Source
from lineage.formats.options import OPTIONS, ReadOptions, flags
from lineage.history.commit.committing import Committing
from lineage.history.commit.plan.own_commits import folder_digest
from lineage.history.commit.settings import CommitSettings
from lineage.model.records import CommitBody, Counts, SourceFile
from lineage.store.catalog import Catalog
from lineage.store.commits import Commit
from lineage.store.store import Store
from lineage.store.transaction import transact

# The coarsest clock of a file system.
_CLOCK_STEP_SECONDS = 2


@dataclass(frozen=True)
class ChangedFiles:
    """Files that `version` read together, and what committing them again would do.

    Where `commit` would refuse them, `problem` says why.
    """

    paths: tuple[str, ...]
    version: str
    counts: Counts
    votes: int
    problem: str | None
    command: str


def changed_files(store: Store, catalog: Catalog, author: str | None) -> Iterator[ChangedFiles]:
    """A file is read as rows only if its bytes have changed, and listed only if it holds news."""
    seen: set[Path] = set()
    for commit in reversed(catalog.standing):
        files = {p: s for p, s in _places(store, commit) if p not in seen and p.is_file()}
        seen |= files.keys()
        if any(_has_changed(path, source, commit) for path, source in files.items()):
            options = dict(commit.body.options)
            # A snapshot would also remove what other files have brought since.
            if len(files) < len(commit.body.sources) or commit is not catalog.versions[-1]:
                options.pop("snapshot", None)
            paths = [os.path.relpath(path) for path in files]
            if found := _tried(store, paths, options, commit, author):
                yield found


def _places(store: Store, commit: Commit) -> Iterator[tuple[Path, SourceFile]]:
    """A file outside the project is known only by a digest, so it is found from its own folder."""
    if not commit.record.body["sources"]:
        return
    body, project = commit.body, store.path.parent
    for number, source in enumerate(body.sources):
        if source.sha256 is None:
            continue
        folders = [project / folder for folder in body.folders[number:][:1] if folder is not None]
        if not body.copies and _needed_no_option(body):
            folders.append(project)
        for copy in body.copies[number:][:1]:
            folders += [f for f in (project, Path.cwd()) if folder_digest(f) == copy["folder"]]
        # A record may have come from a remote, and must not lead anywhere else.
        for path in (Path(os.path.normpath(folder / source.name)) for folder in folders[:1]):
            if path.is_relative_to(project) or path.parent == Path.cwd():
                yield path, source


def _needed_no_option(body: CommitBody) -> bool:
    """Format 1 recorded a file's name alone. A wrong guess at its options would be wrong advice."""
    has_voters = "annotator" in body.column_names or "vote" not in body.events
    return has_voters and "adjudication" not in body.events and not body.guidelines


def _has_changed(path: Path, source: SourceFile, commit: Commit) -> bool:
    facts = path.stat()
    if max(facts.st_mtime, facts.st_ctime) + _CLOCK_STEP_SECONDS < commit.record.time.timestamp():
        return False
    try:
        return Source(path).sha256() != source.sha256
    except (OSError, InputError):  # the trial will say why
        return True


def _tried(
    store: Store, paths: Sequence[str], options: Mapping[str, Any], last: Commit, author: str | None
) -> ChangedFiles | None:
    reading = cast(ReadOptions, {name: v for name, v in options.items() if name in OPTIONS})
    settings = {name: options[name] for name in CommitSettings.REMEMBERED if name in options}
    paths = [f"./{path}" if path.startswith("-") else path for path in paths]
    command = shlex.join(["lineage", "commit", *paths, *_flags({**reading, **settings})])
    try:
        result = transact(
            store, Committing(paths, reading, CommitSettings(**settings)), author, dry_run=True
        )
    except LineageError as error:
        return ChangedFiles(tuple(paths), last.version, Counts(), 0, error.message, command)
    if result.version is None:
        return None
    return ChangedFiles(tuple(paths), last.version, result.counts, result.votes, None, command)


def _flags(options: Mapping[str, Any]) -> Iterator[str]:
    for name, value in options.items():
        spelt = flags(name) if name in OPTIONS else [name.replace("_", "-")]
        if isinstance(value, bool):
            yield from (f"--{flag}" for flag in (spelt[:1] if value else spelt[1:]))
            continue
        values = [value] if isinstance(value, str) else value
        if name in OPTIONS and OPTIONS[name].value == "A,B,C":
            values = [",".join(values)]
        for each in values:
            yield from (f"--{spelt[0]}", str(each))
