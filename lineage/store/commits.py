"""Commits, how they descend from one another, and where their files are."""

from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property, lru_cache
from pathlib import Path

from lineage.model.columns import Role, column_key
from lineage.model.records import CommitBody, Record, StoredFile
from lineage.model.tables import TableName
from lineage.model.tagging import Tagging
from lineage.store.digests import is_sound
from lineage.store.manifests import damaged

CELL_TABLES: dict[TableName, Role] = {"texts": "text", "attributes": "attribute"}
_LARGE_COMMIT_BYTES = 1_000_000

# Puts files in a store's folder just before they are read, where that stands for a remote.
Fetch = Callable[[Iterable[StoredFile]], None]


@dataclass(frozen=True)
class Commit:
    """A commit record, the store folder that holds its files, and the rows erased from them.

    `names` has each commit's version, as the branch in use numbers them, and `blocks` its block.
    """

    record: Record
    folder: Path
    parents: tuple["Commit", ...] = field(default=(), repr=False, compare=False)
    erased_ids: frozenset[str] = field(default=frozenset(), repr=False, compare=False)
    names: Mapping[str, str] = field(default_factory=dict, repr=False, compare=False)
    blocks: Mapping[str, "CommitBlock"] = field(default_factory=dict, repr=False, compare=False)
    fetch: Fetch | None = field(default=None, repr=False, compare=False)

    @cached_property
    def body(self) -> CommitBody:
        return CommitBody.from_json(self.record.body)

    @property
    def id(self) -> str:
        return self.record.id

    @property
    def time(self) -> datetime:
        """The date that it was given, or else when it was recorded."""
        date = self.record.body.get("date")
        return datetime.fromisoformat(date) if date else self.record.time

    @cached_property
    def depth(self) -> int:
        """The length of its `line`."""
        return int(self.record.body["depth"])

    @property
    def version(self) -> str:
        return self.names.get(self.id) or f"v{order_of(self.record)[0]}"

    @cached_property
    def line(self) -> tuple["Commit", ...]:
        """Its first parents from v1 on, and itself. Their tables add up to its state."""
        line = [self]
        while line[-1].parents:
            line.append(line[-1].parents[0])
        return tuple(reversed(line))

    @cached_property
    def versions(self) -> tuple["Commit", ...]:
        """Itself and every commit that it is made of, as a branch at it numbers them.

        What a merge brings in is numbered just before it, so its first parent's numbers stay.
        """
        found: dict[str, Commit] = {}
        for commit in self.line:
            merged: dict[str, Commit] = {}
            waiting = list(commit.parents[1:])
            while waiting:
                if (each := waiting.pop()).id not in found and each.id not in merged:
                    merged[each.id] = each
                    waiting += each.parents
            found |= {each.id: each for each in (*in_order(merged.values()), commit)}
        return tuple(found.values())

    @cached_property
    def made_of(self) -> frozenset[str]:
        """The ids of its `versions`."""
        return frozenset(commit.id for commit in self.versions)

    @cached_property
    def block(self) -> "CommitBlock | None":
        return self.blocks.get(self.record.id)

    @cached_property
    def bytes(self) -> int:
        return sum(file.bytes for file in self.record.files)

    def files(self, table: str) -> list[StoredFile]:
        return [file for file in self.record.files if file.path.startswith(f"{table}/")]

    def paths(self, table: str) -> list[Path]:
        """Each is checked against its digest. Every engine gets its files from here."""
        fetch_table([self], table)
        return [checked_path(self.folder, file) for file in self.files(table)]


@dataclass(frozen=True, eq=False)
class CommitBlock:
    """The small ones of some commits that follow each other. `name` determines their lines."""

    name: str
    commits: tuple[Commit, ...]


# A commit, after its place among those being read.
Placed = tuple[int, Commit]


def order_of(record: Record) -> tuple[int, datetime, str]:
    """Sorts commits the same way in every copy of a store, each after its parents."""
    return record.body["generation"], record.time, record.id


def in_order(commits: Iterable[Commit]) -> list[Commit]:
    """Each of them once."""
    distinct = {commit.id: commit for commit in commits}
    return sorted(distinct.values(), key=lambda commit: order_of(commit.record))


