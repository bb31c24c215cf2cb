from __future__ import annotations

import shlex
import sys
from typing import TYPE_CHECKING, Any

import click

from lineage.cli import files, options, output, values
from lineage.errors import counted

if TYPE_CHECKING:
    from lineage.quality.review import ReviewQueue

_ROWS_SHOWN = 10


@click.command("review")
@click.option(
    "--probabilities",
    type=values.FILE,
    help="Find the suspects with these, as `audit` does. Default: the last recorded audit's.",
)
@click.option("--limit", type=click.IntRange(0), metavar="N", help="Only the N most useful rows.")
@options.at
@options.task
@options.where
@options.output
@options.id_column
@options.file_format
@options.common
def command(
    probabilities: str | None,
    limit: int | None,
    at: str,
    where: str | None,
    target: str | None,
    as_json: bool,
    **reading: Any,
) -> None:
    """List the rows to decide next: those whose votes disagree, or whose label is in doubt.

    -o writes them with empty cells for the decision and the reason. Only filled rows count when
    the sheet is committed.

    \b
      lineage review -o queue.xlsx --limit 200
      lineage commit queue.xlsx --adjudicate
    """
    files.check_target(target, as_json)
    files.refuse_overwriting([target], [probabilities])
    queue = options.repository().review(
        probabilities, at=at, where=where, limit=limit, **options.stated(reading)
    )
    output.warnings(queue.warnings)
    if target is not None:
        output.warnings(queue.write(sys.stdout.buffer if target == "-" else target))
    if as_json:
        output.print_json(queue)
    elif target != "-":
        _print_summary(queue, probabilities is not None)
        if target is None:
            _print_rows(queue, _ROWS_SHOWN if limit is None else limit)
    if target not in (None, "-"):
        output.note(f"Wrote {counted(queue.rows, 'row')} to {target}.")
        if queue.rows:
            back = f"lineage commit {shlex.quote(str(target))} --adjudicate"
            output.note(f"Fill in its last two columns, then run: {back}")


def _print_summary(queue: ReviewQueue, has_probabilities: bool) -> None:
    names = {
        "overturned": "overturned by one vote",
        "far_apart": "far apart",
        "older_guideline": f"under a guideline older than {queue.guideline}",
    }
    causes = ", ".join(f"{n:,} {names.get(why, why)}" for why, n in queue.counts.items() if n)
    found = (
        f"{counted(queue.waiting, 'row')} to review ({causes})" if causes else "nothing to review"
    )
    output.line(f"{queue.version}, {queue.task}: {found}", bold=True)
    if queue.audit is not None:
        output.line(f"Suspects are from the recorded audit of {queue.audit.version}.")
    elif not has_probabilities:
        output.line("No audit is on record; `lineage audit --record` adds its suspects.")
    for note in queue.notes:
        output.line(note)


def _print_rows(queue: ReviewQueue, limit: int) -> None:
    shown = queue.sheet[:limit, :-3]  # without the base, and the columns to fill in
    if shown.is_empty():
        return
    output.line()
    output.sparse_table(
        shown.columns,
        (
            [output.clipped((cell or "").replace("\n", "; "), 60) for cell in row]
            for row in shown.rows()
        ),
    )
    if more := queue.waiting - shown.height:
        output.line(f"and {more:,} more; -o queue.xlsx writes a sheet to fill in")
