from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING, Any

import click

from lineage.cli import options, output, values
from lineage.cli.summaries import counts_in_words, reading_in_words
from lineage.errors import counted

if TYPE_CHECKING:
    from lineage.history.importing.results import GitImport

_SHOWN = 20
_PASSED_OVER = {"unchanged": "changed no row", "deleted": "deleted it", "unreadable": "unreadable"}


@click.command("import-git")
@click.argument("file", type=values.FILE)
@click.option("--guideline", type=values.GUIDELINE, help="The guideline that the labels follow.")
@click.option("--reason", metavar="TEXT", help="Why, for each change. Default: git's message.")
@options.override_lock
@options.dry_run
@options.reading
@options.common
def command(file: str, as_json: bool, **given: Any) -> None:
    """Turn a file's git history into versions, with their authors, dates and messages.

    Each revision is the whole dataset, so the rows that it lacks are removed. Renames are
    followed, and a second run adds only what is new.

    \b
      lineage import-git data/train.csv --dry-run
      lineage import-git tickets.csv --id "Ticket ID" --text Message
    """
    result = options.repository().import_git(file, **given)
    output.print_json(result) if as_json else _print(result)
    output.warnings(result.warnings)


def _print(result: GitImport) -> None:
    for reading in result.read:
        output.line(reading_in_words(reading))
    if made := [each for each in result.revisions if each.version]:
        if len(made) > _SHOWN:
            output.line(f"The newest {_SHOWN}; `lineage log` lists them all:")
        output.table(
            ("version", "date", "author", "changes", "message"),
            (
                (
                    each.version,
                    output.moment(each.time),
                    each.author,
                    counts_in_words(each.counts),
                    output.clipped((each.message or "").partition("\n")[0], 50),
                )
                for each in made[-_SHOWN:]
            ),
        )
    outcomes = Counter[str](each.outcome for each in result.revisions)
    others = [
        f"{outcomes[key]:,} {words}" for key, words in _PASSED_OVER.items() if key in outcomes
    ]
    others += [f"{result.earlier:,} imported before"] if result.earlier else []
    verb = "Would import" if result.dry_run else "Imported"
    done = f"{verb} {counted(len(made), 'revision')}" if made else "Nothing new in the history"
    rest = f" ({', '.join(others)})" if others else ""
    output.line(f"{done} of {result.file}{rest}", bold=True)
    if result.merge:
        verb = "Would merge" if result.dry_run else "Merged"
        output.line(f"{verb} them with the store's own changes as {result.merge}")
    output.line(f"{counted(result.rows, 'row')}, hash {result.dataset_hash}")
