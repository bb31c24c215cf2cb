"""What changed between two versions."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import cached_property
from threading import Lock
from typing import TYPE_CHECKING, Any, Literal

from lineage.history.query import span_changes
from lineage.history.query.in_words import Phrasebook, label_in_words, marks_text
from lineage.history.query.span_changes import SpanChanges
from lineage.history.sql import changes
from lineage.history.sql.connection import Connection, running_own_sql, trusted
from lineage.history.sql.layout import CommitLayout, Line
from lineage.history.sql.quoting import literal, name
from lineage.model.columns import DEPTH
from lineage.model.derived_ids import DERIVED
from lineage.model.display import Result
from lineage.model.kind_registry import loaded, reads_as_stored
from lineage.model.records import Counts
from lineage.model.tables import TableName
from lineage.model.wording import Wording
from lineage.store.commits import Commit, columns_ever, shared_depth

if TYPE_CHECKING:
    import polars as pl

Credit = Literal["guideline", "annotator"]


@dataclass(frozen=True)
class Filters:
    """A change passes if any one of its steps has one of the guidelines and of the annotators.

    `labels` keep the changes from or to one of them, or of a span of such a type. `kinds` keep
    those so named.
    """

    guidelines: Sequence[str] = ()
    annotators: Sequence[str] = ()
    ids: Sequence[str] = ()
    task: str | None = None
    among: pl.DataFrame | None = None
    labels: Sequence[str] = ()
    kinds: Sequence[str] = ()


@dataclass(frozen=True)
class Change:
    """A changed cell, or an added or removed row, whose `old` or `new` is then its label.

    `time` is when the label was given, if its file said so, and otherwise the version's.
    `in_words` says what changed, as `diff` prints it. `text` is that of a row without an id of its
    own, in words.
    """

    id: str
    change: str
    column: str | None
    old: str | None
    new: str | None
    annotator: str | None
    guideline: str | None
    reason: str | None
    version: str | None
    time: datetime | None
    in_words: Wording
    text: str | None


@dataclass(frozen=True)
class Confirmation:
    """A label, in words, that a new event agreed with. `text` is as a `Change`'s."""

    id: str
    task: str
    label: str | None
    text: str | None


@dataclass(frozen=True)
class Group:
    """The changed rows credited to one guideline or annotator; `name` is None for none."""

    name: str | None
    rows: int
    counts: Counts


@dataclass(frozen=True)
class Transition:
    task: str
    old: str | None
    new: str | None
    rows: int


@dataclass(frozen=True)
class Tally:
    """So many of `unit`, rows or spans, went from one label to another."""

    task: str
    old: str | None
    new: str | None
    count: int
    unit: str


