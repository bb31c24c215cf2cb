"""Find which of the rows with one text each line of a file without ids is about.

The file may have been sorted again, and lines may have been deleted or edited. So the surest signs
are tried first: equal attributes, the same neighbours, equal labels, and last the order alone.
"""

from collections.abc import Sequence

import polars as pl

from lineage.errors import InputError, advice, counted, listed
from lineage.formats.records.reading import Records
from lineage.formats.tables.splits import SPLIT
from lineage.history.commit.rows.text_forms import DERIVED_ID, numbered
from lineage.model.hashing import comparable

# With a space, as no column's key has.
ATTRIBUTE, LABEL = "attribute ", "label "
_TEXT = "text_hash"
# Each annotator of a long file goes through the rows once.
_GROUP = [_TEXT, "voice"]
_ALIKE = [*_GROUP, "cells"]
# Among fewer other rows, a shuffled line may well have its old neighbours.
_NEIGHBOURS = 6
_ORDERED_SHARE = 0.9
_lines, _rows = pl.col("lines"), pl.col("rows")
_ALL, _ONE_EACH = pl.lit(True), (_lines == 1) & (_rows == 1)


def is_row_a_line(file: Records) -> bool:
    """Not so in a long file of votes, where a text stands once for every vote on it."""
    return not (file.table.layout or file.roles.details.keys() & {"annotator", "time"})


def cells_of(file: Records) -> pl.DataFrame:
    """Each line's text_hash, `record`, annotator's `voice`, attributes and labels."""
    lines = numbered([file]).select(_TEXT, "record", voice=pl.col("annotator").fill_null(""))
    voters = file.roles.vote_columns
    labels = {k if k in voters else file.roles.columns[k].key: v for k, v in file.labels.items()}
    return lines.with_columns(
        *(comparable(pl.lit(cells)).alias(ATTRIBUTE + k) for k, cells in file.attributes.items()),
        *(cells.alias(LABEL + key) for key, cells in labels.items()),
    )


