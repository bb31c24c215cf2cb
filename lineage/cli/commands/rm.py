from typing import Any

import click

from lineage.cli import options
from lineage.cli.summaries import print_commit


@click.command("rm")
@click.argument("ids", metavar="[ID]...", nargs=-1)
@options.where
@click.option("--reason", metavar="TEXT", help="Why; `diff` and `blame` show it.")
@options.committing
@options.common
def command(ids: tuple[str, ...], as_json: bool, **given: Any) -> None:
    """Make a version without some rows.

    Older versions keep them, and `revert` brings them back. `erase` removes a row for good.

    \b
      lineage rm r07 r12 --reason "not reviews"
      lineage rm --where "length(text) < 5" --dry-run
    """
    repository = options.repository()
    print_commit(repository.rm(ids, **given), repository.path, as_json, "No change.")
