"""Number the commits that one connection reads, including those of other branches."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from lineage.history.sql.quoting import name
from lineage.model.columns import DEPTH
from lineage.store.commits import Commit, in_order, line_after


@dataclass(frozen=True)
class Line:
    """One commit's line, as SQL: every place up to `fork`, and the list `own`, ending at `top`."""

    fork: int | str
    top: int | str
    own: str = "[]"

    @classmethod
    def of_arguments(cls, prefix: str) -> "Line":
        """For a macro. No column's key holds a space, so none can hide these names."""
        return cls(*(name(f"{prefix} {part}") for part in ("fork", "top", "own")))

    def arguments(self) -> str:
        return f"{self.fork}, {self.top}, {self.own}"

    def holds(self, place: str = name(DEPTH)) -> str:
        # A plain comparison comes first, because it lets a scan skip files.
        if self.fork == self.top:
            return f"{place} <= {self.top}"
        within = f"{place} <= {self.fork} OR list_contains({self.own}::INT[], {place})"
        return f"({place} <= {self.top} AND ({within}))"


class CommitLayout:
    """The commits of `main` keep their depths as places. The others follow, a run at a time.

    So places rise along every line, and a row's last line is the one with the highest.
    """

    def __init__(self, main: Sequence[Commit], others: Iterable[Commit] = ()) -> None:
        self.commits = list(main)
        self.lines = {commit.id: Line(n, n) for n, commit in enumerate(main, 1)}
        for head in reversed(in_order(each for each in others if each.id not in self.lines)):
            run = line_after(head, self.lines)
            start = self.lines[run[0].parents[0].id] if run and run[0].parents else Line(0, 0)
            first = len(self.commits) + 1
            for place, commit in enumerate(run, first):
                own = f"list_concat({start.own}, range({first}, {place + 1}))"
                self.lines[commit.id] = Line(start.fork, place, own)
            self.commits += run

    def place(self, commit: Commit) -> int:
        return int(self.lines[commit.id].top)
