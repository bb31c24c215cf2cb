from typing import Any

import click

from lineage.cli import options, output, values
from lineage.errors import counted


@click.command("verify")
@click.argument("remote", type=values.REMOTE, required=False)
@click.option("--deep", is_flag=True, help="Also recompute every hash and label.")
@click.option("--repair", is_flag=True, help="Restore damaged files from REMOTE.")
@click.option("--repair-remote", is_flag=True, help="Check REMOTE, and mend it from this store.")
@options.dry_run
@options.common
def command(remote: str | None, as_json: bool, **given: Any) -> None:
    """Check the store's structure and every file's SHA-256. Exits 3 if anything is damaged.

    REMOTE is a remote's name as in `pull`, or the folder or s3:// address of any other copy.

    \b
      lineage verify --deep
      lineage verify --repair
    """
    result = options.repository().verify(remote, **given)
    subject = "remote" if given["repair_remote"] else "store"
    if as_json:
        output.print_json(result)
    else:
        for path in result.repaired:
            output.line(f"{'Would restore' if result.dry_run else 'Restored'} {path}")
        for problem in result.problems:
            output.line(f"{problem.file} {problem.problem}", colour="red")
        if result.ok:
            checked = f"{counted(result.versions, 'version')}, {counted(result.files, 'file')}"
            deep = ", every hash recomputed" if result.deep else ""
            output.line(f"The {subject} is sound: {checked}{deep}.")
    if not result.ok:
        hint = "Run it without --dry-run." if result.dry_run and result.repaired else None
        output.error(f"the {subject} is damaged", hint)
    output.notes(result.notes)
    if not result.ok:
        raise click.exceptions.Exit(output.CHECK_FAILED)
