from typing import Any

import click

from lineage.cli import options, output
from lineage.cli.summaries import reading_in_words
from lineage.errors import counted


@click.command("hash")
@options.source
@options.at
@options.reading
@options.common
def command(source: str | None, at: str, as_json: bool, **reading: Any) -> None:
    """Print the dataset hash of a file or version, and the versions that have it.

    The hash depends on content alone, not on the format or the order of rows and columns.

    \b
      lineage hash train_final_2.csv
    """
    source = options.one_version(source, at)
    result = options.repository().hash(source, **options.stated(reading))
    output.warnings(result.warnings)
    if as_json:
        output.print_json(result)
        return
    output.notes((*map(reading_in_words, result.read), *result.notes))
    versions = (
        f"the hash of {', '.join(result.versions)}" if result.versions else "no version has it"
    )
    output.line(f"{result.dataset_hash}  {counted(result.rows, 'row')}; {versions}")
