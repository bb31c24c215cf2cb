"""What is said of a batch of work. `--json` prints the same fields."""

from dataclasses import dataclass
from datetime import datetime

from lineage.errors import counted
from lineage.model.display import Result

# The kind of event for an answer on a gold row. It scores its annotator, and no label rule sees it.
GOLD_VOTE = "gold_vote"
# Working columns of a file's lines, which become the events' columns of these names.
SHEET, SHOWN_FIRST = "answer sheet", "answer shown first"
# And those that say the rest of what a batch knows about a line.
IS_GOLD, ASSIGNEE, ASSIGNED_UNDER = "answer is gold", "answer assignee", "answer guideline"


@dataclass(frozen=True)
class SheetProgress:
    """Of the `gold` rows that were answered, `correct` were right. Numbers have a `mean_error`."""

    annotator: str
    rows: int
    returned: int
    blank: int
    gold: int
    correct: int
    mean_error: float | None

    @property
    def score(self) -> str | None:
        """In words, if any gold row was answered."""
        if self.mean_error is not None:
            return f"off by {self.mean_error:.3g} on {counted(self.gold, 'row')}"
        return f"{self.correct:,} of {self.gold:,} right" if self.gold else None


@dataclass(frozen=True)
class Overlap:
    """Agreement on the `rows` that several have answered. A figure that is undefined is None."""

    rows: int
    raw: float | None
    fleiss: float | None
    alpha: float | None

    @property
    def in_words(self) -> str:
        figures = {"raw": self.raw, "kappa": self.fleiss, "alpha": self.alpha}
        said = ", ".join(f"{name} {n:.2f}" for name, n in figures.items() if n is not None)
        return f"Agreement on {counted(self.rows, 'shared row')}: {said or 'undefined'}"


@dataclass(frozen=True)
class BatchProgress(Result):
    """A batch that was handed out from `version`. Rows that were removed since are not counted."""

    name: str
    task: str
    version: str | None
    guideline: str | None
    time: datetime
    author: str
    message: str | None
    closed: bool
    sheets: tuple[SheetProgress, ...]
    overlap: Overlap | None

    @property
    def rows(self) -> int:
        return sum(sheet.rows for sheet in self.sheets)

    @property
    def returned(self) -> int:
        return sum(sheet.returned for sheet in self.sheets)

    @property
    def is_out(self) -> bool:
        return not self.closed and self.returned < self.rows


def is_another_copy(changed: int, answers: int) -> bool:
    """Whether a sheet that changes so many of its earlier answers may be somebody else's.

    People correct a few of their own answers, while two people differ on many.
    """
    return changed > max(2, answers / 10)
