"""The corpora, streamed in blocks: files, folders, globs, tables and other stores."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import polars as pl
from xxhash import xxh3_128

from lineage.errors import InputError, UsageError, counted, listed
from lineage.formats.columns.known import Known
from lineage.formats.options import ReadOptions
from lineage.leakage.inputs.corpus_files import files_in, files_matching
from lineage.leakage.inputs.reading import Input, file_input, version_input
from lineage.model.results import FileReading
from lineage.store.catalog import Catalog
from lineage.store.store import Store


@dataclass
class CorpusStream:
    """One corpus. What it says of its rows is complete once `batches` has been read through."""

    name: str
    shards: list[Input]
    warnings: list[str] = field(default_factory=list)
    rows: int = 0
    content_hash: str = ""

    def batches(self) -> Iterator[pl.DataFrame]:
        """An `Input`'s batches, with the name of their file in `corpus`."""
        digests = {name: (xxh3_128(), xxh3_128()) for name in ("id", "text", "label")}
        empty = 0
        for shard in self.shards:
            before = self.rows, empty
            for batch in shard.batches():
                for name, (lengths, contents) in digests.items():
                    cells = batch[name].fill_null("")
                    lengths.update(cells.str.len_bytes().to_numpy().astype("<u8").tobytes())
                    contents.update(cells.str.join("").cast(pl.Binary).item())
                self.rows += batch.height
                empty += int((batch["text"] == "").sum())
                yield batch.with_columns(corpus=pl.lit(shard.name))
            if 0 < self.rows - before[0] == empty - before[1]:
                raise _no_text(shard.name, self.rows - before[0])
        if not self.rows:
            raise _no_text(self.name, 0)
        if empty:
            self.warnings.append(
                f"The text is empty in {counted(empty, 'record')} of {self.name}, which can match "
                "nothing. If another column holds theirs, name both with --corpus-text."
            )
        parts = (digest.digest() for pair in digests.values() for digest in pair)
        self.content_hash = xxh3_128(b"".join(parts)).hexdigest()

    def unlike(self, own: Sequence[str]) -> Iterator[str]:
        """Warnings about shards whose texts are not in as many columns as the rows' `own`."""
        firsts = {shard.columns["text"]: shard.name for shard in reversed(self.shards)}
        for columns, name in firsts.items():
            if len(columns) != len(own):
                yield (
                    f"The rows' {listed(own)} are compared with {listed(columns)} of {name}, "
                    "joined as one text. To compare other columns, use --text and --corpus-text."
                )
            elif len(firsts) > 1 and columns != self.shards[0].columns["text"]:
                yield f"The texts of {name} are read from {listed(columns)}."

    def reading(self) -> FileReading:
        return FileReading(self.name, self.rows, self.shards[0].columns)


def _no_text(name: str, records: int) -> InputError:
    return InputError(
        f"{name} has no text to compare with, in {counted(records, 'record')}",
        "If another column holds the texts, name it with --corpus-text.",
    )


def open_corpora(
    against: Any, catalog: Catalog, options: ReadOptions, bring: Sequence[str]
) -> list[CorpusStream]:
    given = against if isinstance(against, list | tuple) else [against]
    if not given:
        raise UsageError("there is no corpus to compare with", "Name one with --against.")
    return [open_corpus(each, catalog, options, bring) for each in given]


def open_corpus(
    given: Any, catalog: Catalog, options: ReadOptions, bring: Sequence[str]
) -> CorpusStream:
    """Every shard's header is read now, so that a missing column stops the run before it starts."""

    def opened(data: Any) -> Input:
        return file_input(data, options, Known(), bring, "--corpus-")

    if not isinstance(given, str | os.PathLike):
        table = opened(given)
        return CorpusStream(table.name, [table])
    name = os.fspath(given)
    path = Path(name)
    if name and path.is_dir():
        other = Store.locate(path).catalog()
        if other.commits:
            return CorpusStream(
                name, [version_input(name, other, other.commits[-1], options, bring)]
            )
        files, warnings = files_in(path, any_name="format" in options)
        return CorpusStream(name, [opened(file) for file in files], warnings)
    if name == "-" or (name and path.exists()):
        file = opened(name)
        return CorpusStream(file.name, [file])
    if commit := catalog.find(name):
        return CorpusStream(name, [version_input(name, catalog, commit, options, bring)])
    files, warnings = files_matching(name, any_name="format" in options)
    return CorpusStream(name, [opened(file) for file in files], warnings)
