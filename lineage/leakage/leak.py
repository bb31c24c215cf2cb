"""Find the rows of a dataset that also occur in a corpus."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import polars as pl

from lineage.leakage.inputs.corpus import CorpusStream
from lineage.leakage.inputs.dataset import CheckedRows
from lineage.leakage.inputs.distinct_texts import DistinctTexts
from lineage.leakage.inputs.reading import extra_name
from lineage.leakage.pairs.bands import bands
from lineage.leakage.pairs.lines import in_own_offsets, kind_of, labels_agree, optional_columns
from lineage.leakage.results import LABELS_AGREE, OTHER_TEXT, TEXT, Corpus, LeakReport, LeakSettings
from lineage.leakage.search.comparing.crowding import nearest_pairs
from lineage.leakage.search.leak_search import BlockPairs, LeakSearcher
from lineage.leakage.search.parallel.blocks import Block, detached, in_blocks
from lineage.leakage.search.parallel.workers import Workers
from lineage.leakage.search.whole.coverage import Coverage
from lineage.leakage.semantic.paraphrases import Paraphrases
from lineage.model import progress
from lineage.model.columns import column_key

_COLUMNS = ("id", "corpus", "corpus_id", "kind", "distance", "label", "corpus_label")
_RESERVED = (*_COLUMNS, "start", "end", "cosine", "text", "other_text", "labels_agree")


class LeakCheck:
    """Of the corpus, only the records that matched stay in memory."""

    def __init__(
        self,
        dataset: CheckedRows,
        corpora: Sequence[CorpusStream],
        settings: LeakSettings,
        bring: Sequence[str],
    ) -> None:
        self._dataset, self._corpora, self._settings = dataset, corpora, settings
        self._brought = _brought_names(bring)
        self._texts = DistinctTexts.of(dataset.rows["text"], settings.raw)
        self._coverage = Coverage(self._texts, settings.contained)
        self._warnings = [*dataset.notes]
        for corpus in corpora:
            self._warnings += [*corpus.shards[0].notes, *corpus.unlike(dataset.text_columns)]
        self._pairs, self._records = pl.DataFrame(), pl.DataFrame()

    def run(self, workers: Workers, exhaustive: bool | None, store: Path) -> LeakReport:
        settings = self._settings
        paraphrases = None
        if settings.semantic:
            paraphrases = Paraphrases(self._dataset.rows["text"], self._texts, settings, store)
        with progress.step("Searching the corpus") as advance:
            searcher = LeakSearcher(self._dataset.rows["text"], self._texts, settings, exhaustive)
            for block, found in workers.searched(searcher, in_blocks(self._batches())):
                self._keep(block, found)
                if paraphrases:
                    paraphrases.add(block.rows)
                advance(block.rows.height)
        self._warnings += searcher.contained.warnings if searcher.contained else []
        self._warnings += [warning for corpus in self._corpora for warning in corpus.warnings]
        if paraphrases:
            self._keep_paraphrases(paraphrases.pairs())
        return self._report()

    def _batches(self) -> Iterator[pl.DataFrame]:
        for number, corpus in enumerate(self._corpora):
            for batch in corpus.batches():
                yield batch.with_columns(corpus_number=pl.lit(number, pl.Int32))

    def _keep(self, block: Block, found: BlockPairs) -> None:
        self._coverage.add(found.near)
        self._coverage.contained += found.contained
        matched = found.pairs["other"].unique().sort()
        records = detached(block.rows[matched].with_columns(other=matched + block.first))
        pairs = found.pairs.with_columns(pl.col("other") + block.first)
        pairs = pl.concat([self._pairs, pairs], how="diagonal")
        self._records = pl.concat([self._records, records], how="diagonal")
        self._pairs = nearest_pairs(pairs, self._texts.copies(), self._settings.max_pairs)
        if self._pairs.height < pairs.height:
            self._coverage.truncated = True
            self._records = self._records.join(self._pairs, on="other", how="semi")

    def _keep_paraphrases(self, found: pl.DataFrame) -> None:
        pair = ["row", "other"]
        known = self._pairs.join(found.select(*pair, "cosine"), on=pair, how="left")
        new = found.join(known, on=pair, how="anti")
        pairs = new.select(*pair, "distance", "cosine")
        self._pairs = pl.concat([known, pairs], how="diagonal")
        records = pl.concat([self._records, new.select(self._records.columns)])
        self._records = records.unique("other")

    def _listed(self) -> pl.DataFrame:
        """A line for each row and record, with what both say."""
        pairs = self._pairs.join(self._texts.members, left_on="row", right_on="number")
        pairs = pairs.sort("place", "distance", "other")
        rows = self._dataset.rows[pairs["place"]].rename({"text": TEXT})
        records = self._records.sort("other")
        records = records[records["other"].search_sorted(pairs["other"])].drop("other")
        records = records.rename({"id": "corpus_id", "label": "corpus_label", "text": OTHER_TEXT})
        pairs = pairs.with_columns(
            *rows, *records, labels_agree(rows["label"], records["corpus_label"])
        ).with_columns(kind_of(self._settings))
        # A file of votes lists one record many times.
        pairs = pairs.filter(
            pl.struct("place", "corpus", "corpus_id", OTHER_TEXT).is_first_distinct()
        )
        return in_own_offsets(pairs) if self._settings.contained else pairs

    def _report(self) -> LeakReport:
        settings, pairs = self._settings, self._listed()
        matched = dict(pairs.group_by("corpus_number").agg(pl.col("place").n_unique()).iter_rows())
        return LeakReport(
            **self._dataset.described(),
            **self._coverage.described(),
            matched_rows=pairs["place"].n_unique(),
            pair_count=pairs.height,
            bands=bands(pairs, ["place"], settings),
            settings=settings,
            corpora=tuple(
                Corpus(corpus.name, corpus.rows, corpus.content_hash, matched.get(number, 0))
                for number, corpus in enumerate(self._corpora)
            ),
            brought=self._brought,
            read=(*self._dataset.read, *(corpus.reading() for corpus in self._corpora)),
            warnings=(*self._warnings, *self._coverage.warnings(settings.max_pairs)),
            _nearest=self._coverage.nearest(self._dataset.rows["id"], pairs, settings.threshold),
            _pairs=pairs.select(
                *_COLUMNS,
                *optional_columns(settings),
                *(pl.col(extra_name(n)).alias(new) for n, new in enumerate(self._brought.values())),
                TEXT,
                OTHER_TEXT,
                LABELS_AGREE,
            ),
        )


def _brought_names(bring: Sequence[str]) -> dict[str, str]:
    """A brought column keeps its name, with `corpus_` before it while that name is taken."""
    names: dict[str, str] = {}
    for asked in bring:
        name = asked
        while column_key(name) in {*_RESERVED, *map(column_key, names.values()), "row_text"}:
            name = f"corpus_{name}"
        names[asked] = name
    return names
