"""What `leak` and `dupes` return. Their `--json` output has the same fields."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

from lineage.errors import UsageError, counted
from lineage.model.display import Result

if TYPE_CHECKING:
    import polars as pl

    from lineage.model.results import FileReading

Kind = Literal["exact", "normalized", "near", "contained", "semantic"]

# Beside a pair's own columns, for reports. No column of a user's has a space in its key.
TEXT, OTHER_TEXT, LABELS_AGREE = "row text", "other text", "labels agree"


@dataclass(frozen=True)
class LeakSettings:
    """What decides the result. `semantic` names the model; it and the next two are None if off."""

    threshold: float = 0.3
    raw: bool = False
    max_pairs: int = 2_000_000
    contained: bool = False
    semantic: str | None = None
    cosine: float | None = None
    top_k: int | None = None
    task: str | None = None
    where: str | None = None


@dataclass(frozen=True)
class Corpus:
    """One `--against`. `content_hash` covers its ids, texts and labels in order, in any format."""

    name: str
    rows: int
    content_hash: str
    matched_rows: int


@dataclass(frozen=True)
class CorpusFile:
    """One file, table or version of a corpus. `empty_records` had no text that could be found."""

    name: str
    records: int
    empty_records: int
    matched_records: int
    matched_rows: int


@dataclass(frozen=True)
class Benchmark:
    """One file, table or version of the rows. `new_rows` have a match that nobody has accepted."""

    name: str
    rows: int
    empty_rows: int
    matched_rows: int
    new_rows: int


@dataclass(frozen=True)
class CleanCorpus:
    """A corpus written again to `folder`. The file `listing` says which records went, and why."""

    folder: str
    listing: str
    files: int
    kept: int
    removed: int


@dataclass(frozen=True)
class Band:
    """The pairs of one kind; if `near` or `contained`, at distances from `low` to below `high`.

    `rows` counts each matched row once, in the first band that it has a pair in. Pairs that lack
    a label on either side count in neither `same_label` nor `different_label`.
    """

    name: str
    kind: Kind
    low: float | None
    high: float | None
    rows: int
    pairs: int
    same_label: int
    different_label: int


@dataclass(frozen=True)
class Recall:
    """The search found `found` of `known` near pairs; `low` to `high` is the 95% interval.

    They were edited copies `planted` in the corpus, or the pairs of a `sample` of rows that were
    compared with everything: whichever gave the lower estimate.
    """

    estimate: float
    low: float
    high: float
    found: int
    known: int
    method: Literal["planted", "sample"]


@dataclass(frozen=True, kw_only=True)
class Matches:
    """What both reports hold.

    `source` is the file's name or the version's; `version` and `dataset_hash` are None for a file.
    `empty_rows` have no text, and so match nothing. `recall` is the lower of `whole_recall` and
    `contained_recall`. Each is None where that search was exhaustive, or was not made.
    `truncated` says that there are more than `settings.max_pairs` pairs, so that the rows with the
    most keep only their nearest. `templates` has each piece of the templates that were set aside.
    """

    source: str
    version: str | None
    dataset_hash: str | None
    rows: int
    empty_rows: int
    matched_rows: int
    pair_count: int
    truncated: bool
    exhaustive: bool
    recall: Recall | None
    whole_recall: Recall | None
    contained_recall: Recall | None
    bands: tuple[Band, ...]
    settings: LeakSettings
    templates: tuple[str, ...]
    read: tuple[FileReading, ...]
    warnings: tuple[str, ...]
    _pairs: pl.DataFrame = field(repr=False, compare=False)
    _nearest: pl.DataFrame = field(repr=False, compare=False)

    @property
    def matched_percent(self) -> float:
        return 100 * self.matched_rows / self.rows

    @property
    def pairs(self) -> pl.DataFrame:
        """One line a pair, as `-o` writes them: in the rows' order, each row's nearest first."""
        return self._pairs.drop(TEXT, OTHER_TEXT, LABELS_AGREE)

    @property
    def pairs_with_texts(self) -> pl.DataFrame:
        """`pairs`, and `text`, `other_text` (trimmed, not normalized) and `labels_agree`."""
        names = {TEXT: "text", OTHER_TEXT: "other_text", LABELS_AGREE: "labels_agree"}
        return self._pairs.rename(names)

    @property
    def nearest(self) -> pl.DataFrame:
        """One line a row, in the source's order: `id`, `matched`, `distance`, `approximate`.

        `distance` is to the nearest text that the row was compared with, and null if there was
        none. Where it is `approximate`, a text that the row was not compared with may be nearer.
        """
        return self._nearest


@dataclass(frozen=True, kw_only=True)
class LeakReport(Matches, Result):
    """The rows that also stand in a corpus.

    `pairs` has `id`, `corpus` (the file), `corpus_id`, `kind`, `distance`, `label` and
    `corpus_label`; then the spans if `settings.contained`, `cosine` if `settings.semantic`, and the
    columns that were brought. `brought` maps the name that each was asked for by to its column in
    `pairs`. With several `benchmarks`, `pairs` and `nearest` begin with the column `benchmark`.
    With accepted matches, `pairs` ends with `accepted`.

    A row stands in `other_text` from character `start` to `end`, and a corpus text in the row's
    `text` from `row_start` to `row_end`.

    `unchecked` counts the rows and records without text, less any that were accepted as such.
    """

    corpora: tuple[Corpus, ...]
    brought: Mapping[str, str]
    benchmarks: tuple[Benchmark, ...]
    files: tuple[CorpusFile, ...]
    unchecked: int
    has_accepted: bool
    clean_corpus: CleanCorpus | None = None
    _corpus_reading: Mapping[str, object] = field(default_factory=dict, repr=False, compare=False)

    _previewed = ("pairs",)

    def failures(self, percent: float = 0) -> list[str]:
        """Why a gate fails that lets `percent` of each benchmark's rows match, if it does."""
        reasons = []
        for each in self.benchmarks:
            if (share := 100 * each.new_rows / each.rows) > percent:
                of = f" of {each.name}" if len(self.benchmarks) > 1 else ""
                match = "have a new match" if self.has_accepted else "match"
                reasons.append(
                    f"{each.new_rows:,} of {counted(each.rows, 'row')}{of} {match} "
                    f"({share:.4g}%), which is above {percent:g}%."
                )
        if self.unchecked:
            reasons.append(
                f"no text was found in {counted(self.unchecked, 'record')}, which went unchecked."
            )
        return reasons


@dataclass(frozen=True, kw_only=True)
class DupesReport(Matches, Result):
    """The rows that repeat each other.

    `pairs` has `id`, `other_id` (the earlier row), `kind`, `distance`, `label`, `other_label` and
    `group`; then `across` and `other_across`, the two rows' values, if `across` names a column.
    Every two rows of a group match each other, so `group` is null for a pair that spans two.
    In a pair of kind `contained`, `other_id` is the longer row, and `start` and `end` the span.
    """

    across: str | None
    group_count: int
    conflicting_groups: int
    _groups: pl.DataFrame = field(repr=False, compare=False)

    _previewed = ("groups",)

    @property
    def groups(self) -> pl.DataFrame:
        """One line a grouped row: `group`, `id`, `label`, and whether its labels `conflict`."""
        return self._groups


def of_leak(report: LeakReport) -> LeakReport:
    # Both rows of a duplicate pair are matched, so acting on those would lose every copy.
    if not isinstance(report, LeakReport):
        raise UsageError(f"a {type(report).__name__} is not a leak check", "Pass what `leak` gave.")
    return report
