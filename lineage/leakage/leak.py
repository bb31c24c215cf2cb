"""Find the rows of a dataset that also occur in a corpus."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import polars as pl

from lineage.leakage.inputs.corpus import SHARD, CorpusShards
from lineage.leakage.inputs.dataset import BENCHMARK, CheckedRows
from lineage.leakage.inputs.distinct_texts import DistinctTexts
from lineage.leakage.inputs.fields import DOCUMENT, SUPPORT, TURNS, UNTIDIED
from lineage.leakage.inputs.reading import extra_name
from lineage.leakage.pairs import tallies
from lineage.leakage.pairs.accepted import ACCEPTED, Accepted
from lineage.leakage.pairs.bands import bands
from lineage.leakage.pairs.briefs import OTHER_HASH, OWN_HASH, briefs, hashes
from lineage.leakage.pairs.lines import (
    ROW_SPAN,
    in_own_offsets,
    kind_of,
    labels_agree,
    optional_columns,
)
from lineage.leakage.results import LABELS_AGREE, OTHER_TEXT, TEXT, LeakReport, LeakSettings
from lineage.leakage.search.comparing.crowding import nearest_pairs
from lineage.leakage.search.contained.turns import OTHER_TURN, ROW_TURN, found_text
from lineage.leakage.search.corpus_search import BlockJob, BlockMatches
from lineage.leakage.search.late_templates import LateTemplates
from lineage.leakage.search.leak_search import LeakSearcher
from lineage.leakage.search.parallel.blocks import Block, detached
from lineage.leakage.search.parallel.shares import CorpusPass
from lineage.leakage.search.parallel.workers import Workers
from lineage.leakage.search.sample import sample_of
from lineage.leakage.search.whole.coverage import Coverage
from lineage.leakage.semantic.paraphrases import Paraphrases
from lineage.model import progress
from lineage.model.columns import column_key

_COLUMNS = ("id", "corpus", "corpus_id", "kind", "distance", "label", "corpus_label")
_RESERVED = (*_COLUMNS, "start", "end", *ROW_SPAN, "cosine", "text", "other_text", "labels_agree")
_ROW = "row document"


class LeakCheck:
    """Of the corpus, only the records that matched stay in memory.

    After `run`, `matched` has a brief for each of them. It is complete if the check is `thorough`.
    """

    def __init__(
        self,
        dataset: CheckedRows,
        corpora: Sequence[CorpusShards],
        settings: LeakSettings,
        bring: Sequence[str],
        accepted: Accepted | None = None,
        thorough: bool = False,
    ) -> None:
        self._dataset, self._corpora, self._settings = dataset, corpora, settings
        self._accepted, self._thorough = accepted, thorough or accepted is not None
        self._rows = dataset.rows.with_columns(hashes(dataset.rows[DOCUMENT]).alias(OWN_HASH))
        self._first = [BENCHMARK] if len(dataset.read) > 1 else []
        self._last = [ACCEPTED] if accepted else []
        self._brought = _brought_names(bring, [*self._first, *self._last])
        self._texts = DistinctTexts.of(
            dataset.rows["text"], settings.raw, apart=_fuller(self._rows)
        )
        self._coverage = Coverage(self._texts)
        self._pass = CorpusPass([shard for corpus in corpora for shard in corpus.shards])
        self._warnings = [*dataset.notes]
        self._pairs, self._records = pl.DataFrame(), pl.DataFrame()
        self._briefs: list[pl.DataFrame] = []

    @property
    def matched(self) -> pl.DataFrame:
        return pl.concat(self._briefs).unique("other", keep="first").sort("other")

    def run(self, workers: Workers, exhaustive: bool | None, store: Path) -> LeakReport:
        settings = self._settings
        paraphrases: Paraphrases | None = None

        def embed(block: Block) -> Block:
            assert paraphrases is not None
            paraphrases.add(block.rows)
            return block

        # A low cap only shortens the list: a block must not take many searches, nor templates hide.
        roomy = replace(settings, max_pairs=max(settings.max_pairs, LeakSettings.max_pairs))
        with progress.step("Searching the corpus") as advance:
            sample = sample_of(self._pass.shards)
            searcher = LeakSearcher(self._rows, self._texts, sample, roomy, exhaustive)
            del sample  # it keeps the batches that it was cut from in memory
            late = LateTemplates(self._rows[self._texts.firsts()], searcher.templates, settings)
            if settings.semantic:
                given, templates = self._rows["text"], searcher.templates
                paraphrases = Paraphrases(given, self._texts, templates, settings, store)
            job, first = BlockJob(searcher, self._thorough), 0
            for matches in self._pass.searched(job, workers, embed if paraphrases else None):
                self._keep(matches, first)
                if self._pairs.height > roomy.max_pairs:
                    self._settle(late, roomy.max_pairs)
                first += matches.height
                advance(matches.height)
        # This refuses a corpus without records, which leaves nothing to settle.
        for corpus in self._corpora:
            self._warnings += corpus.remarks(self._pass.read, self._dataset.text_columns)
        self._settle(late, settings.max_pairs)
        self._warnings += searcher.contained.warnings if searcher.contained else []
        self._warnings += self._pass.warnings
        if paraphrases:
            self._keep_paraphrases(paraphrases.pairs())
            self._warnings += paraphrases.warnings
        return self._report(late.templates.pieces)

    def _keep(self, matches: BlockMatches, first: int) -> None:
        """`first` counts the records of the blocks before this one."""
        found, numbered = matches.found, pl.col("other") + first
        self._coverage.add(found.near)
        self._coverage.add_contained(found.contained)
        records = _hashed(matches.records.with_columns(numbered))
        self._keep_briefs(matches.nearest.with_columns(numbered), records)
        self._pairs = pl.concat([self._pairs, found.pairs.with_columns(numbered)], how="diagonal")
        self._records = pl.concat([self._records, records], how="diagonal")

    def _settle(self, late: LateTemplates, max_pairs: int) -> None:
        """Drop the pairs that a template made, while their records are at hand; then trim."""
        pairs, rows = late.judged(self._pairs, self._records)
        if len(rows):
            self._coverage.forget_nearest(rows.to_numpy())
            judged = self._pairs.filter(pl.col("row").is_in(rows.implode()))
            judged = judged.join(self._texts.members, left_on="row", right_on="number")
            self._briefs = [self.matched.join(judged, on=["place", "other"], how="anti")]
            self._keep_briefs(pairs.join(judged, on="other", how="semi"), self._records)
        self._pairs = nearest_pairs(pairs, self._texts.copies(), max_pairs)
        if self._pairs.height < pairs.height:
            self._coverage.truncated = True
            self._records = detached(self._records.join(self._pairs, on="other", how="semi"))

    def _keep_briefs(self, pairs: pl.DataFrame, records: pl.DataFrame) -> None:
        lines = self._lines(pairs, records).sort("other", "distance", "place")
        self._briefs.append(detached(briefs(lines.filter(pl.col("other").is_first_distinct()))))

    def _keep_paraphrases(self, found: pl.DataFrame) -> None:
        pair = ["row", "other"]
        known = self._pairs.join(found.select(*pair, "cosine"), on=pair, how="left")
        new = _hashed(found.join(known, on=pair, how="anti"))
        pairs = new.select(*pair, "distance", "cosine")
        self._pairs = pl.concat([known, pairs], how="diagonal")
        records = pl.concat([self._records, new.select(self._records.columns)])
        self._records = records.unique("other")
        self._keep_briefs(self._pairs, self._records)

    def _lines(self, pairs: pl.DataFrame, records: pl.DataFrame) -> pl.DataFrame:
        """A line for each row and record, with what both say."""
        pairs = pairs.join(self._texts.members, left_on="row", right_on="number")
        pairs = pairs.sort("place", "distance", "other")
        rows = self._rows.drop(SUPPORT)[pairs["place"]].rename({"text": TEXT, DOCUMENT: _ROW})
        records = records.drop(SUPPORT).sort("other")
        records = records[records["other"].search_sorted(pairs["other"])].drop("other")
        records = records.rename({"id": "corpus_id", "label": "corpus_label", "text": OTHER_TEXT})
        if self._settings.contained:
            rows = rows.with_columns(found_text(TEXT, pairs[ROW_TURN]))
            records = records.with_columns(found_text(OTHER_TEXT, pairs[OTHER_TURN]))
        rows, records = rows.drop(TURNS), records.drop(TURNS)
        pairs = pairs.with_columns(
            *rows, *records, labels_agree(rows["label"], records["corpus_label"])
        ).with_columns(kind_of(self._settings))
        if self._settings.contained:
            pairs = in_own_offsets(pairs, OTHER_TEXT, pl.col(DOCUMENT), pl.col(UNTIDIED))
            untidied = pl.lit(self._dataset.untidied[pairs["place"]])
            pairs = in_own_offsets(pairs, TEXT, pl.col(_ROW), untidied, ROW_SPAN)
        return pairs.drop(_ROW, DOCUMENT)

    def _report(self, templates: tuple[str, ...]) -> LeakReport:
        settings, read, matched = self._settings, self._pass.read, self.matched
        # A file of votes lists one record many times.
        pairs = self._lines(self._pairs, self._records).filter(
            pl.struct("place", "corpus", "corpus_id", OTHER_HASH).is_first_distinct()
        )
        every = pl.concat(each.select("place", SHARD) for each in (pairs, matched)).unique()
        files = tallies.by_file(self._corpora, read, every, matched)
        new, without_text = every["place"], tallies.without_text(self._rows, files)
        if self._accepted:
            pairs, new, without_text = self._accepted.judged(pairs, matched, without_text)
            self._warnings += self._accepted.warnings
        nearest = self._coverage.nearest(self._rows["id"], pairs, settings.threshold)
        return LeakReport(
            **self._dataset.described(),
            **self._coverage.described(),
            matched_rows=pairs["place"].n_unique(),
            pair_count=pairs.height,
            bands=bands(pairs, ["place"], settings),
            settings=settings,
            corpora=tallies.by_corpus(self._corpora, read, every),
            benchmarks=tallies.by_benchmark(self._rows, pairs["place"], new),
            files=files,
            unchecked=sum(without_text.values()),
            has_accepted=self._accepted is not None,
            brought=self._brought,
            templates=templates,
            read=(*self._dataset.read, *(corpus.reading(read) for corpus in self._corpora)),
            warnings=(*self._warnings, *self._coverage.warnings(settings.max_pairs)),
            _nearest=nearest.select(*(self._rows[name] for name in self._first), pl.all()),
            _pairs=pairs.select(
                *self._first,
                *_COLUMNS,
                *optional_columns(settings, ROW_SPAN),
                *(pl.col(extra_name(n)).alias(new) for n, new in enumerate(self._brought.values())),
                *self._last,
                TEXT,
                OTHER_TEXT,
                LABELS_AGREE,
            ),
        )


def _fuller(rows: pl.DataFrame) -> pl.Series:
    """Rows that ask one question can differ in their choices, and then match different records."""
    return rows.select(pl.when(pl.col(DOCUMENT) != pl.col("text")).then(OWN_HASH)).to_series()


def _hashed(records: pl.DataFrame) -> pl.DataFrame:
    return records.with_columns(hashes(records[DOCUMENT]).alias(OTHER_HASH))


def _brought_names(bring: Sequence[str], taken: Sequence[str]) -> dict[str, str]:
    """A brought column keeps its name, with `corpus_` before it while that name is taken."""
    names: dict[str, str] = {}
    for asked in bring:
        name = asked
        while column_key(name) in {
            *_RESERVED,
            *taken,
            *map(column_key, names.values()),
            "row_text",
        }:
            name = f"corpus_{name}"
        names[asked] = name
    return names
