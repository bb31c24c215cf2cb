"""SQL for what changed between two versions. `diff` and `changes()` both run this."""

from collections.abc import Sequence

from lineage.history.sql.connection import CELL_TABLES, columns_ever
from lineage.history.sql.quoting import literal, name
from lineage.model.columns import DEPTH
from lineage.store.catalog import Commit

_DEPTH = name(DEPTH)

# What `differences` gives, as users see it.
IS_CHANGE = "change NOT IN ('reverted', 'confirmed')"
CHANGE_COLUMNS = """id, change, "column", old, new,
    array_to_string(annotators, ', ') AS annotator, guideline, reason, 'v' || depth AS version"""
# Shorter ids first, so that 2 comes before 10.
CHANGE_ORDER = 'length(id), id, change, "column"'


def differences(commits: Sequence[Commit], start: int | str, end: int | str) -> str:
    """A line for each changed cell or row, and for each that was reverted or only confirmed.

    A step is one commit's change to one cell or row. `steps` lists each one's credit, for filters.
    """
    low, high = f"least({start}, {end})", f"greatest({start}, {end})"
    in_range = f"{_DEPTH} > {low} AND {_DEPTH} <= {high}"
    first_task = literal(next(iter(columns_ever(commits, "label").values()), ""))
    return f"""
    WITH row_lines AS (
        SELECT id, change, text_edited, attributes_edited, [annotator] AS annotators,
            guideline, reason, NULL::TIMESTAMP AS labelled_at, {_DEPTH} AS depth
        FROM _rows WHERE {in_range}
    ), label_lines AS (
        SELECT id, task, old_label, label, confirmed, annotators, guideline,
            coalesce(retraction_reason, reason) AS reason, labelled_at, {_DEPTH} AS depth
        FROM _labels WHERE {in_range}
    ), ends AS (
        SELECT id, arg_min(change, depth) != 'added' AS was,
            arg_max(change, depth) != 'removed' AS stays,
            bool_or(text_edited OR change != 'edited') AS texts,
            bool_or(attributes_edited OR change != 'edited') AS attributes
        FROM row_lines GROUP BY id
    ), steps AS (
        SELECT id, 'row' AS role, NULL::VARCHAR AS "column", NULL::VARCHAR AS old,
            NULL::VARCHAR AS new, annotators, guideline, reason, labelled_at, depth
        FROM row_lines WHERE change != 'edited'
        UNION ALL
        SELECT id, 'label', task, old_label, label, annotators, guideline, reason,
            labelled_at, depth
        FROM label_lines WHERE old_label IS DISTINCT FROM label
        {_cell_steps(commits, high)}
    ), placed AS (
        -- All the steps of a row that came or went make one line, which shows its first task.
        SELECT steps.*, coalesce(was, true) AS was, coalesce(stays, true) AS stays,
            coalesce(was AND stays, true) AS by_cell, 2 * depth + (role = 'label')::INT AS recency
        FROM steps LEFT JOIN ends USING (id)
    ), netted AS (
        SELECT id, was, stays, if(by_cell, role, 'row') AS unit,
            if(by_cell, "column", NULL) AS cell,
            arg_min_null(old, depth) FILTER (by_cell OR "column" = {first_task}) AS first_old,
            arg_max_null(new, depth) FILTER (by_cell OR "column" = {first_task}) AS last_new,
            arg_max_null(annotators, recency) AS last_annotators,
            arg_max_null(guideline, recency) AS last_guideline,
            arg_max_null(reason, recency) AS last_reason,
            arg_max_null(labelled_at, recency) AS last_labelled_at,
            max(depth) AS last_depth,
            list({{'annotators': annotators, 'guideline': guideline}}) AS steps
        FROM placed GROUP BY id, was, stays, unit, cell
    ), judged AS (
        SELECT id, unit,
            CASE
                WHEN was != stays THEN if(stays = ({start} < {end}), 'added', 'removed')
                WHEN unit = 'row' OR {_comparable("first_old")} IS NOT DISTINCT FROM
                    {_comparable("last_new")} THEN 'reverted'
                WHEN unit = 'label' THEN 'relabelled'
                WHEN unit = 'text' THEN 'text_edited'
                ELSE 'attributes_edited'
            END AS change,
            cell AS "column",
            if({start} < {end}, first_old, last_new) AS old,
            if({start} < {end}, last_new, first_old) AS new,
            last_annotators AS annotators, last_guideline AS guideline, last_reason AS reason,
            last_labelled_at AS labelled_at, last_depth AS depth, steps
        FROM netted
    )
    SELECT * EXCLUDE (unit) FROM judged
    WHERE change != 'reverted' OR unit = 'label'
        OR id NOT IN (SELECT id FROM judged WHERE change != 'reverted')
    UNION ALL
    SELECT id, 'confirmed', task, label, label, annotators, guideline, reason, labelled_at, depth,
        [{{'annotators': annotators, 'guideline': guideline}}]
    FROM label_lines
    WHERE confirmed AND id NOT IN (SELECT id FROM steps WHERE role != 'attribute')"""


def _cell_steps(commits: Sequence[Commit], high: str) -> str:
    """Old texts and attributes are not stored beside the new, so a row's lines are paired up."""
    parts = []
    for table, role in CELL_TABLES.items():
        if not (columns := columns_ever(commits, role)):
            continue
        names = ", ".join(literal(each) for each in columns.values())
        cells = ", ".join(name(key) for key in columns)
        parts.append(f"""
        UNION ALL
        SELECT id, '{role}', "column", old, new, annotators, guideline, reason, labelled_at, depth
        FROM (
            SELECT *, lag(new) OVER (PARTITION BY id, "column" ORDER BY depth) AS old
            FROM (
                SELECT id, depth, unnest([{names}]) AS "column", unnest(cells) AS new
                FROM (
                    SELECT id, {_DEPTH} AS depth, [{cells}] AS cells FROM _{table} AS line
                    WHERE {_DEPTH} <= {high}
                        AND line.id IN (SELECT id FROM ends WHERE was AND stays AND {table})
                )
            )
        ) JOIN row_lines USING (id, depth)
        WHERE {_comparable("old")} IS DISTINCT FROM {_comparable("new")}""")
    return "".join(parts)


def _comparable(cell: str) -> str:
    return f"replace({cell}, chr(13) || chr(10), chr(10))"
