import click

from lineage.cli import options, output
from lineage.cli.summaries import files_in_words
from lineage.errors import counted
from lineage.store.makers import PATIENCE_DAYS


@click.command("gc")
@options.dry_run
@options.common
def command(dry_run: bool, as_json: bool) -> None:
    """Delete the files that killed commands left in the store.

    No version is touched, and it is safe while others write.

    \b
      lineage gc --dry-run
    """
    cleanup = options.repository().gc(dry_run=dry_run)
    if as_json:
        output.print_json(cleanup)
    elif cleanup.files:
        done = "Would delete" if dry_run else "Deleted"
        output.line(
            f"{done} what no version needs ({files_in_words(cleanup.files, cleanup.bytes)})"
        )
    elif not cleanup.left:
        output.line("There is nothing to delete.")
    if cleanup.left:
        output.note(
            f"Left {counted(cleanup.left, 'file')} that a running command or an unfinished sync "
            f"may need. They go once they are {PATIENCE_DAYS} days old, if nothing has used them."
        )