class Pairing:
    """Pairs `lines` from `cells_of` with `rows`, which have an id, a position and such cells.

    `places` has the positions of the texts that are not repeated. Paired lines and rows are taken
    out of `lines` and `rows`.
    """

    def __init__(
        self,
        file: Records,
        lines: pl.DataFrame,
        rows: pl.DataFrame,
        places: pl.DataFrame,
        is_known: bool,
    ) -> None:
        self.file, self.given = file, lines
        shared = [name for name in lines.columns if name in rows.columns]
        self.attributes = [name for name in shared if name.startswith(ATTRIBUTE)]
        self.labels = [name for name in lines.columns if name.startswith(LABEL)]
        rows = _in_split(rows, file).join(lines.select(_GROUP).unique(), on=_TEXT).sort("position")
        rows = rows.with_columns(
            pl.lit(None, pl.String).alias(name) for name in self.labels if name not in shared
        )
        own = numbered([file]).select(_TEXT, "record", voice=pl.col("annotator").fill_null(""))
        earlier = places.filter(pl.col("record").fill_null(-1) < file.start).drop("record")
        anchors = own.join(earlier, on=_TEXT).unique(_GROUP, keep="first").sort("record")
        rises = anchors.select(pl.col("position").diff().over("voice") > 0).to_series().drop_nulls()
        self.is_ordered = is_known or rises.all()
        self.repeats_store = anchors.height * 2 >= own.height - lines.height and anchors.height > 0
        if anchors.height < _NEIGHBOURS or rises.sum() < _ORDERED_SHARE * len(rises):
            anchors = anchors.clear()
        self.lines = self._signs(_with_neighbours(lines, anchors, "record"))
        self.rows = self.all_rows = self._signs(_with_neighbours(rows, anchors, "position"))
        self.found = [lines.select("record", id=pl.lit(None, pl.String)).clear()]

    def run(
        self, kept: pl.Series, contested: pl.Series, earlier: pl.Series
    ) -> tuple[pl.DataFrame, pl.DataFrame]:
        """The `record` and `id` of the lines that have a row, and the lines that are new rows.

        Every line of a `kept` text is a row. Other files speak of the `contested` texts too, and
        `earlier` has a text's hash once for each row that it has ever had.
        """
        if not is_row_a_line(self.file):
            self._take(self.lines.join(self.rows.filter(pl.len().over(_ALIKE) == 1), on=_ALIKE))
        # Rows with ids of their own are not told apart by their order, but CoNLL has no ids.
        derived = pl.col("is_derived") | (pl.col("turn") == "0 of 1")
        derived |= pl.lit(bool(self.file.table.taggings))
        # That a vote equals a row's label does not make it that row's.
        if not self.file.of_votes:
            self._pair(["cells", "turn", "labels"], derived)
            self._pair(["cells", "neighbours", "all labels", "labels"], derived)
        self._pair(["cells", "neighbours"], derived)
        if not self.file.of_votes:
            self._pair(["cells", "labels"], derived, counts=_ALL)
        self._pair_in_order(["cells"], derived)
        self._refuse(self.lines.join(self.rows, on=_ALIKE, how="semi"))
        self._pair_edited(contested, earlier)
        self._join_copies(kept)
        found = pl.concat(self.found)
        return found, self.given.join(found, on="record", how="anti", maintain_order="left")

    def _signs(self, frame: pl.DataFrame) -> pl.DataFrame:
        # The file may spell a set as a|b, and the store as ["a","b"].
        words = (
            pl.col(name).str.extract_all(r"""[^\s,;|"'\[\]{}]+""").list.sort().list.join(" ")
            for name in self.labels
        )
        is_derived = pl.col("id").str.starts_with(DERIVED_ID) if "id" in frame.columns else True
        frame = frame.with_columns(
            cells=pl.struct(pl.lit(0), *map(comparable, map(pl.col, self.attributes))).hash(),
            labels=pl.struct(pl.lit(0), *words).hash(),
            is_derived=is_derived,
        )
        return frame.with_columns(
            (pl.col("labels") // 2**32).sum().over(*_ALIKE, "neighbours").alias("all labels"),
            turn=pl.format("{} of {}", pl.int_range(pl.len()), pl.len()).over(_ALIKE),
        )

    def _pair(
        self, signs: Sequence[str], where: pl.Expr = _ALL, counts: pl.Expr = _lines == _rows
    ) -> None:
        """Pair, in their order, lines and rows that agree in `signs`, if their `counts` allow."""
        keys = [*_GROUP, *signs]
        nth, count = pl.int_range(pl.len()).over(keys).alias("nth"), pl.len().over(keys)
        lines = self.lines.select(*keys, "record", nth, lines=count)
        rows = self.rows.with_columns(nth, rows=count).filter(where)
        self._take(lines.join(rows, on=[*keys, "nth"]).filter(counts))

    def _take(self, pairs: pl.DataFrame) -> None:
        self.found.append(pairs.select("record", "id"))
        self.lines = self.lines.join(pairs, on="record", how="anti", maintain_order="left")
        self.rows = self.rows.join(pairs, on=[*_GROUP, "id"], how="anti", maintain_order="left")

    def _pair_in_order(self, signs: Sequence[str], where: pl.Expr) -> None:
        """In a file that was sorted again, only where it makes no difference."""
        keys = [*_GROUP, *signs]
        outcomes = pl.struct("cells", "labels").n_unique().over(keys)
        doubtful = self.lines.filter(outcomes > 1)
        if not self.is_ordered:
            where &= ~pl.struct(keys).is_in(doubtful.select(pl.struct(keys)).to_series().implode())
        self._pair(signs, where, _lines >= _rows if signs else _lines == _rows)
        if count := doubtful.join(self.lines, on="record", how="anti").height:
            self.file.notes.append(
                f"Found the rows of {counted(count, 'line')} in {self.file.table.name} by their "
                "order, as their texts are repeated."
            )

    def _pair_edited(self, contested: pl.Series, earlier: pl.Series) -> None:
        """In a file with all of a text's rows, a line that is like none of them is an edit."""
        ever = pl.concat([earlier.value_counts(), self.all_rows.unique("id")[_TEXT].value_counts()])
        shown = self.given.group_by(_GROUP).len().join(ever.group_by(_TEXT).max(), on=_TEXT)
        whole = shown.filter(pl.col("len") >= pl.col("count"))
        whole = whole.filter(~pl.col(_TEXT).is_in(contested.implode()))
        rest = self.lines
        self.lines = rest.join(whole, on=_GROUP, how="semi", maintain_order="left")
        self.lines = self.lines.join(self.all_rows, on=_ALIKE, how="anti", maintain_order="left")
        rest = rest.join(self.lines, on="record", how="anti")
        self.rows = self.rows.filter(~pl.col("is_edited"))
        self._pair(["neighbours"], counts=_ONE_EACH)
        for name in self.attributes:
            self._pair([name], counts=_ONE_EACH)
        self._pair([], counts=_ONE_EACH)
        if self.repeats_store:
            self._pair_in_order([], _ALL)
            lines, rows = (each.group_by(_GROUP).len() for each in (self.lines, self.rows))
            self._refuse(self.lines.join(lines.join(rows, on=[*_GROUP, "len"]), on=_GROUP))
        self.lines = pl.concat([self.lines, rest]).sort("record")

    def _join_copies(self, kept: pl.Series) -> None:
        """A line that only repeats another is about the same row."""
        if is_row_a_line(self.file):
            copies = self.lines.filter(~pl.col(_TEXT).is_in(kept.implode()))
            self._take(copies.join(self.all_rows.unique(_ALIKE, keep="first"), on=_ALIKE))
        else:
            self._refuse(self.lines.join(self.all_rows, on=_GROUP, how="semi"))

    def _refuse(self, lines: pl.DataFrame) -> None:
        if lines.height:
            first = lines.sort("record").head(1)
            rows = self.all_rows.join(first, on=_GROUP, how="semi")["id"].sort()
            raise InputError(
                f"{self.file.place(first['record'][0] - self.file.start)}: this text is that of "
                f"the rows {listed(rows)}, and nothing in the file shows which is meant",
                advice("Add an id column, or name it with {--id}.", "An export has the rows' ids."),
            )


def _in_split(rows: pl.DataFrame, file: Records) -> pl.DataFrame:
    """Without the rows of other splits than the one that the file is named for."""
    if not file.table.split or ATTRIBUTE + SPLIT not in rows.columns:
        return rows
    return rows.filter((pl.col(ATTRIBUTE + SPLIT) == file.table.split).fill_null(True))


def _with_neighbours(frame: pl.DataFrame, anchors: pl.DataFrame, by: str) -> pl.DataFrame:
    """Adds the positions of the `anchors` before and after each line, in the order of `by`."""
    if anchors.is_empty():
        return frame.with_columns(neighbours=pl.lit(None, pl.String))
    marks = anchors.select("voice", by, anchor="position")
    anchor = pl.col("anchor")
    sides = (each.fill_null(-1) for each in (anchor.forward_fill(), anchor.backward_fill()))
    both = pl.concat([frame, marks], how="diagonal").sort(by, maintain_order=True)
    both = both.with_columns(neighbours=pl.format("{} {}", *sides).over("voice"))
    return both.filter(anchor.is_null()).drop("anchor")
