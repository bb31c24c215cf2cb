from typing import Any

import click

from lineage.cli import options, values
from lineage.cli.summaries import print_commit
from lineage.history.commit.settings import SIDES
from lineage.model.columns import ANNOTATOR_KINDS


@click.command("commit")
@click.argument("files", metavar="FILE...", type=values.FILE, nargs=-1, required=True)
@click.option("--guideline", type=values.GUIDELINE, help="The guideline that the labels follow.")
@click.option(
    "--annotator",
    metavar="NAME",
    help="Record the labels as this annotator's votes. Name a tool's users as 1=ann1,2=ann2.",
)
@click.option("--annotator-kind", type=click.Choice(ANNOTATOR_KINDS), help="What the voters are.")
@click.option("--reason", metavar="TEXT", help="Why, for each change that gives no reason itself.")
@click.option("--date", metavar="DATE", help="When the work was done, as 2025-03-01. Default: now.")
@click.option("--snapshot", is_flag=True, help="Remove the rows, columns and labels not in FILE.")
@click.option("--adjudicate", is_flag=True, help="Record the labels as final decisions.")
@click.option("--confirm", is_flag=True, help="Record unchanged labels too, as rechecked.")
@click.option("--update-text", is_flag=True, help="Accept rewritten texts, and those of votes.")
@click.option("--base", type=values.VERSION, help="Apply only what differs from this version.")
@click.option("--prefer", type=click.Choice(SIDES), help="The winner where both changed a cell.")
@click.option(
    "--unchanged-since", type=values.VERSION, help="Stop if any of the rows has changed since."
)
@options.committing
@options.reading
@options.common
def command(files: tuple[str, ...], as_json: bool, **given: Any) -> None:
    """Record a labelling round or a whole dataset as the next version.

    Whatever the files lack stays as it is, unless --snapshot is given. The first commit creates
    the store.

    \b
      lineage commit tickets.csv --id "Ticket ID" --text Message --dry-run
      lineage commit round2.xlsx --annotator ann1 --guideline g2
      lineage commit queue.xlsx --adjudicate -m "Sarcasm is negative"
    """
    repository = options.repository()
    result = repository.commit(*files, **given)
    print_commit(result, repository.path, as_json, "No change: nothing to commit.")
