"""The rows, or some of the corpus, in the form in which they are searched."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from lineage.leakage.arrays import Array
from lineage.leakage.inputs.normalizing import normalized
from lineage.leakage.search.contained.letters import Letters
from lineage.leakage.search.templates import Templates


def compared(texts: pl.Series, raw: bool) -> pl.Series:
    return texts if raw else normalized(texts)


def plain_records(texts: pl.Series) -> pl.DataFrame:
    """Records that have a text and nothing else."""
    nothing = pl.lit([], pl.List(pl.String))
    return texts.to_frame("text").with_columns(support=nothing, document="text")


@dataclass(frozen=True)
class Records:
    """Each record's `needle` is looked for in the other side's `document`.

    `given` has `text`, `support` and `document` as they were read. `lines` has `text` and
    `document` as they are compared, the `needle`, which is the text without its template, and where
    that is in its own document, from `first_byte` to `end_byte`.
    """

    given: pl.DataFrame
    lines: pl.DataFrame

    @classmethod
    def of(cls, given: pl.DataFrame, texts: pl.Series, templates: Templates, raw: bool) -> Self:
        """`texts` are the given ones as they are compared."""
        documents = texts
        if len(fuller := (given["document"] != given["text"]).arg_true()):
            documents = texts.clone().scatter(fuller, compared(given["document"][fuller], raw))
        lines = pl.DataFrame(
            {"text": texts, "document": documents, "needle": templates.trimmed(texts)}
        )
        byte = np.zeros(lines.height, np.int64)
        if len(parts := (lines["needle"] != documents).arg_true()):
            found = (
                lines[parts]
                .select(pl.col("document").str.find(pl.col("needle"), literal=True))
                .to_series()
            )
            byte[parts] = found.fill_null(0)
            # A text that was joined from several columns may not be in its document in one piece.
            broken = parts.filter(found.is_null())
            lines = lines.with_columns(lines["needle"].clone().scatter(broken, documents[broken]))
        ends = byte + lines["needle"].str.len_bytes().to_numpy()
        return cls(given, lines.with_columns(first_byte=byte, end_byte=ends))

    def __len__(self) -> int:
        return self.lines.height

    def __getitem__(self, some: slice) -> Self:
        return type(self)(self.given[some], self.lines[some])

    @cached_property
    def sizes(self) -> Array:
        """Each document's bytes."""
        return self.lines["document"].str.len_bytes().cast(pl.Int64).to_numpy()

    @cached_property
    def letters(self) -> Letters:
        return Letters(self.lines["document"])

    @cached_property
    def needles(self) -> tuple[Array, Array]:
        """Where each needle begins in its document, and its length, in letters."""
        names = "first_byte", "end_byte"
        starts, ends = (self.letters.of_bytes(self.lines[name].to_numpy()) for name in names)
        return starts, ends - starts
