"""What review.js needs to decide rows, in the queue or on a row's own page."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from lineage.history.query.blame import Entry, Story
from lineage.model.columns import Task
from lineage.model.kinds.base import kind_of
from lineage.model.kinds.span_words import as_json, carried, marked_in
from lineage.model.wording import Texts
from lineage.quality.review import ReviewQueue
from lineage.server.pages.frame import Frame
from lineage.server.pages.label_control import row_for_control, task_for_control


@dataclass(frozen=True)
class OpenRow:
    """`votes` are the labels that can be counted together, and `others` any more that it had."""

    id: str
    texts: Texts
    label: str | None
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


def desk_for_row(page: Frame, story: Story) -> dict[str, Any] | None:
    """For a row as it is now, if this visitor can decide it."""
    if (task := page.task) is None or not page.visit.may_write or not story.present or story.erased:
        return None
    names = [each.name for each in page.repository.columns(page.head.commit) if each.role == "text"]
    row = from_story(story, task, {name: story.cells[name] for name in names})
    used = [each.name for each in page.repository.guidelines() if each.rank]
    if len(page.tasks) > 1:  # the others may be another task's
        own = {each.guideline for each in story.history if each.column == task.name}
        used = [name for name in used if name in own]
    return desk(page, task, [row], used[-1] if used else None)


def from_queue(queue: ReviewQueue, task: Task, item: Mapping[str, Any]) -> OpenRow:
    id, texts, given = item["id"], item["texts"] or {}, item["votes"]
    # A tally across guidelines would count votes that the label rules do not.
    is_tallied = len({each["guideline"] for each in given if each["kind"] == "vote"}) == 1
    votes = [each["label"] for each in given if each["kind"] == "vote" and is_tallied]
    label, others = item["label"], [item["suggested"], *(each["label"] for each in given)]
    if not kind_of(task).marks_text:
        return OpenRow(id, texts, label, votes, others)

    def now(spans: str | None) -> str | None:
        before = queue.texts_under(id, spans)
        return spans if before == texts else _following(spans, task, before, texts)

    # Nor do they count the votes on an earlier text, once there is one on this.
    votes = [each for each in votes if queue.texts_under(id, each) == texts] or votes
    return OpenRow(id, texts, now(label), list(map(now, votes)), list(map(now, others)))


def from_story(story: Story, task: Task, texts: Texts) -> OpenRow:
    state = next((each for each in story.labels if each.task == task.name), None)
    label = state.label if state else None
    entries = [each for each in story.history if each.column == task.name]
    votes = [each for each in entries if each.counted]
    if not kind_of(task).marks_text:
        return OpenRow(story.id, texts, label, [each.new for each in votes], ())

    def now(entry: Entry) -> str | None:
        before = entry.in_words.after
        return entry.new if before == texts else _following(entry.new, task, before, texts)

    given = [each for each in entries if each.new == label and not each.retracted]
    return OpenRow(story.id, texts, now(given[-1]) if given else label, list(map(now, votes)), ())


def _following(label: str | None, task: Task, before: Texts, after: Texts) -> str | None:
    """Spans of an earlier text, moved along with their words."""
    if label in (None, task.abstain):
        return None
    moved = carried(marked_in(label), before, after)
    return as_json([span for span in moved if span.start < span.end])


def _for_control(task: Task, row: OpenRow) -> dict[str, Any]:
    offers = [(label, row.votes.count(label)) for label in row.labels]
    return row_for_control(task, row.id, row.texts, row.label, offers)
