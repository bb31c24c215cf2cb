"""Report how a model's training and test rows have changed since it was recorded."""

from dataclasses import dataclass, field
from typing import Any

import polars as pl

from lineage.errors import UsageError, quoted
from lineage.history.query.diff import Filters
from lineage.history.query.differences import compare
from lineage.history.records.models import commit_of, record_named
from lineage.history.records.record_tables import table_of
from lineage.model.display import Result
from lineage.model.frames import among, without
from lineage.model.record_kinds import ERASURE
from lineage.release.known_leaks import KnownLeaks, known_leaks
from lineage.store.catalog import Catalog
from lineage.store.commits import Commit

CHANGES = ("relabelled", "text_edited", "removed", "erased", "leaked")
_CREDIT = ("annotator", "guideline", "reason", "version")
_LINES = pl.Schema(
    dict.fromkeys(("id", "use", "change", "column", "old", "new", *_CREDIT), pl.String())
    | {"corpus": pl.String(), "corpus_id": pl.String()}
)


@dataclass(frozen=True)
class Affected:
    """Of a model's training or test `rows`, `affected` have met with one or more of the rest."""

    rows: int
    affected: int
    relabelled: int
    text_edited: int
    removed: int
    erased: int
    leaked: int


@dataclass(frozen=True)
class Cause:
    """The rows that one annotator, or several together, changed in one way under one guideline."""

    change: str
    guideline: str | None
    annotator: str | None
    train: int
    test: int


@dataclass(frozen=True)
class Impact(Result):
    """From the model's `version` to `at`. Without recorded leak `checks`, no row can be leaked."""

    model: str
    version: str
    at: str
    train: Affected
    test: Affected
    causes: tuple[Cause, ...]
    checks: int
    _changes: pl.DataFrame = field(repr=False, compare=False)

    _previewed = ("changes",)

    @property
    def changes(self) -> pl.DataFrame:
        """id, use (train or test), then the columns of a diff, and corpus and corpus_id."""
        return self._changes


def impact(catalog: Catalog, name: str, at: Commit) -> Impact:
    record = record_named(catalog, name)
    start, used = commit_of(catalog, record), table_of(catalog, record)
    if at.id != start.id and at.id in start.made_of:
        raise UsageError(
            f"{quoted(name)} saw {start.version}, which comes after {at.version}",
            "Give --at a later version, or leave it out.",
        )
    erased = _erased(catalog, used["id"])
    standing = without(used, erased["id"])["id"]
    leaks = [_leaked(each) for each in known_leaks(catalog, start, standing)]
    edits = _edits(catalog, start, at, standing, record.body["task"])
    lines = pl.concat([_LINES.to_frame(), edits, erased, *leaks], how="diagonal")
    # A later check that finds the same again is no news.
    lines = lines.unique(["id", "change", "column", "corpus"], keep="first", maintain_order=True)
    train, test = (
        among(lines, used.filter(use)["id"]).with_columns(use=pl.lit(use))
        for use in ("train", "test")
    )
    rank, id, use = pl.col("change").cast(pl.Enum(CHANGES)), pl.col("id"), pl.col("use")
    lines = pl.concat([train, test]).sort(rank, use, id.str.len_bytes(), id, "column", "corpus")
    causes = lines.group_by("change", "guideline", "annotator").agg(
        id.filter(use == each).n_unique().alias(each) for each in ("train", "test")
    )
    most = -(pl.col("train") + pl.col("test")).cast(pl.Int64)
    return Impact(
        model=name,
        version=start.version,
        at=at.version,
        train=_affected(train, record.body["train_rows"]),
        test=_affected(test, record.body["test_rows"]),
        causes=tuple(Cause(*c) for c in causes.sort(rank, most, "guideline", "annotator").rows()),
        checks=len(leaks),
        _changes=lines,
    )


def _affected(lines: pl.DataFrame, rows: int) -> Affected:
    counts = (lines.filter(change=change)["id"].n_unique() for change in CHANGES)
    return Affected(rows, lines["id"].n_unique(), *counts)


def _edits(
    catalog: Catalog, start: Commit, at: Commit, ids: pl.Series, task: str | None
) -> pl.DataFrame:
    if at.id == start.id:
        return _LINES.to_frame()
    filters, names = Filters(task=task, among=ids.to_frame()), (start.version, at.version)
    lines = compare(start, at, filters, names, catalog.aliases).changes
    # A task that came later is nothing that the model could have learnt.
    tasks = [column.name for column in start.body.columns if column.role == "label"]
    is_seen = (pl.col("change") != "relabelled") | pl.col("column").is_in(tasks)
    return lines.filter(pl.col("change").is_in(CHANGES), is_seen).cast(pl.String)


def _erased(catalog: Catalog, ids: pl.Series) -> pl.DataFrame:
    """An erasure reaches every version, and so counts whichever is asked about."""
    versions = {commit.record.time: commit.version for commit in catalog.all_commits.values()}
    lines: list[tuple[Any, ...]] = [
        (id, "erased", record.author, record.body["reason"], versions.get(record.time))
        for record in catalog.records(ERASURE)
        for id in record.body["ids"]
    ]
    schema = dict.fromkeys(("id", "change", "annotator", "reason", "version"), pl.String)
    return among(pl.DataFrame(lines, schema, orient="row"), ids)


def _leaked(check: KnownLeaks) -> pl.DataFrame:
    return check.matches.select(
        "id",
        "corpus",
        "corpus_id",
        change=pl.lit("leaked"),
        annotator=pl.lit(check.record.author),
        reason=pl.col("kind") + " match",
        version=pl.lit(check.version),
    )
