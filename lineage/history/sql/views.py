"""The views and table functions that users query."""

from dataclasses import asdict

import pyarrow as pa

from lineage.history import guidelines, log
from lineage.history.sql import changes, dataset
from lineage.history.sql.connection import Connection, lock, sandboxed
from lineage.history.sql.quoting import literal, name
from lineage.model.columns import DEPTH
from lineage.model.records import Counts
from lineage.store.catalog import MIN_ID_PREFIX, Catalog, Commit

VIEWS = {
    "dataset": "one line a row, as exported",
    "row_status": "one line a row and task: its label, status, and who is credited",
    "texts": "the rows' texts alone",
    "label_events": "every label ever given or retracted",
    "votes": "each annotator's latest vote on each row",
    "commits": "the versions",
    "guidelines": "the guidelines, in order of first use",
}
FUNCTIONS = {
    "dataset_at('v1')": "`dataset` at another version",
    "changes('v1', 'HEAD')": "one line a changed cell, or added or removed row",
}
_DEPTH = name(DEPTH)


def connect(catalog: Catalog, at: Commit) -> Connection:
    """The views show the store as it was `at`; the table functions reach every version."""
    connection = sandboxed(catalog.commits, catalog.aliases)
    connection.register("_commits", _commits(catalog))
    connection.register("guidelines", _guidelines(catalog, at))
    columns = at.body.columns
    views = {
        "dataset": dataset.dataset(columns, at.depth),
        "texts": dataset.dataset([c for c in columns if c.role == "text"], at.depth),
        "row_status": _row_status(at),
        "commits": f"SELECT * FROM _commits WHERE number <= {at.depth} ORDER BY number",
        "_live_events": _live_events(at.depth),
        "label_events": "SELECT * EXCLUDE (depth, seq) FROM _live_events ORDER BY depth, seq",
        "votes": _votes(at.depth),
    }
    for view, query in views.items():
        connection.execute(f"CREATE VIEW {view} AS {query}")
    _create_functions(connection, catalog)
    return lock(connection)


def _row_status(at: Commit) -> str:
    tasks = [literal(column.name) for column in at.body.columns if column.role == "label"]
    parts = [
        f"""SELECT present.id, {task} AS task, label, coalesce(status, 'unlabelled') AS status,
            coalesce(stale, false) AS stale, coalesce(votes, 0) AS votes,
            coalesce(agreeing, 0) AS agreeing, array_to_string(annotators, ', ') AS annotator,
            guideline, reason, 'v' || {_DEPTH} AS version, position
        FROM {dataset.present_rows(at.depth)} AS present
        LEFT JOIN {dataset.latest("labels", at.depth, f"task = {task}")} USING (id)"""
        for task in tasks or ["'label'"]
    ]
    return f"SELECT * EXCLUDE (position) FROM ({' UNION ALL '.join(parts)}) ORDER BY position, task"


def _live_events(depth: int) -> str:
    return f"""
    WITH events AS (SELECT *, {_DEPTH} AS depth FROM _events WHERE {_DEPTH} <= {depth}),
    marks AS (
        SELECT target_commit, target_seq, arg_max(kind, {_DEPTH}) = 'retract' AS retracted
        FROM _events WHERE {_DEPTH} <= {depth} AND kind IN ('retract', 'restore') GROUP BY ALL
    )
    SELECT id, task, label, kind, annotator, annotator_kind, guideline, reason,
        coalesce(labelled_at, c.time) AS labelled_at, c.version, c.commit,
        coalesce(retracted, false) AS retracted, depth, seq
    FROM events JOIN _commits AS c ON c.number = depth
    LEFT JOIN marks ON marks.target_commit = c.commit AND marks.target_seq = seq"""


