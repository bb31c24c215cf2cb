import re
from typing import Any

import click

from lineage.cli import options
from lineage.cli.summaries import print_commit
from lineage.errors import quoted


@click.command("remap")
@click.argument("pairs", metavar="OLD=NEW...", nargs=-1, required=True)
@options.task
@click.option("--reason", metavar="TEXT", help="Why; `diff` and `blame` show it.")
@options.committing
@options.common
def command(pairs: tuple[str, ...], as_json: bool, **given: Any) -> None:
    """Rename classes, or merge them, in every vote and label.

    Annotators keep their credit, older versions read as they did, and later files may still say
    OLD. The pairs apply at once, so a=b b=a swaps two classes. Write an = in a name as \\=.

    \b
      lineage remap neu=neutral
      lineage remap angry=neg sad=neg --reason "nobody could tell them apart"
    """
    repository = options.repository()
    result = repository.remap(_names(pairs), **given)
    print_commit(result, repository.path, as_json, "No change.")


def _names(pairs: tuple[str, ...]) -> dict[str, str]:
    names: dict[str, str] = {}
    for pair in pairs:
        sides = [side.replace(r"\=", "=").strip() for side in re.split(r"(?<!\\)=", pair)]
        if len(sides) != 2 or not all(sides):
            raise click.UsageError(rf"{quoted(pair)} is not OLD=NEW. Write an = in a name as \=.")
        if names.setdefault(*sides) != sides[1]:
            raise click.UsageError(f"{quoted(sides[0])} is given two new names.")
    return names
