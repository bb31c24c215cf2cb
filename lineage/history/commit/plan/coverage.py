"""Decide whether a file is a labelling round or a lightly edited export of the dataset."""

from dataclasses import dataclass

# With fewer untouched rows than this, a small share of the dataset is a round.
_MANY_ROWS, _MANY_WITH_TEXTS, _FEW_ROWS = 20, 10, 3


@dataclass(frozen=True)
class RowCoverage:
    """A commit's files name `rows` of the store's `stored`."""

    rows: int
    stored: int
    shows_texts: bool

    @property
    def is_whole(self) -> bool:
        return self.rows > max(1, self.stored / 2) or (
            self.rows == self.stored == 1 and self.shows_texts
        )

    @property
    def may_be_export(self) -> bool:
        return self.is_export(self.rows)

    def is_export(self, untouched: int, uncertain: int = 0) -> bool:
        """Whether the file is an export. `untouched` rows repeat the store; `uncertain` may."""
        mostly_repeats = untouched > 0 and (untouched + uncertain) * 2 > self.rows
        if self.is_whole:
            return self.shows_texts or mostly_repeats
        with_texts = min(_MANY_WITH_TEXTS, max(_FEW_ROWS, self.stored / 4))
        return mostly_repeats and untouched >= (with_texts if self.shows_texts else _MANY_ROWS)