@dataclass(frozen=True)
class Diff(Result):
    """`lines` is the length of `changes`. `spans` counts the spans of the relabelled rows."""

    old: str
    new: str
    counts: Counts
    by_guideline: tuple[Group, ...]
    by_annotator: tuple[Group, ...]
    transitions: tuple[Transition, ...]
    spans: tuple[SpanChanges, ...]
    lines: int
    warnings: tuple[str, ...]
    _connection: Connection = field(repr=False, compare=False)
    _source: Differences = field(repr=False, compare=False)
    _lock: Lock = field(default_factory=Lock, repr=False, compare=False)

    _previewed = ("changes",)

    @cached_property
    def changes(self) -> pl.DataFrame:
        """id, change, column, old, new, annotator, guideline, reason, version."""
        lines: pl.DataFrame = self._connection.sql(
            f"FROM lines ORDER BY {changes.CHANGE_ORDER}"
        ).pl()
        return lines

    @property
    def table(self) -> pl.DataFrame:
        """What -o writes: `changes`, and `in_words` where labels or cells are stored as JSON.

        Rows without ids of their own also have their `text`.
        """
        import polars as pl

        lines = self.changes
        if self._source.unnamed:
            lines = lines.with_columns(
                text=pl.Series(map(self._source.text_of, lines["id"]), dtype=pl.String)
            )
        if not self._source.phrasebook.has_json:
            return lines
        words = [str(change.in_words) for change in self._in_order(changes.CHANGE_ORDER)]
        return lines.with_columns(in_words=pl.Series(words, dtype=pl.String))

    @property
    def tallies(self) -> list[Tally]:
        """`transitions` as people read them: in words, and for spans by class.

        Written answers have none, since hardly two rows go between the same two.
        """
        found = [
            Tally(task.task, each.old, each.new, each.spans, "span")
            for task in self.spans
            for each in task.transitions
        ]
        counted_spans = {each.task for each in self.spans}
        for each in (each for each in self.transitions if each.task not in counted_spans):
            task = self._source.phrasebook.task(each.task)
            if not reads_as_stored(task.kind) and loaded(task.kind).is_written:
                continue
            old, new = (label_in_words(task, label) for label in (each.old, each.new))
            found.append(Tally(each.task, old, new, each.rows, "row"))
        return sorted(found, key=lambda tally: tally.task)

    def head(self, limit: int | None = 20, *, offset: int = 0) -> list[Change]:
        """The first changes: relabelled rows, then edited texts, then the rest."""
        return self._in_order(f"""
            change != 'relabelled', change != 'text_edited', change, {changes.CHANGE_ORDER}
            {"" if limit is None else f"LIMIT {int(limit)}"} OFFSET {int(offset)}""")

    def confirmations(self) -> tuple[Confirmation, ...]:
        """The labels of the rows that `counts` has as confirmed."""
        query = """SELECT id, "column", new FROM found WHERE change = 'confirmed' ORDER BY ALL"""
        with self._lock:
            found = self._connection.sql(query).fetchall()
        task_of, text_of = self._source.phrasebook.task, self._source.text_of
        return tuple(
            Confirmation(id, task, label_in_words(task_of(task), label), text_of(id))
            for id, task, label in found
        )

    def _in_order(self, order: str) -> list[Change]:
        texts, lines = "NULL, NULL", "changed"
        if self._source.texts:
            texts, lines = "before, after", span_changes.with_texts(lines)
        query = (
            f"SELECT {changes.CHANGE_COLUMNS}, labelled_at, {texts} FROM {lines} ORDER BY {order}"
        )
        with self._lock:
            found = self._connection.sql(query).fetchall()
        return [self._change(*line) for line in found]

    def _change(self, *line: Any) -> Change:
        *cells, version, labelled_at, before, after = line
        source = self._source
        time = labelled_at.replace(tzinfo=UTC) if labelled_at else source.times.get(version)
        texts = span_changes.named(before, source.texts), span_changes.named(after, source.texts)
        _, change, column, old, new, *_ = cells
        in_words = source.phrasebook.change(change, column, old, new, *texts)
        fields: list[Any] = [*cells, version, time, in_words, source.text_of(cells[0])]
        return Change(*fields)


def compare(
    old: Commit,
    new: Commit,
    filters: Filters,
    names: tuple[str, str],
    aliases: Mapping[str, str],
    committed: int | None = None,
    warnings: Sequence[str] = (),
) -> Diff:
    """Compute the diff of two commits. Those past depth `committed` stand for files."""
    return Differences(old, new, aliases, committed, filters, filters.task).filtered(
        filters, names, warnings
    )


