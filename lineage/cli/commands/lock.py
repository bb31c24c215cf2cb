import click

from lineage.cli import options, output


@click.command("lock")
@click.argument("value", required=False)
@click.option("--column", metavar="NAME", help="The attribute. Default: split or fold.")
@click.option("--delete", is_flag=True, help="Remove the lock.")
@options.writing
@options.common
def command(
    value: str | None,
    column: str | None,
    delete: bool,
    message: str | None,
    dry_run: bool,
    as_json: bool,
) -> None:
    """Keep the rows of one split or fold from changing. Without VALUE, list the locks.

    A commit that would change them fails with exit code 3, unless it has --override-lock REASON.

    \b
      lineage lock test -m "Scores are published"
    """
    repository = options.repository()
    if value is not None:
        change = repository.unlock if delete else repository.lock
        lock = change(value, column=column, message=message, dry_run=dry_run)
        verb = "unlock" if delete else "lock"
        done = f"Would {verb}" if dry_run else f"{verb.title()}ed"
        said = f"{done} the rows whose {lock.column} is {lock.value}"
        output.print_json(lock) if as_json else output.line(said)
    elif delete or column:
        raise click.UsageError("Give the VALUE, such as test.")
    elif as_json:
        output.print_json(repository.locks())
    elif locks := repository.locks():
        lines = ((x.column, x.value, output.moment(x.time), x.author, x.message) for x in locks)
        output.sparse_table(("column", "value", "since", "by", "message"), lines)
    else:
        output.note("There are no locks.")
