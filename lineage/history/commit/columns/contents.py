"""Stored and incoming texts and labels, used to guess a column's role from its cells."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import polars as pl

from lineage.formats.columns.roles import Roles
from lineage.formats.tables import usual_names
from lineage.formats.tables.cells import joined_ids, trimmed
from lineage.formats.tables.table import Table
from lineage.history.read.timeline import Timeline
from lineage.model.columns import Role, column_key, keys_of

_SCHEMA = {"id": pl.String, "cell": pl.String}


@dataclass
class DatasetContents:
    """A `Contents`, which reads nothing until it is asked.

    `files` are the commit's, with the roles that names alone give their columns.
    """

    timeline: Timeline
    files: Sequence[tuple[Table, Roles]] = ()
    _classes: dict[tuple[int, str], pl.Series] = field(default_factory=dict)

    def cells(self, role: Role, beside: str, ids: pl.Series) -> pl.DataFrame:
        parts = [pl.DataFrame(schema=_SCHEMA)]
        if role == "label":
            events = self.timeline.lines("events", ids, columns=("id", "label"))
            parts.append(events.select("id", cell="label"))
        elif keys := keys_of(self.timeline.head.columns, "text"):
            texts = self.timeline.cells("texts", ids, keys)
            parts += (texts.select("id", cell=pl.col(key)) for key in keys)
        for number, key in self._surer(role, beside):
            table, roles = self.files[number]
            for batch in table.batches() if roles.id else ():
                cells = pl.DataFrame(
                    [joined_ids(batch, roles.id, roles.id_prefix), trimmed(batch[key])]
                )
                parts.append(cells.filter(pl.col("id").is_in(ids.implode())))
        return pl.concat(parts).drop_nulls()

    def classes(self, beside: str) -> pl.Series:
        parts = [self._stored["label"]]
        for number, key in self._surer("label", beside):
            if (number, key) not in self._classes:
                batches = self.files[number][0].batches()
                found = (trimmed(batch[key].unique()) for batch in batches)
                self._classes[number, key] = pl.concat([parts[0].clear(), *found])
            parts.append(self._classes[number, key])
        return pl.concat(parts).drop_nulls().unique()

    def stored_classes(self, task_key: str) -> pl.Series:
        names = [name for name in self._stored["task"].unique() if column_key(name) == task_key]
        return self._stored.filter(pl.col("task").is_in(names))["label"]

    def rows_with(self, text_hashes: pl.Series) -> pl.DataFrame:
        rows = self.timeline.rows().select("id", "text_hash")
        return rows.filter(pl.col("text_hash").is_in(text_hashes.implode()))

    def has_row(self, id: str) -> bool:
        return not self.timeline.rows(pl.Series("id", [id])).is_empty()

    @cached_property
    def _stored(self) -> pl.DataFrame:
        events = self.timeline.lines("events", columns=("task", "label"))
        return events.select("task", "label").drop_nulls().unique().sort("label")

    def _surer(self, role: Role, beside: str) -> Iterator[tuple[int, str]]:
        """A name that is not usual came from an option or the store, and is the surest of all."""
        tiers = usual_names.TEXTS if role == "text" else usual_names.LABELS
        weaker = [name for tier in tiers for name in tier][usual_names.rank(beside, tiers) :]
        for number, (_, roles) in enumerate(self.files):
            yield from ((number, k) for k in roles.keys(role) if k != beside and k not in weaker)
