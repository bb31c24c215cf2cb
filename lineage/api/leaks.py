"""Finding leaks, duplicates and shortcuts, and acting on them."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any, BinaryIO, Unpack, cast

from lineage.api.base import Base, Data, StrPath
from lineage.errors import UsageError
from lineage.formats.options import Names, ReadOptions, checked, names
from lineage.store.commits import Commit

if TYPE_CHECKING:
    from lineage.history.records.checks import Check
    from lineage.leakage.results import DupesReport, LeakReport, LeakSettings
    from lineage.leakage.search.parallel.workers import Workers
    from lineage.leakage.shortcuts.shortcuts import ShortcutReport
    from lineage.model.results import CommitResult

_COSINE, _TOP_K = 0.85, 10


class Leaks(Base):
    def leak(
        self,
        source: Data = "HEAD",
        *,
        against: Data | Sequence[Data],
        threshold: float | None = None,
        raw: bool = False,
        exhaustive: bool | None = None,
        max_pairs: int | None = None,
        contained: bool = False,
        semantic: bool | str = False,
        cosine: float = _COSINE,
        top_k: int = _TOP_K,
        bring: Names = (),
        where: str | None = None,
        cluster: str | None = None,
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
        """The rows of a version, file or table that also stand in a corpus, perhaps edited.

        A corpus is a file, folder, glob, table, version or another store. `exhaustive` compares
        everything if True, searches buckets if False, and by default takes whichever is cheaper.
        `semantic` is True for the default model, or names one. `cluster` is a Dask scheduler.
        `threshold` is 0.3 and `max_pairs` 2,000,000 unless given.
        """
        from lineage.leakage.inputs.corpus import open_corpus
        from lineage.leakage.inputs.dataset import load_dataset
        from lineage.leakage.leak import LeakCheck

        settings = _settings(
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
        given = against if isinstance(against, list | tuple) else [against]
        if not given:
            raise UsageError("there is no corpus to compare with", "Name one with --against.")
        options = {
            "id": corpus_id,
            "text": corpus_text,
            "label": corpus_label,
            "format": corpus_format,
            "sheet": corpus_sheet,
            "encoding": corpus_encoding,
            "delimiter": corpus_delimiter,
            "quotes": corpus_quotes,
            "header": corpus_header,
        }
        chosen = cast(ReadOptions, {k: v for k, v in options.items() if v not in (None, ())})
        catalog, bring = self._catalog(), list(dict.fromkeys(names(bring)))
        corpora = [open_corpus(each, catalog, chosen, bring) for each in given]
        dataset = load_dataset(catalog, source, where, reading, ())
        with _workers(cluster) as running:
            return LeakCheck(dataset, corpora, settings, bring).run(running, exhaustive, self.path)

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

        settings = _settings(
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
        with _workers(cluster) as running:
            return find_dupes(dataset, settings, across, exhaustive, running, self.path)

    def export_clean(
        self,
        report: LeakReport,
        target: StrPath | BinaryIO,
        source: Data | None = None,
        **reading: Unpack[ReadOptions],
    ) -> int:
        """Write the rows that were checked and did not match, and return how many they are.

        After a check of a file or table, give it again as `source`, with the same reading options.
        """
        from lineage.leakage.acting import clean_rows

        if _of_leak(report).version is None:
            return clean_rows.export_file(report, target, source, checked(reading))
        return clean_rows.export_version(self._catalog(), report, target)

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
            lambda t: remove_leaked(t, _of_leak(report), reason), message, dry_run, override_lock
        )

    def record_check(
        self, report: LeakReport, *, message: str | None = None, dry_run: bool = False
    ) -> Check:
        """Keep a check of a version in the store, where `show` lists it. It takes no number."""
        from lineage.leakage.acting.checks import record

        return self._write(lambda t: record(t, _of_leak(report)), message, dry_run)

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
        from lineage.history.query.naming import version_or_data
        from lineage.leakage.shortcuts import rows as shortcuts_rows
        from lineage.leakage.shortcuts.shortcuts import find_shortcuts

        catalog, options = self._catalog(), checked(reading)
        named = version_or_data(catalog, source)
        if isinstance(named, Commit):
            rows = shortcuts_rows.of_version(catalog, named, options.get("task"), where)
        else:
            rows = shortcuts_rows.of_file(catalog, named, options, where)
        return find_shortcuts(rows)


def _workers(address: str | None) -> AbstractContextManager[Workers]:
    from lineage.leakage.search.parallel.dask_workers import cluster
    from lineage.leakage.search.parallel.workers import threads

    return threads() if address is None else cluster(address)


def _settings(
    reading: ReadOptions, semantic: bool | str, cosine: float, top_k: int, **given: Any
) -> LeakSettings:
    from lineage.leakage.results import LeakSettings
    from lineage.leakage.semantic.embeddings import DEFAULT_MODEL
    from lineage.leakage.settings import check_settings

    if model := DEFAULT_MODEL if semantic is True else semantic:
        given |= {"semantic": model, "cosine": cosine, "top_k": top_k}
    stated = {name: value for name, value in given.items() if value is not None}
    settings = LeakSettings(task=checked(reading).get("task"), **stated)
    check_settings(settings)
    return settings


def _of_leak(report: LeakReport) -> LeakReport:
    from lineage.leakage.results import LeakReport

    # Both rows of a duplicate pair are matched, so acting on those would lose every copy.
    if not isinstance(report, LeakReport):
        raise UsageError(f"a {type(report).__name__} is not a leak check", "Pass what `leak` gave.")
    return report
