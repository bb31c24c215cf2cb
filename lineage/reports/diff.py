"""A diff as a page."""

from lineage.history.query.diff import Diff
from lineage.reports.pages import render

_LINES_SHOWN = 2000


def diff_page(diff: Diff, limit: int | None = None) -> str:
    changes = diff.head(_LINES_SHOWN if limit is None else limit)
    return render(
        "diff.html", diff=diff, counts=vars(diff.counts), tallies=diff.tallies, changes=changes
    )
