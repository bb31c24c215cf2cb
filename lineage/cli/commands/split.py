from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from lineage.cli import files, matches, options, output, values
from lineage.cli.summaries import print_commit
from lineage.errors import counted

if TYPE_CHECKING:
    from lineage.release.splits.results import Split


@click.command("split")
@click.option("--folds", type=int, metavar="K", help="Commit `fold`, from 0 to K - 1.")
@click.option("--test", type=values.SHARE, help="Commit `split`: train or test.")
@click.option("--group-by", type=values.COLUMN, help="Keep rows with the same value together.")
@click.option("--seed", type=int, metavar="N", help="Another seed gives another split. Default: 0.")
@click.option(
    "--threshold",
    type=float,
    metavar="D",
    help="Near means a distance below this; 0 joins only equal texts. Default: 0.3.",
)
@click.option(
    "--exhaustive/--no-exhaustive",
    default=None,
    help="Compare all the texts, or search buckets. Default: whichever is cheaper.",
)
@click.option("--redo", is_flag=True, help="Drop the column's values, and start afresh.")
@options.task
@options.where
@options.output
@options.committing
@options.common
def command(target: str | None, as_json: bool, **given: Any) -> None:
    """Share the rows out among folds, or train and test, and commit the result.

    The sides are stratified by label, and duplicates always stay together. Run again, it places
    only the rows that have no value, with the settings of the first time.

    \b
      lineage split --test 0.2 --group-by author
      lineage split --folds 5 --where "split = 'train'"
    """
    files.check_target(target, as_json)
    repository = options.repository()
    result = repository.split(**given)
    if as_json:
        print_commit(result, repository.path, True, "")
    elif target == "-":
        output.warnings(result.warnings)
    else:
        _print_sides(result)
        print_commit(
            result, repository.path, False, f"No change: no row gets a new {result.column}."
        )
    if target is not None:
        files.write_rows([result.assignments], target)


def _print_sides(result: Split) -> None:
    is_first = all(side.new == side.rows for side in result.sides)
    output.sparse_table(
        (result.column, "rows", "share", "new"),
        ((s.value, s.rows, f"{s.share:.1%}", None if is_first else s.new) for s in result.sides),
    )
    output.line()
    if not (result.assigned or result.held_back):
        return
    joiners = "Duplicates" if result.settings.group_by is None else "Groups and duplicates"
    if result.clustered:
        output.line(
            f"{joiners} keep {result.clustered:,} rows in clusters, "
            f"the largest of {result.largest_cluster:,}."
        )
    if result.joined:
        output.line(f"{joiners} tie {counted(result.joined, 'new row')} to older ones.")
    output.line(f"The search for duplicates {_thoroughness(result)}.")
    matches.print_templates(result.templates)


def _thoroughness(result: Split) -> str:
    if (recall := result.recall) is None:
        return "was exhaustive" if result.settings.threshold else "took equal texts only"
    if not recall.known:
        return "was not exhaustive, and had no near pairs to measure its recall on"
    percent = 1000 * recall.found // recall.known / 10
    return f"was not exhaustive: its recall was {percent}%, on {recall.known:,} known pairs"
