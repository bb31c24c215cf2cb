"""Put stored labels and changes in words, by their kinds and the shapes of their cells."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from lineage.model.columns import Task, column_key
from lineage.model.kind_registry import loaded, reads_as_stored
from lineage.model.wording import NO_TEXTS, Phrase, Texts, Wording, replaced
from lineage.store.commits import Commit

_CELL_EDITS = ("text_edited", "attributes_edited")
# An old label may be from before its task had this kind, or this word for abstaining.
_OF_ANOTHER_KIND = (ValueError, TypeError, LookupError, AttributeError)


def label_in_words(task: Task, label: str | None, texts: Texts = NO_TEXTS) -> str | None:
    """`texts` are those that the label was given for, which only spans need."""
    if label not in (None, task.abstain) and not reads_as_stored(task.kind):
        with suppress(*_OF_ANOTHER_KIND):
            return str(loaded(task.kind).in_words(label, texts))
    return label


def marks_text(task: Task) -> bool:
    return not reads_as_stored(task.kind) and loaded(task.kind).marks_text


class Phrasebook:
    """Words the changes between some versions. Classes and plain texts need no polars.

    A row that came or went names no column, and shows the label of the task `first`.
    """

    def __init__(self, versions: Iterable[Commit], first: str = "") -> None:
        bodies = [commit.body for commit in versions]
        self.tasks = {column_key(task.name): task for body in bodies for task in body.tasks}
        self._structured = {c.key for body in bodies for c in body.columns if c.structured}
        self._first = first
        self._known: dict[Any, Wording] = {}

    def task(self, column: str | None) -> Task:
        return self.tasks.get(column_key(column or self._first)) or Task()

    @property
    def has_json(self) -> bool:
        return bool(self._structured) or not all(
            reads_as_stored(t.kind) for t in self.tasks.values()
        )

    def cell(self, column: str, cell: str) -> str:
        if column_key(column) not in self._structured:
            return cell
        from lineage.model.cell_words import cell_in_words

        return cell_in_words(cell)

    def change(
        self,
        change: str,
        column: str | None,
        old: str | None,
        new: str | None,
        before: Texts = NO_TEXTS,
        after: Texts = NO_TEXTS,
    ) -> Wording:
        """`change` is as `diff` names it. Any other, such as a vote, reads as its one label."""
        if change in _CELL_EDITS:
            return Wording.of(self._edit(change, column or "", old, new))
        if before or after:
            phrases = self._labels(change, self.task(column), old, new, before, after)
            return Wording.of(phrases, (before, after))
        # A great many rows go between the same few labels.
        if (key := (change, column, old, new)) not in self._known:
            phrases = self._labels(change, self.task(column), old, new, before, after)
            self._known[key] = Wording.of(phrases)
        return self._known[key]

    def _edit(self, change: str, column: str, old: str | None, new: str | None) -> list[Phrase]:
        from lineage.model.text_changes import value_changed  # slow to import
        from lineage.model.word_marks import edited

        if column_key(column) in self._structured:
            from lineage.model.cell_words import cell_changes

            return cell_changes(old, new)
        return [
            edited(old or "", new or "") if change == "text_edited" else value_changed(old, new)
        ]

    @staticmethod
    def _labels(
        change: str, task: Task, old: str | None, new: str | None, before: Texts, after: Texts
    ) -> list[Phrase]:
        are_answers = {old, new}.isdisjoint((None, task.abstain))
        if change == "relabelled" and are_answers and not reads_as_stored(task.kind):
            with suppress(*_OF_ANOTHER_KIND):
                return list(loaded(task.kind).change_in_words(old, new, before, after))
        was, now = label_in_words(task, old, before), label_in_words(task, new, after)
        if change == "relabelled":
            return [replaced(was, now)]
        return [[("same", words)] for words in [now or was] if words]
