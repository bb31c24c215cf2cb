"""Signs that a file, though it can be read, does not say what its author meant."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import polars as pl

from lineage.errors import counted, listed, quoted
from lineage.formats.known import Known
from lineage.formats.options import ReadOptions, column_options
from lineage.formats.table import Table
from lineage.formats.usual_names import QUESTIONS
from lineage.model.columns import LINE, column_key

if TYPE_CHECKING:
    from lineage.formats.records import Records

_SAMPLED_ROWS = 2000
_MOST_LABELS = 30
_ERRORS = ("#NAME?", "#N/A", "#REF!", "#VALUE!", "#DIV/0!", "#NUM!", "#NULL!", "#ERROR!")


def doubts(file: "Records", known: Known, options: ReadOptions) -> Iterator[str]:
    roles, header = file.roles, file.table.columns
    named = {column_key(name) for name in column_options(options)}
    new = [k for k in roles.keys("attribute") if k not in named and known.named(k) is None]
    if layout := file.table.layout:
        unsure = [header[key] for key in new if key in layout.unsure]
        if unsure and not options.get("label"):
            yield (
                f"This export does not tell answers from data, and took {listed(unsure)} for "
                "data. Name every question with --label, or export as JSON."
            )
        guessed = [
            header[k]
            for k in file.labels
            if k in layout.unsure and k not in named and k not in QUESTIONS
        ]
        if guessed and not known.with_role("label"):
            yield (
                f"This export does not tell answers from data, and took {listed(guessed)} for "
                "answers. If that is wrong, pass it as --attribute."
            )
    elif (roles.vote_columns or not file.labels) and (
        voters := _like_votes(file, new[:100], known)
    ):
        everyone = ",".join(header[key] for key in [*roles.vote_columns, *voters])
        yield (
            f"{listed(header[key] for key in voters)} may each hold an annotator's labels. "
            f"To read them as votes, pass --vote-columns {everyone}. "
            "If each is a question of its own, name each with --label."
        )
    if _is_time_of_row(file, named):
        yield (
            f"{quoted(header[roles.details['time']])} is read as when each vote was cast, but "
            "never differs between the votes on a row. If it is the row's, pass --attribute."
        )


def _is_time_of_row(file: "Records", named: set[str]) -> bool:
    key = file.roles.details.get("time")
    if file.table.layout or key not in ("created_at", "date", "timestamp") or key in named:
        return False
    lines = file.lines.head(_SAMPLED_ROWS).drop_nulls("labelled_at")
    rows = lines.group_by("id").agg(pl.col("annotator", "labelled_at").n_unique())
    shared = rows.filter(pl.col("annotator") > 1)
    # One date for a whole round is common, and is the votes' own.
    return bool(
        shared.height
        and (shared["labelled_at"] == 1).all()
        and lines["labelled_at"].n_unique() > shared.height / 2 > 1
    )


def _like_votes(file: "Records", keys: list[str], known: Known) -> list[str]:
    """The columns that draw on the same few values as the votes, or as each other."""

    def values(cells: pl.Series) -> set[str]:
        return set(cells.head(_SAMPLED_ROWS).drop_nulls().unique())

    found = {key: values(file.attributes[file.roles.columns[key].key]) for key in keys}
    few = {key: each for key, each in found.items() if 0 < len(each) <= _MOST_LABELS}
    if file.roles.vote_columns:
        voted = set[str]().union(*map(values, file.labels.values()))
        return [key for key, each in few.items() if len(each & voted) * 2 >= len(each)]
    if known.column_names.get("vote_columns"):
        return list(few)
    return [
        key
        for key, each in few.items()
        if any(len(each & few[other]) * 2 > len(each | few[other]) for other in few if other != key)
    ]


def error_cells(batch: pl.DataFrame, keys: list[str]) -> Iterator[pl.DataFrame]:
    """The `LINE`, key and value of each cell in which a spreadsheet showed an error."""
    marked = batch.select(pl.col(keys).str.starts_with("#").any())
    for key in (column.name for column in marked if column.item()):
        cells = batch.filter(pl.col(key).is_in(_ERRORS))
        yield cells.select(LINE, key=pl.lit(key), value=pl.col(key))


def error_warnings(table: Table, found: list[pl.DataFrame]) -> Iterator[str]:
    if found and (cells := pl.concat(found)).height:
        line, key, value = cells.sort(LINE, maintain_order=True).row(0)
        yield (
            f"A spreadsheet's error stands in {counted(cells.height, 'cell')}, first as "
            f"{quoted(value)} in {quoted(table.columns[key])} ({table.place(line)}). "
            "A text that begins with = or - may have been run as a formula."
        )
