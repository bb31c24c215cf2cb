"""The changes between two versions, a page at a time and with their rows' texts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from lineage.errors import UsageError, listed, quoted
from lineage.history.query.comparison import checked_filters
from lineage.history.query.diff import Change, Diff, Filters, Group, Tally, Transition
from lineage.history.query.differences import Credit, Differences
from lineage.history.query.memo import Memo
from lineage.history.query.paging import Texts, start_of, texts_of
from lineage.history.query.span_changes import SpanChanges
from lineage.model.display import Result
from lineage.model.records import Counts
from lineage.store.catalog import Catalog
from lineage.store.commits import Commit

KINDS = ("relabelled", "text_edited", "attributes_edited", "added", "removed")
# The `old` of a first version's changes. No tag or branch can have this name.
BEFORE_ALL = "v0"

# Weighed in lines, with a share for the connection that each holds.
_MOST_LINES, _CONNECTION = 2_000_000, 100_000
_differences = Memo[Differences](_MOST_LINES, lambda every: every.lines + _CONNECTION)
_diffs = Memo[tuple[Diff, int]](_MOST_LINES, lambda kept: kept[1] + _CONNECTION)
_credits = Memo[list[tuple[str | None, int]]](_MOST_LINES, lambda names: len(names) + 100)


@dataclass(frozen=True)
class RowChange(Change):
    """`texts` are the last that the row had."""

    texts: Texts


@dataclass(frozen=True)
class ChangePage(Result):
    """`changes` start at `offset` among the `total` that pass the filters. The rest is of all."""

    old: str
    new: str
    counts: Counts
    by_guideline: tuple[Group, ...]
    by_annotator: tuple[Group, ...]
    transitions: tuple[Transition, ...]
    spans: tuple[SpanChanges, ...]
    total: int
    offset: int
    changes: tuple[RowChange, ...]
    _diff: Diff = field(repr=False, compare=False)
    _rows_by: Callable[[Credit], list[tuple[str | None, int]]] = field(repr=False, compare=False)

    @property
    def tallies(self) -> list[Tally]:
        """As `Diff.tallies`."""
        return self._diff.tallies

    def rows_by(self, credit: Credit) -> list[tuple[str | None, int]]:
        """Each guideline or annotator, with the rows that choosing it as the filter would give.

        None comes last, with the rows whose change is credited to none.
        """
        return self._rows_by(credit)


def find_changes(
    catalog: Catalog, old: Commit | None, new: Commit, filters: Filters, offset: int, limit: int
) -> ChangePage:
    start_of(offset, limit, 0)
    filters = checked_filters(catalog, new, filters)
    if unknown := [kind for kind in filters.kinds if kind not in KINDS]:
        raise UsageError(
            f"there is no kind of change {quoted(unknown[0])}", f"Use one of: {listed(KINDS)}."
        )
    names = (old.version if old else BEFORE_ALL, new.version)
    ends = (new, old) if old else (new,)
    # A merge or a switch renames versions, and each change names its own.
    between = tuple(each.version for end in ends for each in end.line)
    pair = (old and old.id, new.id, between, filters.task, tuple(catalog.aliases.items()))

    def every() -> Differences:
        return _differences.get(
            catalog, pair, lambda: Differences(old, new, catalog.aliases, task=filters.task)
        )

    def filtered() -> tuple[Diff, int]:
        return every().filtered(filters, names), every().lines

    def rows_by(credit: Credit) -> list[tuple[str | None, int]]:
        key = (pair, filters, credit)
        named = _credits.get(catalog, key, lambda: every().rows_by(credit, filters))
        groups = diff.by_guideline if credit == "guideline" else diff.by_annotator
        return [*named, *((None, group.rows) for group in groups if group.name is None)]

    diff, _ = _diffs.get(catalog, (pair, filters), filtered)
    changes = diff.head(limit, offset=start_of(offset, limit, diff.lines))
    texts = _texts(catalog, ends, [change.id for change in changes])
    return ChangePage(
        *names,
        counts=diff.counts,
        by_guideline=diff.by_guideline,
        by_annotator=diff.by_annotator,
        transitions=diff.transitions,
        spans=diff.spans,
        total=diff.lines,
        offset=offset,
        changes=tuple(RowChange(**vars(each), texts=texts.get(each.id, {})) for each in changes),
        _diff=diff,
        _rows_by=rows_by,
    )


def _texts(catalog: Catalog, commits: Sequence[Commit], ids: Sequence[str]) -> dict[str, Texts]:
    texts: dict[str, Texts] = {}
    for commit in commits:
        if lacking := [id for id in ids if id not in texts]:
            texts |= texts_of(catalog, commit, lacking)
    return texts
