from __future__ import annotations

from typing import Any

import click

from lineage.cli import files, options, output, values
from lineage.cli.scores import print_evaluation


@click.command("eval")
@click.argument("predictions", type=values.FILE)
@options.subgroups
@click.option("--positive", metavar="CLASS", help="The class that a score speaks for.")
@click.option(
    "--cutoff", type=float, metavar="SCORE", help="From where a score predicts it. Default: 0.5."
)
@click.option(
    "--compare", type=values.FILE, help="A second model's predictions, for a paired test."
)
@click.option(
    "--leaks", type=values.FILE, help="What `leak -o` wrote. Default: the recorded leak checks."
)
@click.option("--noise", type=values.SHARE, help="The share of labels that are wrong.")
@click.option(
    "--resamples",
    type=int,
    metavar="N",
    help="For the intervals; 0 for none. Default: 1,000, fewer on large files.",
)
@click.option("--seed", type=int, default=0, metavar="N", help="For the resamples. Default: 0.")
@options.at
@options.task
@options.where
@options.output
@options.id_column
@click.option("--label", metavar="COLUMN", help="The column of predicted labels.")
@click.option("--score", metavar="COLUMN", help="The column of scores.")
@options.label_separator
@options.file_format
@options.common
def command(predictions: str, at: str, target: str | None, as_json: bool, **given: Any) -> None:
    """Check a file of predictions against a version's rows, and score it.

    It has `id`, and `prediction` or `label`, or `score`, or a probability for each class.
    Exits 3 if ids are missing, extra or repeated, or are in the wrong fold.

    \b
      lineage eval oof.csv
      lineage eval scores.csv --by identity --positive hateful
      lineage eval new.csv --compare old.csv --at v3
    """
    files.check_target(target, as_json)
    files.refuse_overwriting([target], [predictions, given["compare"], given["leaks"]])
    result = options.repository().evaluate(predictions, at=at, **options.stated(given))
    if as_json:
        output.print_json(result)
    elif target != "-":
        print_evaluation(result)
    output.notes(result.notes)
    output.warnings(result.warnings)
    if target is not None:
        files.write_rows([result.table], target)
    if not result.ok:
        output.error(
            "the predictions do not match the rows expected of them",
            "Any scores are over the rows that do. To score only some, name them with --where.",
        )
        raise click.exceptions.Exit(output.CHECK_FAILED)
