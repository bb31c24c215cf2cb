"""Finding a version's rows by their words, label or status."""

from dataclasses import dataclass

import polars as pl

from lineage.errors import UsageError, listed, quoted
from lineage.history.query.memo import Memo
from lineage.history.query.paging import Texts, start_of, texts_of
from lineage.history.query.selection import task_of
from lineage.history.read.timeline import Timeline, reading_store
from lineage.model.cell_words import words_in
from lineage.model.columns import Task, keys_of
from lineage.model.display import Result
from lineage.model.folding import folded, have_words
from lineage.model.frames import aligned, is_among, last_per_id
from lineage.model.kinds.base import kind_of
from lineage.store.catalog import Catalog
from lineage.store.commits import Commit

STATUSES = ("unlabelled", "set", "voted", "tied", "consensus", "adjudicated", "contested")
MOST_CHARACTERS = 500

_states = Memo[pl.DataFrame](3)
_hits = Memo[pl.Series](32)


@dataclass(frozen=True)
class Row:
    """`stale` says that the text was edited after the label was given."""

    id: str
    texts: Texts
    label: str | None
    status: str
    stale: bool


@dataclass(frozen=True)
class RowPage(Result):
    """`rows` start at `offset` among the `total` that match. A version may have no `task`."""

    version: str
    task: str | None
    total: int
    offset: int
    rows: tuple[Row, ...]


def find_rows(
    catalog: Catalog,
    commit: Commit,
    task_name: str | None,
    search: str | None,
    label: str | None,
    status: str | None,
    offset: int,
    limit: int,
) -> RowPage:
    task, rows = matching(catalog, commit, task_name, search, label, status)
    page = rows.slice(start_of(offset, limit, rows.height), limit)
    texts = texts_of(catalog, commit, page["id"].to_list())
    found = tuple(Row(id, texts.get(id, {}), *state) for id, *state in page.iter_rows())
    return RowPage(commit.version, task.name if task else None, rows.height, offset, found)


def matching(
    catalog: Catalog,
    commit: Commit,
    task_name: str | None,
    search: str | None,
    label: str | None,
    status: str | None,
) -> tuple[Task | None, pl.DataFrame]:
    """The task that is meant, and the id, label, status and stale of each row that matches."""
    if status is not None and status not in STATUSES:
        known = listed(STATUSES, most=len(STATUSES))
        raise UsageError(f"there is no status {quoted(status)}", f"Use one of: {known}.")
    if len(search or "") > MOST_CHARACTERS:
        raise UsageError(f"a search can have at most {MOST_CHARACTERS} characters")
    has_task = task_name is not None or keys_of(commit.body.columns, "label")
    task = task_of(catalog, commit, task_name) if has_task else None
    timeline = Timeline.at(catalog, commit)
    key = (commit.id, task and task.name)
    rows = _states.get(catalog, key, lambda: _states_of(timeline, task))
    if words := tuple(folded(search or "").split()):
        ids = rows["id"]
        rows = rows.filter(_hits.get(catalog, (*key, words), lambda: _found(timeline, ids, words)))
    if label is not None:
        given, label = pl.col("label"), label.strip()
        kind = kind_of(task or Task())
        has_several = kind.is_set or kind.marks_text
        among = kind.class_names(given).list.contains(label) if has_several else False
        rows = rows.filter((given == label) | among)
    if status is not None:
        rows = rows.filter(pl.col("status") == status)
    return task, rows


def _states_of(timeline: Timeline, task: Task | None) -> pl.DataFrame:
    ids = timeline.rows().sort("position", "id")["id"]
    labels = timeline.labels(task.name if task else "", columns=("label", "status", "stale"))
    return aligned(ids, labels).select(
        "id", "label", pl.col("status").fill_null("unlabelled"), pl.col("stale").fill_null(False)
    )


def _found(timeline: Timeline, ids: pl.Series, words: tuple[str, ...]) -> pl.Series:
    """Whether each of `ids` has every one of the folded words in its id or one of its texts."""
    texts = [column for column in timeline.head.columns if column.role == "text"]
    keys = keys_of(texts, "text")

    def has_all(*columns: str) -> pl.Expr:
        joined = pl.concat_str(columns, separator=" ", ignore_nulls=True)
        return joined.map_batches(
            lambda some: have_words(some, words), pl.Boolean, is_elementwise=True
        )

    scan = timeline.scan("texts", keys).with_columns(map(words_in, texts))
    scan = scan.select("id", found=has_all("id", *keys))
    with reading_store():
        lines = last_per_id(scan.collect(engine="streaming"))
    return ids.to_frame("id").select(is_among(lines.filter("found")["id"]) | has_all("id"))["id"]
