from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from lineage.cli import options, output, values
from lineage.cli.batches import print_batch
from lineage.errors import counted
from lineage.quality.assigning.settings import FORMATS

if TYPE_CHECKING:
    from lineage.model.batches import BatchProgress
    from lineage.quality.assigning.settings import Assignment


@click.command("assign")
@click.option(
    "--to",
    metavar="A,B,C",
    multiple=True,
    callback=options.comma_separated,
    help="The annotators, who each get a sheet.",
)
@click.option(
    "-o",
    "--output",
    "folder",
    type=values.FOLDER,
    help="The sheets' folder, which names the batch.",
)
@click.option("--rows", type=int, metavar="N", help="Only this many rows, drawn at random.")
@options.where
@click.option("--pilot", type=int, metavar="N", help="Give the same N rows to everybody.")
@click.option("--overlap", type=values.SHARE, help="The share of rows that two people get.")
@click.option("--gold", type=values.SHARE, help="Add this share of rows with known answers.")
@click.option("--unsure", is_flag=True, default=None, help="Ask for one more vote where in doubt.")
@options.task
@click.option("--guideline", type=values.GUIDELINE, help="The one to follow. Default: the newest.")
@click.option(
    "--format",
    type=values.one_of(*FORMATS),
    metavar="NAME",
    help=f"{', '.join(FORMATS)}. Default: xlsx.",
)
@click.option("--seed", type=int, metavar="N", help="Another seed gives another draw. Default: 0.")
@click.option("--close", metavar="BATCH", help="Stop waiting for a batch, and free its rows.")
@options.writing
@options.common
def command(
    to: list[str],
    close: str | None,
    message: str | None,
    dry_run: bool,
    as_json: bool,
    **given: Any,
) -> None:
    """Hand out rows to annotators, as a shuffled sheet for each. Without --to, list the batches.

    By default it takes the rows that have no label and are not out already. A returned sheet is
    committed with no option.

    \b
      lineage assign --to ann1,ann2,ann3 --pilot 80 -o pilot/
      lineage assign --to ann1,ann2,ann3 --overlap 0.2 --gold 0.05 -o batch1/
      lineage commit batch1/*.xlsx
    """
    repository, given = options.repository(), options.stated(given)
    if close is not None and (to or given):
        raise click.UsageError("--close takes no option that hands out rows.")
    if close is not None:
        _print_batches([repository.close_batch(close, message=message, dry_run=dry_run)], as_json)
        if dry_run:
            output.note("Dry run: the batch stays open.")
    elif to or given:
        _print_assignment(repository.assign(to, message=message, dry_run=dry_run, **given), as_json)
    else:
        _print_batches(repository.batches(), as_json)


def _print_batches(batches: list[BatchProgress], as_json: bool) -> None:
    if as_json:
        output.print_json(batches)
        return
    if not batches:
        output.line("No batch has been handed out. `lineage assign --to ann1,ann2` starts one.")
    for number, batch in enumerate(batches):
        if number:
            output.line()
        print_batch(batch)


def _print_assignment(batch: Assignment, as_json: bool) -> None:
    if as_json:
        output.print_json(batch)
    else:
        under = f" under {batch.guideline}" if batch.guideline else ""
        shared = f", {batch.shared:,} of them to several people" if batch.shared else ""
        output.line(
            f"{'Would hand' if batch.dry_run else 'Handed'} out {batch.name} "
            f"({batch.task}{under}): {counted(batch.rows, 'row')} of {batch.version}{shared}",
            bold=True,
        )
        output.sparse_table(
            ("annotator", "rows", "shared", "gold", "file"),
            ((s.annotator, s.rows, s.shared or None, s.gold or None, s.file) for s in batch.sheets),
        )
        for note in batch.notes:
            output.line(note)
        if not batch.dry_run:
            output.line("When a sheet comes back, run: lineage commit FILE")
    output.warnings(batch.warnings)
