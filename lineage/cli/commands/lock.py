import click

from lineage.cli import options, output, values
from lineage.cli.listing import print_listing, wants_list


@click.command("lock")
@click.argument("value", required=False)
@click.option("--column", type=values.COLUMN, help="The attribute. Default: split or fold.")
@click.option("--delete", is_flag=True, help="Remove the lock.")
@options.output
@options.writing
@options.common
def command(
    value: str | None,
    column: str | None,
    delete: bool,
    target: str | None,
    message: str | None,
    dry_run: bool,
    as_json: bool,
) -> None:
    """Keep the rows of one split or fold from changing. Without VALUE, list the locks.

    A commit that would change them fails with exit code 3, unless it has --override-lock REASON.

    \b
      lineage lock test -m "Scores are published"
      lineage lock 0 --column fold --delete
    """
    if wants_list(value, column, delete, target=target):
        _print_locks(target, as_json)
        return
    repository = options.repository()
    change = repository.unlock if delete else repository.lock
    lock = change(str(value), column=column, message=message, dry_run=dry_run)
    verb = "unlock" if delete else "lock"
    done = f"Would {verb}" if dry_run else f"{verb.title()}ed"
    said = f"{done} the rows whose {lock.column} is {lock.value}"
    output.print_json(lock) if as_json else output.line(said)


def _print_locks(target: str | None, as_json: bool) -> None:
    from lineage.history.records.locks import Lock

    print_listing(
        options.repository().locks(),
        Lock,
        ("column", "value", "since", "by", "message"),
        lambda x: (x.column, x.value, output.moment(x.time), x.author, x.message),
        "There are no locks.",
        target,
        as_json,
    )
