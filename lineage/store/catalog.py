"""What a store's manifests add up to: its versions and their names, tasks and guidelines."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from lineage.errors import LineageError, NotFoundError, listed, quoted
from lineage.model.columns import AnnotatorKind, Task, column_key
from lineage.model.records import CommitBody, Record, StoredFile, task_from_json
from lineage.store.erasures import KIND as ERASURE
from lineage.store.erasures import Erasures
from lineage.store.manifests import FOLDER, Heads, Manifest, damaged

BRANCH = "main"
MIN_ID_PREFIX = 4
_LARGE_COMMIT_BYTES = 1_000_000


@dataclass(frozen=True)
class Commit:
    """A commit record, the store folder that holds its files, and the rows erased from them."""

    record: Record
    folder: Path
    erased_ids: frozenset[str] = field(default=frozenset(), repr=False)

    @cached_property
    def body(self) -> CommitBody:
        return CommitBody.from_json(self.record.body)

    @property
    def id(self) -> str:
        return self.record.id

    @property
    def depth(self) -> int:
        return int(self.record.body["depth"])

    @property
    def version(self) -> str:
        return f"v{self.depth}"

    def paths(self, table: str) -> list[Path]:
        return [path_of(self.folder, file) for file in self.record.files if file.table == table]


def first_uses(commits: Sequence[Commit]) -> dict[str, str]:
    """The guidelines in their order, each with the version that first used it."""
    order: dict[str, str] = {}
    for commit in commits:
        body = commit.record.body
        # A revert restates the order, so that a mistaken use leaves no trace in it.
        restated = body.get("guideline_order")
        names = [*order, *body["guidelines"]] if restated is None else restated
        order = {name: order.get(name, commit.version) for name in names}
    return order


def file_groups(commits: Sequence[Commit], table: str, since: int) -> Iterator[dict[str, int]]:
    """A table's files after the first `since` commits, in groups that are quick to scan.

    Each comes with its commit's place in `commits`, which along one line of history is its depth.
    Every scan has a fixed cost, and within one each line costs a look-up of its depth. So a large
    commit is a group of its own, and a run of small ones is one group.
    """
    small: dict[str, int] = {}
    for depth, commit in enumerate(commits[since:], since + 1):
        own = dict.fromkeys(map(str, commit.paths(table)), depth)
        if sum(file.bytes for file in commit.record.files) < _LARGE_COMMIT_BYTES:
            small |= own
        else:
            yield from filter(None, (small, own))
            small = {}
    if small:
        yield small


def path_of(folder: Path, file: StoredFile) -> Path:
    """Where `file` is, once it is seen to be there and of the right size."""
    path = folder / file.path
    try:
        size = path.stat().st_size
    except FileNotFoundError:
        raise damaged(file.path, "is missing, unless an erasure replaced it just now") from None
    if size != file.bytes:
        raise damaged(file.path, f"has {size:,} bytes instead of {file.bytes:,}")
    return path


@dataclass(frozen=True)
class Catalog:
    path: Path
    manifests: tuple[Manifest, ...] = ()

    @cached_property
    def published(self) -> dict[str, Record]:
        """Every record as it was written, by id. The oldest is first, in any copy of the store."""
        records = (record for manifest in self.manifests for record in manifest.records)
        return {r.id: r for r in sorted(records, key=lambda record: (record.time, record.id))}

    @cached_property
    def erasures(self) -> Erasures:
        return Erasures.of(r for r in self.published.values() if r.kind == ERASURE)

    @property
    def erased_ids(self) -> frozenset[str]:
        return self.erasures.ids

    def records(self, kind: str) -> list[Record]:
        """Oldest first, each with the files that it has now."""
        return [self.erasures.applied(r) for r in self.published.values() if r.kind == kind]

    def files(self) -> list[StoredFile]:
        """Every file that the store must hold, besides its manifests."""
        return [file for r in self.published.values() for file in self.erasures.applied(r).files]

    def with_write(self, records: Sequence[Record], heads: Heads) -> "Catalog":
        """What this would be after one more write."""
        manifest = Manifest(len(self.manifests) + 1, "", None, heads, tuple(records))
        return Catalog(self.path, (*self.manifests, manifest))

    @cached_property
    def commits(self) -> tuple[Commit, ...]:
        """The branch's commits, oldest first: `commits[0]` is v1."""
        by_id = {record.id: record for record in self.records("commit")}
        heads = [head for manifest in self.manifests if (head := manifest.heads.get(BRANCH))]
        chain: list[Commit] = []
        next_ids = heads[-1:]
        while next_ids:
            if next_ids[0] not in by_id:
                raise damaged(FOLDER, f"lacks commit {next_ids[0][:12]}")
            chain.append(Commit(by_id.pop(next_ids[0]), self.path, self.erased_ids))
            next_ids = chain[-1].record.body["parents"]
            if len(next_ids) > 1:
                raise LineageError(
                    "this store holds a merge, which a newer release made",
                    "Upgrade lineage-text to open it.",
                )
        return tuple(reversed(chain))

    @cached_property
    def tags(self) -> dict[str, str]:
        """Each tag's commit id."""
        latest = {record.body["name"]: record.body["commit"] for record in self.records("tag")}
        return {name: commit for name, commit in latest.items() if commit is not None}

    def tags_of(self, commit: Commit) -> tuple[str, ...]:
        return tuple(sorted(name for name, target in self.tags.items() if target == commit.id))

    @cached_property
    def tasks(self) -> dict[str, Task]:
        """The tasks that the next commit works with, by column key."""
        used = self.commits[-1].body.tasks if self.commits else ()
        declared = [task_from_json(record.body) for record in self.records("task")]
        return {column_key(task.name): task for task in (*used, *declared)}

    @cached_property
    def annotator_kinds(self) -> dict[str, AnnotatorKind]:
        """The kind last stated for each annotator. Anyone else is a person."""
        undone: set[str] = set()
        for commit in reversed(self.commits):
            undone.update(() if commit.id in undone else commit.record.body["reverts"])
        stated = (c.record.body["annotator_kinds"] for c in self.commits if c.id not in undone)
        return {name: kind for kinds in stated for name, kind in kinds.items()}

    @cached_property
    def aliases(self) -> dict[str, str]:
        """The name that each alias stands for. Records state all of them at once, or none."""
        records = reversed(self.published.values())
        stated = (r.body["aliases"] for r in records if r.kind in ("aliases", "commit"))
        return next((aliases for aliases in stated if aliases is not None), {})

    @cached_property
    def column_names(self) -> dict[str, list[tuple[str, ...]]]:
        """For each role or column, the file columns that have filled it, the newest first."""
        known: dict[str, dict[tuple[str, ...], None]] = {}
        for commit in reversed(self.commits):
            for target, keys in commit.record.body["column_names"].items():
                known.setdefault(target, {})[tuple(keys)] = None
        return {target: list(keys) for target, keys in known.items()}

    def versions_with(self, dataset_hash: str) -> tuple[str, ...]:
        return tuple(c.version for c in self.commits if c.body.dataset_hash == dataset_hash)

    def task_named(self, name: str) -> Task:
        if column_key(name) not in self.tasks:
            known = listed(task.name for task in self.tasks.values()) or "none yet"
            raise NotFoundError(f"there is no task {quoted(name)}", f"The store has: {known}.")
        return self.tasks[column_key(name)]

    def require_store(self) -> None:
        if not self.manifests:
            raise NotFoundError(
                f"there is no store at {self.path}",
                "`lineage commit FILE` makes one; --store DIR names one elsewhere.",
            )

    def resolve(self, name: str) -> Commit:
        """The commit that a version number, tag, id prefix, `HEAD` or `NAME~N` stands for."""
        self.require_store()
        if not self.commits:
            raise NotFoundError("the store has no versions yet", "`lineage commit FILE` makes v1.")
        commit = self.find(name)
        if commit is None:
            newest = self.commits[-1].version
            known = "The only version is v1" if newest == "v1" else f"Versions run v1 to {newest}"
            raise NotFoundError(
                f"there is no version {quoted(name)}",
                f"{known}; `lineage log` lists them and tags.",
            )
        return commit

    def find(self, name: str) -> Commit | None:
        start, tilde, steps = str(name).partition("~")
        if not re.fullmatch(r"[0-9]{0,9}", steps):
            return None
        depth = self._depth_of(start) - (int(steps or 1) if tilde else 0)
        return self.commits[depth - 1] if depth > 0 else None

    def _depth_of(self, name: str) -> int:
        if name.upper() == "HEAD":
            return len(self.commits)
        if re.fullmatch(r"[vV][0-9]{1,9}", name):
            return int(name[1:]) if int(name[1:]) <= len(self.commits) else 0
        prefix = self.tags.get(name, name.lower())
        matches = [commit for commit in self.commits if commit.id.startswith(prefix)]
        return matches[0].depth if len(matches) == 1 and len(prefix) >= MIN_ID_PREFIX else 0
