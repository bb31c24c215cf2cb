"""Rows that stand, perhaps edited, inside longer documents."""

import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl
from rapidfuzz.distance import LCSseq, Levenshtein
from rapidfuzz.process import cpdist

from lineage.errors import counted
from lineage.leakage.arrays import Array, ranges
from lineage.leakage.inputs.normalizing import joined_text, normalized
from lineage.leakage.results import LeakSettings
from lineage.leakage.search.comparing.distances import is_below
from lineage.leakage.search.contained.alignment import nearest_spans
from lineage.leakage.search.contained.offsets import Ink, Offsets
from lineage.leakage.search.contained.seeds import FIRST_WIDE, SeedIndex, code_points

# In letters, a wide character counting as two. Anything shorter turns up everywhere by chance.
SHORTEST_ROW = 20

# From each length of row up, its gram: longer ones are rarer, but fewer survive editing.
_GRAMS = {0: 4, 64: 5, 100: 6, 200: 7, 400: 8}
_FIRST_BYTES, _BYTES_AT_ONCE = 8000, 2_000_000
_PAIRS_AT_ONCE = 100_000
_WINDOWS_AT_ONCE = 20_000
_WINDOWS_ALIGNED = 4
_SCHEMA = pl.Schema(
    {"row": pl.Int64, "other": pl.Int64, "distance": pl.Float64, "start": pl.Int64, "end": pl.Int64}
)


