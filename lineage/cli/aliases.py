"""`annotators alias`."""

import click

from lineage.cli import options, output
from lineage.cli.summaries import print_commit


@click.command("alias")
@click.argument("words", metavar="[ALIAS NAME]...", nargs=-1)
@click.option("--delete", metavar="ALIAS", multiple=True, help="Take this alias back.")
@options.committing
@options.common
def alias(
    words: tuple[str, ...],
    delete: tuple[str, ...],
    message: str | None,
    override_lock: str | None,
    dry_run: bool,
    as_json: bool,
) -> None:
    """Show the annotator ALIAS as NAME, in the past too. With no arguments, list the aliases.

    Where both have voted on a row they now count once, and a new version records what that changes.

    \b
      lineage annotators alias 17 ann1 23 ann2
    """
    repository = options.repository()
    names = _pairs(words) | dict.fromkeys(delete)
    if names:
        result = repository.alias(
            names, message=message, override_lock=override_lock, dry_run=dry_run
        )
        done = f"{'Would update' if dry_run else 'Updated'} the aliases; no row's count changes."
        print_commit(result, repository.path, as_json, done)
    elif as_json:
        output.print_json(repository.aliases())
    elif aliases := repository.aliases():
        output.table(("alias", "name"), aliases.items())
    else:
        output.note("There are no aliases yet.")


def _pairs(words: tuple[str, ...]) -> dict[str, str | None]:
    """`17 ann1` and `17=ann1` say the same."""
    if words and all("=" in word for word in words):
        return {word.rpartition("=")[0]: word.rpartition("=")[2] for word in words}
    if len(words) % 2:
        raise click.UsageError("Give a NAME for each ALIAS.")
    return dict(zip(words[::2], words[1::2], strict=True))
