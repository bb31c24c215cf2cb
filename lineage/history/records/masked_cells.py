"""Map texts and offsets between a masked cell and its original."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from operator import itemgetter

import polars as pl

from lineage.history.read.timeline import Timeline
from lineage.model.columns import DEPTH
from lineage.model.kinds.spans import Span
from lineage.model.tables import TableName

Mark = tuple[int, int, str]


@dataclass(frozen=True)
class MaskedCell:
    """A cell and its masks. `marks` are the start, end and kind of each in `original`, in order.

    `spelled` has what stands for each, where JSON needs more than `[KIND]`.
    """

    original: str
    marks: Sequence[Mark]
    spelled: Sequence[str] = field(default=(), compare=False)

    @cached_property
    def masked(self) -> str:
        parts, done = [], 0
        for start, end, mask in self._masks():
            parts.append(self.original[done:start] + mask)
            done = end
        return "".join(parts) + self.original[done:]

    def shown(self, span: Span) -> Mark:
        """Map a span on the original to the masked text, widening it to cover whole masks."""
        return _carried(span, list(self._places()))

    def restored(self, span: Span) -> Mark:
        """Map a span on the masked text to the original."""
        return _carried(span, [(mask, hidden) for hidden, mask in self._places()])

    def is_hidden_in(self, text: str) -> bool:
        """Whether `text` has a mask in the place of something that was hidden here."""
        return text == self.masked or any(
            text.count(hidden := self.original[start:end]) < self.original.count(hidden)
            and _traces(text, kind) > _traces(self.original, kind)
            for start, end, kind in self.marks
        )

    def _masks(self) -> Iterator[tuple[int, int, str]]:
        for number, (start, end, kind) in enumerate(self.marks):
            yield start, end, self.spelled[number] if self.spelled else f"[{kind}]"

    def _places(self) -> Iterator[tuple[range, range]]:
        shift = 0
        for start, end, mask in self._masks():
            yield range(start, end), range(start + shift, start + shift + len(mask))
            shift += len(mask) - (end - start)


def _carried(span: Span, places: list[tuple[range, range]]) -> Mark:
    start, end = span.start, span.end
    for here, there in places:
        if span.start >= here.start:
            start = there.start if span.start < here.stop else there.stop + span.start - here.stop
        if span.end > here.start:
            end = there.stop + max(0, span.end - here.stop)
    return start, end, span.label


def trace_of(kinds: Sequence[str]) -> str:
    """A pattern for masks as tools leave them: in another case, without brackets, or cut off."""
    names = "|".join(kinds)
    loose = names.replace("_", r"[\\_ ]*")
    return rf"(?i:[\[［【]\s*(?:{loose})\s*\\?[\]］】])|{names}|\[[A-Z_]*(?:\.\.\.|…)?$"


def _traces(text: str, kind: str) -> int:
    return len(re.findall(trace_of([kind]), text))


def gist(text: str) -> str:
    """What is left of a text whatever a tool does to its spaces, signs, case and encoding."""
    return re.sub(r"[\W_]+", "", re.sub(r"&#?\w+;", "", repaired(text))).casefold()


def repaired(text: str) -> str:
    """Undo the misreading of UTF-8 as Windows-1252 or Latin-1."""
    for encoding in ("cp1252", "latin-1"):
        with suppress(UnicodeError):
            return text.encode(encoding).decode()
    return text


def cells_with(marks: pl.DataFrame, cells: pl.Series) -> dict[int, MaskedCell]:
    """Pair `cells` with their masks, by index.

    `marks` has index, start, end and kind, in order, and may spell each `mask`.
    """
    indexes = marks["index"].unique(maintain_order=True)
    spelled = dict(marks.group_by("index").agg("mask").rows()) if "mask" in marks.columns else {}
    lines = groupby(marks.select("index", "start", "end", "kind").iter_rows(), itemgetter(0))
    return {
        index: MaskedCell(original, [mark[1:] for mark in own], spelled.get(index, ()))
        for (index, own), original in zip(lines, cells[indexes], strict=True)
    }


def exported_cells(
    timeline: Timeline, marks: pl.DataFrame, table: TableName, key: str
) -> dict[str, list[MaskedCell]]:
    """For each id in `marks`, the cells that exports showed of one column, the newest first."""
    marks = marks.filter(pl.col("column") == key).sort("export", "id", "start")
    marks = marks.with_columns(index=pl.struct("export", "id").rle_id())
    shown = marks.filter(pl.col("index").is_first_distinct()).select("index", "id", DEPTH)
    history = timeline.lines(table, shown["id"].unique(), [key]).select("id", DEPTH, cell=key)
    then = shown.sort(DEPTH).join_asof(history, on=DEPTH, by="id", check_sortedness=False)
    then = then.sort("index")
    found: dict[str, list[MaskedCell]] = {}
    ids = then["id"].to_list()
    for index, cell in reversed(cells_with(marks, then["cell"]).items()):
        # An erased row has no cells left.
        if cell.original is not None and cell not in found.setdefault(ids[index], []):
            found[ids[index]].append(cell)
    return found
