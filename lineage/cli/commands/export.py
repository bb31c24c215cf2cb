import sys
from typing import Any

import click

from lineage.cli import options, output
from lineage.errors import counted


@click.command("export")
@click.argument("version", required=False)
@options.output
@click.option(
    "--format",
    metavar="NAME",
    help="csv, tsv, json, jsonl, parquet, xlsx, huggingface, label-studio, prodigy or doccano. "
    "Default: what the file's name tells.",
)
@options.at
@options.task
@options.where
@click.option("--sample", type=click.IntRange(0), metavar="N", help="Only N rows, drawn at random.")
@click.option("--seed", type=int, default=0, metavar="N", help="The seed of --sample. Default: 0.")
@click.option("--no-labels", is_flag=True, help="Leave the labels empty, for labelling afresh.")
@click.option("--spreadsheet-safe", is_flag=True, help="Escape CSV cells that look like formulas.")
@options.common
def command(
    version: str | None,
    target: str | None,
    format: str | None,
    at: str,
    no_labels: bool,
    as_json: bool,
    **given: Any,
) -> None:
    """Write a version's rows to a file, or as tasks for a labelling tool.

    Without -o they go to stdout, as CSV or with --json as JSON.

    \b
      lineage export v3 -o train.parquet --where "split = 'train'"
      lineage export -o recheck.json --format label-studio --sample 200 --no-labels
    """
    repository, version = options.repository(), options.one_version(version, at)
    given["labels"] = not no_labels
    if target is None or target == "-":
        format = format or ("json" if as_json else "csv")
        if format.lower() in ("xlsx", "parquet") and sys.stdout.isatty():
            raise click.UsageError(f"{format} is not for a terminal. Name a file with -o.")
        repository.export(sys.stdout.buffer, version, format=format, **given)
        return
    result = repository.export(target, version, format=format, **given)
    if as_json:
        output.print_json(result)
    else:
        output.note(f"Wrote {counted(result.rows, 'row')} of {result.version} to {target}.")
