"""Class balance, lengths and coverage of a version and its subgroups."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from lineage.errors import InputError
from lineage.history.query.cells import cells_of
from lineage.history.query.selection import ids_where, task_of
from lineage.history.query.votes import TaskVotes
from lineage.history.read.timeline import Timeline
from lineage.model import progress
from lineage.model.columns import Task, column_key, keys_of
from lineage.model.frames import aligned
from lineage.model.ordering import in_order
from lineage.release.label_kinds import NEGATIVE, POSITIVE, LabelsAs, classes_of, labels_as
from lineage.release.stats.estimates import best_estimates, estimates
from lineage.release.stats.results import (
    ClassCount,
    Estimates,
    Spread,
    Stats,
    SubgroupSummary,
    Summary,
)
from lineage.release.stats.sample import sample_of
from lineage.release.subgroups import columns_named, groupings, subgroups
from lineage.store.catalog import Catalog
from lineage.store.commits import Commit

_STATUSES = ("set", "voted", "consensus", "adjudicated", "contested", "tied", "unlabelled")
# The prefix of a working column that has each cell's length, and null for an empty cell.
_LENGTH = "length of "
_STATE = {"label": pl.String, "status": pl.String, "stale": pl.Boolean, "guideline": pl.String}


def stats(
    catalog: Catalog,
    commit: Commit,
    task_name: str | None = None,
    by: Sequence[str] = (),
    where: str | None = None,
    since: Commit | None = None,
    sample_where: str | None = None,
) -> Stats:
    has_labels = task_name is not None or keys_of(commit.body.columns, "label")
    task = task_of(catalog, commit, task_name) if has_labels else None
    now = _of_version(catalog, commit, task, by, where, sample_where)
    if since is None:
        return now
    # The earlier version may not have had the task, or the attributes, yet.
    keys = {column.key for column in since.body.columns}
    task = task if task and column_key(task.name) in keys else None
    by = by if keys.issuperset(map(column_key, by)) else ()
    before = _of_version(catalog, since, task, by, where)
    return replace(now, before=before, class_shift=_shift(before, now))


def stats_of_tasks(catalog: Catalog, commit: Commit, tasks: Sequence[Task]) -> list[Stats]:
    """Each task's. The columns' cells are measured once for them all."""
    with progress.step(f"Reading {commit.version}"):
        sizes = _sizes(catalog, commit)
    return [_of_version(catalog, commit, task, (), None, sizes=sizes) for task in tasks]


def _sizes(catalog: Catalog, commit: Commit) -> dict[str, pl.Series]:
    ids, columns = ids_where(catalog, commit, None), commit.body.columns
    return cells_of(catalog, commit, ids, columns, lambda cell: cell.str.len_chars(), as_words=True)


def _of_version(
    catalog: Catalog,
    commit: Commit,
    task: Task | None,
    by: Sequence[str],
    where: str | None,
    sample_where: str | None = None,
    sizes: dict[str, pl.Series] | None = None,
) -> Stats:
    columns, named = commit.body.columns, columns_named(commit, by)
    has_votes = any(each.body.events.get("vote") for each in commit.versions)
    with progress.step(f"Reading {commit.version}"):
        ids = ids_where(catalog, commit, None)
        sizes = _sizes(catalog, commit) if sizes is None else sizes
        votes = TaskVotes(catalog, commit, task) if task and has_votes else None
        rows = _state(catalog, commit, task, votes, ids).with_row_index("row")
        rows = rows.hstack([each.alias(_LENGTH + name) for name, each in sizes.items()])
        grouped = groupings(cells_of(catalog, commit, ids, named))
    kind = labels_as(task, rows["label"]) if task else None
    sample, notes = None, list[str]()
    if votes and kind:
        labels = rows.select(ids, "label", "status")
        sample, notes = sample_of(catalog, commit, votes, labels, kind, sample_where)
    if sample_where is not None and sample is None:
        raise InputError(
            f"{commit.version} has no classes or numbers from a model, for a sample to correct",
            "Commit the model's labels as votes, with --annotator-kind model.",
        )
    if where is not None:
        chosen = ids.is_in(ids_where(catalog, commit, where).implode()).arg_true()
        rows, grouped = rows[chosen], {name: cells[chosen] for name, cells in grouped.items()}

    declared = (NEGATIVE, POSITIVE) if kind == "fractions" else task.labels if task else ()
    used = classes_of(rows["label"].unique(), kind)["class"].unique()
    classes = in_order(used, declared)
    texts = [column.name for column in columns if column.role == "text"]
    found = best_estimates(sample, rows["row"], classes) if sample else None

    def summary(part: pl.DataFrame) -> Summary:
        own = estimates(sample, found.model, part["row"], classes) if sample and found else None
        return _summary(part, kind, classes, texts, own)

    parts = tuple(
        SubgroupSummary(
            **vars(summary(rows[each.rows])),
            name=each.name,
            column=each.column,
            value=each.value,
        )
        for each in subgroups(grouped)
    )
    return Stats(
        **vars(_summary(rows, kind, classes, texts, found)),
        version=commit.version,
        dataset_hash=commit.body.dataset_hash,
        task=task.name if task else None,
        labels_as=kind,
        subgroups=parts,
        notes=tuple(notes),
    )


def _state(
    catalog: Catalog, commit: Commit, task: Task | None, stored: TaskVotes | None, ids: pl.Series
) -> pl.DataFrame:
    timeline = Timeline.at(catalog, commit)
    labels = pl.DataFrame(schema={"id": pl.String, **_STATE})
    votes = pl.DataFrame(schema={"id": pl.String, "votes": pl.UInt32})
    if task is not None:
        labels = timeline.labels(task.name, columns=list(_STATE))
    if stored is not None:
        votes = stored.latest.group_by("id").len("votes")
    return (
        aligned(ids, labels)
        .with_columns(pl.col("status").fill_null("unlabelled"), aligned(ids, votes)["votes"])
        .drop("id")
    )


def _summary(
    rows: pl.DataFrame,
    kind: LabelsAs | None,
    classes: Sequence[str],
    texts: Sequence[str],
    estimated: Estimates | None,
) -> Summary:
    labels, labelled = rows["label"], rows["label"].count()
    sizes = {c.name.removeprefix(_LENGTH): c for c in rows if c.name.startswith(_LENGTH)}
    members = classes_of(labels, kind)
    in_class = _counts(
        (members.unique(["row", "class"]) if kind in ("sets", "spans") else members)["class"]
    )
    statuses = _counts(rows["status"])
    return Summary(
        rows=rows.height,
        labelled=labelled,
        classes=tuple(
            ClassCount(name, in_class.get(name, 0), in_class.get(name, 0) / (labelled or 1))
            for name in classes
        ),
        values=_spread(labels) if kind in ("fractions", "numbers") else None,
        lengths={name: _spread(sizes[name]) for name in texts},
        votes=_spread(rows["votes"]),
        statuses={status: statuses[status] for status in _STATUSES if status in statuses},
        stale=int(rows["stale"].sum()),
        guidelines=_counts(rows["guideline"].filter(labels.is_not_null())),
        filled={name: each.count() for name, each in sizes.items()},
        estimates=estimated,
    )


def _counts(cells: pl.Series) -> dict[str, int]:
    return dict(sorted(cells.drop_nulls().rename("cell").value_counts().iter_rows()))


def _spread(numbers: pl.Series) -> Spread | None:
    ordered = numbers.drop_nulls().cast(pl.Float64).sort().to_frame("number")
    if ordered.is_empty():
        return None
    number = pl.col("number")
    shares = (0, 0.05, 0.5, 0.95, 1)
    figures = [number.mean(), *(number.quantile(share, "linear") for share in shares)]
    rounded = (figure.round_sig_figs(12).alias(str(n)) for n, figure in enumerate(figures))
    return Spread(ordered.height, *ordered.select(rounded).row(0))


def _shift(before: Stats, now: Stats) -> float | None:
    comparable = before.labels_as == now.labels_as and now.labels_as in ("classes", "fractions")
    if not (comparable and before.labelled and now.labelled):
        return None
    old, new = ({each.label: each.share for each in stats.classes} for stats in (before, now))
    return sum(abs(old.get(name, 0) - new.get(name, 0)) for name in old | new) / 2
