"""The corpora, as shards to stream: files, folders, globs, tables and other stores."""

import os
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from xxhash import xxh3_128

from lineage.errors import InputError, UsageError, counted, listed
from lineage.formats.columns.known import Known
from lineage.formats.options import ReadOptions
from lineage.leakage.arrays import utf8_of
from lineage.leakage.inputs.corpus_files import Stamp, files_in, files_matching
from lineage.leakage.inputs.fields import DOCUMENT, Use
from lineage.leakage.inputs.hints import CORPUS
from lineage.leakage.inputs.reading import Input, file_input, version_input
from lineage.model.columns import LINE
from lineage.model.results import FileReading
from lineage.store.catalog import Catalog
from lineage.store.store import Store

SHARD = "shard number"


@dataclass(frozen=True)
class ShardSummary:
    """What reading a shard showed. `empty` records had no text."""

    records: int
    empty: int
    content_hash: str
    columns: dict[str, tuple[str, ...]]
    joined: tuple[str, ...]
    notes: tuple[str, ...]


@dataclass(frozen=True)
class Shard:
    """One file, table or version. `number` is its place among those of all the corpora.

    A file has a `stamp`, and any machine that sees the file can `open` it.
    """

    name: str
    open: Callable[[], Input]
    stamp: Stamp | None = None
    number: int = 0

    def batches(self) -> Generator[pl.DataFrame, None, ShardSummary]:
        """An `Input`'s batches, with the shard's name in `corpus` and its number in `SHARD`."""
        source = self.open()
        digests = {name: (xxh3_128(), xxh3_128()) for name in ("id", DOCUMENT, "label")}
        records = empty = 0
        for batch in source.batches():
            # A corpus is not the user's to mend, so a record may lack its id.
            ids = batch["id"].fill_null(f"{source.unit} " + batch[LINE].cast(pl.String))
            batch = batch.with_columns(ids, corpus=pl.lit(self.name))
            for name, (lengths, contents) in digests.items():
                codes, edges = utf8_of(batch[name].fill_null(""))
                lengths.update(np.diff(edges).astype("<u8").tobytes())
                contents.update(codes.data)
            records += batch.height
            empty += int((batch["text"] == "").sum())
            yield batch.with_columns(pl.lit(self.number, pl.Int32).alias(SHARD))
        # A shard may be empty, but a lone line that is no known header was no header.
        if records == empty and (
            records or (source.names and not source.fields.wanted(source.names))
        ):
            raise source.no_text(
                f"no text to compare with, in {counted(records, 'record')}", CORPUS
            )
        parts = (digest.digest() for pair in digests.values() for digest in pair)
        content_hash = xxh3_128(b"".join(parts)).hexdigest()
        return ShardSummary(
            records, empty, content_hash, source.columns, source.joined, source.notes
        )


@dataclass(frozen=True)
class CorpusShards:
    """One corpus. `root` is the folder that its files' places are counted from."""

    name: str
    shards: Sequence[Shard]
    root: Path | None = None
    warnings: Sequence[str] = ()

    def summary(self, read: Sequence[ShardSummary]) -> ShardSummary:
        """Of the whole corpus. `read` is by the shards' numbers."""
        own = [read[shard.number] for shard in self.shards]
        if not any(each.records for each in own):
            raise InputError(f"{self.name} has no text to compare with, in 0 records")
        columns: dict[str, tuple[str, ...]] = {}
        for role, names in (item for each in own for item in each.columns.items()):
            columns[role] = tuple(dict.fromkeys([*columns.get(role, ()), *names]))
        hashes = "".join(each.content_hash for each in own)
        return ShardSummary(
            sum(each.records for each in own),
            sum(each.empty for each in own),
            hashes if len(own) == 1 else xxh3_128(hashes.encode()).hexdigest(),
            columns,
            own[0].joined,
            own[0].notes,
        )

    def reading(self, read: Sequence[ShardSummary]) -> FileReading:
        whole = self.summary(read)
        return FileReading(self.name, whole.records, whole.columns)

    def remarks(self, read: Sequence[ShardSummary], own: Sequence[str]) -> Iterator[str]:
        """The warnings about it. `own` are the columns that are joined into the rows' texts."""
        whole = self.summary(read)
        yield from whole.notes
        firsts = {read[shard.number].joined: shard.name for shard in reversed(self.shards)}
        for columns, name in firsts.items():
            if own and columns and len(columns) != len(own):
                yield (
                    f"The rows' {listed(own)} are compared with {listed(columns)} of {name}, "
                    "joined as one text. To compare other columns, use --text and --corpus-text."
                )
        yield from self.warnings
        if whole.empty:
            yield (
                f"No text was found in {counted(whole.empty, 'record')} of {self.name}, which can "
                "match nothing. If a column holds theirs, name it with --corpus-text."
            )


def open_corpora(
    against: Any, catalog: Catalog, options: ReadOptions, use: Use, bring: Sequence[str]
) -> list[CorpusShards]:
    given = against if isinstance(against, list | tuple) else [against]
    if not given:
        raise UsageError("there is no corpus to compare with", "Name one with --against.")
    corpora, count = [], 0
    for each in given:
        corpus = _corpus(each, catalog, options, use, bring)
        shards = [replace(shard, number=n) for n, shard in enumerate(corpus.shards, count)]
        corpora.append(replace(corpus, shards=shards))
        count += len(shards)
    return corpora


def _corpus(
    given: Any, catalog: Catalog, options: ReadOptions, use: Use, bring: Sequence[str]
) -> CorpusShards:
    read = partial(file_input, options=options, known=Known(), use=use, extras=bring, flag=CORPUS)

    def held(source: Input) -> CorpusShards:
        return CorpusShards(source.name, [Shard(source.name, lambda: source)])

    def file(path: Path, name: str | None = None) -> Shard:
        stamp = Stamp.of(path)
        return Shard(name or str(path), partial(_opened, read, name or str(path), stamp), stamp)

    if not isinstance(given, str | os.PathLike):
        return held(read(given))
    name = os.fspath(given)
    path = Path(name)
    if name and path.is_dir():
        other = Store.locate(path).catalog()
        if other.commits:
            return held(version_input(name, other, other.commits[-1], options, use, bring))
        files, warnings = files_in(path, options, CORPUS)
        return CorpusShards(name, list(map(file, files)), path.absolute(), warnings)
    if name != "-" and path.is_file():
        return CorpusShards(name, [file(path, name)], path.absolute().parent)
    if name == "-" or (name and path.exists()):
        return held(read(name))
    if commit := catalog.find(name):
        return held(version_input(name, catalog, commit, options, use, bring))
    files, warnings = files_matching(name, options, CORPUS)
    root = Path(*takewhile(lambda part: not set(part) & set("*?["), path.parts))
    return CorpusShards(name, list(map(file, files)), root.absolute(), warnings)


def _opened(read: Callable[[Any], Input], name: str, stamp: Stamp) -> Input:
    """Messages use the name that was typed, unless a worker's own folder gives it another sense."""
    stamp.require_unchanged()
    return read(name if Path(name).absolute() == stamp.path else stamp.path)
