import sys

import click

from lineage.cli import options, output
from lineage.errors import counted


@click.command("export")
@click.argument("version", required=False)
@options.output
@click.option("--format", metavar="NAME", help="The format, if the file's name does not tell.")
@options.at
@options.task
@options.where
@options.common
def command(
    version: str | None,
    target: str | None,
    format: str | None,
    at: str,
    task: str | None,
    where: str | None,
    as_json: bool,
) -> None:
    """Write a version's rows as CSV, TSV, JSON, JSON Lines or Parquet.

    Without -o they go to stdout, as CSV or with --json as JSON.

    \b
      lineage export v3 -o train.parquet --where "split = 'train'"
    """
    repository, version = options.repository(), options.one_version(version, at)
    if target is None or target == "-":
        format = format or ("json" if as_json else "csv")
        repository.export(sys.stdout.buffer, version, task=task, where=where, format=format)
        return
    result = repository.export(target, version, task=task, where=where, format=format)
    if as_json:
        output.print_json(result)
    else:
        output.note(f"Wrote {counted(result.rows, 'row')} of {result.version} to {target}.")