class Differences:
    """All that differs between two commits, or since there was nothing.

    It is quicker to find for `only` these filters. A row that came or went shows `task`.
    """

    def __init__(
        self,
        old: Commit | None,
        new: Commit,
        aliases: Mapping[str, str],
        committed: int | None = None,
        only: Filters | None = None,
        task: str | None = None,
    ) -> None:
        shorter, longer = sorted((old or new, new), key=lambda commit: commit.depth)
        layout = CommitLayout(longer.line, [shorter])
        commits, end = layout.commits, layout.lines[new.id]
        start = layout.lines[old.id] if old else Line(0, 0)
        committed = len(commits) if committed is None else committed
        since = shared_depth(old.line, new.line) if old else 0
        first = task or next(iter(columns_ever(commits, "label").values()), "")
        self.phrasebook = Phrasebook((shorter, longer), first)
        self.span_tasks = [task.name for task in self.phrasebook.tasks.values() if marks_text(task)]
        # The names, by key, of the texts that spans are read on.
        self.texts = columns_ever((shorter, longer), "text") if self.span_tasks else {}
        unread: dict[TableName, int] = {"rows": since, "events": len(commits)}
        unread["labels"] = 0 if self.span_tasks else since
        self._aliases = aliases
        self.times = {commit.version: commit.time for commit in commits}
        self._tasks = longer.body.tasks
        # The list of steps is slow to make, and only these filters look at it.
        steps = "steps" if only is None or only.guidelines or only.annotators else "NULL"
        with trusted(commits, unread, aliases) as self._connection:
            [(self.lines,)] = self._connection.execute(f"""
                CREATE TABLE differences AS
                SELECT * REPLACE (if(depth > {committed}, NULL, depth) AS depth, {steps} AS steps)
                FROM ({changes.differences(commits, start, end, task)})""").fetchall()
            self._text_names = columns_ever((shorter, longer), "text")
            self.unnamed = _texts_of_unnamed(self._connection, list(self._text_names))
            if self.span_tasks:
                keys = list(self.texts)
                span_changes.keep_texts(
                    self._connection, keys, self.span_tasks, first, (start, end)
                )

    def text_of(self, id: str) -> str | None:
        """The text of a changed row that has no id of its own."""
        cells = zip(self._text_names.values(), self.unnamed.get(id, ()), strict=False)
        words = (self.phrasebook.cell(name, cell) for name, cell in cells if cell is not None)
        return " ".join(words) or None

    def rows_by(self, credit: Credit, filters: Filters) -> list[tuple[str | None, int]]:
        """The rows that each guideline or annotator would keep as a filter, the most first.

        A `Group` credits a change to its last step alone, and a filter looks at every step.
        """
        names, others = "[guideline]", replace(filters, guidelines=())
        if credit == "annotator":
            names, others = "annotators", replace(filters, annotators=())
        steps = f"""
            SELECT * EXCLUDE (step) REPLACE (
                step.annotators AS annotators, step.guideline AS guideline, [step] AS steps
            ) FROM (
                SELECT *, unnest(
                    coalesce(steps, [{{'annotators': annotators, 'guideline': guideline}}])
                ) AS step FROM differences WHERE {changes.IS_CHANGE}
            )"""
        with running_own_sql():
            found = self._connection.cursor().sql(f"""
                SELECT name, count(DISTINCT id) AS n FROM (
                    SELECT id, unnest({names}) AS name FROM ({steps}) WHERE {self._passing(others)}
                ) WHERE name IS NOT NULL GROUP BY name ORDER BY n DESC, name""")
            return found.fetchall()

    def filtered(
        self, filters: Filters, names: tuple[str, str], warnings: Sequence[str] = ()
    ) -> Diff:
        # A cursor has temporary tables of its own, and may be used beside other threads' cursors.
        connection = self._connection.cursor()
        condition = self._passing(filters)
        if filters.among is not None:
            connection.register("among", filters.among.to_arrow())
        with running_own_sql():
            connection.execute(f"""
                SET enable_progress_bar = false;
                CREATE TEMP {"VIEW" if condition == "true" else "TABLE"} found AS
                SELECT * EXCLUDE (steps) FROM differences WHERE {condition};
                CREATE TEMP VIEW changed AS FROM found WHERE {changes.IS_CHANGE};
                CREATE TEMP VIEW lines AS SELECT {changes.CHANGE_COLUMNS} FROM changed""")
        return _summary(connection, filters, names, warnings, self)

    def _passing(self, filters: Filters) -> str:
        annotators = [self._aliases.get(name, name) for name in filters.annotators]
        # A kind imports polars, which a diff needs for nothing else.
        has_sets = bool(filters.labels) and any(loaded(task.kind).is_set for task in self._tasks)
        return _condition(replace(filters, annotators=annotators), has_sets, bool(self.span_tasks))


def _texts_of_unnamed(connection: Connection, keys: Sequence[str]) -> dict[str, list[str | None]]:
    """The last texts of the changed rows whose ids were derived from them."""
    ids = f"SELECT id FROM differences WHERE id ^@ 't' AND regexp_matches(id, {literal(DERIVED)})"
    if not (keys and connection.sql(f"{ids} LIMIT 1").fetchall()):
        return {}
    cells = ", ".join(map(name, keys))
    return dict(
        connection.sql(f"""
            SELECT id, arg_max([{cells}], {name(DEPTH)}) FROM _texts
            WHERE id IN ({ids}) AND coalesce({cells}) IS NOT NULL GROUP BY id""").fetchall()
    )


