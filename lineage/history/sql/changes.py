"""SQL for what changed between two versions. `diff` and `changes()` both run this."""

from collections.abc import Sequence

from lineage.history.sql.layout import Line
from lineage.history.sql.quoting import literal, name
from lineage.model.columns import DEPTH
from lineage.store.commits import CELL_TABLES, Commit, columns_ever

_DEPTH = name(DEPTH)

# What `differences` gives, as users see it.
NO_CHANGES = ("reverted", "confirmed")
IS_CHANGE = f"change NOT IN {NO_CHANGES}"
CHANGE_COLUMNS = """id, change, "column", old, new,
    array_to_string(annotators, ', ') AS annotator, guideline, reason, _version(depth) AS version"""
# Shorter ids first, so that 2 comes before 10.
CHANGE_ORDER = 'length(id), id, change, "column"'


def differences(
    commits: Sequence[Commit], start: Line, end: Line, task: str | None = None, edits: bool = True
) -> str:
    """SQL for each changed cell or row, and for each that was reverted or only confirmed.

    A step is one commit's change to one cell or row. The way from `start` undoes its own commits
    and then goes forward through those of `end`. `steps` lists each one's credit, for filters.
    Such lists are slow to make, so it is null for a row with one step, whose line has that credit.
    A row that came or went has the label of `task` and no other's credit, or else the first task's.
    Most rows come with one label at most and then stay as they are. Such `arrivals` are not netted.
    Without `edits`, no text or attribute is taken to have changed, and their tables are not read.
    """
    in_range = f"""{_DEPTH} > least({start.fork}, {end.fork})
        AND {_DEPTH} <= greatest({start.top}, {end.top}) AND ({start.holds()}) != ({end.holds()})"""
    placed = f"""{_DEPTH} AS depth, {end.holds()} AS forward, if(forward, depth, -depth) AS turn"""
    first_task = _first_task(commits, task)
    of_task = f"""WHERE by_cell OR role != 'label' OR "column" = {first_task}""" if task else ""
    # Between two versions of one line every step goes the same way, and the window is slow.
    on_one_line = start.fork == start.top and end.fork == end.top
    one_way = "QUALIFY count(DISTINCT forward) OVER (PARTITION BY id, task) = 1"
    rows, labels = (f"(FROM all_{t} SEMI JOIN arrivals USING (id))" for t in ("rows", "labels"))
    return f"""
    WITH {_lines(in_range, placed)}, arrivals AS MATERIALIZED (
        SELECT id FROM (
            SELECT id, turn, change = 'added' AS comes, true AS is_step FROM all_rows
            UNION ALL
            SELECT id, turn, false, {_is_step(task)} FROM all_labels
            SEMI JOIN (FROM all_rows WHERE change = 'added') USING (id)
        ) GROUP BY id
        HAVING bool_or(comes) AND min(turn) = max(turn) AND min(turn) > 0 AND count_if(is_step) <= 2
    ), row_lines AS (
        FROM all_rows ANTI JOIN arrivals USING (id)
    ), label_lines AS (
        FROM all_labels ANTI JOIN arrivals USING (id)
    ), ends AS (
        SELECT id, arg_min(change != if(forward, 'added', 'removed'), turn) AS was,
            arg_max(change != if(forward, 'removed', 'added'), turn) AS stays,
            bool_or(text_edited OR change != 'edited') AS texts,
            bool_or(attributes_edited OR change != 'edited') AS attributes
        FROM row_lines GROUP BY id
    ), steps AS (
        SELECT id, 'row' AS role, NULL::VARCHAR AS "column", NULL::VARCHAR AS old,
            NULL::VARCHAR AS new, annotators, guideline, reason, labelled_at, depth, turn
        FROM row_lines WHERE change != 'edited'
        UNION ALL
        SELECT id, 'label', task, old_label, label, annotators, guideline, reason,
            labelled_at, depth, turn
        FROM label_lines WHERE old_label IS DISTINCT FROM label
        {_cell_steps(commits, start, end) if edits else ""}
    ), placed AS (
        -- All the steps of a row that came or went make one line, which shows its first task.
        SELECT steps.*, coalesce(was, true) AS was, coalesce(stays, true) AS stays,
            coalesce(was AND stays, true) AS by_cell,
            (turn > 0)::INT * {2 * len(commits) + 2} + 2 * depth + (role = 'label')::INT AS recency,
            if(turn > 0, old, new) AS left_behind, if(turn > 0, new, old) AS reached
        FROM steps LEFT JOIN ends USING (id)
    ), netted AS (
        SELECT id, was, stays, if(by_cell, role, 'row') AS unit,
            if(by_cell, "column", NULL) AS cell,
            arg_min_null(left_behind, turn) FILTER (by_cell OR "column" = {first_task}) AS old,
            arg_max_null(reached, turn) FILTER (by_cell OR "column" = {first_task}) AS new,
            arg_max_null(annotators, recency) AS last_annotators,
            arg_max_null(guideline, recency) AS last_guideline,
            arg_max_null(reason, recency) AS last_reason,
            arg_max_null(labelled_at, recency) AS last_labelled_at,
            arg_max(depth, recency) AS last_depth, min(turn) < 0 AND max(turn) > 0 AS on_both_lines,
            list({_credit()})
                FILTER (id IN (SELECT id FROM steps GROUP BY id HAVING count(*) > 1)) AS steps
        FROM placed {of_task} GROUP BY id, was, stays, unit, cell
    ), judged AS (
        SELECT id, unit, on_both_lines,
            CASE
                WHEN was != stays THEN if(stays, 'added', 'removed')
                WHEN unit = 'row' OR {_comparable("old")} IS NOT DISTINCT FROM
                    {_comparable("new")} THEN 'reverted'
                WHEN unit = 'label' THEN 'relabelled'
                WHEN unit = 'text' THEN 'text_edited'
                ELSE 'attributes_edited'
            END AS change,
            cell AS "column", old, new,
            last_annotators AS annotators, last_guideline AS guideline, last_reason AS reason,
            last_labelled_at AS labelled_at, last_depth AS depth, steps
        FROM netted
    )
    SELECT * EXCLUDE (unit, on_both_lines) FROM judged
    -- The same change on two lines, as before and in a merge, was never undone.
    WHERE change != 'reverted' OR NOT on_both_lines AND (
        unit = 'label' OR id NOT IN (SELECT id FROM judged WHERE change != 'reverted')
    )
    UNION ALL
    {_came_or_went(rows, labels, first_task, task)}
    UNION ALL
    SELECT id, 'confirmed', task, label, label, annotators, guideline, reason, labelled_at, depth,
        NULL
    FROM label_lines
    WHERE confirmed AND id NOT IN (SELECT id FROM steps WHERE role != 'attribute')
    {"" if on_one_line else one_way}"""


