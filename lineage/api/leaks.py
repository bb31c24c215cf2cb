"""Finding leaks, duplicates and shortcuts, and acting on them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, BinaryIO, Unpack

from lineage.api.base import Base, Data, StrPath
from lineage.formats.options import Names, ReadOptions, checked, names, of_corpus

if TYPE_CHECKING:
    from lineage.history.query.check_matches import MatchPage
    from lineage.history.records.checks import Check
    from lineage.leakage.acting.rereading import MatchedTexts
    from lineage.leakage.results import DupesReport, LeakReport
    from lineage.leakage.shortcuts.shortcuts import ShortcutReport
    from lineage.model.results import CommitResult

_COSINE, _TOP_K = 0.85, 10


class Leaks(Base):
    def leak(
        self,
        source: Data | Sequence[Data] = "HEAD",
        *,
        against: Data | Sequence[Data],
        threshold: float | None = None,
        raw: bool = False,
        exhaustive: bool | None = None,
        max_pairs: int | None = None,
        contained: bool = True,
        semantic: bool | str = False,
        cosine: float = _COSINE,
        top_k: int = _TOP_K,
        bring: Names = (),
        where: str | None = None,
        cluster: str | None = None,
        clean_corpus: StrPath | None = None,
        accepted: StrPath | None = None,
        accept: bool = False,
        corpus_id: Names = (),
        corpus_text: Names = (),
        corpus_label: str | None = None,
        corpus_format: str | None = None,
        corpus_sheet: str | None = None,
        corpus_encoding: str | None = None,
        corpus_delimiter: str | None = None,
        corpus_quotes: bool | None = None,
        corpus_header: bool | None = None,
        **reading: Unpack[ReadOptions],
    ) -> LeakReport:
        """The rows of a version, table or some files that also stand in a corpus, perhaps edited.

        Rows are also found inside longer documents, and corpus texts inside longer rows, unless
        `contained` is False.

        `clean_corpus` is a folder, to which the corpus is written without the records that match.
        `accepted` is a file of matches that `failures` passes over; `accept` adds this run's to it.

        A corpus is a file, folder, glob, table, version or another store. `exhaustive` compares
        everything if True, searches buckets if False, and by default takes whichever is cheaper.
        `semantic` is True for the default model, or names one. `cluster` is a Dask scheduler.
        `threshold` is 0.3 and `max_pairs` 2,000,000 unless given.
        """
        from lineage.leakage.running import run_leak
        from lineage.leakage.settings import settings_of

        settings = settings_of(
            reading,
            semantic,
            cosine,
            top_k,
            threshold=threshold,
            raw=raw,
            max_pairs=max_pairs,
            contained=contained,
            where=where,
        )
        return run_leak(
            self._catalog(),
            (source, reading),
            (against, of_corpus(locals())),
            settings,
            bring=list(dict.fromkeys(names(bring))),
            exhaustive=exhaustive,
            cluster=cluster,
            clean_corpus=clean_corpus,
            accepted=accepted,
            accept=accept,
            store=self.path,
        )

    def dupes(
        self,
        source: Data = "HEAD",
        *,
        across: str | None = None,
        threshold: float | None = None,
        raw: bool = False,
        exhaustive: bool | None = None,
        max_pairs: int | None = None,
        contained: bool = False,
        semantic: bool | str = False,
        cosine: float = _COSINE,
        top_k: int = _TOP_K,
        where: str | None = None,
        cluster: str | None = None,
        **reading: Unpack[ReadOptions],
    ) -> DupesReport:
        """The rows of a version, file or table that repeat each other, perhaps edited.

        With `across`, only pairs that differ in that column, such as train against test.
        `contained` also finds the rows that stand inside longer ones.
        """
        from lineage.leakage.dupes import find_dupes
        from lineage.leakage.inputs.dataset import load_dataset
        from lineage.leakage.search.parallel.dask_workers import workers_at
        from lineage.leakage.settings import settings_of

        settings = settings_of(
            reading,
            semantic,
            cosine,
            top_k,
            threshold=threshold,
            raw=raw,
            max_pairs=max_pairs,
            contained=contained,
            where=where,
        )
        dataset = load_dataset(self._catalog(), source, where, reading, names(across))
        with workers_at(cluster) as running:
            return find_dupes(dataset, settings, across, exhaustive, running, self.path)

    def export_clean(
        self,
        report: LeakReport,
        target: StrPath | BinaryIO,
        source: Data | Sequence[Data] | None = None,
        **reading: Unpack[ReadOptions],
    ) -> int:
        """Write the rows that were checked and did not match, and return how many they are.

        After a check of a file or table, give it again as `source`, with the same reading options.
        For several files, `target` is a folder.
        """
        from lineage.leakage.acting import clean_rows

        return clean_rows.export_clean(self._store, report, target, source, reading)

    def remove_leaked(
        self,
        report: LeakReport,
        *,
        reason: str | None = None,
        message: str | None = None,
        dry_run: bool = False,
        override_lock: str | None = None,
    ) -> CommitResult:
        """Commit the removal of the matched rows. The default `reason` names the corpus.

        A row whose text was edited after the checked version is kept, with a warning.
        """
        from lineage.leakage.acting.removal import remove_leaked

        return self._write(
            lambda t: remove_leaked(t, report, reason), message, dry_run, override_lock
        )

    def record_check(
        self, report: LeakReport, *, message: str | None = None, dry_run: bool = False
    ) -> Check:
        """Keep a check of a version in the store, where `show` lists it. It takes no number."""
        from lineage.leakage.acting.checks import record

        return self._write(lambda t: record(t, report), message, dry_run)

    def matched_texts(self, matches: MatchPage) -> MatchedTexts:
        """Both texts of each of `check_matches`, from corpora that are there and unchanged."""
        from lineage.leakage.acting.rereading import matched_texts

        return matched_texts(self._catalog(), matches)

    def shortcuts(
        self,
        source: str | Data = "HEAD",
        *,
        where: str | None = None,
        **reading: Unpack[ReadOptions],
    ) -> ShortcutReport:
        """Whether order, time, text length or an attribute predicts the label beyond chance.

        `source` is a version, file or table. `task` names the label, where there are several.
        """
        from lineage.leakage.shortcuts.rows import labelled_rows
        from lineage.leakage.shortcuts.shortcuts import find_shortcuts

        return find_shortcuts(labelled_rows(self._catalog(), source, checked(reading), where))
