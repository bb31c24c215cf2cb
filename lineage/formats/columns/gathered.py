"""Labels that are not one to a cell: several votes in a cell, or a column for each class."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import polars as pl

from lineage.errors import InputError, quoted
from lineage.formats.tables.table import Table
from lineage.model import vote_cells
from lineage.model.columns import LINE
from lineage.model.label_cells import dumped
from lineage.model.labels import BadLabelError

Shape = Literal["votes", "vote_counts", "label_columns"]

# A line's votes. Those without a name have no annotator.
VOTES = pl.Schema({"index": pl.UInt32, "annotator": pl.String, "cell": pl.String})
_ON, _OFF = ("1", "1.0", "true", "yes", "y", "t", "x"), ("0", "0.0", "false", "no", "n", "f")
_GAPS = ("NA", "NaN", "nan")
# What columns such as `votes_pos` and `votes_neg` have beside the names of their classes.
_AFFIX = r"(?:labels?|class|votes?|counts?|num|n)"
_NO_LABEL = ("-", "-1")


@dataclass(frozen=True)
class Gathered:
    """The columns that together fill one task, and the option that names their `shape`.

    `names` is the column that lists the votes' annotators, which may be the votes' own.
    """

    shape: Shape
    keys: tuple[str, ...]
    names: str | None = None

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys([*self.keys, *filter(None, [self.names])]))

    @property
    def has_votes(self) -> bool:
        return self.shape != "label_columns"

    def classes(self, table: Table) -> list[str]:
        """The class that each column is for, if the columns are classes."""
        if self.shape == "votes" or (self.has_votes and len(self.keys) == 1):
            return []
        return without_affix([table.columns[key] or key for key in self.keys])

    def votes(
        self, table: Table, cells: pl.DataFrame, separator: str | None = None
    ) -> pl.DataFrame:
        """`VOTES` of these trimmed cells, a line a vote, with the index of the cells' line."""
        if classes := self.classes(table):
            parts = [_counted(table, cells, *each) for each in zip(self.keys, classes, strict=True)]
        else:
            parts = [self._listed(table, cells, key, separator) for key in self.keys]
        votes = pl.concat(parts).filter(pl.col("times") > 0).sort("index", maintain_order=True)
        each = votes.with_columns(pl.col("cell").repeat_by("times")).explode("cell")
        return each.select(VOTES.names()).cast(VOTES)

    def _listed(
        self, table: Table, cells: pl.DataFrame, key: str, separator: str | None
    ) -> pl.DataFrame:
        names = pl.lit(None, pl.String) if self.names in (None, key) else pl.col(self.names)
        cell = pl.col(key).replace(_GAPS, None)
        lines = cells.select(LINE, said=cell, names=names).with_row_index().drop_nulls("said")
        distinct = lines.unique(["said", "names"], keep="first", maintain_order=True)
        mark = vote_cells.mark_of(distinct["said"], separator) if len(self.keys) == 1 else "\0"
        found = []
        for index, line, said, who in distinct.iter_rows():
            try:
                votes = vote_cells.votes_in(said, mark, self.shape == "vote_counts", who)
            except BadLabelError as error:
                raise _placed(table, line, key, error) from None
            found += [(index, *vote) for vote in votes]
        schema = {"first": pl.UInt32, "annotator": pl.String, "cell": pl.String, "times": pl.Int64}
        read = pl.DataFrame(found, schema, orient="row")
        firsts = lines.select("index", first=pl.col("index").first().over("said", "names"))
        return firsts.join(read, on="first", maintain_order="left_right").drop("first")

    def marked(self, table: Table, cells: pl.DataFrame) -> pl.Series:
        """The list of the classes that each line marks, or null where all its cells are empty.

        Jigsaw's test labels have -1 for every class of a row that was not scored.
        """
        is_unscored = pl.all_horizontal(pl.col(self.keys) == "-1").fill_null(False)
        cells = cells.with_columns(pl.when(~is_unscored).then(pl.col(key)) for key in self.keys)
        flags = pl.DataFrame([flags_in(cells[key]) for key in self.keys])
        for key in self.keys:
            given = cells[key].replace(_GAPS, None)
            if len(bad := (flags[key].is_null() & given.is_not_null()).arg_true()):
                error = BadLabelError(
                    "", f"{quoted(given[bad[0]])} is not a mark", "Write 1 or 0 for each class."
                )
                raise _placed(table, cells[LINE][bad[0]], key, error)
        classes = zip(self.keys, self.classes(table), strict=True)
        names = pl.concat_list(pl.when(pl.col(key)).then(pl.lit(name)) for key, name in classes)
        is_filled = pl.any_horizontal(pl.all().is_not_null())
        return flags.select(pl.when(is_filled).then(names.list.drop_nulls())).to_series()


def flags_in(cells: pl.Series) -> pl.Series:
    """Each cell as true or false, or as null if it is neither."""
    meanings = dict.fromkeys(_ON, True) | dict.fromkeys(_OFF, False)
    return cells.str.to_lowercase().replace_strict(meanings, default=None, return_dtype=pl.Boolean)


def as_cells(lists: pl.Series) -> pl.Series:
    """Lists of classes, as the cells of a set."""
    joined = lists.list.join("\0")
    distinct = joined.drop_nulls().unique()
    cells = dumped(each.split("\0") if each else [] for each in distinct)
    return joined.replace(distinct, cells)


def without_affix(names: Sequence[str]) -> list[str]:
    for pattern in (rf"(?i)^{_AFFIX}[ _.:-]+(?=.)", rf"(?i)(?<=.)[ _.:-]+{_AFFIX}$"):
        found = [re.search(pattern, name) for name in names]
        if all(found) and len({each[0] for each in found if each}) == 1:
            return [re.sub(pattern, "", name) for name in names]
    return list(names)


def published_labels(cells: pl.Series, voted: pl.Series, classes: Sequence[str]) -> pl.Series:
    """A column of final labels, which may number `classes` and may have `-` for no label."""
    names: dict[str, str | None] = {mark: None for mark in _NO_LABEL if mark not in voted}
    if not any(name.isdecimal() for name in classes):
        names |= {str(number): name for number, name in enumerate(classes)}
    return cells.replace(names) if names else cells


def _counted(table: Table, cells: pl.DataFrame, key: str, name: str) -> pl.DataFrame:
    given, counts = cells[key].replace(_GAPS, None), {}
    for cell in given.drop_nulls().unique(maintain_order=True):
        try:
            counts[cell] = vote_cells.count_in(cell)
        except BadLabelError as error:
            raise _placed(table, cells[LINE].filter(given == cell)[0], key, error) from None
    times = given.replace_strict(counts, default=0, return_dtype=pl.Int64).to_frame("times")
    lines = times.with_row_index()
    return lines.select(
        "index", annotator=pl.lit(None, pl.String), cell=pl.lit(name), times="times"
    )


def _placed(table: Table, line: int, key: str, error: BadLabelError) -> InputError:
    name = quoted(table.columns[key] or key)
    return InputError(f"{table.place(line)}, in {name}: {error.message}", error.hint)
