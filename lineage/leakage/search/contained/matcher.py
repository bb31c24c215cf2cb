"""Find rows inside longer corpus documents, and corpus texts inside longer rows.

One scan serves both. The seeds of one side are indexed, the other side is scanned for them, and
where hits line up, either record's text may stand in the other's document.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from lineage.errors import counted
from lineage.leakage.arrays import Array, portions
from lineage.leakage.results import LeakSettings
from lineage.leakage.search.comparing.distances import edits_and_lengths, is_below
from lineage.leakage.search.contained.alignment import spans_in
from lineage.leakage.search.contained.evidence import Evidence, phrase_counts
from lineage.leakage.search.contained.offsets import as_given
from lineage.leakage.search.contained.rarity import counted_letters
from lineage.leakage.search.contained.records import Records, compared
from lineage.leakage.search.contained.scan import Leads, SeedIndex
from lineage.leakage.search.contained.seeds import SeedPlan
from lineage.leakage.search.contained.windows import SHORTEST_NEEDLE, Windows, likeliest
from lineage.leakage.search.parallel.blocks import sizes_of
from lineage.leakage.search.templates import Templates

SAMPLE_BYTES = 16_000_000
_SPANS = ("start", "end", "row_start", "row_end")
_FIELDS = ("text", "support", "document")
_NO_PAIRS = pl.DataFrame(
    schema={
        "row": pl.Int64,
        "other": pl.Int64,
        "distance": pl.Float64,
        **dict.fromkeys(_SPANS, pl.Int64),
    }
)
_BYTES_AT_ONCE, _WINDOWS_AT_ONCE = 1_000_000, 50_000
# Up to these, every text is aligned with every document: their bytes multiplied, and one's length.
_MOST_CELLS, _LONGEST_ALIGNED = 200_000_000, 5000
# Bytes. Among shorter texts nobody expects a few words to be looked for.
_LONG_DOCUMENT = 200


class ContainedMatcher:
    """Prepared once; `match` then takes any part of the corpus, and keeps none of it.

    `rows` and `sample` have `text`, `support` and `document`. The sample is the whole corpus if
    it has under `SAMPLE_BYTES`. Whether a row and a record match depends on no other records.
    """

    def __init__(self, rows: pl.DataFrame, sample: pl.DataFrame, settings: LeakSettings) -> None:
        self.settings, raw = settings, settings.raw
        size: float = int(sizes_of(sample["document"]).sum())
        rows, sample = (
            rows.select(_FIELDS),
            sample.gather_every(int(size) // (2 * SAMPLE_BYTES) + 1),
        )
        size = size if size < SAMPLE_BYTES else np.inf
        texts, sampled_texts = compared(rows["text"], raw), compared(sample["text"], raw)
        of_rows = Templates.of(texts)
        self.templates = of_rows | Templates.of(sampled_texts)
        # What rows share only in their middle is no prompt, but a text that was often copied.
        self._prompt = "\0".join(of_rows.at_the_ends_of(texts).pieces)
        self.rows = Records.of(rows, texts, self.templates, raw)
        sampled = self.records(sample, sampled_texts)
        own, others = (counted_letters(each.lines["document"]) for each in (self.rows, sampled))
        counts = phrase_counts(own), phrase_counts(others)
        self._of_rows = Evidence(*counts, settings.threshold, raw)
        self._of_records = Evidence(*counts[::-1], settings.threshold, raw)

        own_size = int(sizes_of(rows["document"]).sum())
        longest = max(self.rows.sizes.max(initial=0), sampled.sizes.max(initial=0))
        self._has_long_documents = sampled.sizes.sum() > _LONG_DOCUMENT * len(sampled)
        self.is_exhaustive = bool(own_size * size <= _MOST_CELLS and longest <= _LONGEST_ALIGNED)
        # The smaller side is indexed, as it can afford more seeds.
        indexes_rows = own_size <= size
        sides = (own, own_size, others, size) if indexes_rows else (others, size, own, own_size)
        plan = SeedPlan.of(*sides)
        self._index = SeedIndex(self.rows.lines["document"], plan) if indexes_rows else plan
        # Seeds that are farther apart than they are long cover less of any copy.
        per_root = float(np.clip(plan.gram / plan.step, 0.75, 1))
        self._windows = Windows(settings.threshold, plan.gram + 5, per_root, self.is_exhaustive)

    @property
    def warnings(self) -> list[str]:
        lengths = self.rows.letters.lengths
        too_short = int(((lengths > 0) & (lengths < SHORTEST_NEEDLE)).sum())
        warning = (
            f"{counted(too_short, 'text')} of under {SHORTEST_NEEDLE} letters "
            "would turn up inside documents by chance, and can only match whole."
        )
        return [warning] if too_short and self._has_long_documents else []

    def records(self, given: pl.DataFrame, texts: pl.Series | None = None) -> Records:
        """Part of the corpus, ready for `match`. `texts` saves normalizing them again."""
        texts = compared(given["text"], self.settings.raw) if texts is None else texts
        return Records.of(given, texts, self.templates, self.settings.raw)

    def match(self, records: Records, known: pl.DataFrame = _NO_PAIRS) -> Iterator[pl.DataFrame]:
        """A line for each `row` and `other` record of which one holds the other's text, in parts.

        The span is in characters of the holder's document as given, and splits no grapheme: from
        `start` to `end` of the record's, or from `row_start` to `row_end` of the row's. `distance`
        is Levenshtein's between needle and span, as they are compared, over the longer length.
        The `known` pairs are left out.
        """
        held, count = [], 0
        for windows in self._windows_of(records):
            held.append(windows)
            count += sum(map(len, windows))
            if count > _WINDOWS_AT_ONCE:
                yield self._pairs(held, records, known)
                held, count = [], 0
        yield self._pairs(held, records, known) if held else _NO_PAIRS

    def aligned_in_full(self, pairs: pl.DataFrame, records: Records) -> pl.DataFrame:
        """What `match` would give for these pairs of `row` and `other` if it missed nothing."""
        rows, others = pairs["row"].to_numpy(), pairs["other"].to_numpy()
        leads = Leads.between(rows, others, self.rows.letters.lengths, records.letters.lengths)
        windows = replace(self._windows, is_exhaustive=True)
        both = windows.of(leads, self.rows, records), windows.of(leads.turned(), records, self.rows)
        return self._pairs([both], records, _NO_PAIRS)

    def without_stock_questions(self, whole: pl.DataFrame, records: Records) -> pl.DataFrame:
        """Whole matches, less the same sum with other numbers, and less those of two questions
        with choices that show no copying."""
        answered = (self.rows.given["support"].list.len()[whole["row"]] > 0).arg_true()
        rows, others = whole["row"][answered], whole["other"][answered]
        texts = self.rows.lines["text"][rows], records.lines["text"][others]
        both = map(self.templates.set_aside, texts)
        whole = _without(whole, answered.filter(self._of_rows.are_other_forms(*both)))
        rows, others = whole["row"], whole["other"]
        own, theirs = self.rows.given["support"][rows], records.given["support"][others]
        is_same = (whole["distance"] == 0) & (own.list.sort() == theirs.list.sort())
        asked = ((own.list.len() > 1) & (theirs.list.len() > 1) & ~is_same).arg_true()
        start = pl.col("document").str.split(pl.col("needle")).list.first().str.len_chars()
        size = pl.col("needle").str.len_chars()
        spans = records.lines[others[asked]].select(
            needle=rows[asked], host=others[asked], start=start, end=start + size
        )
        shows = self._of_rows.shows_copying(spans, self.rows, records)
        return _without(whole, asked.filter(~shows))

    def _windows_of(self, records: Records) -> Iterator[tuple[Array, Array]]:
        """Where rows may stand in records, and records in rows."""
        if not len(records):
            return
        if isinstance(self._index, SeedIndex):
            yield from self._scanned(self._index, self.rows, records)
        else:
            index = SeedIndex(records.lines["document"], self._index)
            yield from (both[::-1] for both in self._scanned(index, records, self.rows))

    def _scanned(
        self, index: SeedIndex, indexed: Records, scanned: Records
    ) -> Iterator[tuple[Array, Array]]:
        least_size = _BYTES_AT_ONCE // index.most_texts() + 1
        for some in portions(scanned.sizes + least_size, _BYTES_AT_ONCE):
            part = scanned[some]
            if self.is_exhaustive:
                one, other = np.divmod(np.arange(len(indexed) * len(part)), len(part))
                leads = Leads.between(one, other, indexed.letters.lengths, part.letters.lengths)
            else:
                leads = index.leads(part.letters, self._windows.least_covered)
            in_part = self._windows.of(leads, indexed, part)
            of_part = self._windows.of(leads.turned(), part, indexed)
            in_part[:, 1] += some.start
            of_part[:, 0] += some.start
            yield in_part, of_part

    def _pairs(
        self, held: list[tuple[Array, Array]], records: Records, known: pl.DataFrame
    ) -> pl.DataFrame:
        of_rows, of_records = (likeliest(np.vstack(each)) for each in zip(*held, strict=True))
        pair = ["needle", "host"]
        of_rows = of_rows.join(known, how="anti", left_on=pair, right_on=["row", "other"])
        of_records = of_records.join(known, how="anti", left_on=pair, right_on=["other", "row"])
        in_records = self._copies(of_rows, self.rows, records, self._of_rows)
        in_rows = self._copies(of_records, records, self.rows, self._of_records)
        in_records = in_records.rename({"needle": "row", "host": "other"})
        in_rows = in_rows.select(
            "distance", row="host", other="needle", row_start="start", row_end="end"
        )
        pairs = pl.concat([_NO_PAIRS, in_records, in_rows], how="diagonal")
        pairs = pairs.sort("row", "other", "distance", maintain_order=True)
        return pairs.filter(pl.struct("row", "other").is_first_distinct())

    def _copies(
        self, windows: pl.DataFrame, needles: Records, hosts: Records, evidence: Evidence
    ) -> pl.DataFrame:
        spans = spans_in(windows, needles, hosts, self.settings.threshold)
        if hosts is self.rows:
            # A worked example that every prompt quotes does not make every prompt a copy.
            documents = hosts.lines["document"][spans["host"]]
            cuts = documents.str.slice(spans["start"], spans["end"] - spans["start"])
            spans = spans.filter(~self._are_quoted(cuts, needles.given["support"][spans["needle"]]))
        spans = spans.filter(self._near_without_templates(spans, needles, hosts))
        spans = spans.filter(evidence.shows_copying(spans, needles, hosts))
        nearest = spans.sort("host", "needle", "edits", "start", "end").filter(
            pl.struct("host", "needle").is_first_distinct()
        )
        return as_given(nearest, needles, hosts, self.settings)

    def _near_without_templates(
        self, spans: pl.DataFrame, needles: Records, hosts: Records
    ) -> Array:
        """A needle keeps a template that is edited or is not at its ends, but not to match by."""
        is_near = np.ones(spans.height, bool)
        given = needles.lines["needle"][spans["needle"]]
        own = self.templates.set_aside(given)
        if len(some := (own != given).arg_true()):
            start, end = spans["start"][some], spans["end"][some]
            cuts = hosts.lines["document"][spans["host"][some]].str.slice(start, end - start)
            edits, longer = edits_and_lengths(own[some], self.templates.set_aside(cuts))
            is_near[some] = is_below(self.settings.threshold, edits, longer)
        return is_near

    def _are_quoted(self, spans: pl.Series, supports: pl.Series) -> pl.Series:
        """Which spans are part of the rows' template, with their choices if they have any."""
        template = self._prompt
        middles = spans.str.slice(spans.str.len_chars() // 4, spans.str.len_chars() // 2)
        are_quoted = pl.Series([middle in template for middle in middles], dtype=pl.Boolean)
        for line in (are_quoted & (supports.list.len() > 1)).arg_true():
            choices = compared(supports[line], self.settings.raw)
            are_quoted[line] = 2 * sum(choice in template for choice in choices) > len(choices)
        return are_quoted


def _without(pairs: pl.DataFrame, places: pl.Series) -> pl.DataFrame:
    return pairs.filter(~pl.int_range(pl.len()).is_in(places.implode()))
