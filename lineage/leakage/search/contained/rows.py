"""Rows that stand inside longer rows of their own dataset."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from lineage.leakage.inputs.distinct_texts import DistinctTexts
from lineage.leakage.results import LeakSettings
from lineage.leakage.search.comparing.crowding import nearest_pairs
from lineage.leakage.search.comparing.recall import Tally
from lineage.leakage.search.contained.matcher import ContainedMatcher
from lineage.leakage.search.contained.recall import contained_recall
from lineage.leakage.search.contained.records import plain_records
from lineage.leakage.search.links import later_first, spread, targets
from lineage.leakage.search.parallel.blocks import in_blocks
from lineage.leakage.search.parallel.workers import Workers
from lineage.leakage.search.whole.coverage import Coverage
from lineage.model import progress


class ContainedRows:
    """`given` has each row's text. `members` are as in `links.py`."""

    def __init__(self, given: pl.Series, texts: DistinctTexts, settings: LeakSettings) -> None:
        self._given, self._texts, self._max_pairs = given, texts, settings.max_pairs
        rows = plain_records(given[texts.firsts()])
        self.matcher = ContainedMatcher(rows, rows, settings)

    def links(
        self, members: pl.DataFrame, near: pl.DataFrame, coverage: Coverage, workers: Workers
    ) -> pl.DataFrame:
        """`place` is inside `other_place`, from `start` to `end`. `near` texts match whole."""
        hosts = targets(members)
        found = self._spans(hosts, near, coverage, workers)
        of_hosts = hosts[found["other"]].rename(lambda name: f"other_{name}")
        return spread(members, found.with_columns(*of_hosts), "start", "end")

    def _spans(
        self, hosts: pl.DataFrame, near: pl.DataFrame, coverage: Coverage, workers: Workers
    ) -> pl.DataFrame:
        """`row` and `other_number` number texts, and `other` a line of `hosts`."""
        lengths, kept = self._texts.texts.str.len_chars(), pl.DataFrame()
        whole = [end.meta.undo_aliases() for end in later_first("row", "other_number")]
        blocks = in_blocks([self._given[hosts["place"]].to_frame("text")])
        with progress.step("Looking inside rows", hosts.height) as advance:
            for block, (spans, tally, truncated) in workers.searched(
                _Searcher(self.matcher), blocks
            ):
                coverage.add_contained(tally)
                coverage.truncated |= truncated
                others = spans["other"] + block.first
                spans = spans.with_columns(others, other_number=hosts["number"][others])
                spans = spans.filter(lengths[spans["row"]] < lengths[spans["other_number"]])
                spans = spans.join(near, left_on=whole, right_on=["row", "other"], how="anti")
                found = pl.concat([kept, spans], how="diagonal")
                kept = nearest_pairs(found, np.ones(len(lengths), np.int64), self._max_pairs)
                coverage.truncated |= kept.height < found.height
                advance(block.rows.height)
        return kept


@dataclass(frozen=True, eq=False)
class _Searcher:
    matcher: ContainedMatcher

    def search(
        self, texts: pl.Series, number: int, is_only: bool
    ) -> tuple[pl.DataFrame, Tally | None, bool]:
        """The spans, the recall's tally, and whether there were too many spans to keep."""
        matcher, records = self.matcher, self.matcher.records(plain_records(texts))
        once_each, kept, truncated = np.ones(len(matcher.rows), np.int64), pl.DataFrame(), False
        for spans in matcher.match(records):
            # A pair in the other direction is found again when its longer text is the block's.
            spans = spans.drop_nulls("start").drop("row_start", "row_end")
            found = pl.concat([kept, spans], how="diagonal")
            kept = nearest_pairs(found, once_each, matcher.settings.max_pairs + len(once_each))
            truncated |= kept.height < found.height
        return kept, contained_recall(matcher, records) if number == 0 else None, truncated
