"""Writing a corpus again without the records that matched."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import NamedTemporaryFile

import polars as pl

from lineage.errors import InputError, UsageError, counted, listed
from lineage.formats.copies.less import can_copy, copy_less
from lineage.formats.files.names import suffix_of
from lineage.formats.files.targets import outside_stores
from lineage.formats.readers import file_format
from lineage.formats.writers import escaped, write_rows
from lineage.leakage.inputs.corpus import SHARD, CorpusShards, Shard
from lineage.leakage.inputs.corpus_files import Stamp
from lineage.leakage.pairs.briefs import SHOWN
from lineage.leakage.results import CleanCorpus, LeakReport
from lineage.leakage.search.parallel.workers import Workers, threads
from lineage.model import progress
from lineage.model.columns import LINE

_ABANDONED = re.compile(r"\.[0-9a-f]{32}\.tmp")


@dataclass(frozen=True)
class _Copy:
    shard: Shard
    format: str | None
    lines: Sequence[int]
    target: Path


class Cleaning:
    """Made before the search, so that a folder that will not do is refused at once.

    `rows` are the files of the rows, and `format` is the corpus's, if the user named it.
    """

    def __init__(
        self,
        corpora: Sequence[CorpusShards],
        folder: str | os.PathLike[str],
        rows: Iterable[str],
        format: str | None,
    ) -> None:
        self._name, self._format = Path(folder), format and format.lower()
        self._folder = outside_stores(Path(folder))
        self._listing = self._folder.parent / f"{self._folder.name}.removed.csv"
        self._shards = [shard for corpus in corpora for shard in corpus.shards]
        for corpus in corpora:
            if corpus.root is None:
                raise _cannot_copy(corpus.name)
        # `..` is taken out by the letter, since a shard may be a link to a file of another name.
        root = os.path.commonpath([os.path.normpath(str(corpus.root)) for corpus in corpora])
        paths = [shard.stamp.path for shard in self._shards if shard.stamp]
        self._targets = [self._folder / os.path.relpath(path, root) for path in paths]
        self._refuse_overwriting(corpora, [*paths, *map(Path, rows)])
        for shard in {suffix_of(shard.name): shard for shard in self._shards}.values():
            _copier(shard, self._format)

    def write(self, report: LeakReport, matched: pl.DataFrame, workers: Workers) -> CleanCorpus:
        """`matched` has a brief for each record that goes.

        The list of them is written last, so a folder that has no list beside it is unfinished.
        """
        lines = defaultdict(list, matched.group_by(SHARD).agg(LINE).iter_rows())
        copies = [
            _Copy(shard, self._format, lines[shard.number], target)
            for shard, target in zip(self._shards, self._targets, strict=True)
        ]
        try:
            self._prepare()
            with NamedTemporaryFile(dir=self._folder, prefix=".") as mark:
                stamps = [Stamp.of(Path(mark.name)), *(s.stamp for s in self._shards if s.stamp)]
                can_write = workers.see is None or workers.see(stamps)
        except OSError as error:
            raise InputError(f"{self._name} cannot be written: {error.strerror}") from None
        with (
            nullcontext(workers) if can_write else threads() as writers,
            progress.step(f"Writing {self._name}", len(copies)) as advance,
        ):
            for _ in writers.mapped(_write, copies):
                advance(1)
        gone = matched.select("corpus", "corpus_id", pl.col(LINE).alias("line"))
        gone = gone.with_columns(matched.select(SHOWN))
        write_rows([gone.with_columns(escaped(gone["text", "other_text"]))], self._listing)
        kept = sum(file.records for file in report.files) - matched.height
        listing = self._listing if self._name.is_absolute() else os.path.relpath(self._listing)
        return CleanCorpus(str(self._name), str(listing), len(copies), kept, matched.height)

    def warnings(self) -> list[str]:
        own = set(self._targets)
        foreign = (p for p in self._folder.rglob("*") if p.is_file() and p not in own)
        foreign = (path for path in foreign if own.isdisjoint(path.parents))
        places = (path.relative_to(self._folder).as_posix() for path in foreign)
        others = sorted(place for place in places if "/." not in f"/{place}")
        warning = (
            f"{self._name} also holds {counted(len(others), 'file')} that this run neither checked "
            f"nor wrote: {listed(others)}."
        )
        return [warning] if others else []

    def _prepare(self) -> None:
        self._listing.unlink(missing_ok=True)
        for folder in {self._folder, *(target.parent for target in self._targets)}:
            folder.mkdir(parents=True, exist_ok=True)
            for path in folder.iterdir():
                if _ABANDONED.fullmatch(path.name):  # by a run that was killed
                    path.unlink()

    def _refuse_overwriting(self, corpora: Sequence[CorpusShards], inputs: Sequence[Path]) -> None:
        if self._folder.exists() and not self._folder.is_dir():
            raise UsageError(f"{self._name} is a file", "Name a folder for the clean corpus.")
        if len(set(self._targets)) < len(self._targets):
            raise UsageError("a file is in two of the corpora", "Name each file once.")
        read = {path.resolve() for path in inputs}
        folders = {Path(c.name).resolve() for c in corpora if Path(c.name).is_dir()}
        folders |= {path for path in read if path.is_dir()}
        written = [self._listing.resolve(), *(target.resolve() for target in self._targets)]
        is_around = any(self._folder in path.parents for path in folders)
        if is_around or any(p in read or not folders.isdisjoint([p, *p.parents]) for p in written):
            raise UsageError(
                f"{self._name} would overwrite the files that are checked, or stand among them",
                "Name a folder of its own for the clean corpus.",
            )


def _copier(shard: Shard, named: str | None) -> Callable[[Sequence[int], Path], None]:
    opened = shard.open()
    assert opened.source is not None and opened.table is not None
    format = file_format(opened.source, named)
    if not can_copy(opened.source, format, opened.table):
        raise _cannot_copy(shard.name)
    return partial(copy_less, opened.source, format, opened.table)


def _write(copy: _Copy) -> None:
    assert copy.shard.stamp is not None
    _copier(copy.shard, copy.format)(copy.lines, copy.target)
    if not copy.shard.stamp.is_unchanged():
        if copy.target.is_file():
            copy.target.unlink()
        copy.shard.stamp.require_unchanged()


def _cannot_copy(name: str) -> UsageError:
    return UsageError(
        f"{name} cannot be written again as it is, less some records",
        "That takes JSON Lines, JSON, Parquet, CSV, TSV, a saved dataset or a folder of texts. "
        "For anything else, check it as the rows, and export the clean ones.",
    )
