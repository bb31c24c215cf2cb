"""A file as the records that it states: ids, texts, attributes, and labels with who gave them."""

from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Any

import polars as pl

from lineage.errors import InputError, listed, quoted
from lineage.formats.ahead import read_ahead
from lineage.formats.options import ReadOptions, names
from lineage.formats.readers import open_table
from lineage.formats.roles import Known, Roles, assign_roles
from lineage.formats.spool import Spool
from lineage.formats.table import Table
from lineage.formats.times import parse_times
from lineage.model import progress
from lineage.model.columns import LINE, column_key
from lineage.model.hashing import comparable, is_no_text, text_hashes
from lineage.model.records import SourceFile


@dataclass
class Records:
    """One line a record in `lines`, `attributes` and `labels`, which are aligned.

    `lines` has `LINE`, id (null in a file without ids), text_hash, annotator, guideline, reason and
    labelled_at. `attributes` has the store's keys and `labels` the file's. Texts are in the spool.
    """

    table: Table
    roles: Roles
    source: SourceFile
    of_votes: bool
    lines: pl.DataFrame
    attributes: dict[str, pl.Series]
    labels: dict[str, pl.Series]
    notes: list[str] = field(default_factory=list)

    def place(self, index: int) -> str:
        return self.table.place(self.lines[LINE][index])

    def ignore(self, key: str) -> None:
        """Leave out an attribute column."""
        del self.attributes[self.roles.columns.pop(key).key]
        self.roles.ignored.append(key)


def read_records(
    data: Any, options: ReadOptions, known: Known, texts: Spool, of_votes: bool = False
) -> Records:
    table, source = open_table(data, options)
    roles = assign_roles(table, options, known, of_votes)
    if not roles.id and not roles.keys("text"):
        raise InputError(
            f"{table.name} has neither an id column nor a text column",
            f"Its columns are {listed(table.columns.values(), most=20)}. "
            "Name them with --id and --text.",
        )
    with ThreadPoolExecutor(1) as pool:
        digest = pool.submit(source.sha256) if source else None
        cells, hashes = _read(table, roles, texts)
    name = PurePath(table.name).name
    records = Records(
        table,
        roles,
        SourceFile(name, digest.result() if digest else None, cells.height),
        of_votes or "annotator" in roles.details or bool(roles.vote_columns),
        _lines(table, roles, cells, hashes),
        {roles.columns[key].key: cells[key] for key in roles.keys("attribute")},
        {key: trimmed(cells[key]) for key in roles.keys("label")},
    )
    _drop_what_is_no_attribute(records, known, names(options.get("attribute")))
    return records


def trimmed(cells: pl.Series) -> pl.Series:
    cell = comparable(pl.col("cell").str.strip_chars())
    return cells.to_frame("cell").select(pl.when(cell != "").then(cell)).to_series()


def joined_ids(cells: pl.DataFrame, keys: Sequence[str]) -> pl.Series:
    """Several id columns are joined by `|`, escaped so that different ids never meet."""
    if len(keys) == 1:
        return trimmed(cells[keys[0]]).alias("id")
    parts = pl.DataFrame({key: trimmed(cells[key]) for key in keys})
    escaped = (pl.col(key).str.replace_all(r"[\\|]", r"\${0}").fill_null("") for key in keys)
    any_given = pl.any_horizontal(pl.all().is_not_null())
    return parts.select(id=pl.when(any_given).then(pl.concat_str(escaped, separator="|")))["id"]


def _read(table: Table, roles: Roles, texts: Spool) -> tuple[pl.DataFrame, pl.Series]:
    """Every column but the texts, which go to the spool, and the texts' hashes."""
    text_keys = {key: roles.columns[key].key for key in roles.keys("text")}
    others = [key for key in table.columns if key not in text_keys and key not in roles.ignored]
    schema = {LINE: pl.Int64()} | dict.fromkeys(others, pl.String())
    kept, hashes = [pl.DataFrame(schema=schema)], [pl.Series("text_hash", dtype=pl.Binary)]
    with progress.step(f"Reading {table.name}") as advance:
        for batch in read_ahead(table.batches()):
            kept.append(batch.select(list(schema)))
            text = batch.select(LINE, *(pl.col(key).alias(new) for key, new in text_keys.items()))
            texts.append(text)
            hashes.append(text_hashes(text, text_keys.values()))
            advance(batch.height)
    return pl.concat(kept, rechunk=True), pl.concat(hashes, rechunk=True)


def _lines(table: Table, roles: Roles, cells: pl.DataFrame, hashes: pl.Series) -> pl.DataFrame:
    lines = cells.select(LINE).with_columns(
        hashes,
        *(
            pl.lit(None, pl.String).alias(name)
            for name in ("id", "annotator", "guideline", "reason")
        ),
        labelled_at=pl.lit(None, pl.Datetime("us")),
    )

    def refuse_first(bad: pl.Series, message: str, hint: str) -> None:
        if bad.any():
            raise InputError(f"{table.place(lines[LINE].filter(bad)[0])}: {message}", hint)

    if roles.id:
        lines = lines.with_columns(joined_ids(cells, roles.id))
        refuse_first(lines["id"].is_null(), "the id is empty", "Give every row an id.")
    else:
        hint = "Without an id column a row is known by its text. Remove it, or name ids with --id."
        refuse_first(is_no_text(hashes), "the text is empty", hint)
    for detail, key in roles.details.items():
        values = trimmed(cells[key])
        if detail == "time":
            times = parse_times(values)
            bad = values.is_not_null() & times.is_null()
            refuse_first(
                bad,
                f"{quoted(values.filter(bad).first())} in {quoted(table.columns[key])} "
                "is not a time",
                "Write times as 2025-03-31 14:05, or leave the column out with --ignore.",
            )
            lines = lines.with_columns(labelled_at=times)
        else:
            lines = lines.with_columns(values.alias(detail))
    return lines


def _drop_what_is_no_attribute(records: Records, known: Known, asked: Iterable[str]) -> None:
    asked_keys = {column_key(name) for name in asked}
    header = records.table.columns
    for key in records.roles.keys("attribute"):
        column = records.roles.columns[key]
        cells = records.attributes[column.key]
        if key in asked_keys:
            continue
        if not header[key]:
            # Spreadsheets leave empty columns behind, and pandas writes its row numbers first.
            is_index = key == "column_1" and cells.str.contains("^[0-9]+$").all()
            if is_index or trimmed(cells).is_null().all():
                records.ignore(key)
        elif records.of_votes and known.with_role("text") and known.named(column.key) is None:
            records.ignore(key)
