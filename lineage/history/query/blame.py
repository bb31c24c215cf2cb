"""The history of one row, for `blame`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

import polars as pl

from lineage.errors import NotFoundError, quoted
from lineage.history import rules
from lineage.history.query.in_words import Phrasebook, label_in_words
from lineage.history.query.labelled_texts import LabelledTexts
from lineage.history.query.paging import last_cells
from lineage.history.query.row_changes import RowRevision, row_changes
from lineage.history.query.row_index import narrowed
from lineage.history.query.row_names import in_another_case, rows_with_texts
from lineage.history.read.timeline import Timeline
from lineage.model.cell_words import texts_in_words
from lineage.model.columns import DEPTH, RANK, Task
from lineage.model.display import Result
from lineage.model.tables import TableName
from lineage.model.wording import Wording
from lineage.store.catalog import Catalog
from lineage.store.commits import CELL_TABLES, Commit

_CREDITED: tuple[TableName, ...] = ("labels", "events")


@dataclass(frozen=True)
class Entry:
    """One thing that happened to a row.

    `kind` is that of an event, whose label is in `new`, or that of a change as `diff` names it.
    `counted` says of a vote whether it counts now. `in_words` is its label or its change.
    """

    version: str
    time: datetime
    kind: str
    column: str | None
    old: str | None
    new: str | None
    annotator: str | None
    guideline: str | None
    reason: str | None
    retracted: bool = False
    counted: bool | None = None
    in_words: Wording = field(kw_only=True)


@dataclass(frozen=True)
class LabelState:
    task: str
    label: str | None
    status: str
    stale: bool
    annotators: tuple[str, ...]
    guideline: str | None
    reason: str | None
    version: str | None
    in_words: str | None = None


@dataclass(frozen=True)
class Story(Result):
    """`cells` are the last texts and attributes that the row had; `history` is oldest first."""

    id: str
    present: bool
    erased: bool
    cells: Mapping[str, str | None]
    labels: tuple[LabelState, ...]
    history: tuple[Entry, ...]
    _structured: Sequence[str] = field(default=(), repr=False, compare=False)

    @property
    def cells_in_words(self) -> Mapping[str, str | None]:
        """`cells`, with a chat as its turns and any other structured cell by its paths."""
        return texts_in_words(self.cells, self._structured)


def blame(catalog: Catalog, commit: Commit, row_id: str, task: str | None) -> Story:
    """`row_id` may be the text of a row that has no id of its own."""
    ids = pl.Series("id", [row_id.strip()])
    timeline = narrowed(catalog, commit, ids, "rows", *_CREDITED, *CELL_TABLES)
    timeline = _with_names(timeline, catalog.aliases)
    phrasebook = Phrasebook([commit])
    entries = [_row_entry(change, catalog.aliases) for change in row_changes(timeline, ids)]
    if not entries:
        by_text = rows_with_texts(Timeline.at(catalog, commit), [row_id], or_removed=True)
        if found := by_text.get(row_id):
            return blame(catalog, commit, found, task)
        raise NotFoundError(
            f"there is no row {quoted(row_id)} in {commit.version} or before it",
            in_another_case(Timeline.at(catalog, commit), ids[0]),
        )
    tasks = (
        [catalog.task_named(task, commit).name]
        if task
        else [each.name for each in commit.body.tasks]
    )
    states = {}
    for each in map(phrasebook.task, tasks):
        events = timeline.events(ids).filter(pl.col("task") == each.name)
        texts = LabelledTexts(timeline, events, each)
        entries += _labelling(timeline, events, each, phrasebook, texts)
        states[each.name] = _state(timeline, each, texts)
    columns = commit.body.columns
    cells = {} if ids[0] in catalog.erased_ids else _last_cells(timeline)
    numbers = {each.version: number for number, each in enumerate(commit.versions)}
    return Story(
        id=ids[0],
        present=not timeline.rows().is_empty(),
        erased=ids[0] in catalog.erased_ids,
        cells={c.name: cells.get(c.key) for c in columns if c.role != "label"},
        labels=tuple(states[c.name] for c in columns if c.role == "label" and c.name in states),
        history=tuple(sorted(entries, key=lambda entry: numbers[entry.version])),
        _structured=[column.name for column in columns if column.structured],
    )


def _with_names(timeline: Timeline, aliases: Mapping[str, str]) -> Timeline:
    if not aliases:
        return timeline
    one = pl.col("annotator").replace(aliases)
    several = (
        pl.col("annotators").list.eval(pl.element().replace(aliases)).list.unique().list.sort()
    )
    named = {
        table: timeline.loaded[table].with_columns(several if table == "labels" else one)
        for table in _CREDITED
    }
    return Timeline(timeline.commits, {**timeline.loaded, **named}, new_aliases={})


def _entry(timeline: Timeline, line: Mapping[str, Any], kind: str, **details: Any) -> Entry:
    commit = (
        timeline.ancestry[line[RANK] - 1] if RANK in line else timeline.commits[line[DEPTH] - 1]
    )
    given: dict[str, Any] = {"time": commit.time, "column": None, "old": None, "new": None}
    credit: dict[str, Any] = {name: line.get(name) for name in ("annotator", "guideline", "reason")}
    return Entry(commit.version, kind=kind, **(given | credit | details))


def _row_entry(change: RowRevision, aliases: Mapping[str, str]) -> Entry:
    phrasebook = Phrasebook([change.commit])
    return Entry(
        change.commit.version,
        change.commit.time,
        change.kind,
        change.column,
        change.old,
        change.new,
        aliases.get(change.annotator, change.annotator),
        change.guideline,
        change.reason,
        in_words=phrasebook.change(change.kind, change.column, change.old, change.new),
    )


def _last_cells(timeline: Timeline) -> dict[str, str | None]:
    lines = (line for table in CELL_TABLES for line in last_cells(timeline, table).to_dicts())
    return {key: cell for line in lines for key, cell in line.items() if cell is not None}


def _labelling(
    timeline: Timeline,
    events: pl.DataFrame,
    task: Task,
    phrasebook: Phrasebook,
    texts: LabelledTexts,
) -> Iterator[Entry]:
    if events.is_empty():
        return
    name, id = task.name, events["id"][0]
    live = set(rules.live(events).select("commit", "seq").iter_rows())
    votes = rules.counted_votes(events, task, timeline.guidelines)
    counted = set(votes.select("commit", "seq").iter_rows())
    given = {(event["commit"], event["seq"]): event for event in events.iter_rows(named=True)}
    labels, told = {key: event["label"] for key, event in given.items()}, set()
    for key, event in given.items():
        kind, target = event["kind"], (event["target_commit"], event["target_seq"])
        about, label = given.get(target, event), labels.get(target, event["label"])
        shown = texts.of(id, about["label"], about["text_hash"])
        if kind == "remap":
            labels[target] = new = event["label"]
            # It marks each vote for the class, and is told once.
            if (said := (event["commit"], label, new)) not in told:
                told.add(said)
                words = phrasebook.change("relabelled", name, label, new, shown, shown)
                yield _entry(timeline, event, kind, column=name, old=label, new=new, in_words=words)
            continue
        own_time = {"time": event["time"].replace(tzinfo=UTC)} if event["labelled_at"] else {}
        yield _entry(
            timeline,
            event,
            kind,
            **own_time,
            column=name,
            old=label if kind == "retract" else None,
            new=event["label"] if kind == "retract" else label,
            in_words=phrasebook.change(kind, name, None, label, after=shown),
            retracted=kind not in rules.RETRACTIONS and key not in live,
            counted=key in counted if kind == "vote" else None,
        )
    for line in timeline.lines("labels").filter(pl.col("task") == name).iter_rows(named=True):
        if (new := line["label"]) != (old := line["old_label"]):
            shown_then = texts.of(id, old), texts.of(id, new)
            yield _entry(
                timeline,
                line,
                "relabelled",
                column=name,
                old=old,
                new=new,
                in_words=phrasebook.change("relabelled", name, old, new, *shown_then),
                annotator=", ".join(line["annotators"] or ()) or None,
                reason=line["retraction_reason"] or line["reason"],
            )


def _state(timeline: Timeline, task: Task, texts: LabelledTexts) -> LabelState:
    lines = timeline.lines("labels").filter(pl.col("task") == task.name)
    if lines.is_empty():
        return LabelState(task.name, None, "unlabelled", False, (), None, None, None)
    line = lines.row(-1, named=True)
    return LabelState(
        task.name,
        line["label"],
        line["status"],
        line["stale"],
        tuple(line["annotators"] or ()),
        line["guideline"],
        line["reason"],
        timeline.commits[line[DEPTH] - 1].version,
        label_in_words(task, line["label"], texts.of(line["id"], line["label"])),
    )


def as_table(story: Story) -> pl.DataFrame:
    types = {"time": pl.Datetime("us", "UTC"), "retracted": pl.Boolean(), "counted": pl.Boolean()}
    schema = {name: types.get(name, pl.String()) for name in Entry.__annotations__}
    return pl.DataFrame([vars(entry) for entry in story.history], schema=schema)
