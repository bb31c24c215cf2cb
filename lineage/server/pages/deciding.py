"""What review.js needs to decide rows, in the queue or on a row's own page."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from lineage.history.query.blame import Story
from lineage.model.columns import Task
from lineage.model.kinds.base import kind_of
from lineage.model.wording import Texts
from lineage.server.pages.frame import Frame
from lineage.server.pages.label_control import row_for_control, task_for_control


@dataclass(frozen=True)
class OpenRow:
    """`votes` are the labels that can be counted together, and `others` any more that it had."""

    id: str
    texts: Texts
    label: str | None
    is_stale: bool
    votes: Sequence[str | None]
    others: Sequence[str | None]

    @property
    def labels(self) -> list[str]:
        given = (*self.votes, self.label, *self.others)
        return list(dict.fromkeys(each for each in given if each is not None))


def desk(page: Frame, task: Task, rows: Sequence[OpenRow], guideline: str | None) -> dict[str, Any]:
    store, kind = page.versions[-1].commit, kind_of(task)
    stored = [label for row in rows for label in row.labels]
    classes = page.classes if kind.names_classes and task.takes_any_label else ()
    return {
        "store": store,
        "branch": page.head.name,
        "name": page.visit.name,
        "branches": [branch.name for branch in page.branches],
        "commit": page.head.commit,
        "guidelines": [each.name for each in page.repository.guidelines()],
        "guideline": guideline,
        "mayWrite": page.visit.may_write,
        # An adjudication cannot abstain.
        "task": task_for_control(task, classes, stored, store) | {"abstain": None},
        "rows": [_for_control(task, row) for row in rows],
    }


def from_queue(item: Mapping[str, Any]) -> OpenRow:
    given = item["votes"]
    # A tally across guidelines would count votes that the label rules do not.
    is_tallied = len({each["guideline"] for each in given if each["kind"] == "vote"}) == 1
    votes = [each["label"] for each in given if each["kind"] == "vote" and is_tallied]
    others = [item["suggested"], *(each["label"] for each in given)]
    is_stale = "stale" in item["why"]
    return OpenRow(item["id"], item["texts"] or {}, item["label"], is_stale, votes, others)


def from_story(story: Story, task: Task, texts: Texts) -> OpenRow:
    state = next((each for each in story.labels if each.task == task.name), None)
    votes = [each.new for each in story.history if each.counted and each.column == task.name]
    return OpenRow(story.id, texts, state and state.label, bool(state and state.stale), votes, ())


def _for_control(task: Task, row: OpenRow) -> dict[str, Any]:
    if row.is_stale and kind_of(task).marks_text:  # its offsets count in an earlier text
        return row_for_control(task, row.id, row.texts)
    offers = [(label, row.votes.count(label)) for label in row.labels]
    return row_for_control(task, row.id, row.texts, row.label, offers)
