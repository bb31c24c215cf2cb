import click

from lineage.cli import options, output
from lineage.errors import counted


@click.command("verify")
@click.option("--deep", is_flag=True, help="Also recompute every hash and label.")
@options.common
def command(deep: bool, as_json: bool) -> None:
    """Check the store's structure and every file's SHA-256. Exits 3 if anything is damaged.

    \b
      lineage verify --deep
    """
    result = options.repository().verify(deep=deep)
    if as_json:
        output.print_json(result)
    elif result.ok:
        checked = f"{counted(result.versions, 'version')}, {counted(result.files, 'file')}"
        output.line(f"The store is sound: {checked}{', every hash recomputed' if deep else ''}.")
    else:
        for problem in result.problems:
            output.line(f"{problem.file} {problem.problem}", colour="red")
    if result.undeleted:
        left = f"An erasure was cut short, and left {counted(len(result.undeleted), 'old file')}"
        output.warnings([f"{left} with erased content. Run that `lineage erase` again."])
    if not result.ok:
        output.error("the store is damaged", "Restore the files named from a copy of the store.")
        raise click.exceptions.Exit(3)
