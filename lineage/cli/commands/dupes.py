from typing import Any

import click

from lineage.cli import files, matches, options, output, searching, values
from lineage.errors import counted
from lineage.leakage.results import DupesReport

_GROUPS_SHOWN = 5
_IDS_SHOWN = 4


@click.command("dupes")
@options.source
@click.option("--across", type=values.COLUMN, help="Only pairs that differ in it, such as split.")
@click.option(
    "--contained/--no-contained", default=None, help="Also find rows inside longer rows, or not."
)
@searching.by_meaning
@searching.settings
@options.common
def command(
    source: str | None,
    at: str,
    fail_above: float | None,
    limit: int | None,
    target: str | None,
    as_json: bool,
    **given: Any,
) -> None:
    """Find the rows that repeat each other, edited or not, and where their labels conflict.

    Equal rows are listed once each, against the first of them. Every two rows of a group match.
    -o takes a table's format, or .html for a report.

    \b
      lineage dupes --threshold 0.1 -o dupes.csv
      lineage dupes --across split --fail-above 0
    """
    files.check_target(target, as_json, html=True)
    files.refuse_overwriting([target], [source])
    semantic = searching.take_semantic(given)
    report = options.repository().dupes(
        options.one_version(source, at), semantic=semantic, **options.stated(given)
    )

    output.warnings(report.warnings)
    if as_json:
        output.print_json(matches.as_json(report, limit))
    elif target != "-":
        across = "" if report.across is None else f" across {report.across}"
        matches.print_summary(report, f"match another row{across}")
        _print_groups(report)
        if target is None:
            matches.print_pairs(report, ("other_id", "other_label"), limit)
    if target is not None and files.is_html(target):
        from lineage.reports.leak import dupes_page

        files.write_document(dupes_page(report, limit), target, "the report")
    elif target is not None:
        files.write_rows([report.pairs], target)
    matches.exit_if_above(report, fail_above)


def _print_groups(report: DupesReport) -> None:
    if not report.group_count:
        return
    output.line()
    output.line(
        f"{counted(report.group_count, 'group')}; labels conflict in {report.conflicting_groups:,}."
    )
    conflicts = report.groups.filter("conflict")
    for group in conflicts["group"].unique(maintain_order=True).head(_GROUPS_SHOWN):
        members = conflicts.filter(group=group).drop_nulls("label")
        labels = members.group_by("label", maintain_order=True).agg("id").head(_IDS_SHOWN)
        sides = (f"{output.clipped(label, 30)} ({_some(ids)})" for label, ids in labels.iter_rows())
        output.line(f"  group {group}: {' against '.join(sides)}")


def _some(ids: list[str]) -> str:
    more = f" and {len(ids) - _IDS_SHOWN:,} more" if len(ids) > _IDS_SHOWN else ""
    return ", ".join(ids[:_IDS_SHOWN]) + more
