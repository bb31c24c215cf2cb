from typing import Any

import click

from lineage.cli import options, values
from lineage.cli.summaries import print_commit


@click.command("set")
@click.argument("words", metavar="[ID]... LABEL", nargs=-1)
@options.where
@options.task
@click.option("--reason", metavar="TEXT", help="Why; `diff` and `blame` show it.")
@click.option("--guideline", type=values.GUIDELINE, help="The guideline that the label follows.")
@click.option("--adjudicate", is_flag=True, help="Make it final, so that no vote replaces it.")
@click.option("--clear", is_flag=True, help="Take the label away, and give no LABEL.")
@options.label_separator
@options.committing
@options.common
def command(words: tuple[str, ...], as_json: bool, **given: Any) -> None:
    """Give rows a label, whatever decided them before.

    A row without an id of its own is named by its text. Put -- before a negative number.

    \b
      lineage set r07 neg --reason "sarcasm"
      lineage set --where "text ILIKE '%refund%'" neg --dry-run
    """
    ids, label = (words, None) if given["clear"] or not words else (words[:-1], words[-1])
    if (not ids and given["where"] is None) or (label is None and not given["clear"]):
        raise click.UsageError("Give the rows' ids, or --where, and then the LABEL.")
    repository = options.repository()
    result = repository.set(ids, label, **given)
    print_commit(result, repository.path, as_json, "No change: that is the label already.")