def of_one_commit(commits: Sequence[Commit], place: int, task: str | None = None) -> str:
    """The `differences` that one commit made, whose lines need no netting: far quicker to plan.

    It must have edited no row, and a row that came or went must have one task to show at most.
    """
    return f"""
    WITH {_lines(f"{_DEPTH} = {place}", f"{_DEPTH} AS depth")}
    SELECT id,
        CASE
            WHEN NOT {_is_step(None)} THEN 'confirmed'
            WHEN {_comparable("old_label")} = {_comparable("label")} THEN 'reverted'
            ELSE 'relabelled'
        END AS change,
        task AS "column", old_label AS old, label AS new,
        annotators, guideline, reason, labelled_at, depth, NULL AS steps
    FROM all_labels ANTI JOIN all_rows USING (id)
    WHERE {_is_step(None)}
        OR confirmed AND id NOT IN (SELECT id FROM all_labels WHERE {_is_step(None)})
    UNION ALL
    {_came_or_went("all_rows", "all_labels", _first_task(commits, task), task)}"""


def _lines(in_range: str, placed: str) -> str:
    return f"""all_rows AS NOT MATERIALIZED (
        SELECT id, change, text_edited, attributes_edited, [annotator] AS annotators,
            guideline, reason, NULL::TIMESTAMP AS labelled_at, {placed}
        FROM _rows WHERE {in_range}
    ), all_labels AS NOT MATERIALIZED (
        SELECT id, task, old_label, label, confirmed, annotators, guideline,
            coalesce(retraction_reason, reason) AS reason, labelled_at, {placed}
        FROM _labels WHERE {in_range}
    )"""


def _came_or_went(rows: str, labels: str, first_task: str, task: str | None) -> str:
    """A line for each of `rows`, which has one step at most in `labels`, of the same commit."""
    last_credit = ", ".join(
        f"if(task IS NULL, r.{each}, l.{each})"
        for each in ("annotators", "guideline", "reason", "labelled_at")
    )
    return f"""
    SELECT id, change, NULL, if(task = {first_task}, old_label, NULL),
        if(task = {first_task}, label, NULL), {last_credit}, r.depth,
        if(task IS NULL OR {_credit("r.")} IS NOT DISTINCT FROM {_credit("l.")},
            NULL, [{_credit("r.")}, {_credit("l.")}])
    FROM {rows} AS r LEFT JOIN (FROM {labels} WHERE {_is_step(task)}) AS l USING (id)"""


def _first_task(commits: Sequence[Commit], task: str | None) -> str:
    return literal(task or next(iter(columns_ever(commits, "label").values()), ""))


def _is_step(task: str | None) -> str:
    return f"(old_label IS DISTINCT FROM label{f' AND task = {literal(task)}' if task else ''})"


def _cell_steps(commits: Sequence[Commit], start: Line, end: Line) -> str:
    """Old texts and attributes are not stored beside the new, so a row's lines are paired up."""
    parts = []
    for table, role in CELL_TABLES.items():
        if not (columns := columns_ever(commits, role)):
            continue
        names = ", ".join(literal(each) for each in columns.values())
        cells = ", ".join(name(key) for key in columns)
        parts.append(f"""
        UNION ALL
        SELECT id, '{role}', "column", old, new, annotators, guideline, reason, labelled_at, depth,
            turn
        FROM (
            -- On its own, this reads no file at all when no row was edited.
            WITH edited AS MATERIALIZED (
                SELECT id, {_DEPTH} AS depth, [{cells}] AS cells FROM _{table} AS line
                WHERE {_DEPTH} <= greatest({start.top}, {end.top})
                    AND line.id IN (SELECT id FROM ends WHERE was AND stays AND {table})
            )
            SELECT *, lag(new) OVER (PARTITION BY id, "column", forward ORDER BY depth) AS old
            FROM (
                SELECT id, depth, forward, unnest([{names}]) AS "column", unnest(cells) AS new
                FROM edited JOIN (SELECT DISTINCT id, forward FROM row_lines) USING (id)
                WHERE if(forward, {end.holds("depth")}, {start.holds("depth")})
            )
        ) JOIN row_lines USING (id, depth, forward)
        WHERE {_comparable("old")} IS DISTINCT FROM {_comparable("new")}""")
    return "".join(parts)


def _credit(of: str = "") -> str:
    return f"{{'annotators': {of}annotators, 'guideline': {of}guideline}}"


def _comparable(cell: str) -> str:
    return f"replace({cell}, chr(13) || chr(10), chr(10))"
