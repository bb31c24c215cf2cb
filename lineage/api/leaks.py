"""Finding rows that also stand elsewhere."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any, Unpack, cast

from lineage.api.base import Base, Data
from lineage.errors import UsageError
from lineage.formats.options import Names, ReadOptions, checked, names

if TYPE_CHECKING:
    from lineage.leakage.results import DupesReport, LeakReport, LeakSettings
    from lineage.leakage.search.parallel.workers import Workers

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
