from __future__ import annotations

from typing import TYPE_CHECKING

import click

from lineage.cli import files, options, output, values
from lineage.errors import counted
from lineage.reports.figures import decimal, percent, signed

if TYPE_CHECKING:
    from lineage.quality.agreement.results import AgreementReport, Figures

_LINES = 10
_CONFUSIONS = 3


@click.command("agreement")
@options.ordinal
@click.option(
    "--by", type=values.GUIDELINE_OR_COLUMN, help="Compare by guideline, or by an attribute."
)
@options.at
@options.task
@options.where
@options.output
@options.limit
@options.common
def command(
    ordinal: bool,
    by: str | None,
    at: str,
    task: str | None,
    where: str | None,
    target: str | None,
    limit: int | None,
    as_json: bool,
) -> None:
    """Measure how far annotators agree, and which classes they confuse.

    Intervals are at 95%. -o takes a table's format for the pairs, or .html for a report.

    \b
      lineage agreement --by guideline
      lineage agreement --ordinal -o agreement.html
    """
    files.check_target(target, as_json, html=True)
    report = options.repository().agreement(at, task=task, where=where, ordinal=ordinal, by=by)
    if as_json:
        output.print_json(report)
    elif target != "-":
        _print_report(report, _LINES if limit is None else limit)
    if target is not None and files.is_html(target):
        from lineage.reports.agreement import agreement_page

        files.write_document(agreement_page(report, limit), target, "the report")
    elif target is not None:
        files.write_rows([report.table], target)


def _print_report(report: AgreementReport, limit: int) -> None:
    about = f"{report.version}, {report.task}"
    if not report.rows:
        reason = report.undefined["raw"]
        output.line(f"{about}: agreement is undefined, because {reason}", bold=True)
    else:
        who = f"{counted(report.annotators, 'annotator')}, " if report.annotators else ""
        unnamed = f" ({report.unnamed:,} without a name)" if report.unnamed else ""
        output.line(
            f"{about}: {who}{counted(report.votes, 'vote')}{unnamed} "
            f"on {counted(report.rows, 'shared row')}",
            bold=True,
        )
        _print_totals(report)
        _print_classes(report, limit)
    if report.by is None:
        _print_pairs(report, limit)
    else:
        _print_groups(report, limit)
    output.report_notes(report.notes)


def _print_totals(report: AgreementReport) -> None:
    def figure(name: str, value: float | None) -> str:
        if name in report.undefined:
            return f"undefined, because {report.undefined[name]}"
        return decimal(value, report.intervals.get(name))

    rest = [f"{n} {decimal(v)}" for n, v in list(report.alphas.items())[1:] if v is not None]
    lines = {
        "raw agreement": percent(report.raw, report.intervals["raw"]),
        "F1 of exact spans": percent(report.span_f1),
        "Fleiss' kappa": figure("fleiss", report.fleiss),
        f"{report.level} alpha": "; ".join([figure("alpha", report.alpha), *rest]),
        "scale": output.clipped(" < ".join(report.scale), 200),
    }
    output.line()
    for name, text in lines.items():
        if text:
            output.line(f"{name:18}{text}")


def _print_classes(report: AgreementReport, limit: int) -> None:
    weakest_first = sorted(report.classes, key=lambda c: c.interval[1] if c.interval else 2)
    output.some(
        ("class", "share", "agreement", "kappa"),
        (
            (_name(c.label), percent(c.share), percent(c.agreement), decimal(c.kappa, c.interval))
            for c in (report.classes if len(report.classes) <= limit else weakest_first)
        ),
        limit,
        "label",
    )
    if report.confusions and len(report.classes) > 2:
        output.line()
        output.line(f"Most confused: {_confused(report, _CONFUSIONS)}")


def _print_pairs(report: AgreementReport, limit: int) -> None:
    output.some(
        ("a", "b", "rows", "raw", "kappa", "linear", "quadratic"),
        (
            (
                *(_name(pair.a), _name(pair.b), pair.rows, percent(pair.raw)),
                decimal(pair.kappa, pair.intervals.get("kappa"))
                or ("undefined" if pair.chance == 1 else None),
                *(decimal(getattr(pair, name, None)) for name in ("linear", "quadratic")),
            )
            for pair in report.pairs
        ),
        limit,
        "pair",
    )


def _print_groups(report: AgreementReport, limit: int) -> None:
    output.some(
        (str(report.by), "rows", "raw", "kappa", "alpha", "difference", "against", "most confused"),
        (
            (
                *(_name(group.value), group.rows, percent(group.raw), decimal(group.fleiss)),
                decimal(group.alpha, group.intervals.get("alpha")) or "undefined",
                group.difference and signed(group.difference.alpha, group.difference.interval),
                group.difference and _name(group.difference.against),
                _confused(group, 1) if len(report.classes) > 2 else None,
            )
            for group in report.groups
        ),
        limit,
        "group",
    )


def _confused(figures: Figures, most: int) -> str:
    return ", ".join(
        f"{_name(each.a)} / {_name(each.b)} ({counted(each.rows, 'row')})"
        for each in figures.confusions[:most]
    )


def _name(value: str | None) -> str:
    return "(none)" if value is None else output.clipped(value, 40)
