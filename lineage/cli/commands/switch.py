import click

from lineage.cli import options, output


@click.command("switch")
@click.argument("name")
@click.option("-c", "--create", is_flag=True, help="Start the branch at the newest version.")
@options.dry_run
@options.common
def command(name: str, create: bool, dry_run: bool, as_json: bool) -> None:
    """Read and commit on another branch from now on. No file of yours changes.

    \b
      lineage switch --create try-g3
      lineage switch main
    """
    branch = options.repository().switch(name, create=create, dry_run=dry_run)
    said = f"{'Would switch' if dry_run else 'Switched'} to {branch.name}, at {branch.version}"
    output.print_json(branch) if as_json else output.line(said)
