from typing import Any

import click

from lineage.cli import options, values
from lineage.cli.summaries import print_commit


@click.command("set")
@click.argument("ids", metavar="[ID]...", nargs=-1)
@click.argument("label")
@options.where
@options.task
@click.option("--reason", metavar="TEXT", help="Why; `diff` and `blame` show it.")
@click.option("--guideline", type=values.GUIDELINE, help="The guideline that the label follows.")
@click.option("--adjudicate", is_flag=True, help="Make it final, so that no vote replaces it.")
@options.label_separator
@options.committing
@options.common
def command(ids: tuple[str, ...], label: str, as_json: bool, **given: Any) -> None:
    """Give rows a label, whatever decided them before.

    A row without an id of its own is named by its text. Put -- before a negative number.

    \b
      lineage set r07 neg --reason "sarcasm"
      lineage set --where "text ILIKE '%refund%'" neg --dry-run
    """
    if not ids and given["where"] is None:
        raise click.UsageError("Give the rows' ids, or --where, and then the LABEL.")
    repository = options.repository()
    result = repository.set(ids, label, **given)
    print_commit(result, repository.path, as_json, "No change: that is the label already.")