def shared_depth(one: Sequence[Commit], other: Sequence[Commit]) -> int:
    """How far two lines run together."""
    return sum(a.id == b.id for a, b in zip(one, other, strict=False))


def line_after(head: Commit, known: Container[str]) -> list[Commit]:
    """The end of its line: what follows the last commit whose id is `known`."""
    line, waiting = [], [head]
    while waiting and waiting[0].id not in known:
        line.append(waiting[0])
        waiting = list(waiting[0].parents)
    return line[::-1]


def merge_bases(one: Commit, other: Commit) -> list[Commit]:
    """The newest commits that both are made of: several, after merges in both directions."""
    shared = [commit for commit in one.versions if commit.id in other.made_of]
    older = {parent.id for commit in shared for parent in commit.parents}
    return in_order(commit for commit in shared if commit.id not in older)


def columns_ever(commits: Iterable[Commit], role: Role) -> dict[str, str]:
    """The key and newest name of each column that any of `commits` had in this role."""
    names = [c["name"] for x in commits for c in x.record.body["columns"] if c["role"] == role]
    keys = {name: column_key(name) for name in set(names)}
    return {keys[name]: name for name in names}


def taggings_of(commit: Commit) -> dict[str, Tagging]:
    """By task key, how its tags were first read. A later correction may show too little."""
    tagged = (each for each in reversed(commit.versions) if each.record.body.get("taggings"))
    return {key: tagging for each in tagged for key, tagging in each.body.taggings.items()}


def began_as_tokens(commit: Commit) -> bool:
    """Whether the dataset's first texts were made of tokens."""
    first = next((each for each in commit.line if columns_ever([each], "text")), commit)
    return bool(first.body.taggings)


def first_uses(commits: Sequence[Commit]) -> dict[str, str]:
    """The guidelines in their order, each with the version that first used it."""
    order: dict[str, str] = {}
    for commit in commits:
        body = commit.record.body
        # A revert restates the order, so that a mistaken use leaves no trace in it.
        restated = body.get("guideline_order")
        if restated is None and all(name in order for name in body["guidelines"]):
            continue
        names = [*order, *body["guidelines"]] if restated is None else restated
        order = {name: order.get(name) or _first_to_use(name, commit).version for name in names}
    return order


def _first_to_use(guideline: str, commit: Commit) -> Commit:
    merged = commit.versions if len(commit.parents) > 1 else ()
    return next((each for each in merged if guideline in each.record.body["guidelines"]), commit)


def fetch_table(commits: Sequence[Commit], table: str) -> None:
    """Bring a remote's files of one table, several at a time."""
    if commits and (fetch := commits[0].fetch):
        fetch(file for commit in commits for file in commit.files(table))


def file_groups(commits: Sequence[Placed], table: str) -> Iterator[dict[str, int]]:
    """A table's files, each with its commit's place, in groups that are quick to scan.

    Every scan has a fixed cost, and within one each line costs a look-up of its place. So a large
    commit is a group of its own, and a run of small ones is one group.
    """
    fetch_table([commit for _, commit in commits], table)
    small: dict[str, int] = {}
    for place, commit in commits:
        own = dict.fromkeys(map(str, commit.paths(table)), place)
        if commit.bytes < _LARGE_COMMIT_BYTES:
            small |= own
        elif own:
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


def checked_path(folder: Path, file: StoredFile) -> Path:
    """Parquet readers check no sums, so a flipped byte could be read as another label."""
    path = path_of(folder, file)
    facts = path.stat()  # on Windows a write moves only the first of these times
    _check_once(folder, file, (facts.st_mtime_ns, facts.st_ctime_ns))
    return path


@lru_cache(maxsize=10_000)
def _check_once(folder: Path, file: StoredFile, times: tuple[int, int]) -> None:
    if not is_sound(folder, file):
        raise damaged(file.path, "does not match its SHA-256")


def checked_bytes(folder: Path, file: StoredFile) -> bytes:
    data = path_of(folder, file).read_bytes()
    if not file.is_of(data):
        raise damaged(file.path, "does not match its SHA-256")
    return data
