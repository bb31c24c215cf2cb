"""What every reader gives: batches of cells as text, and the line that each record came from."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self, TypeVar

import polars as pl

from lineage.errors import InputError, advice, quoted
from lineage.formats.tables.layout import Layout
from lineage.model.columns import LINE, column_key, is_pattern
from lineage.model.kind_registry import TaskKind
from lineage.model.tagging import Tagging
from lineage.model.wide import by_column, with_series

MAX_COLUMNS = 10_000
MAX_CELL_CHARACTERS = 64_000_000
MAX_NESTING = 100
# An empty cell takes as much memory as a short one, though a workbook or JSON spends nothing on it.
SPARE_CELLS, CELLS_A_VALUE = 10_000_000, 100
BATCH_ROWS = 32_768
BATCH_CHARACTERS = 16_000_000

T = TypeVar("T")


@dataclass(frozen=True)
class Table:
    """`columns` maps each key to its name in the file, which is empty for an unnamed column.

    A batch has `LINE` and a String column for each key, in which an empty cell is null.
    `unit` is what `LINE` counts. A labelling tool's export has a `layout`, and a line an answer.
    """

    name: str
    columns: dict[str, str]
    batches: Callable[[], Iterator[pl.DataFrame]]
    unit: str = "line"
    layout: Layout | None = None
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    # Where a workbook that we exported came from.
    origin: str | None = None
    # By key, the classes that the file numbers, in its order.
    classes: Mapping[str, Sequence[str]] = field(default_factory=dict)
    # By key, the kind of task that a column of labels has by the file's shape.
    kinds: Mapping[str, TaskKind] = field(default_factory=dict)
    # Whether a pair's answers came as `chosen` and `rejected`, and so in no order of their own.
    by_verdict: bool = False
    # The columns with lists, objects or booleans. `structured.value_of` reads their cells.
    structured: frozenset[str] = frozenset()
    # In a file that has types, the columns of nothing but numbers, and of nothing but strings.
    numbers: frozenset[str] = frozenset()
    strings: frozenset[str] = frozenset()
    # The keys that every JSON record has, where any empty cell was "", and where any was null.
    blanks: frozenset[str] = frozenset()
    nulls: frozenset[str] = frozenset()
    # Whether, without ids, every line is a row even where it only repeats another.
    keeps_repeats: bool = False
    # The split that the file is named for, where a commit goes by that.
    split: str | None = None
    # By key, the columns of spans that were read from tags, and the text that the tokens make.
    taggings: Mapping[str, Tagging] = field(default_factory=dict)
    tagged_text: str | None = None
    # Working columns of text that the batches have too, and that `Records.carried` keeps.
    carried: tuple[str, ...] = ()

    def place(self, line: int) -> str:
        return f"{self.name}, {self.unit} {line}"

    def renamed(self, names: Mapping[str, str]) -> Self:
        """With new names for the columns of these keys. All that is known of one follows it."""
        keys = {key: column_key(name) for key, name in names.items()}

        def among(old: frozenset[str]) -> frozenset[str]:
            return frozenset(keys.get(key, key) for key in old)

        def by_key(old: Mapping[str, T]) -> dict[str, T]:
            return {keys.get(key, key): value for key, value in old.items()}

        return replace(
            self,
            columns=by_key({key: names.get(key, name) for key, name in self.columns.items()}),
            batches=lambda: (batch.rename(keys) for batch in self.batches()),
            classes=by_key(self.classes),
            kinds=by_key(self.kinds),
            taggings=by_key(self.taggings),
            structured=among(self.structured),
            numbers=among(self.numbers),
            strings=among(self.strings),
            blanks=among(self.blanks),
            nulls=among(self.nulls),
        )


def keyed(names: Sequence[str], source: str) -> dict[str, str]:
    """A header as `Table.columns`."""
    if len(names) > MAX_COLUMNS:
        raise too_wide(source)
    columns: dict[str, str] = {}
    for number, name in enumerate(names, 1):
        key = column_key(name) or f"column_{number}"
        if key in columns:
            raise InputError(
                f"{source} has two columns named {quoted(name.strip())}",
                "Rename one. Case and spaces do not tell columns apart.",
            )
        if is_pattern(key) or not is_text(name):
            utf16 = advice("If the file is UTF-16, pass {--encoding utf-16}.")
            hint = utf16 if "\0" in key else "Rename it."
            raise InputError(f"{source}: a column cannot be named {quoted(name)}", hint)
        columns[key] = name.strip()
    return columns


def too_wide(source: str) -> InputError:
    return InputError(f"{source} has more than {MAX_COLUMNS:,} columns, which is the limit")


def most_cells(values: int) -> int:
    """The limit on rows times columns, for a table with so many values."""
    return SPARE_CELLS + CELLS_A_VALUE * values


def is_text(cell: str) -> bool:
    """JSON and Python can hold half of a character, which no file or table can."""
    return cell.isascii() or not any("\ud800" <= character <= "\udfff" for character in cell)


def chunks(records: Iterable[T], characters: Callable[[T], int]) -> Iterator[list[T]]:
    """Records in runs that make a batch: fewer where they are long."""
    chunk, size = [], 0
    for record in records:
        chunk.append(record)
        size += characters(record)
        if size >= BATCH_CHARACTERS or len(chunk) >= BATCH_ROWS:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk


def batch_of(rows: Sequence[tuple[int, Sequence[str]]], keys: Sequence[str]) -> pl.DataFrame:
    """Numbered rows of cells as a batch."""
    lines, cells = zip(*rows, strict=True)
    columns = zip(keys, zip(*cells, strict=True), strict=True)
    texts = (pl.Series(key, column, pl.String) for key, column in columns)
    return pl.DataFrame([*texts, pl.Series(LINE, lines, pl.Int64)])


def with_all(batch: pl.DataFrame, keys: Iterable[str]) -> pl.DataFrame:
    present = set(batch.columns)
    absent = (key for key in dict.fromkeys(keys) if key not in present)
    return batch.with_columns(pl.lit(None, pl.String).alias(key) for key in absent)


def within_limits(table: Table) -> Iterator[pl.DataFrame]:
    """The table's batches, up to one with a cell that is too long."""
    for batch in table.batches():
        for key in table.columns if batch.estimated_size() > MAX_CELL_CHARACTERS else ():
            if len(lines := batch[LINE].filter(batch[key].str.len_chars() > MAX_CELL_CHARACTERS)):
                raise too_long(table.place(lines[0]))
        yield batch


