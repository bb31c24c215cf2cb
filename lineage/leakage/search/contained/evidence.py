"""Decide whether a near span shows copying, or only that two texts use the same stock phrases.

Each letter of a needle has a weight: 1 if the phrases that it is part of are unique, and less the
more often they occur. A copy has enough weight, and has it mostly unedited.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from rapidfuzz.distance import Levenshtein
from rapidfuzz.fuzz import partial_ratio

from lineage.leakage.arrays import Array, portions
from lineage.leakage.search.comparing.distances import edits_and_lengths, is_below
from lineage.leakage.search.contained.letters import Letters
from lineage.leakage.search.contained.rarity import GramCounts
from lineage.leakage.search.contained.records import Records, compared

# About two words.
_PHRASE = 10
# A phrase that occurs this often elsewhere weighs half.
_HALVING = 4
# Chance depends on how common a phrase is among the documents, and far less on the needles' side.
_OWN_SIDE = 0.05
# No weight is less than this, so that a long text of common phrases still counts.
_LIGHTEST = 0.2
# A text that is repeated as a whole keeps more of its weight the longer it is, as a stock sentence
# is short. From this many letters on it keeps all.
_NEVER_STOCK = 140
# The weight that must be copied of a bare text, of one with an answer, and of one with choices.
_ENOUGH = np.array([24.0, 40.0, 60.0])
# This is enough for any text that is unchanged, and so much more for each percent that is edited.
_VERBATIM, _A_PERCENT = 34, 4
# It falls to this as the answer or the choices are found beside the text.
_WITH_SUPPORT = 12
# By how much the edits to a part of a needle may exceed the threshold.
_LEEWAY = 0.1
# A letter is a template's if other needles share it so much that it weighs this share of the best.
_SHARED = 0.3
# A needle is a filled-in form if digits are this share of what fewer than so many others have.
_OF_A_FORM, _FORMS = 0.2, 5
# A large set has any usual phrase that often, so there it takes one in so many of its letters.
_LETTERS_A_FORM = 30_000
# Its copy may have other digits in this share of the places.
_DIGITS_REPLACED = 0.1
# A question's last words, in letters.
_LAST = 50
# How far from a question its choices may begin, in characters, and how alike they must be.
_NEARBY, _SHORTEST_EDITED, _LEAST_RATIO = 200, 12, 80
_BLANK = re.compile(rb"(?<= )_+(?=[ .,?!])")
_BYTES_AT_ONCE, _UNIT = 1_000_000, 2**16


def phrase_counts(counted: Letters) -> GramCounts:
    return GramCounts(counted.hashes(_PHRASE))


@dataclass(frozen=True)
class Evidence:
    """`own` counts the phrases of the needles' side, and `others` those of the documents'."""

    own: GramCounts
    others: GramCounts
    threshold: float
    raw: bool

    def shows_copying(self, spans: pl.DataFrame, needles: Records, hosts: Records) -> Array:
        """For each `needle` that is near to the document of a `host` from `start` to `end`."""
        spans = needles.lines.select("needle", "text")[spans["needle"]].with_columns(
            needles.given["support"][spans["needle"]],
            hosts.lines["document"][spans["host"]],
            *spans.select("start", "end"),
        )
        cut = pl.col("document").str.slice("start", pl.col("end") - pl.col("start"))
        cuts = spans.select(cut).to_series()
        weight, edited, edited_own, edited_last = self._weighed(spans["needle"], cuts)
        is_near = edited_own < self.threshold + _LEEWAY
        is_near &= ~self.are_other_forms(spans["needle"], cuts)
        # A word that differs still has letters in common by chance.
        kept = (1 - 2 * edited).clip(0.1)
        supports = spans["support"].list.len().to_numpy()
        needed = _ENOUGH.take(supports, mode="clip").clip(max=_VERBATIM + 100 * edited * _A_PERCENT)
        has_more = (supports > 0) | (spans["needle"] != spans["text"]).to_numpy()
        # Questions about one passage differ in their last words, and in their choices.
        asks_otherwise = (supports > 1) & (edited_last > self.threshold + _LEEWAY)
        is_weak = has_more & (weight * kept < needed) | asks_otherwise
        if len(weak := np.flatnonzero(is_near & is_weak)):
            beside, share = self._beside(spans[weak])
            weight[weak] += beside
            needed[weak] -= share * (needed[weak] - _WITH_SUPPORT)
            asks_otherwise[weak] &= share <= 0.5
        shows: Array = is_near & ~asks_otherwise & (weight * kept >= needed)
        return shows

    def are_other_forms(self, needles: pl.Series, spans: pl.Series) -> Array:
        """Which needles have little of their own but numbers, and find other ones in their span."""
        digits, theirs = (each.str.replace_all(r"\D+", "") for each in (needles, spans))
        are_other: Array = (digits != theirs).to_numpy(writable=True)
        asked = np.flatnonzero(are_other)
        edits, longer = edits_and_lengths(digits[asked], theirs[asked])
        # Typing errors lose a few digits, and numbering adds some. Another form replaces them.
        gap = (digits.str.len_chars().cast(pl.Int64) - theirs.str.len_chars()).abs().to_numpy()
        are_replaced = edits - gap[asked] > longer * _DIGITS_REPLACED
        are_other[asked] = are_replaced | ~is_below(self.threshold, edits, longer)
        asked = np.flatnonzero(are_other)
        sizes = needles[asked].str.len_bytes().cast(pl.Int64).to_numpy()
        for some in (asked[each] for each in portions(sizes, _BYTES_AT_ONCE)):
            letters = Letters(needles[some])
            hashes, is_own = letters.hashes(_PHRASE), np.ones(len(letters), bool)
            for side in (self.own, self.others):
                most = max(_FORMS, side.total / _LETTERS_A_FORM)
                is_own &= _commonest(letters, side.of(hashes)) <= most
            own = np.add.reduceat(is_own, letters.edges[:-1], dtype=np.int64)
            are_other[some] = digits[some].str.len_chars().to_numpy() > _OF_A_FORM * own
        return are_other

    def _weighed(self, needles: pl.Series, spans: pl.Series) -> Array:
        """Four figures for each needle: its weight, and the share that its span has edited of
        that weight, of what it does not share with other needles, and of its last letters."""
        figures = np.zeros((4, len(needles)))
        sizes = needles.str.len_bytes().cast(pl.Int64).to_numpy()
        for some in portions(sizes, _BYTES_AT_ONCE):
            letters = Letters(needles[some])
            hashes, firsts = letters.hashes(_PHRASE), letters.edges[:-1]
            # The needle and its copy are not counted against themselves.
            here, there = (each.of(hashes).clip(1) - 1.0 for each in (self.own, self.others))
            counts = there + here * _OWN_SIDE
            but_for_repeats = _weights(letters, (counts - _repeats(letters, counts)).clip(0))
            but_for_repeats *= np.repeat(letters.lengths / _NEVER_STOCK, letters.lengths).clip(0, 1)
            weights = np.maximum(_weights(letters, counts), but_for_repeats).clip(_LIGHTEST)
            # A digit is harder to guess than a letter, and counts twice.
            weights *= 1 + (np.frombuffer(letters.values, np.uint8, len(letters)) - ord("0") < 10)
            own = 1 / (1 + _commonest(letters, here) / _HALVING)
            own[own < np.repeat(np.maximum.reduceat(own, firsts), letters.lengths) * _SHARED] = 0
            edits = _edits_at(letters, Letters(spans[some]))
            parts = np.array([weights, own, _room(letters) <= _LAST])
            totals = np.add.reduceat(parts, firsts, axis=1)
            figures[:, some] = [totals[0], *np.add.reduceat(parts * edits, firsts, axis=1) / totals]
        return figures

    def _beside(self, spans: pl.DataFrame) -> tuple[Array, Array]:
        """The weight of the support and template that stand near each span, and what share of
        the support does."""
        supports = spans.select("support").with_row_index("line").explode("support").drop_nulls()
        supports = supports.with_columns(compared(supports["support"], self.raw))
        wanted: list[list[str]] = [[] for _ in range(spans.height)]
        for line, support in supports.filter(pl.col("support") != "").unique().iter_rows():
            wanted[line].append(support)
        found, share = [], np.zeros(spans.height)
        columns = spans.select("needle", "text", "document", "start", "end")
        for line, (needle, text, document, start, end) in enumerate(columns.iter_rows()):
            reach = _NEARBY + len(text) + 2 * sum(map(len, wanted[line]))
            around = f"{document[max(0, start - reach) : start]}\n{document[end : end + reach]}"
            present = _present(wanted[line], around)
            share[line] = len(present) / max(len(wanted[line]), 1)
            template = [part.strip() for part in text.split(needle, 1) if part.strip()]
            found += [(line, each) for each in (*present, *_present(template, around))]
        parts = pl.DataFrame(found, {"line": pl.Int64, "part": pl.String}, orient="row").sort("*")
        weights = self._weighed(parts["part"], parts["part"])[0]
        return np.bincount(parts["line"].to_numpy(), weights, spans.height), share


def _weights(letters: Letters, counts: Array) -> Array:
    """For each letter, the mean weight of the phrases that hold it, which occur `counts` times."""
    # Whole numbers add up exactly, so that a weight does not depend on the texts before it.
    running = np.append(0, np.ceil(_UNIT / (1 + counts / _HALVING)).cumsum())
    places = np.arange(len(letters))
    starts = np.repeat(letters.edges[:-1], letters.lengths)
    lasts = np.repeat(letters.edges[1:], letters.lengths) - _PHRASE
    first, last = np.maximum(places - _PHRASE + 1, starts), np.minimum(places, lasts)
    means = (running[last.clip(0) + 1] - running[first]) / (last - first + 1).clip(1) / _UNIT
    return np.where(lasts < starts, _LIGHTEST, means)


def _room(letters: Letters) -> Array:
    """For each letter, how many its text has from there on."""
    room: Array = np.repeat(letters.edges[1:], letters.lengths) - np.arange(len(letters))
    return room


def _repeats(letters: Letters, counts: Array) -> Array:
    """For each letter, how often its whole text may be repeated.

    Repeats can be edited, so that goes by a rare phrase and not by the rarest, and is generous.
    """
    before = np.repeat(np.arange(len(letters.lengths)) * _UNIT, letters.lengths)
    in_order = np.sort(before + np.where(_room(letters) >= _PHRASE, counts, _UNIT - 1)) - before
    rare = in_order[letters.edges[:-1] + (letters.lengths - _PHRASE).clip(0) // 4]
    return np.repeat(1.5 * rare, letters.lengths)


def _commonest(letters: Letters, counts: Array) -> Array:
    """For each letter, the count of the commonest phrase that holds it."""
    counts = np.where(_room(letters) >= _PHRASE, counts, 0)
    most = counts.copy()
    for behind in range(1, _PHRASE):
        np.maximum(most[behind:], counts[:-behind], out=most[behind:])
    return most


def _present(parts: Sequence[str], around: str) -> list[str]:
    """A long part may be edited. A short one must be there as whole words, if it has words."""

    def is_present(part: str) -> bool:
        if len(part) >= _SHORTEST_EDITED:
            has_room = len(around) >= len(part) * _LEAST_RATIO / 100
            return has_room and bool(partial_ratio(part, around, score_cutoff=_LEAST_RATIO))
        part = part.rstrip(".") or part
        whole = rf"(?<!\w){re.escape(part)}(?!\w)"
        return part in around and bool(re.search(whole, around, re.ASCII))

    return list(filter(is_present, parts))


def _edits_at(needles: Letters, spans: Letters) -> Array:
    """How many edits fall on each letter of the needles. To fill in a blank is no edit."""
    numbers = np.arange(len(needles.lengths))
    pairs = (each.cut(numbers, 0 * numbers, each.lengths) for each in (needles, spans))
    places = [
        first + min(edit.src_pos, len(needle) - 1)
        for first, needle, span in zip(needles.edges[:-1].tolist(), *pairs, strict=True)
        if needle != span
        for edit in Levenshtein.editops(needle, span, score_hint=1)
    ]
    edits = np.bincount(np.array(places, np.int64), minlength=len(needles))
    for blank in _BLANK.finditer(needles.values):
        edits[blank.start() : blank.end() + 1] = 0
    return edits
