"""The options of a commit."""

import datetime
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, Literal, get_args

from lineage.model.columns import AnnotatorKind

if TYPE_CHECKING:
    from lineage.history.records.tasks import Declared

Side = Literal["file", "store"]
SIDES: tuple[Side, ...] = get_args(Side)


@dataclass(frozen=True)
class CommitSettings:
    """What a commit is told about its files, beyond how to read them."""

    guideline: str | None = None
    annotator: str | None = None
    annotator_kind: AnnotatorKind | None = None
    reason: str | None = None
    snapshot: bool = False
    adjudicate: bool = False
    confirm: bool = False
    update_text: bool = False
    base: str | None = None
    prefer: Side | None = None
    unchanged_since: str | None = None
    date: str | datetime.date | None = None
    # Declared in the same write, so that a refused file leaves no trace.
    tasks: Mapping[str, "Declared"] | None = None
    # For comparing two files: nothing in one is taken for a damaged copy of the other.
    verbatim: bool = False
    # For hashing a file: its classes keep their names, whatever has been remapped.
    keeps_names: bool = False
    # For `set`: a label on an adjudicated row is a new adjudication, so that it stands.
    overrule: bool = False

    # Those that a commit records, so that `status` can try its files again.
    REMEMBERED: ClassVar = (
        "guideline",
        "annotator",
        "annotator_kind",
        "snapshot",
        "adjudicate",
        "update_text",
    )
    # A file's past is read verbatim too, but it is stored, and so must not bring erased rows back.
    is_history: bool = False

    @property
    def gives_votes(self) -> bool:
        """Whether the labels are votes or decisions, whatever columns the file has."""
        return self.adjudicate or self.annotator is not None
