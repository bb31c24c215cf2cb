"""The kinds of record, one entry each. Erasure, push, fetch and verify go by these entries.

`schemas/v1/records/` explains each body's keys to other programs.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, Literal, NotRequired, TypedDict

from lineage.model.records import Body, Record, Stamp, StoredFile
from lineage.model.shapes import fits

# What a folder's files hold, and so what erasing a row does to them. A table of `content` loses
# the row's lines. One of `ids` keeps them, and loses only reasons. A `document` is never opened.
Holds = Literal["content", "ids", "document"]

KINDS: dict[str, "RecordKind[Any]"] = {}


@dataclass(frozen=True)
class RecordKind(Generic[Body]):
    """Making one registers it. A body is never erased, so it may hold nothing of a row but its id.

    A record whose body has a `commit` travels only with that commit. `on_clash` is what a pull
    says where both sides have given one `name` to different things.
    """

    name: str
    shape: type[Body]
    folders: Mapping[str, Holds] = field(default_factory=dict)
    travels: bool = True
    on_clash: str | None = None

    def __post_init__(self) -> None:
        KINDS[self.name] = self

    def new(self, stamp: Stamp, body: Mapping[str, Any], *files: StoredFile) -> Record[Body]:
        record: Record[Body] = Record.new(self.name, stamp, body, files)
        require_shape(record)
        return record


def require_shape(record: Record) -> None:
    """A record of an unknown kind passes, as every reader passes over it."""
    if record.kind in KINDS and not fits(record.body, KINDS[record.kind].shape):
        raise TypeError(f"the body of a {record.kind} record is not well formed")


def travels(record: Record) -> bool:
    return record.kind not in KINDS or KINDS[record.kind].travels


def held_in(folder: str) -> Holds:
    return next((k.folders[folder] for k in KINDS.values() if folder in k.folders), "ids")


# `CommitBody` gives its shape. Every command loads every commit, so that is parsed only on use.
COMMIT = RecordKind(
    "commit",
    dict[str, Any],
    {"texts": "content", "attributes": "content", "rows": "ids", "events": "ids", "labels": "ids"},
)


class TaskBody(TypedDict):
    name: str
    kind: str
    labels: list[str]
    abstain: str | None
    open_kind: NotRequired[bool]
    open_labels: NotRequired[bool]
    remaps: NotRequired[list[list[tuple[str, str]]]]


class TagBody(TypedDict):
    name: str
    commit: str | None


class GuidelineBody(TypedDict):
    name: str
    file: str | None


class AliasesBody(TypedDict):
    changes: list[tuple[str, str | None]]


class LockBody(TypedDict):
    column: str
    value: str
    locked: bool
    at: str


class _Rewritten(TypedDict):
    original: str
    new: str


class ErasureBody(TypedDict):
    ids: list[str]
    reason: str | None
    rewritten: list[_Rewritten]
    discarded: list[str]


class _Recall(TypedDict):
    estimate: float


class _Corpus(TypedDict):
    name: str
    rows: int
    content_hash: str
    matched_rows: int


class CheckBody(TypedDict):
    commit: str
    dataset_hash: str
    rows: int
    filtered: bool
    matched_rows: int
    exhaustive: bool
    recall: _Recall | None
    corpora: list[_Corpus]
    settings: dict[str, Any]


class _Probabilities(TypedDict):
    kind: str
    name: str
    sha256: str | None


class AuditBody(TypedDict):
    commit: str
    dataset_hash: str
    task: str
    method: str
    probabilities: _Probabilities
    rows: int
    filtered: bool
    suspects: int
    noise_rate: float


class _Code(TypedDict):
    revision: str
    dirty: bool | None


class _Artifact(TypedDict):
    name: str
    sha256: str
    bytes: int
    files: int


class ModelBody(TypedDict):
    name: str
    commit: str
    dataset_hash: str
    task: str | None
    train_rows: int
    test_rows: int
    overlap: int
    metrics: dict[str, float]
    params: NotRequired[dict[str, Any]]
    code: _Code | None
    artifact: _Artifact | None


class _Mask(TypedDict):
    name: str
    count: int


class MaskingBody(TypedDict):
    commit: str
    rows: int
    masked_rows: int
    columns: list[str]
    regions: list[str]
    masks: list[_Mask]


class _Sheet(TypedDict):
    code: str
    annotator: str


class _Beside(TypedDict):
    name: str
    sha256: str


class BatchBody(TypedDict):
    name: str
    commit: str
    branch: NotRequired[str]
    task: str
    guideline: str | None
    sheets: list[_Sheet]
    beside: NotRequired[list[_Beside]]
    choice: str
    filtered: bool
    candidates: int
    rows: int
    seed: int


class ClosingBody(TypedDict):
    batch: str


class SwitchBody(TypedDict):
    branch: str


class RemoteBody(TypedDict):
    name: str
    url: str | None
    endpoint: str | None


Access = Literal["read", "write", "annotate"]


class TokenBody(TypedDict):
    name: str
    access: Access
    sha256: str | None
    annotate_sha256: NotRequired[str]


TASK = RecordKind("task", TaskBody, on_clash="the later declaration holds")
TAG = RecordKind("tag", TagBody, on_clash="the later holds")
GUIDELINE = RecordKind(
    "guideline", GuidelineBody, {"documents": "document"}, on_clash="the earlier document holds"
)
ALIASES = RecordKind("aliases", AliasesBody)
LOCK = RecordKind("lock", LockBody)
# Its files stand for other records' files, and are in their folders.
ERASURE = RecordKind("erasure", ErasureBody)
CHECK = RecordKind("check", CheckBody, {"checks": "content"})
AUDIT = RecordKind("audit", AuditBody, {"audits": "ids"})
MODEL = RecordKind("model", ModelBody, {"models": "ids"}, on_clash="the later holds")
MASKING = RecordKind("masking", MaskingBody, {"masks": "content"})
BATCH = RecordKind("batch", BatchBody, {"batches": "ids"})
CLOSING = RecordKind("closing", ClosingBody)
SWITCH = RecordKind("switch", SwitchBody, travels=False)
REMOTE = RecordKind("remote", RemoteBody, travels=False)
TOKEN = RecordKind("token", TokenBody, travels=False)
