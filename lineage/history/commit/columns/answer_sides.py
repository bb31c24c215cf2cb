"""Keep each answer of a pair on one side, in whichever order a file shows the two."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

import polars as pl

from lineage.formats.columns.roles import Roles
from lineage.formats.tables import preferences
from lineage.formats.tables.cells import joined_ids
from lineage.formats.tables.table import Table
from lineage.history.read.timeline import Timeline, reading_store
from lineage.history.records.masked_cells import exported_cells
from lineage.history.records.masked_exports import masks_shown
from lineage.model.batches import SHOWN_FIRST
from lineage.model.columns import column_key
from lineage.model.frames import aligned
from lineage.model.hashing import comparable
from lineage.model.kinds.preference import ANSWERS
from lineage.model.structured import canonical_cells

# An edited answer is known again by this many characters from each end.
_ENDS = 100
# Of 200. The answers of two unrelated pairs come to about 90.
_ALIKE = 130
_FIRST, _SECOND = (pl.col(f"{key} hash") for key in ANSWERS)


@dataclass
class Sides:
    """The order of each pair's answers: the store's, or else the first that a commit's files give.

    `tasks` are the names of the store's preference tasks.
    """

    timeline: Timeline
    tasks: Collection[str]
    _seen: list[pl.DataFrame] = field(default_factory=list)

    def in_order(self, table: Table, roles: Roles) -> Table:
        """`table` with each row's answers in that order, and its labels naming the same one.

        A new row with an id keeps the order in which its file letters them, as votes may count on
        that. Any other has them sorted, which says nothing of the winner and gives a pair one hash.
        """
        verdicts = [key for key, kind in table.kinds.items() if kind == "preference"]
        has_pairs = (self.tasks or verdicts) and set(roles.keys("text")) >= set(ANSWERS)
        # A returned sheet has been given the stored answers.
        if not has_pairs or SHOWN_FIRST in table.carried:
            return table
        tasks = set(map(column_key, self.tasks))
        labels = {key for key in roles.keys("label") if roles.columns[key].key in tasks}
        # Votes that share a cell, or are counted, change sides once they have been gathered.
        gathered = roles.gathered.columns if roles.gathered else []
        # `chosen` and `rejected` tell nothing of the order in which the answers were shown.
        carried = () if table.by_verdict else (SHOWN_FIRST,)

        def batches() -> Iterator[pl.DataFrame]:
            for batch in table.batches():
                cells = (
                    canonical_cells(batch[key]) if roles.columns[key].structured else batch[key]
                    for key in ANSWERS
                )
                answers = pl.DataFrame(cells).select(comparable(pl.all()).fill_null(""))
                is_sorted = table.by_verdict or not roles.id
                swaps = (answers[ANSWERS[0]] > answers[ANSWERS[1]]) & is_sorted
                if roles.id:
                    ids = joined_ids(batch, roles.id, roles.id_prefix).alias("id")
                    pairs = answers.select(ids, *_marks())
                    swaps = self._as_stored(pairs).fill_null(swaps)
                    swaps = self._as_first_seen(pairs, swaps)
                    if table.by_verdict:
                        swaps = self._as_decided(pairs, swaps)
                first = pl.when(swaps).then(pl.lit("b")).otherwise(pl.lit("a"))
                ordered = preferences.swapped(batch, swaps, {*labels, *verdicts})
                kept = batch.select(gathered)
                yield ordered.with_columns(*kept, *(first.alias(name) for name in carried))

        return replace(table, batches=batches, carried=(*table.carried, *carried))

    @cached_property
    def _stored(self) -> pl.DataFrame:
        """Each row's marks by its id, and again by the id that its file had, if it has a prefix."""
        lines = self.timeline.scan("texts", ANSWERS).select("id", *_marks())
        with reading_store():
            rows = lines.collect(engine="streaming").unique("id", keep="last", maintain_order=True)
        rows = pl.concat([rows, *self._masked(rows)])
        bare = rows.with_columns(pl.col("id").str.extract(r"(?s)\|(.*)")).drop_nulls("id")
        return pl.concat([rows.with_columns(least=0), bare.with_columns(least=_ALIKE)])

    def _masked(self, rows: pl.DataFrame) -> Iterator[pl.DataFrame]:
        """Those of `rows` that an export has masked, with the marks of what it showed."""
        for timeline, masks in masks_shown(self.timeline).lines:
            shown = rows.filter(pl.col("id").is_in(masks["id"].implode()))
            for key in ANSWERS:
                cells = exported_cells(timeline, masks, "texts", key)
                newest = [(id, own[0].masked) for id, own in cells.items()]
                answers = pl.DataFrame(newest, {"id": pl.String, key: pl.String}, orient="row")
                shown = shown.update(answers.select("id", *_marks([key])), on="id")
            yield shown

    def _as_decided(self, pairs: pl.DataFrame, swaps: pl.Series) -> pl.Series:
        """Two answers that read alike, as masks can make them, leave the stored winner as it is."""
        are_alike = pairs.select(_FIRST == _SECOND).to_series()
        for task in self.tasks if are_alike.any() else ():
            labels = self.timeline.labels(task, pairs["id"].filter(are_alike), ["label"])
            swaps |= are_alike & aligned(pairs["id"], labels)["label"].eq_missing("b")
        return swaps

    def _as_stored(self, pairs: pl.DataFrame) -> pl.Series:
        """Whether the stored row that fits each pair best has its answers the other way round."""
        swaps = pl.Series(dtype=pl.Boolean).clear(pairs.height)
        both = pairs.with_row_index().join(
            self._stored, on="id", suffix=" stored", maintain_order="left_right"
        )
        if both.is_empty():
            return swaps
        kept, crossed = _likeness(both, ANSWERS), _likeness(both, ANSWERS[::-1])
        fits = both.select("index", "least", swap=crossed > kept, tied=crossed == kept)
        fits = fits.with_columns(fit=pl.max_horizontal(kept, crossed))
        fits = fits.sort("fit", maintain_order=True).unique("index", keep="last")
        fits = fits.filter(pl.col("fit") >= pl.col("least"), ~pl.col("tied"))
        return swaps.scatter(fits["index"], fits["swap"])

    def _as_first_seen(self, pairs: pl.DataFrame, swaps: pl.Series) -> pl.Series:
        """`swaps`, but for the lines that show an earlier line's pair in the other order."""
        lines = pairs.select(
            pair=pl.struct("id", both=_FIRST.xor(_SECOND)).hash(),
            first=pl.when(swaps).then(_SECOND).otherwise(_FIRST),
        )
        first = pl.concat([*self._seen, lines]).unique("pair", keep="first")
        self._seen = [first]
        wanted = lines.select("pair").join(first, on="pair", maintain_order="left")["first"]
        return swaps ^ (wanted != lines["first"])


def _marks(keys: Collection[str] = ANSWERS) -> list[pl.Expr]:
    """Enough of each answer to tell it from the other, without holding whole texts."""
    marks = []
    for key in keys:
        answer = comparable(pl.col(key)).fill_null("")
        ends = answer.str.head(_ENDS) + answer.str.tail(_ENDS)
        marks += [answer.hash().alias(f"{key} hash"), ends.alias(key)]
    return marks


def _likeness(both: pl.DataFrame, order: tuple[str, ...]) -> pl.Series:
    """How well a file's answers fit the stored ones in this order."""
    from rapidfuzz import fuzz, process

    total = pl.zeros(both.height, eager=True)
    for key, other in zip(ANSWERS, order, strict=True):
        ends = process.cpdist(
            both[key].to_list(), both[f"{other} stored"].to_list(), scorer=fuzz.ratio
        )
        is_same = both[f"{key} hash"] == both[f"{other} hash stored"]
        total += pl.Series(ends) + 1000 * is_same.cast(pl.Int32)
    return total
