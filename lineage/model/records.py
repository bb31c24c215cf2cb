"""What manifests record: commits, and the entries that take no version number."""

from __future__ import annotations

import builtins
import hashlib
import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields
from datetime import datetime
from typing import TYPE_CHECKING, Any, Generic, Self, TypeVar

from lineage.model.columns import AnnotatorKind, Column, Task
from lineage.model.tagging import Tagging

Result = TypeVar("Result")
if TYPE_CHECKING:  # `typing` has defaults only from Python 3.13
    import typing_extensions

    Body = typing_extensions.TypeVar("Body", bound=Mapping[str, Any], default=Any)
else:
    Body = TypeVar("Body")


@dataclass(frozen=True)
class StoredFile:
    """A file of the store; `path` is relative to it, and begins with its table's folder."""

    path: str
    sha256: str
    bytes: int

    @property
    def table(self) -> str:
        return self.path.partition("/")[0]

    def is_of(self, data: builtins.bytes) -> bool:
        return hashlib.sha256(data).hexdigest() == self.sha256


@dataclass(frozen=True)
class Record(Generic[Body]):
    """One entry of the store's history. `record_kinds` says what each kind's `body` holds."""

    id: str
    kind: str
    time: datetime
    author: str
    message: str | None
    files: tuple[StoredFile, ...]
    body: Body

    @classmethod
    def new(
        cls,
        kind: str,
        stamp: Stamp,
        body: Mapping[str, Any],
        files: tuple[StoredFile, ...] = (),
    ) -> Self:
        content = {
            "kind": kind,
            "time": stamp.time.isoformat(timespec="microseconds"),
            "author": stamp.author,
            "message": stamp.message,
            "files": [asdict(file) for file in files],
            "body": json.loads(json.dumps(body)),
        }
        return cls.from_json({"id": _content_id(content), **content})

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        files = tuple(StoredFile(f["path"], f["sha256"], f["bytes"]) for f in data["files"])
        time = datetime.fromisoformat(data["time"])
        return cls(
            data["id"], data["kind"], time, data["author"], data["message"], files, data["body"]
        )

    def to_json(self) -> dict[str, Any]:
        return asdict(self) | {"time": self.time.isoformat(timespec="microseconds")}

    def has_own_id(self) -> bool:
        content = self.to_json()
        return bool(content.pop("id") == _content_id(content))

    def shown_as(self, result: type[Result], **given: Any) -> Result:
        """A result whose fields are `given`, or else the record's or its body's of those names."""
        return filled(result, {**self.body, **vars(self), **given})


def filled(result: type[Result], values: Mapping[str, Any]) -> Result:
    """A dataclass from the values that it has fields for."""
    return result(**{each.name: values[each.name] for each in fields(result)})  # type: ignore[arg-type]


def _content_id(content: Mapping[str, Any]) -> str:
    canonical = json.dumps(content, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(canonical.encode()).hexdigest()


@dataclass(frozen=True)
class Stamp:
    """Who writes a record, when, and with what message."""

    time: datetime
    author: str
    message: str | None = None


@dataclass(frozen=True)
class Counts:
    """How many rows changed in each way."""

    added: int = 0
    removed: int = 0
    relabelled: int = 0
    text_edited: int = 0
    attributes_edited: int = 0
    reverted: int = 0
    confirmed: int = 0


@dataclass(frozen=True)
class SourceFile:
    """A file that a commit read. A table passed in from Python has no digest."""

    name: str
    sha256: str | None
    records: int


@dataclass(frozen=True)
class CommitBody:
    """The body of a `commit` record. The default is the empty dataset before the first."""

    parents: tuple[str, ...] = ()
    depth: int = 0
    generation: int = 0
    operation: str = "commit"
    dataset_hash: str = "0" * 32
    rows: int = 0
    next_position: int = 0
    columns: tuple[Column, ...] = ()
    tasks: tuple[Task, ...] = ()
    counts: Counts = Counts()
    events: Mapping[str, int] = field(default_factory=dict)
    guidelines: tuple[str, ...] = ()
    annotator_kinds: Mapping[str, AnnotatorKind] = field(default_factory=dict)
    sources: tuple[SourceFile, ...] = ()
    column_names: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    reverts: tuple[str, ...] = ()
    aliases: Mapping[str, str] | None = None
    guideline_order: tuple[str, ...] | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)
    lock_override: str | None = None
    copies: tuple[Mapping[str, str | None], ...] = ()
    folders: tuple[str | None, ...] = ()
    options: Mapping[str, Any] = field(default_factory=dict)
    controls: Mapping[str, str] = field(default_factory=dict)
    taggings: Mapping[str, Tagging] = field(default_factory=dict)
    # What it is dated with. The record's own time orders votes, so it is always that of writing.
    date: str | None = None
    git: Mapping[str, str] | None = None

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        order = data.get("guideline_order")
        return cls(
            parents=tuple(data["parents"]),
            depth=data["depth"],
            generation=data["generation"],
            operation=data["operation"],
            dataset_hash=data["dataset_hash"],
            rows=data["rows"],
            next_position=data["next_position"],
            columns=tuple(Column(**column) for column in data["columns"]),
            tasks=tuple(task_from_json(task) for task in data["tasks"]),
            counts=Counts(**data["counts"]),
            events=data["events"],
            guidelines=tuple(data["guidelines"]),
            annotator_kinds=data["annotator_kinds"],
            sources=tuple(SourceFile(**source) for source in data["sources"]),
            column_names={name: tuple(keys) for name, keys in data["column_names"].items()},
            reverts=tuple(data["reverts"]),
            aliases=data["aliases"],
            guideline_order=None if order is None else tuple(order),
            settings=data["settings"],
            lock_override=data["lock_override"],
            copies=tuple(data.get("copies", ())),
            folders=tuple(data.get("folders", ())),
            options=data.get("options", {}),
            controls=data.get("controls", {}),
            taggings={k: Tagging.from_json(v) for k, v in data.get("taggings", {}).items()},
            date=data.get("date"),
            git=data.get("git"),
        )


def task_from_json(data: Mapping[str, Any]) -> Task:
    # Format 1 wrote `class` for a task that had been given no kind.
    open_kind = data.get("open_kind", data["kind"] == "class")
    name, kind, labels = data["name"], data["kind"], tuple(data["labels"])
    remaps = tuple(tuple((old, new) for old, new in each) for each in data.get("remaps", ()))
    open_labels = data.get("open_labels", False)
    return Task(name, kind, labels, data["abstain"], open_kind, open_labels, remaps)
