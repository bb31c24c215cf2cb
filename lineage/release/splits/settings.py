"""A split's settings, and how they combine with those of an earlier split."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from numbers import Integral
from typing import Any

from lineage.errors import ConflictError, UsageError, listed, quoted
from lineage.history.query.cells import FOLD, SPLIT
from lineage.leakage.results import LeakSettings
from lineage.model.columns import column_key
from lineage.release.splits.duplicates import check_threshold
from lineage.store.catalog import Catalog
from lineage.store.commits import Commit

OPERATION = "split"
MAX_FOLDS = 1000
_REDO = "--redo shares out every row afresh."


@dataclass(frozen=True)
class SplitSettings:
    """One of `folds` and `test` is None. `task` is what the rows are stratified by.

    `filtered` if a condition chose the rows. It is not kept, because it may quote one.
    """

    folds: int | None = None
    test: float | None = None
    seed: int = 0
    group_by: str | None = None
    threshold: float = LeakSettings.threshold
    task: str | None = None
    filtered: bool = False

    @property
    def column(self) -> str:
        return SPLIT if self.folds is None else FOLD


def checked_settings(given: Mapping[str, Any]) -> SplitSettings:
    settings = SplitSettings(**given)
    folds, test = settings.folds, settings.test
    if (folds is None) == (test is None):
        raise UsageError("a split needs either --folds K or --test SHARE, and not both")
    if folds is not None and not (isinstance(folds, Integral) and 2 <= folds <= MAX_FOLDS):
        raise UsageError(f"--folds must be a whole number from 2 to {MAX_FOLDS:,}, not {folds}")
    if test is not None and not 0 < test < 1:
        raise UsageError(f"--test must be above 0 and below 1, not {test:g}", "A fifth is 0.2.")
    if not (isinstance(settings.seed, Integral) and 0 <= settings.seed < 2**53):
        raise UsageError(f"the seed must be a whole number from 0 to 2^53, not {settings.seed}")
    check_threshold(settings.threshold)
    return replace(settings, folds=folds and int(folds), seed=int(settings.seed))


def remembered(catalog: Catalog, column: str) -> tuple[str, SplitSettings] | None:
    """The version and settings of the last split that wrote what is now in this column."""
    for commit in reversed(catalog.standing):
        body = commit.body
        had_values = any(_has_values(parent, column) for parent in commit.parents)
        if had_values and not (body.reverts or _has_values(commit, column)):
            return None
        if body.operation == OPERATION and body.settings["column"] == column:
            stated = {each.name: body.settings[each.name] for each in fields(SplitSettings)}
            return commit.version, SplitSettings(**stated)
    return None


def _has_values(commit: Commit, column: str) -> bool:
    return any(each.key == column and each.filled for each in commit.body.columns)


def continued(version: str, earlier: SplitSettings, given: Mapping[str, Any]) -> SplitSettings:
    """`earlier` fills in what is not given, and must agree with what is."""
    for name, value in given.items():
        was = getattr(earlier, name)
        is_same = (
            column_key(value) == column_key(was or "") if isinstance(value, str) else value == was
        )
        if name != "filtered" and not is_same:
            flag = "--" + name.replace("_", "-")
            made = f"without {flag}" if was is None else f"with {flag} {was}"
            raise ConflictError(
                f"{version} made {quoted(earlier.column)} {made}, not with {flag} {value}",
                f"The same settings give values to the new rows only. {_REDO}",
            )
    if earlier.filtered and not given["filtered"]:
        raise ConflictError(
            f"{version} made {quoted(earlier.column)} with --where, whose condition is not kept",
            "Give it again, or --where true for all the rows.",
        )
    return replace(earlier, filtered=given["filtered"])


def shares_of(settings: SplitSettings, values: Sequence[str], is_ours: bool) -> dict[str, float]:
    """Each side's share. Other `values` that the column holds, such as dev, have 0."""
    if settings.test is not None:
        shares = {"train": 1 - settings.test, "test": settings.test}
        strays = [v for v in values if v not in shares and v.strip().lower() in shares]
        fits = not strays and any(value in shares for value in values)
        expected = "train and test"
    else:
        count = settings.folds or 0
        numbered = {value for value in values if value.isdecimal()}
        names = [str(number) for number in range(count)]
        if "0" not in numbered and str(count) in numbered:
            names = [*names[1:], str(count)]
        elif len(values) == count and not numbered.issuperset(names[1:]):
            names = sorted(values)
        shares = dict.fromkeys(names, 1 / count)
        fits = numbered <= set(names) <= set(values)
        expected = f"{count} folds"
    if values and not (fits or is_ours):
        raise ConflictError(
            f"the rows already have a {quoted(settings.column)}, and its values are not "
            f"{expected}: {listed(sorted(values), most=10)}",
            f"Nothing was written. {_REDO}",
        )
    return shares | {value: 0.0 for value in sorted(values) if value not in shares}
