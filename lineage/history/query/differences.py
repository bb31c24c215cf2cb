"""Finding what differs between two commits, and summing up the part that passes some filters."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Literal

from lineage.history.query import span_changes
from lineage.history.query.diff import Captions, Diff, Filters, Group, Transition
from lineage.history.query.in_words import Phrasebook, marks_text
from lineage.history.sql import changes
from lineage.history.sql.connection import Connection, running_own_sql, trusted
from lineage.history.sql.layout import CommitLayout, Line
from lineage.history.sql.quoting import literal, name
from lineage.model.columns import DEPTH
from lineage.model.derived_ids import DERIVED
from lineage.model.kind_registry import loaded
from lineage.model.records import Counts
from lineage.store.commits import CELL_TABLES, Commit, columns_ever, shared_depth

Credit = Literal["guideline", "annotator"]

_KINDS = list(Counts.__annotations__)
_UNNAMED = f"SELECT id FROM differences WHERE id ^@ 't' AND regexp_matches(id, {literal(DERIVED)})"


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
        phrasebook = Phrasebook((shorter, longer), first)
        self._span_tasks = [task.name for task in phrasebook.tasks.values() if marks_text(task)]
        self._aliases, self._tasks = aliases, longer.body.tasks
        texts = columns_ever((shorter, longer), "text")
        # The list of steps is slow to make, and only these filters look at it.
        steps = "steps" if only is None or only.guidelines or only.annotators else "NULL"
        with trusted(commits, aliases) as (connection, open_table):
            open_table("rows", since)
            open_table("labels", 0 if self._span_tasks else since)
            # A row that went and came back may have come with other cells.
            [(rows, edits)] = connection.execute(f"""
                SELECT count(*), count_if(change = 'edited') > 0
                    OR min({name(DEPTH)}) < max({name(DEPTH)}) FROM _rows""").fetchall()
            for table in CELL_TABLES if edits else ():
                open_table(table, 0)
            is_next = start.top == since == len(commits) - 1
            shows_one_task = task or not rows or len(columns_ever(commits, "label")) < 2
            if is_next and shows_one_task and not edits:
                query = changes.of_one_commit(commits, len(commits), task)
            else:
                query = changes.differences(commits, start, end, task, bool(edits))
            [(self.lines,)] = connection.execute(f"""
                CREATE TABLE differences AS
                SELECT * REPLACE (if(depth > {committed}, NULL, depth) AS depth, {steps} AS steps)
                FROM ({query})""").fetchall()
            unnamed = {}
            if texts and connection.execute(f"{_UNNAMED} LIMIT 1").fetchall():
                open_table("texts", 0)
                unnamed = _texts_of_unnamed(connection, list(texts))
            if self._span_tasks:
                open_table("texts", 0)
                span_changes.keep_texts(
                    connection, list(texts), self._span_tasks, first, (start, end)
                )
        times = {commit.version: commit.time for commit in commits}
        self._connection = connection
        self._captions = Captions(phrasebook, times, texts, unnamed, bool(self._span_tasks))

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
                CREATE TEMP VIEW changed AS FROM found WHERE {changes.IS_CHANGE}""")
        kinds = connection.execute(
            "SELECT change, count(DISTINCT id), count(*) FROM found GROUP BY change"
        ).fetchall()
        transitions = connection.execute("""
            SELECT "column", old, new, count(*) AS n FROM found WHERE change = 'relabelled'
            GROUP BY ALL ORDER BY "column", n DESC, old, new""").fetchall()
        if (filters.annotators or filters.ids) and not kinds:
            warnings = [*warnings, "No change matches the filters. Names and ids must be exact."]
        return Diff(
            *names,
            counts=Counts(**{kind: rows for kind, rows, _ in kinds}),
            by_guideline=_groups(connection, "guideline"),
            by_annotator=_groups(connection, "unnest(coalesce(annotators, [NULL]))"),
            transitions=tuple(Transition(*line) for line in transitions),
            spans=tuple(
                span_changes.span_changes(connection, task, self._captions.texts)
                for task in dict.fromkeys(line[0] for line in transitions)
                if task in self._span_tasks
            ),
            lines=sum(lines for kind, _, lines in kinds if kind not in changes.NO_CHANGES),
            warnings=tuple(warnings),
            _connection=connection,
            _captions=self._captions,
        )

    def _passing(self, filters: Filters) -> str:
        annotators = [self._aliases.get(name, name) for name in filters.annotators]
        # A kind imports polars, which a diff needs for nothing else.
        has_sets = bool(filters.labels) and any(loaded(task.kind).is_set for task in self._tasks)
        has_spans = bool(self._span_tasks)
        return _condition(replace(filters, annotators=annotators), has_sets, has_spans)


def _texts_of_unnamed(connection: Connection, keys: Sequence[str]) -> dict[str, list[str | None]]:
    """The last texts of the changed rows whose ids were derived from them."""
    cells = ", ".join(map(name, keys))
    return dict(
        connection.sql(f"""
            SELECT id, arg_max([{cells}], {name(DEPTH)}) FROM _texts
            WHERE id IN ({_UNNAMED}) AND coalesce({cells}) IS NOT NULL GROUP BY id""").fetchall()
    )


def _groups(connection: Connection, credit: str) -> tuple[Group, ...]:
    """Each row has a bit for each way in which it changed, and rows are counted by their bits."""
    bit = " ".join(f"WHEN '{kind}' THEN {1 << n}" for n, kind in enumerate(_KINDS))
    found = connection.execute(f"""
        SELECT name, bits, count(*) FROM (
            SELECT name, bit_or(CASE change {bit} END) AS bits
            FROM (SELECT id, change, {credit} AS name FROM changed) GROUP BY name, id
        ) GROUP BY ALL""").fetchall()
    rows: Counter[str | None] = Counter()
    kinds: defaultdict[str | None, Counter[str]] = defaultdict(Counter)
    for each, bits, count in found:
        rows[each] += count
        kinds[each].update({kind: count for n, kind in enumerate(_KINDS) if bits >> n & 1})
    groups = (Group(each, rows[each], Counts(**kinds[each])) for each in rows)
    return tuple(sorted(groups, key=lambda group: (-group.rows, group.name or "")))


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
