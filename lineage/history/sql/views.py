"""The views and table functions that users query."""

from collections.abc import Callable
from dataclasses import asdict
from functools import cache

import polars as pl
import pyarrow as pa
import pyarrow.dataset as ds

from lineage.history import rules
from lineage.history.read.class_names import has_remaps
from lineage.history.read.timeline import Timeline
from lineage.history.records import guidelines, log
from lineage.history.sql import dataset
from lineage.history.sql.connection import Connection, lock, sandboxed
from lineage.history.sql.functions import create_functions
from lineage.history.sql.layout import CommitLayout
from lineage.history.sql.quoting import literal, name
from lineage.history.sql.scanning import LazyTable
from lineage.model.columns import DEPTH
from lineage.model.records import Counts
from lineage.store.catalog import Catalog
from lineage.store.commits import Commit, shared_depth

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
    is_on_line = shared_depth(catalog.commits, at.line) == at.depth
    layout = CommitLayout(catalog.commits if is_on_line else at.line, catalog.all_commits.values())
    connection = sandboxed(layout.commits, catalog.aliases)
    connection.register("_commits", _commits(catalog, layout, at))
    connection.register("guidelines", _guidelines(catalog, at))
    connection.register("_retracted", _retracted(at))
    connection.register("_remapped", _remapped(at))
    states = dataset.States(catalog, layout.commits)
    connection.register("_states", states.table())
    columns = states.columns_of(at)
    views = {
        "dataset": states.rows(columns, at.depth),
        "texts": states.rows([c for c in columns if c.role == "text"], at.depth),
        "row_status": _row_status(at),
        "commits": "SELECT * EXCLUDE (place, rank) FROM _commits WHERE number > 0 ORDER BY number",
        "_live_events": _live_events(at.depth),
        "label_events": """SELECT * EXCLUDE (ordered_at, rank, seq) FROM _live_events
            ORDER BY rank, seq""",
        "votes": _votes(at.depth),
    }
    for view, query in views.items():
        connection.execute(f"CREATE VIEW {view} AS {query}")
    create_functions(connection, catalog, layout, states)
    return lock(connection)


def _row_status(at: Commit) -> str:
    tasks = [literal(column.name) for column in at.body.columns if column.role == "label"]
    parts = [
        f"""SELECT present.id, {task} AS task, label, coalesce(status, 'unlabelled') AS status,
            coalesce(stale, false) AS stale, coalesce(votes, 0) AS votes,
            coalesce(agreeing, 0) AS agreeing, array_to_string(annotators, ', ') AS annotator,
            guideline, reason, _version({_DEPTH}) AS version, position
        FROM {dataset.present_rows(at.depth)} AS present
        LEFT JOIN {dataset.latest("labels", at.depth, f"task = {task}")} USING (id)"""
        for task in tasks or ["'label'"]
    ]
    return f"SELECT * EXCLUDE (position) FROM ({' UNION ALL '.join(parts)}) ORDER BY position, task"


def _retracted(at: Commit) -> ds.Dataset:
    def read() -> pl.DataFrame:
        marks = Timeline(at.line).events_of_kinds(rules.RETRACTIONS)
        return rules.retracted(marks).with_columns(retracted=True)

    return _about_events(read, pa.field("retracted", pa.bool_()))


def _remapped(at: Commit) -> ds.Dataset:
    timeline = Timeline(at.line if has_remaps(at.versions) else ())
    return _about_events(
        lambda: rules.last_remaps(timeline.events_of_kinds(["remap"])),
        pa.field("new_label", pa.large_string()),
    )


def _about_events(read: Callable[[], pl.DataFrame], fact: pa.Field) -> ds.Dataset:
    """Nothing is read until a query looks at events."""
    schema = pa.schema([("commit", pa.large_string()), ("seq", pa.int64()), fact])
    lines = cache(lambda: ds.dataset(read().select(schema.names).to_arrow().cast(schema)))
    return LazyTable(schema, lambda names, rule: lines().to_batches(columns=names, filter=rule))


def _live_events(depth: int) -> str:
    return f"""
    WITH events AS NOT MATERIALIZED (
        SELECT line.* REPLACE (coalesce(origin_seq, seq) AS seq),
            c.commit, c.version, c.time, c.recorded, c.rank
        FROM _events AS line JOIN _commits AS holder ON holder.place = {_DEPTH}
        JOIN _commits AS c ON c.commit = coalesce(origin_commit, holder.commit)
        WHERE {_DEPTH} <= {depth}
    )
    SELECT id, task, coalesce(new_label, label) AS label, kind, annotator, annotator_kind,
        guideline, reason,
        coalesce(labelled_at, time) AS labelled_at, version, commit,
        coalesce(retracted, false) AS retracted, shown_first,
        coalesce(events.labelled_at, recorded) AS ordered_at, rank, seq
    FROM events LEFT JOIN _retracted USING (commit, seq)
    LEFT JOIN _remapped USING (commit, seq)"""


def _votes(depth: int) -> str:
    return f"""
    SELECT id, task, annotator, label, annotator_kind, guideline, reason, labelled_at, version
    FROM _live_events JOIN {dataset.present_rows(depth)} USING (id)
    WHERE kind = 'vote' AND NOT retracted
    QUALIFY {rules.IS_LATEST_VOTE_SQL}
    ORDER BY position, task, annotator"""


def _commits(catalog: Catalog, layout: CommitLayout, at: Commit) -> pa.Table:
    """`rank` orders events. Only the versions that `at` is made of have a `number`."""
    text, texts = pa.string(), pa.list_(pa.string())
    fields = {"version": text, "number": pa.int32(), "commit": text, "time": pa.timestamp("us")}
    fields |= {"author": text, "message": text, "tags": texts, "guidelines": texts}
    fields |= {"dataset_hash": text, "rows": pa.int64(), "votes": pa.int64()}
    fields |= {count: pa.int64() for count in asdict(Counts()) if count != "reverted"}
    fields |= {"parents": texts, "operation": text, "recorded": pa.timestamp("us")}
    fields |= {"place": pa.int32(), "rank": pa.int32()}
    numbers = {commit.id: number for number, commit in enumerate(at.versions, 1)}
    lines = []
    for rank, commit in enumerate(catalog.all_commits.values()):
        version = log.version_of(catalog, commit)
        places = {"number": numbers.get(commit.id), "place": layout.place(commit), "rank": rank}
        lines.append(vars(version) | vars(version.counts) | places)
    return pa.Table.from_pylist(lines, pa.schema(fields))


def _guidelines(catalog: Catalog, at: Commit) -> pa.Table:
    text = pa.string()
    fields = {"name": text, "rank": pa.int32(), "first_version": text, "document": text}
    lines = [
        vars(each) | {"document": guidelines.as_text(guidelines.document_of(catalog, each.name))}
        for each in guidelines.listing(catalog, at)
    ]
    return pa.Table.from_pylist(lines, pa.schema(fields))
