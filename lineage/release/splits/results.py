"""What `split` returns. Its `--json` output has the same fields."""

from dataclasses import dataclass, field

import polars as pl

from lineage.leakage.results import Recall
from lineage.model.results import CommitResult
from lineage.release.splits.settings import SplitSettings


@dataclass(frozen=True)
class SplitSide:
    """A fold, or train or test. `new` of its rows got their value now.

    `share` is of the rows that have a value, and `target` what was asked for.
    """

    value: str
    rows: int
    new: int
    share: float
    target: float | None


@dataclass(frozen=True, kw_only=True)
class Split(CommitResult):
    """The counts are of rows that had no value.

    `assigned` got one. `clustered` are joined to others of them, by duplicates or groups, and
    `joined` followed rows that had a value. `bridges` are tied to several sides. `held_back` belong
    on a locked side, and stay without a value. `recall` is None where the search was `exhaustive`.
    `templates` has each piece of the templates that it set aside.
    """

    column: str
    settings: SplitSettings
    sides: tuple[SplitSide, ...]
    assigned: int
    clustered: int
    largest_cluster: int
    joined: int
    bridges: int
    held_back: int
    exhaustive: bool
    recall: Recall | None
    templates: tuple[str, ...]
    _assignments: pl.DataFrame = field(repr=False, compare=False)

    @property
    def assignments(self) -> pl.DataFrame:
        """Those rows by id: id, fold or split, cluster (null for a lone row) and bridge."""
        return self._assignments