def too_long(place: str, hint: str | None = None) -> InputError:
    limit = f"the limit of {MAX_CELL_CHARACTERS:,} characters"
    return InputError(f"{place}: a cell is longer than {limit}", hint)


def too_deep(place: str) -> InputError:
    return InputError(f"{place}: JSON is nested deeper than the limit of {MAX_NESTING} levels")


def tidy(batch: pl.DataFrame) -> pl.DataFrame:
    """`batch` with empty cells as null, and without records that hold nothing."""
    keys = [key for key in batch.columns if key != LINE]
    cells, nulls = (
        [batch[key] for key in keys],
        pl.repeat(None, batch.height, dtype=pl.String, eager=True),
    )
    batch = with_series(
        batch,
        (
            column.zip_with(~is_empty, nulls)
            for column, is_empty in zip(cells, by_column(cells, lambda c: c == ""), strict=True)
            if is_empty.any()
        ),
    )
    # The first column nearly always settles it.
    doubtful = batch.filter(~_holds_anything(batch[keys[0]])) if keys else batch
    if doubtful.is_empty():
        return batch
    is_filled = doubtful[LINE].is_null()
    for found in by_column([doubtful[key] for key in keys], _holds_anything):
        if (is_filled := is_filled | found).all():
            return batch
    return batch.filter(~pl.col(LINE).is_in(doubtful[LINE].filter(~is_filled).implode()))


def _holds_anything(cells: pl.Series) -> pl.Series:
    return cells.to_frame().select(pl.first().str.strip_chars().fill_null("") != "").to_series()
