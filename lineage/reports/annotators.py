"""What `annotators` found, as a page."""

from collections.abc import Sequence

from lineage.quality.annotators.results import AnnotatorsReport
from lineage.reports import plots
from lineage.reports.pages import render

_ANNOTATORS_SHOWN = 200
_HARD_ROWS_SHOWN = 20


def annotators_page(
    report: AnnotatorsReport, limit: int | None = None, among: Sequence[int] | None = None
) -> str:
    """`limit` is the most annotators to list. `among` are the places of the only ones to list."""
    listed = report.annotators if among is None else [report.annotators[n] for n in among]
    shown = listed[: _ANNOTATORS_SHOWN if limit is None else limit]
    tabled = [each for each in shown if each.confusion][: plots.most_maps(len(report._classes))]
    return render(
        "annotators.html",
        report=report,
        annotators=shown,
        axis=plots.axis_over(each.interval for each in shown),
        maps=[
            (
                each,
                plots.table_map(each.confusion, report._classes, rows="expected", columns="given"),
            )
            for each in tabled
        ],
        hardest=report.difficulty.drop_nulls().head(_HARD_ROWS_SHOWN).to_dicts(),
        axis_over=plots.axis_over,
    )
