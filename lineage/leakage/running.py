"""One run of `leak`: open both sides, search, and write what was asked for on the way."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from lineage.errors import UsageError
from lineage.formats.options import ReadOptions
from lineage.leakage.acting.clean_corpus import Cleaning
from lineage.leakage.inputs.corpus import open_corpora
from lineage.leakage.inputs.dataset import load_benchmarks
from lineage.leakage.leak import LeakCheck
from lineage.leakage.pairs.accepted import Accepted
from lineage.leakage.results import LeakReport, LeakSettings
from lineage.leakage.search.parallel.dask_workers import workers_at
from lineage.store.catalog import Catalog

# What is read, and how.
Side = tuple[Any, ReadOptions]


def run_leak(
    catalog: Catalog,
    rows: Side,
    corpus: Side,
    settings: LeakSettings,
    *,
    bring: Sequence[str],
    exhaustive: bool | None,
    cluster: str | None,
    clean_corpus: str | os.PathLike[str] | None,
    accepted: str | os.PathLike[str] | None,
    accept: bool,
    store: Path,
) -> LeakReport:
    (source, reading), (against, corpus_reading) = rows, corpus
    if accept and accepted is None:
        raise UsageError("--accept needs a file for the matches", "Name it with --accepted.")
    known = None if accepted is None else Accepted(accepted, growing=accept)
    # Records are taken apart only where their parts can be found inside each other.
    apart = settings.contained
    corpora = open_corpora(
        against, catalog, corpus_reading, "corpus" if apart else "question", bring
    )
    dataset = load_benchmarks(
        catalog, source, settings.where, reading, "rows" if apart else "question"
    )
    cleaning = None
    if clean_corpus is not None:
        given = source if isinstance(source, list | tuple) else [source]
        files = [str(each) for each in given if isinstance(each, str | os.PathLike)]
        files += [each.file for each in dataset.read]
        cleaning = Cleaning(corpora, clean_corpus, files, corpus_reading.get("format"))
    check = LeakCheck(dataset, corpora, settings, bring, known, thorough=cleaning is not None)
    with workers_at(cluster) as workers:
        report = replace(check.run(workers, exhaustive, store), _corpus_reading=corpus_reading)
        if cleaning is None:
            return report
        written = cleaning.write(report, check.matched, workers)
    return replace(report, clean_corpus=written, warnings=(*report.warnings, *cleaning.warnings()))