def _votes(depth: int) -> str:
    return f"""
    SELECT id, task, annotator, label, annotator_kind, guideline, reason, labelled_at, version
    FROM _live_events JOIN {dataset.present_rows(depth)} USING (id)
    WHERE kind = 'vote' AND NOT retracted
    QUALIFY row_number() OVER (
        PARTITION BY id, task, annotator ORDER BY labelled_at DESC, depth DESC, seq DESC
    ) = 1
    ORDER BY position, task, annotator"""


def _create_functions(connection: Connection, catalog: Catalog) -> None:
    commits = catalog.commits
    depths = {commit.id: commit.depth for commit in commits}
    tags = [f"{literal(tag)}: {depths[id]}" for tag, id in catalog.tags.items() if id in depths]
    # Versions' columns differ, and a macro has one shape, so each layout gets its own.
    layouts: dict[str, int] = {}
    queries = (dataset.dataset(commit.body.columns, '"at depth"') for commit in commits)
    layout_of = [layouts.setdefault(query, len(layouts)) for query in queries]
    for query, number in layouts.items():
        connection.execute(f'CREATE MACRO _layout{number}("at depth") AS TABLE {query}')
    connection.execute(f"""
        CREATE MACRO _named(v) AS CASE
            WHEN upper(v) = 'HEAD' THEN {len(commits)}
            WHEN regexp_full_match(v, '[vV][0-9]{{1,9}}') THEN TRY_CAST(v[2:] AS INT)
            ELSE coalesce(
                (MAP {{{", ".join(tags) or "'': NULL"}}})[v],
                CASE WHEN length(v) >= {MIN_ID_PREFIX} THEN list_position(
                    list_transform({list(depths)}, lambda id: starts_with(id, lower(v))), true
                ) END
            )
        END;
        CREATE MACRO _checked(v, named, back) AS CASE
            WHEN named <= {len(commits)} AND back >= 0 AND named - back >= 1 THEN named - back
            ELSE error('there is no version ' || coalesce(v, 'NULL'))
        END;
        CREATE MACRO _depth(v) AS _checked(v, _named(split_part(v, '~', 1)), CASE
            WHEN NOT contains(v, '~') THEN 0
            WHEN suffix(v, '~') THEN 1
            ELSE TRY_CAST(split_part(v, '~', 2) AS INT)
        END);
        CREATE MACRO dataset_at(version) AS TABLE
            FROM query(
                'FROM _layout' || {layout_of}[_depth(version)] || '(' || _depth(version) || ')'
            );
        CREATE MACRO _changes("from depth", "to depth") AS TABLE
            SELECT {changes.CHANGE_COLUMNS}
            FROM ({changes.differences(commits, '"from depth"', '"to depth"')})
            WHERE {changes.IS_CHANGE} ORDER BY {changes.CHANGE_ORDER};
        CREATE MACRO changes(a, b) AS TABLE
            FROM query('FROM _changes(' || _depth(a) || ', ' || _depth(b) || ')')""")


def _commits(catalog: Catalog) -> pa.Table:
    text, texts = pa.string(), pa.list_(pa.string())
    fields = {"version": text, "number": pa.int32(), "commit": text, "time": pa.timestamp("us")}
    fields |= {"author": text, "message": text, "tags": texts, "guidelines": texts}
    fields |= {"dataset_hash": text, "rows": pa.int64(), "votes": pa.int64()}
    fields |= {count: pa.int64() for count in asdict(Counts()) if count != "reverted"}
    versions = (log.version_of(catalog, commit) for commit in catalog.commits)
    lines = [vars(v) | vars(v.counts) | {"number": n} for n, v in enumerate(versions, 1)]
    return pa.Table.from_pylist(lines, pa.schema(fields))


def _guidelines(catalog: Catalog, at: Commit) -> pa.Table:
    text = pa.string()
    fields = {"name": text, "rank": pa.int32(), "first_version": text, "document": text}
    lines = [
        vars(each) | {"document": guidelines.as_text(guidelines.document_of(catalog, each.name))}
        for each in guidelines.listing(catalog, at.depth)
    ]
    return pa.Table.from_pylist(lines, pa.schema(fields))
