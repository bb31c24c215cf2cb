"""What `agreement` found, as a page."""

from collections.abc import Sequence

from lineage.quality.agreement.results import AgreementReport, Table
from lineage.reports import plots
from lineage.reports.pages import render

_PAIRS_SHOWN = 100
_CLASSES_SHOWN = 2000


def agreement_page(
    report: AgreementReport, limit: int | None = None, among: Sequence[int] | None = None
) -> str:
    """`limit` is the most pairs to list. `among` are the places of the only ones to list."""
    listed = report.pairs if among is None else [report.pairs[n] for n in among]
    pairs = listed[: _PAIRS_SHOWN if limit is None else limit]
    commonest = sorted(report.classes, key=lambda each: -each.votes)[:_CLASSES_SHOWN]
    shown = {each.label for each in commonest}
    order = report.scale or [each.label for each in report.classes]
    most_maps = plots.most_maps(len(order))

    def coincidences(table: Table) -> plots.HeatMap:
        return plots.table_map(table, order, rows="a vote", columns="another on its row")

    groups = [group for group in report.groups if group._coincidences]
    return render(
        "agreement.html",
        report=report,
        classes=[each for each in report.classes if each.label in shown],
        pairs=pairs,
        overall_map=coincidences(report._coincidences) if report._coincidences else None,
        group_maps=[(group, coincidences(group._coincidences)) for group in groups[-most_maps:]],
        pair_maps=[
            plots.table_map(pair.table, order, rows=pair.a, columns=pair.b)
            for pair in pairs[:most_maps]
            if pair.table
        ],
        axis_over=plots.axis_over,
    )
