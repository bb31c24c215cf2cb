from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from lineage.cli import files, options, output, values
from lineage.errors import counted

if TYPE_CHECKING:
    from lineage.quality.audit.results import AuditReport

_CLASSES_SHOWN, _SUSPECTS_SHOWN, _MIXUPS_SHOWN = 12, 10, 5


@click.command("audit")
@click.option(
    "--probabilities",
    type=values.FILE,
    help="Out-of-fold predictions, in any file that `eval` reads. "
    "Default: made by a character n-gram model.",
)
@click.option(
    "--method",
    type=click.Choice(["confident-learning", "noise-rate", "both"]),
    help="How suspects are chosen. Default: confident-learning.",
)
@click.option(
    "--threshold",
    type=float,
    metavar="D",
    help="The model's folds keep texts nearer than this together. Default: 0.3.",
)
@click.option("--record", is_flag=True, help="Keep the result, for `review` and `card`.")
@options.at
@options.task
@options.where
@options.limit
@options.output
@options.writing
@options.id_column
@click.option("--label", metavar="COLUMN", help="The column of predicted labels.")
@click.option("--score", metavar="COLUMN", help="The column of scores.")
@click.option("--positive", metavar="CLASS", help="The class that a score speaks for.")
@options.file_format
@options.common
def command(limit: int | None, target: str | None, as_json: bool, **given: Any) -> None:
    """Find the labels that are probably wrong, by confident learning. No label is changed.

    -o takes a table's format, or .html for a report.

    \b
      lineage audit --record
      lineage audit --probabilities oof.csv -o suspects.csv
    """
    if not given["record"] and (given["dry_run"] or given["message"] is not None):
        raise click.UsageError("--dry-run and -m need --record.")
    files.check_target(target, as_json, html=True)
    files.refuse_overwriting([target], [given["probabilities"]])
    report = options.repository().audit(**options.stated(given))

    output.warnings(report.warnings)
    if as_json:
        output.print_json(report)
    elif target != "-":
        _print_report(report, limit if target is None else 0)
    if target is not None and files.is_html(target):
        from lineage.reports.audit import audit_page

        files.write_document(audit_page(report, limit), target, "the report")
    elif target is not None:
        files.write_rows([report.suspects], target)


def _print_report(report: AuditReport, limit: int | None) -> None:
    about = f"{report.version}, {report.task}"
    if report.undefined:
        output.line(f"{about}: undefined, because {report.undefined}", bold=True)
        return
    output.line(
        f"{about}: {counted(report.suspect_count, 'suspect')} in {counted(report.rows, 'row')}; "
        f"estimated noise rate {report.noise_rate:.1%}",
        bold=True,
    )
    output.line(
        f"By {report.method}, on probabilities from {report.probabilities.name}, "
        f"which agree with {report.accuracy:.1%} of the labels."
    )
    _print_classes(report)
    _print_suspects(report, _SUSPECTS_SHOWN if limit is None else limit)
    if recorded := report.recorded:
        output.line()
        done = "Recorded" if recorded.id else "Would record"
        output.line(f"{done} the audit of {recorded.version}; `lineage review` lists its suspects.")


def _print_classes(report: AuditReport) -> None:
    def mixups(label: int) -> str:
        others = [(-line[label], n) for n, line in enumerate(report.joint) if n != label]
        worst = [(-rows, report.classes[n].label) for rows, n in sorted(others) if rows]
        most = _MIXUPS_SHOWN if len(report.classes) <= _CLASSES_SHOWN else 1
        return ", ".join(f"{output.clipped(name, 40)} ({rows:,})" for rows, name in worst[:most])

    used = [(n, each) for n, each in enumerate(report.classes) if each.rows]
    used.sort(key=lambda pair: -(pair[1].noise_rate or 0))
    output.line()
    output.sparse_table(
        ("label", "rows", "threshold", "suspects", "noise", "probably"),
        (
            (c.label, c.rows, f"{c.threshold:9.3f}", c.suspects, f"{c.noise_rate:5.1%}", mixups(n))
            for n, c in used[:_CLASSES_SHOWN]
        ),
    )
    if len(used) > _CLASSES_SHOWN:
        output.line(f"and {len(used) - _CLASSES_SHOWN:,} less noisy: see -o report.html or --json")


def _print_suspects(report: AuditReport, limit: int) -> None:
    shown = report.suspects_with_texts.head(limit)
    if shown.is_empty():
        return
    output.line()
    output.sparse_table(
        shown.columns,
        ((*cells, f"{score:.3f}", output.clipped(text)) for *cells, score, text in shown.rows()),
    )
    output.more(report.suspect_count - shown.height)