class ContainedMatcher:
    """Indexes `rows` once; `match` then takes a corpus a batch at a time, and keeps none of it.

    Texts come in as stored, and may be null. The search is not exhaustive: `contained_recall`
    measures what it finds. `searched` holds the indexes of the rows that are long enough to look
    for, and `too_short` counts the others that have any text.
    """

    def __init__(
        self, rows: pl.Series, threshold: float, raw: bool, max_pairs: int = LeakSettings.max_pairs
    ) -> None:
        self.rows, self.threshold, self.raw, self._max_pairs = rows, threshold, raw, max_pairs
        self._ink = Ink(self.compared)
        text = pl.col("text")
        letters = text.str.len_chars() + text.str.count_matches(f"[^\\x00-{chr(FIRST_WIDE - 1)}]")
        given = _numbered(self.compared(rows), "row").filter(text != "")
        searched = given.filter(letters >= SHORTEST_ROW)
        self.searched, self.too_short = searched["row"], given.height - searched.height

        # Equal rows are looked for once.
        distinct = searched.group_by("text", maintain_order=True).agg("row")
        self._texts, self._copies = distinct["text"].to_list(), distinct["row"]
        self._lengths = distinct["text"].str.len_chars().to_numpy().astype(np.int64)
        tiers = np.searchsorted(list(_GRAMS), self._lengths, "right") - 1
        self._indexes = [
            (SeedIndex(distinct["text"].gather(members), gram, threshold), members)
            for tier, gram in enumerate(_GRAMS.values())
            if len(members := np.flatnonzero(tiers == tier))
        ]

    @property
    def warnings(self) -> list[str]:
        warning = (
            f"{counted(self.too_short, 'text')} of under {SHORTEST_ROW} letters "
            "would turn up inside documents by chance, and can only match whole."
        )
        return [warning] if self.too_short else []

    def compared(self, texts: pl.Series) -> pl.Series:
        """Texts in the form in which they are compared."""
        trimmed = joined_text(texts.cast(pl.String).to_frame("text"), ["text"])
        return trimmed if self.raw else normalized(trimmed)

    def match(self, documents: pl.Series) -> pl.DataFrame:
        """One line for each row and document that holds it, with the nearest span, in that order.

        `row` and `other` index `rows` and `documents`. The span is `documents[other][start:end]`,
        in characters of the text as given, and splits no grapheme. `distance` is Levenshtein's
        between row and span, both normalised, over the longer length. A document that is the row
        and no more is reported too.

        Once there are over `max_pairs` lines, as when all rows share a template, the remaining
        documents are searched only for the rows that have none yet.
        """
        sizes = documents.cast(pl.String).str.len_bytes().fill_null(0).to_numpy()
        ends = sizes.cumsum(dtype=np.int64)
        found, matcher, first, most = _SCHEMA.to_frame(), self, 0, _FIRST_BYTES
        with ThreadPoolExecutor(min(4, os.cpu_count() or 1)) as pool:
            while first < len(documents) and matcher._indexes:
                last = int(ends.searchsorted(ends[first] + most, "right"))
                stored = documents[first:last]
                texts = self.compared(stored).to_list()
                new = matcher._measured(matcher._spans(texts, pool), stored, texts, first)
                found.vstack(new, in_place=True)
                # How many pairs a portion holds is only known afterwards, so they start small.
                most = min(8 * most, _BYTES_AT_ONCE, most * _PAIRS_AT_ONCE // (new.height + 1))
                first, most = last, max(most, 1)
                if found.height > self._max_pairs and new.height >= _PAIRS_AT_ONCE // 100:
                    unmatched = self.rows.clone().scatter(found["row"].unique(), None)
                    matcher = ContainedMatcher(unmatched, self.threshold, self.raw)
        return found.sort("row", "other")

    def _spans(self, texts: list[str], pool: ThreadPoolExecutor) -> list[tuple[int, ...]]:
        """The (document, row, start, end) of each match, in the normalised texts."""
        joined = "".join(texts)
        codes, edges = code_points(joined), np.cumsum([0, *map(len, texts)])

        def search(index: SeedIndex, members: Array, start: int, end: int) -> pl.DataFrame:
            rows, firsts, lasts = index.candidates(codes, start, end).T
            windows = self._windows(members[rows], firsts, lasts, edges)
            parts = [self._promising(w, joined) for w in windows.iter_slices(_WINDOWS_AT_ONCE)]
            return _likeliest(parts or [self._promising(windows, joined)])

        searches = [
            pool.submit(search, index, members, *block)
            for index, members in self._indexes
            for block in index.blocks(len(codes))
        ]
        if not searches:
            return []
        windows = _likeliest([each.result() for each in searches])
        rows = windows["row"].to_numpy()
        # A span may be longer than its row by as many characters as it has edits.
        most = self._lengths[rows] * self.threshold / max(1 - self.threshold, 0.01) + 1
        edits, starts, ends = nearest_spans(*self._pairs(windows, joined), most).T
        shift = windows["start"].to_numpy() - edges[windows["other"].to_numpy()]
        return (
            windows.with_columns(edits=edits, start=starts + shift, end=ends + shift)
            .filter(is_below(self.threshold, edits, np.maximum(self._lengths[rows], ends - starts)))
            .sort("other", "row", "edits", "start", "end")
            .unique(["other", "row"], keep="first", maintain_order=True)
            .select("other", "row", "start", "end")
            .rows()
        )

    def _pairs(self, windows: pl.DataFrame, joined: str) -> tuple[list[str], list[str]]:
        places = map(slice, windows["start"].to_list(), windows["end"].to_list())
        rows = map(self._texts.__getitem__, windows["row"].to_list())
        return list(rows), list(map(joined.__getitem__, places))

    def _windows(self, rows: Array, firsts: Array, lasts: Array, edges: Array) -> pl.DataFrame:
        """The stretches of single documents that hold whatever the candidates point at."""
        # Repetitive text gives long runs of candidates, which are cut to bound each alignment.
        pieces = (lasts - firsts) // self._lengths[rows] + 1
        rows, firsts, lasts = (np.repeat(each, pieces) for each in (rows, firsts, lasts))
        lengths = self._lengths[rows]
        firsts = firsts + ranges(np.zeros_like(pieces), pieces) * lengths
        slack = (lengths * self.threshold).astype(np.int64) + 1
        starts = np.maximum(firsts - slack, 0)
        ends = np.minimum(np.minimum(lasts, firsts + lengths) + lengths + slack, edges[-1])

        first_other = edges.searchsorted(starts, "right") - 1
        crossed = np.maximum(edges.searchsorted(ends) - first_other, 0)
        others = ranges(first_other, crossed)
        windows = {
            "row": np.repeat(rows, crossed),
            "other": others,
            "start": np.maximum(np.repeat(starts, crossed), edges[others]),
            "end": np.minimum(np.repeat(ends, crossed), edges[others + 1]),
        }
        roomy = windows["end"] - windows["start"] >= np.repeat(lengths - slack, crossed)
        return pl.DataFrame(windows).filter(roomy)

    def _promising(self, windows: pl.DataFrame, joined: str) -> pl.DataFrame:
        """Each character of a row that a window lacks, in order, costs any span of it an edit."""
        common = cpdist(*self._pairs(windows, joined), scorer=LCSseq.similarity, dtype=np.int64)
        enough = common + 1e-6 > self._lengths[windows["row"].to_numpy()] * (1 - self.threshold)
        return windows.with_columns(common=common).filter(enough)

    def _measured(
        self, spans: list[tuple[int, ...]], stored: pl.Series, texts: list[str], first: int
    ) -> pl.DataFrame:
        """The spans in the stored texts, measured again because they grow to whole graphemes."""
        placed, cuts, current = [], [], None
        for other, row, start, end in spans:
            if other != current:
                current, document = other, stored[other]
                offsets = Offsets(document, texts[other], self._ink)
            start, end = offsets.stored_span(start, end)
            placed.append((row, first + other, start, end))
            cuts.append(document[start:end])
        found = pl.DataFrame(placed, schema=["row", "other", "start", "end"], orient="row")
        if found.is_empty():
            return _SCHEMA.to_frame()
        compared = self.compared(pl.Series(cuts))
        rows = [self._texts[row] for row in found["row"]]
        edits = cpdist(rows, compared.to_list(), scorer=Levenshtein.distance, dtype=np.int64)
        longer = np.maximum(
            self._lengths[found["row"].to_numpy()], compared.str.len_chars().to_numpy()
        )
        found = found.with_columns(self._copies.gather(found["row"]), distance=edits / longer)
        return (
            found.filter(is_below(self.threshold, edits, longer))
            .explode("row")
            .select(_SCHEMA.names())
        )


def _likeliest(windows: list[pl.DataFrame]) -> pl.DataFrame:
    """The few windows of each document that have most in common with each row."""
    return (
        pl.concat(windows)
        .unique()
        .sort("other", "row", -pl.col("common"), "start", "end")
        .filter(pl.int_range(pl.len()).over("other", "row") < _WINDOWS_ALIGNED)
    )


def _numbered(texts: pl.Series, name: str) -> pl.DataFrame:
    return texts.to_frame("text").with_columns(pl.int_range(pl.len()).alias(name))
