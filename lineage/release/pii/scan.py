"""Searching a version or a file for personal details."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from lineage.errors import UsageError
from lineage.formats.columns.written_answers import are_written
from lineage.formats.options import ReadOptions
from lineage.formats.records.reading import read_records
from lineage.formats.tables.spool import Spool
from lineage.history.commit.intake import known_to
from lineage.history.query.export import rows_of
from lineage.history.query.naming import version_or_data
from lineage.history.query.votes import TaskVotes
from lineage.history.read.timeline import Timeline
from lineage.model import progress
from lineage.model.columns import LINE, Column
from lineage.model.display import Result
from lineage.model.kinds.base import kind_of
from lineage.model.kinds.text import words_in
from lineage.release.pii.cells import find_in
from lineage.release.pii.finder import Finder
from lineage.store.catalog import Catalog
from lineage.store.commits import Commit

CANNOT_FIND = (
    "names",
    "street addresses",
    "dates of birth",
    "account and identity numbers",
    "user names",
    "details that are spelt out or disguised",
    "whatever identifies a person by context",
)
_FINDINGS = pl.Schema(
    dict.fromkeys(("id", "column", "kind"), pl.String())
    | {"start": pl.Int64(), "end": pl.Int64(), "value": pl.String()}
)


@dataclass(frozen=True)
class PiiCount:
    kind: str
    column: str
    matches: int
    rows: int


@dataclass(frozen=True)
class PiiReport(Result):
    """`kinds` were looked for in `columns`. Only a pattern can find what `cannot_find` lists."""

    source: str
    rows: int
    matched_rows: int
    counts: tuple[PiiCount, ...]
    columns: tuple[str, ...]
    kinds: tuple[str, ...]
    regions: tuple[str, ...]
    cannot_find: tuple[str, ...]
    warnings: tuple[str, ...]
    _findings: pl.DataFrame = field(repr=False, compare=False)

    _previewed = ("findings",)

    @property
    def findings(self) -> pl.DataFrame:
        """id, column, kind, start, end and value. Offsets count characters from 0."""
        return self._findings


def scan(
    catalog: Catalog, source: Any, options: ReadOptions, where: str | None, finder: Finder
) -> PiiReport:
    named = version_or_data(catalog, source)
    if isinstance(named, Commit):
        if options:
            raise UsageError("options for reading a file were given, but this is a version")
        return _scan_version(catalog, named, where, finder)
    if where is not None:
        raise UsageError("--where needs a version", "Commit the file, or leave --where out.")
    return _scan_file(catalog, named, options, finder)


def _scan_version(catalog: Catalog, commit: Commit, where: str | None, finder: Finder) -> PiiReport:
    written = {task.name: task for task in commit.body.tasks if kind_of(task).is_written}
    classes = {task.name for task in commit.body.tasks if kind_of(task).classifies}
    columns = [c for c in commit.body.columns if c.role != "label" or c.name in written]
    kept = [c for c in commit.body.columns if c.role == "label" and c.name in classes]

    def batches() -> Iterator[pl.DataFrame]:
        for batch in rows_of(catalog, commit, [*columns, *kept], where, typed=False):
            for column in kept:
                finder.check_kept(batch[column.name])
            yield batch.with_columns(words_in(batch[name]) for name in written if name in batch)
        # An answer that lost the vote is in the store all the same.
        for name, task in written.items():
            votes = TaskVotes(catalog, commit, task, where).latest
            yield votes.select("id", words_in(votes["label"]).alias(name))

    return _scan(commit.version, batches(), {c.name: c for c in columns}, finder)


def _scan_file(catalog: Catalog, data: Any, options: ReadOptions, finder: Finder) -> PiiReport:
    """Its texts, attributes and written answers. Without ids, rows go by their line numbers."""
    texts = Spool()
    file = read_records(data, options, known_to(catalog, Timeline(catalog.commits)), texts)
    columns = {c.key: c for c in file.roles.columns.values() if c.role != "label"}
    rest = file.lines.select(pl.coalesce("id", pl.col(LINE).cast(pl.String)))
    rest = rest.hstack(pl.DataFrame(file.attributes))
    for key, cells in file.labels.items():
        name, task = file.table.columns[key], catalog.tasks.get(file.roles.columns[key].key)
        counts = cells.drop_nulls().alias("cell").value_counts()
        if kind_of(task).is_written if task else are_written(name, counts):
            # No key has a space.
            columns[f"label {key}"] = Column(name, "label")
            rest = rest.with_columns(words_in(cells).alias(f"label {key}"))

    def batches() -> Iterator[pl.DataFrame]:
        done = 0
        with progress.step("Searching", texts.height) as advance:
            for batch in texts:
                yield batch.hstack(rest.slice(done, batch.height))
                done += batch.height
                advance(batch.height)

    return _scan(file.table.name, batches(), columns, finder, file.warnings)


def _scan(
    source: str,
    batches: Iterable[pl.DataFrame],
    columns: Mapping[str, Column],
    finder: Finder,
    warnings: Sequence[str] = (),
) -> PiiReport:
    parts, ids = [_FINDINGS.to_frame()], [pl.Series(dtype=pl.String)]
    for batch in batches:
        ids.append(batch["id"])
        for key, column in ((key, each) for key, each in columns.items() if key in batch):
            found = find_in(batch[key], column.structured, finder).drop("mask")
            parts.append(_described(found, batch["id"], batch[key], column.name))
    everyone = pl.concat(ids).unique()
    finder.check_kept(everyone.alias("id"))
    # A file of votes shows a row once for each.
    order = (pl.col("id").str.len_bytes(), "id", "column", "start", "value")
    findings = pl.concat(parts).unique().sort(order)
    counts = findings.group_by("kind", "column").agg(pl.len(), pl.col("id").n_unique())
    counts = counts.sort("len", "kind", "column", descending=[True, False, False])
    return PiiReport(
        source=source,
        rows=len(everyone),
        matched_rows=findings["id"].n_unique(),
        counts=tuple(PiiCount(*line) for line in counts.iter_rows()),
        columns=tuple(column.name for column in columns.values()),
        kinds=finder.kinds,
        regions=finder.regions,
        cannot_find=CANNOT_FIND,
        warnings=(*warnings, *finder.warnings()),
        _findings=findings,
    )


def _described(found: pl.DataFrame, ids: pl.Series, cells: pl.Series, name: str) -> pl.DataFrame:
    # polars counts characters from a text's start for every slice, which is slow on long texts.
    indexes = found["index"].unique()
    texts = dict(zip(indexes, cells[indexes], strict=True))
    values = [texts[index][start:end] for index, start, end, _ in found.iter_rows()]
    return found.with_columns(
        id=ids[found["index"]], column=pl.lit(name), value=pl.Series(values, dtype=pl.String)
    ).select(_FINDINGS.names())