def _summary(
    connection: Connection,
    filters: Filters,
    names: tuple[str, str],
    warnings: Sequence[str],
    source: Differences,
) -> Diff:
    def fetch(query: str) -> list[Any]:
        return connection.sql(query).fetchall()

    def groups(name: str) -> tuple[Group, ...]:
        kinds = Counts.__annotations__
        lines = fetch(f"""
            SELECT name, count(*), {", ".join(f"count_if({kind})" for kind in kinds)} FROM (
                SELECT name, {", ".join(f"bool_or(change = '{kind}') AS {kind}" for kind in kinds)}
                FROM (SELECT id, change, {name} AS name FROM changed) GROUP BY name, id
            ) GROUP BY name""")
        found = (Group(each, rows, Counts(*counts)) for each, rows, *counts in lines)
        return tuple(sorted(found, key=lambda group: (-group.rows, group.name or "")))

    transitions = fetch("""
        SELECT "column", old, new, count(*) AS n FROM changed WHERE change = 'relabelled'
        GROUP BY ALL ORDER BY "column", n DESC, old, new""")
    if (filters.annotators or filters.ids) and not fetch("FROM found LIMIT 1"):
        warnings = [*warnings, "No change matches the filters. Names and ids must be exact."]
    return Diff(
        *names,
        counts=Counts(**dict(fetch("SELECT change, count(DISTINCT id) FROM found GROUP BY ALL"))),
        by_guideline=groups("guideline"),
        by_annotator=groups("unnest(coalesce(annotators, [NULL]))"),
        transitions=tuple(Transition(*line) for line in transitions),
        spans=tuple(
            span_changes.span_changes(connection, task, source.texts)
            for task in dict.fromkeys(line[0] for line in transitions)
            if task in source.span_tasks
        ),
        lines=fetch("SELECT count(*) FROM changed")[0][0],
        warnings=tuple(warnings),
        _connection=connection,
        _source=source,
    )


def _condition(filters: Filters, has_sets: bool, has_spans: bool) -> str:
    def listed(values: Sequence[str]) -> str:
        return f"[{', '.join(literal(value.strip()) for value in values)}]"

    def credited(of: str) -> str:
        tests = []
        if filters.guidelines:
            tests.append(f"list_contains({listed(filters.guidelines)}, {of}guideline)")
        if filters.annotators:
            names = (literal(name.strip()) for name in filters.annotators)
            tests.append(f"({' OR '.join(f'list_contains({of}annotators, {n})' for n in names)})")
        return " AND ".join(tests)

    conditions = ["true"]
    if filters.guidelines or filters.annotators:
        any_step = f"len(list_filter(steps, lambda step: {credited('step.')})) > 0"
        conditions.append(f"if(steps IS NULL, {credited('')}, {any_step})")
    if filters.ids:
        conditions.append(f"id IN (SELECT unnest({listed(filters.ids)}))")
    if filters.among is not None:
        conditions.append("id IN (SELECT id FROM among)")
    if filters.kinds:
        conditions.append(f"list_contains({listed(filters.kinds)}, change)")
    if filters.labels:
        sides = "[old, new]"
        if has_sets:
            sides += " || coalesce(TRY_CAST(TRY_CAST(old AS JSON) AS VARCHAR[]), [])"
            sides += " || coalesce(TRY_CAST(TRY_CAST(new AS JSON) AS VARCHAR[]), [])"
        if has_spans:
            sides += f" || {span_changes.CHANGED_TYPES}"
        conditions.append("change NOT IN ('text_edited', 'attributes_edited')")
        conditions.append(f"list_has_any({listed(filters.labels)}, {sides})")
    if filters.task is not None:
        is_label = "change IN ('relabelled', 'confirmed', 'reverted')"
        conditions.append(f'(NOT {is_label} OR "column" = {literal(filters.task)})')
    return " AND ".join(conditions)
