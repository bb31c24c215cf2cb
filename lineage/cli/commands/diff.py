from __future__ import annotations

from collections.abc import Sequence
from itertools import groupby
from typing import TYPE_CHECKING, Any

import click

from lineage.cli import files, options, output, values
from lineage.cli.summaries import counts_in_words

if TYPE_CHECKING:
    from lineage.history.query.diff import Diff, Group

_LINES_SHOWN = 20
_GROUPS_SHOWN = 12
_TEXT_SHOWN = 50


@click.command("diff")
@click.argument("old", metavar="A", type=values.FILE_OR_VERSION)
@click.argument("new", metavar="[B]", type=values.FILE_OR_VERSION, required=False)
@click.option("--guideline", type=values.GUIDELINE, multiple=True, help="Only changes under it.")
@click.option("--annotator", metavar="NAME", multiple=True, help="Only changes by them.")
@click.option("--id", "ids", metavar="ID", multiple=True, help="Only this row.")
@options.where
@click.option("--snapshot", is_flag=True, help="Take a file as the whole dataset.")
@click.option("--adjudicate", is_flag=True, help="Take a file's labels as final decisions.")
@click.option("--update-text", is_flag=True, help="Take the texts from a file of votes.")
@click.option(
    "--base", type=values.VERSION, help="Take a file as an edited export of this version."
)
@options.limit
@options.output
@click.option("--id-column", "id", metavar="COLUMN", multiple=True, help="A file's id column.")
@options.reading_but_id
@options.common
def command(
    old: str, new: str | None, limit: int | None, target: str | None, as_json: bool, **given: Any
) -> None:
    """See which rows changed from A to B, by whom and under which guideline.

    Each is a version or a file. A lone version is compared with the newest; a lone file shows what
    committing it would change. -o takes a table's format, or .html for a report.

    \b
      lineage diff v1 v3 --guideline g2
      lineage diff HEAD~1
      lineage diff round4.csv
    """
    files.check_target(target, as_json, html=True)
    files.refuse_overwriting([target], [old, new])
    diff = options.repository().diff(old, new, **options.stated(given))
    output.warnings(diff.warnings)
    if as_json:
        shown = {name: value for name, value in vars(diff).items() if not name.startswith("_")}
        output.print_json(shown | {"changes": [vars(change) for change in diff.head(limit)]})
    elif target != "-":
        _print_summary(diff)
    if target is None:
        if not as_json:
            _print_changes(diff, _LINES_SHOWN if limit is None else limit)
    elif files.is_html(target):
        from lineage.reports.diff import diff_page

        files.write_document(diff_page(diff, limit), target, "the report")
    else:
        files.write_rows([diff.table], target)


def _print_summary(diff: Diff) -> None:
    output.line(f"{diff.old} → {diff.new}: {counts_in_words(diff.counts)}", bold=True)
    for spans in diff.spans:
        output.line(f"Spans of {spans.task}: {spans.in_words}")
    _print_groups("guideline", diff.by_guideline)
    _print_groups("annotator", diff.by_annotator)
    for task, group in groupby(diff.tallies, lambda tally: tally.task):
        lines = list(group)
        output.line()
        output.table(
            (f"old {task}", f"new {task}", f"{lines[0].unit}s"),
            (
                (
                    output.clipped(line.old or "(none)"),
                    output.clipped(line.new or "(none)"),
                    line.count,
                )
                for line in lines[:_GROUPS_SHOWN]
            ),
        )
        _print_rest(len(lines))


def _print_groups(title: str, groups: Sequence[Group]) -> None:
    if any(group.name for group in groups):
        output.line()
        output.table(
            (title, "rows", "changes"),
            (
                (g.name or "(none)", g.rows, counts_in_words(g.counts))
                for g in groups[:_GROUPS_SHOWN]
            ),
        )
        _print_rest(len(groups))


def _print_rest(total: int) -> None:
    if total > _GROUPS_SHOWN:
        output.line(f"and {total - _GROUPS_SHOWN:,} more, which --json lists")


def _print_changes(diff: Diff, limit: int) -> None:
    from lineage.cli.marks import coloured

    changes = diff.head(limit)
    if changes:
        output.line()
        output.sparse_table(
            ("id", "text", "change", "value", "annotator", "guideline", "when", "reason"),
            (
                (
                    line.id,
                    output.clipped(line.text, _TEXT_SHOWN),
                    line.column or line.change,
                    coloured(line.in_words, "\n"),
                    line.annotator,
                    line.guideline,
                    line.time and f"{line.version} {line.time.astimezone().date()}",
                    output.clipped(line.reason),
                )
                for line in changes
            ),
        )
    output.more(diff.lines - len(changes))
