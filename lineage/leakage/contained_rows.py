"""Rows that stand inside longer rows of their own dataset."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from lineage.leakage.blocks import in_blocks
from lineage.leakage.contained import ContainedMatcher
from lineage.leakage.contained_recall import contained_recall
from lineage.leakage.coverage import Coverage
from lineage.leakage.crowding import nearest_pairs
from lineage.leakage.distinct_texts import DistinctTexts
from lineage.leakage.recall import Tally
from lineage.leakage.results import LeakSettings
from lineage.leakage.workers import Workers
from lineage.model import progress


class ContainedRows:
    """`given` has each row's text, and `members` its place, its text's number and any `across`."""

    def __init__(self, given: pl.Series, texts: DistinctTexts, settings: LeakSettings) -> None:
        self._given, self._texts, self._max_pairs = given, texts, settings.max_pairs
        # Every text is also found in itself.
        self._room = settings.max_pairs + 2 * len(texts)
        self.matcher = ContainedMatcher(
            given[texts.firsts()], settings.threshold, settings.raw, self._room
        )

    def links(
        self, members: pl.DataFrame, near: pl.DataFrame, coverage: Coverage, workers: Workers
    ) -> pl.DataFrame:
        """`place` is inside `other_place`, from `start` to `end`. `near` texts match whole instead.

        Equal rows are represented by the first of them. Across sides, the first on each side has
        all its pairs, and a repeat of it only the nearest.
        """
        has_sides = "across" in members.columns
        sides = pl.struct("number", *(["across"] if has_sides else []))
        members = members.with_columns(leads=sides.is_first_distinct())
        leaders = members.filter("leads")
        # Of any two sides, one is not the row's own.
        hosts = leaders.filter(pl.int_range(pl.len()).over("number") < 2)
        found = self._spans(hosts, near, coverage, workers)
        led = leaders.join(found, left_on="number", right_on="row")
        if has_sides:
            led = led.filter(pl.col("across") != hosts["across"][led["other"]])
        led = led.with_columns(other_place=hosts["place"][led["other"]])
        led = led.sort("place", "distance", "other_place")
        led = led.filter(pl.struct("place", "other_number").is_first_distinct())
        links = [led]
        if has_sides:
            nearest = led.filter(pl.col("place").is_first_distinct()).drop("place")
            links.append(members.filter(~pl.col("leads")).join(nearest, on=["number", "across"]))
        return pl.concat(
            each.select("place", "other_place", "distance", "start", "end") for each in links
        )

    def _spans(
        self, hosts: pl.DataFrame, near: pl.DataFrame, coverage: Coverage, workers: Workers
    ) -> pl.DataFrame:
        """`row` and `other_number` number texts, and `other` a line of `hosts`."""
        lengths, kept = self._texts.texts.str.len_chars(), pl.DataFrame()
        ends = ("row", "other_number")
        whole = [pl.max_horizontal(ends), pl.min_horizontal(ends)]
        blocks = in_blocks([self._given[hosts["place"]].to_frame("text")])
        with progress.step("Looking inside rows", hosts.height) as advance:
            for block, (spans, tally) in workers.searched(_Searcher(self.matcher), blocks):
                coverage.contained += tally
                coverage.truncated |= spans.height > self._room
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

    def search(self, texts: pl.Series, number: int, is_only: bool) -> tuple[pl.DataFrame, Tally]:
        found, known = contained_recall(self.matcher, texts) if number == 0 else (0, 0)
        return self.matcher.match(texts), Tally(found, known, known)
