from typing import Any

import click

from lineage.cli import merging, options, output, values
from lineage.cli.summaries import files_in_words
from lineage.errors import counted


@click.command("pull")
@click.argument("remote", type=values.REMOTE, required=False)
@merging.settling
@options.common
def command(remote: str | None, as_json: bool, **given: Any) -> None:
    """Fetch a remote's work, and merge its branch of this name into this one.

    The remote's versions keep their numbers. Yours that were never pushed come after them, with
    the same ids, tags and models. Conflicts are settled as in `merge`.

    \b
      lineage pull
      lineage pull origin --settle conflicts.csv
    """
    with merging.sheet_on_conflict(given, as_json):
        pull = options.repository().pull(remote, **given)
    if as_json:
        output.print_json(pull)
    else:
        if pull.versions or pull.files:
            what = f"{counted(len(pull.versions), 'version')} of {pull.branch} from {pull.remote}"
            done = "Would fetch" if pull.dry_run else "Fetched"
            size = f" ({files_in_words(pull.files, pull.bytes)})" if pull.files else ""
            output.line(f"{done} {what}{size}")
        if pull.erased:
            done = "would be" if pull.dry_run else "now"
            output.line(f"{counted(pull.erased, 'row')} erased there {done} erased here too")
        if not (pull.dry_run and pull.version):
            merging.print_merge(pull)
    output.notes(pull.notes)
    output.warnings(pull.warnings)
