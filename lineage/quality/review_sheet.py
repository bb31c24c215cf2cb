"""A review queue as a sheet that `commit --adjudicate` reads back."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import BinaryIO

import polars as pl

from lineage.errors import ConflictError, InputError, counted, listed, quoted
from lineage.formats import writers
from lineage.formats.files.targets import opened_target
from lineage.formats.readers import open_table
from lineage.formats.registry import FORMATS
from lineage.formats.tables.cells import trimmed
from lineage.formats.tables.usual_names import (
    DETAILS,
    ORIGIN,
    REVIEW_DISPUTED,
    REVIEW_OWN,
    REVIEW_PREFIX,
)
from lineage.history.query.in_words import label_in_words
from lineage.history.query.labelled_texts import LabelledTexts
from lineage.history.read.timeline import Timeline
from lineage.model.cell_words import cells_in_words
from lineage.model.columns import Task, column_key
from lineage.model.frames import among
from lineage.model.kind_registry import reads_as_stored
from lineage.model.origin import Origin
from lineage.store.catalog import Catalog
from lineage.store.commits import Commit

# What a spreadsheet changes when it opens a CSV file: formulas, leading zeros and long numbers.
_FRAGILE_ID = r"^([=+@]|-.*[^0-9]|0[0-9]+$|[0-9]{12,}$)"


@dataclass(frozen=True)
class ReviewSheet:
    """`waiting` has the ids of the whole queue, and `choices` the labels to choose from."""

    catalog: Catalog
    commit: Commit
    task: Task
    items: pl.DataFrame
    waiting: pl.Series
    choices: list[str]

    @cached_property
    def _names(self) -> dict[str, str]:
        """The sheet's own columns, under names that the store takes for nothing else."""
        columns = (*self.commit.body.columns, *self.catalog.commits[-1].body.columns)
        names = {}
        for own in (*REVIEW_OWN, "reason"):
            taken = {column.key for column in columns} | set(self.catalog.tasks)
            for role, earlier in self.catalog.column_names.items():
                taken.update(key for keys in earlier for key in keys if role != own)
            name = own
            while name in taken:
                name = REVIEW_PREFIX + name
            names[own] = name
        return names

    @cached_property
    def texts(self) -> LabelledTexts:
        timeline = Timeline.at(self.catalog, self.commit)
        events = timeline.events(self.items["id"]).filter(task=self.task.name)
        return LabelledTexts(timeline, events, self.task)

    @property
    def _origin(self) -> str:
        return Origin(self.commit.id, blank=True).written(self.commit.version)

    def cells(self) -> pl.DataFrame:
        cause = pl.element().str.replace("_", " ", literal=True)
        items = self._in_words()
        own = items.select(
            why=pl.col("why").list.eval(cause).list.join(", "),
            votes=pl.col("votes").list.eval(_vote_in_words()).list.join("\n").replace("", None),
            current_label="label",
            suggested="suggested",
        )
        why, *shown = (own[name].alias(self._names[name]) for name in REVIEW_OWN)
        cells = self.items["texts"]
        structured = {column.name for column in self.commit.body.columns if column.structured}
        texts = cells.struct.unnest() if cells.dtype == pl.Struct else ()
        empty = self.items["id"].clear(self.items.height)
        return pl.DataFrame(
            [
                self.items["id"],
                why,
                *(cells_in_words(each) if each.name in structured else each for each in texts),
                *items.select(pl.col("^disputed$").alias(REVIEW_DISPUTED)),
                *shown,
                empty.fill_null(self._origin).alias(ORIGIN),
                empty.alias(self.task.name),
                empty.alias(self._names["reason"]),
            ]
        )

    def _in_words(self) -> pl.DataFrame:
        """`items`, with each label as a person reads it and as `commit` reads it back."""
        if reads_as_stored(self.task.kind):
            return self.items

        def words(id: str, label: str | None) -> str | None:
            return label_in_words(self.task, label, self.texts.of(id, label))

        lines = self.items.select("id", "label", "votes").rows()
        votes = [[v | {"label": words(id, v["label"])} for v in own] for id, _, own in lines]
        items = self.items.with_columns(
            label=pl.Series([words(id, label) for id, label, _ in lines], dtype=pl.String),
            votes=pl.Series(votes, dtype=self.items["votes"].dtype),
        )
        if "disputed" not in items.columns:
            return items
        disputed = [
            "\n".join(
                f"{words(id, label)}: {support} of {cast}"
                for label, support, cast in map(dict.values, parts)
            )
            for id, parts in items.select("id", "disputed").rows()
        ]
        return items.with_columns(disputed=pl.Series(disputed, dtype=pl.String).replace("", None))

    def write(self, target: str | os.PathLike[str] | BinaryIO) -> tuple[str, ...]:
        format, cells = writers.output_format(target), self.cells()
        if isinstance(target, str | os.PathLike):
            self._refuse_losing_decisions(Path(target))
        if format == "xlsx":
            from lineage.formats.xlsx.writer import Form, write_form

            choices = [label for label in self.choices if label != self.task.abstain]
            form = Form(cells.columns[-2:], choices, only_choices=bool(self.task.labels))
            with opened_target(target) as file:
                write_form(cells.drop(ORIGIN), file, form, self._origin)
        elif FORMATS[format].runs_formulas:
            # An id must come back as it is, so it alone is never escaped.
            shown = writers.escaped(cells[:, 1:-2])
            writers.write_rows([pl.DataFrame([cells["id"], *shown, *cells[:, -2:]])], target)
        else:
            writers.write_rows([cells], target)
        return tuple(self._warnings(format))

    def _warnings(self, format: str) -> Iterator[str]:
        ids = self.items["id"]
        if FORMATS[format].runs_formulas and len(
            fragile := ids.filter(ids.str.contains(_FRAGILE_ID))
        ):
            yield (
                f"A spreadsheet that opens this file would change {counted(len(fragile), 'id')}, "
                f"such as {quoted(fragile[0])}. For a spreadsheet, write .xlsx."
            )
        if (reason := self._names["reason"]) not in DETAILS["reason"]:
            yield f"Commit this sheet with --reason-column {reason}."

    def _refuse_losing_decisions(self, path: Path) -> None:
        if not path.is_file():
            return
        key, filled = column_key(self.task.name), [pl.DataFrame(schema={"id": pl.String})]
        try:
            table, _ = open_table(path, {})
            if {"id", key, self._names["why"]} <= set(table.columns):
                filled += (
                    b.filter(trimmed(b[key]).is_not_null()).select("id") for b in table.batches()
                )
        except InputError:
            return  # whatever it is, it is no sheet that could be committed
        if len(ids := among(pl.concat(filled), self.waiting)["id"]):
            raise ConflictError(
                f"{path} holds decisions on rows that are still waiting: {listed(ids, len(ids))}",
                "Commit it with --adjudicate first, or write to another file.",
            )


def _vote_in_words() -> pl.Expr:
    annotator, label, kind, guideline, reason = (
        pl.element().struct.field(name)
        for name in ("annotator", "label", "kind", "guideline", "reason")
    )
    verb = kind.replace_strict({"vote": ": ", "set": " set ", "adjudication": " decided "})
    parts = (annotator.fill_null("no name"), verb, label, " (" + guideline + ")", " – " + reason)
    runs = pl.concat_str(parts, ignore_nulls=True).rle().struct
    times = pl.when(runs.field("len") > 1).then(pl.format(" ({} votes)", runs.field("len")))
    return pl.concat_str(runs.field("value"), times, ignore_nulls=True)
