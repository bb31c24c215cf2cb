import shlex
import sys
from typing import Any

import click

from lineage.cli import options, output, personal_details, values
from lineage.errors import counted
from lineage.formats.registry import format_names
from lineage.model.results import WithoutLabel


@click.command("export")
@click.argument("version", type=values.VERSION, required=False)
@options.output
@click.option(
    "--format",
    type=values.one_of(*options.WRITTEN_FORMATS),
    help=f"{', '.join(options.WRITTEN_FORMATS)}. Default: what the file's name tells.",
)
@options.at
@options.task
@options.where
@click.option(
    "--columns",
    metavar="A,B,C",
    callback=options.comma_separated,
    help="Only these columns, and the id.",
)
@click.option("--sample", type=click.IntRange(0), metavar="N", help="Only N rows, drawn at random.")
@click.option("--seed", type=int, default=0, metavar="N", help="The seed of --sample. Default: 0.")
@click.option(
    "--with-labels/--no-labels",
    "labels",
    default=None,
    help="Write the labels, or leave them empty. Default: written, except for doccano.",
)
@click.option("--spreadsheet-safe", is_flag=True, help="Escape CSV cells that look like formulas.")
@click.option(
    "--mask-pii",
    is_flag=True,
    help="Show [PHONE] and the like for personal details, and no attribute but those in --columns.",
)
@personal_details.finding
@click.option("--weights", is_flag=True, help="Add a weight that balances classes and subgroups.")
@options.subgroups
@click.option("--soft-labels", is_flag=True, help="Add p_CLASS: each class's share of the votes.")
@options.common
def command(
    version: str | None,
    target: str | None,
    format: str | None,
    at: str,
    as_json: bool,
    **given: Any,
) -> None:
    """Write a version's rows to a file, or as tasks for a labelling tool.

    Without -o they go to stdout, as CSV or with --json as JSON.

    \b
      lineage export v3 -o train.parquet --where "split = 'train'"
      lineage export -o recheck.json --format label-studio --sample 200 --no-labels
      lineage export -o round.xlsx --mask-pii --region BD --no-labels
    """
    repository, version = options.repository(), options.one_version(version, at)
    given["columns"] = given["columns"] or None
    to_stdout = target in (None, "-")
    if to_stdout:
        format = format or ("json" if as_json else "csv")
        if format.lower() in format_names(lambda f: f.binary) and sys.stdout.isatty():
            raise click.UsageError(f"{format} is not for a terminal. Name a file with -o.")
    file = sys.stdout.buffer if to_stdout or target is None else target
    result = repository.export(file, version, format=format, **given)
    if as_json and not to_stdout:
        output.print_json(result)
    elif not to_stdout:
        output.note(f"Wrote {counted(result.rows, 'row')} of {result.version} to {target}.")
    for each in result.without_label:
        output.note(_without_label(each))
    if result.erased:
        output.note(
            f"{result.version} had {counted(result.erased, 'row')} that no export holds, having "
            "been erased. So the export does not hash to the version."
        )
    if result.masked is not None:
        masks = ", ".join(f"{n:,} [{kind}]" for kind, n in result.masked.items() if n)
        output.note(f"Masked {masks or 'nothing'}. Names and the like are not found or masked.")
    output.warnings(result.warnings)


def _without_label(found: WithoutLabel) -> str:
    causes = {"tied": found.tied, "unlabelled": found.unlabelled}
    why = ", ".join(f"{rows:,} {cause}" for cause, rows in causes.items() if rows)
    has = "has" if found.rows == 1 else "have"
    task = "" if found.task == "label" else f" for {found.task}"
    review = "lineage review" + (task and f" --task {shlex.quote(found.task)}")
    hint = f" `{review}` lists the ties to decide." if found.tied else ""
    return f"{counted(found.rows, 'row')} {has} no label{task}: {why}.{hint}"
