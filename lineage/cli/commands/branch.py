import click

from lineage.cli import options, output, values
from lineage.cli.listing import print_listing, wants_list


@click.command("branch")
@click.argument("name", type=values.BRANCH, required=False)
@click.argument("version", type=values.VERSION, required=False)
@click.option("--delete", is_flag=True, help="Remove the branch.")
@click.option("--force", is_flag=True, help="Remove it even if it was never merged.")
@options.output
@options.dry_run
@options.common
def command(
    name: str | None,
    version: str | None,
    delete: bool,
    force: bool,
    target: str | None,
    dry_run: bool,
    as_json: bool,
) -> None:
    """Start a branch at a version (by default the newest). Without NAME, list the branches.

    \b
      lineage branch try-g3
      lineage branch try-g3 --delete
    """
    if force and not delete:
        raise click.UsageError("Remove a branch with: NAME --delete [--force].")
    if wants_list(name, version, delete, target=target):
        _print_branches(target, as_json)
        return
    repository, name = options.repository(), str(name)
    if delete:
        branch = repository.delete_branch(name, force=force, dry_run=dry_run)
        said = f"{'Would remove' if dry_run else 'Removed'} {name}, at {branch.commit[:12]}"
    else:
        branch = repository.branch(name, "HEAD" if version is None else version, dry_run=dry_run)
        said = f"{'Would start' if dry_run else 'Started'} {name} at {branch.version}"
    output.print_json(branch) if as_json else output.line(said)


def _print_branches(target: str | None, as_json: bool) -> None:
    from lineage.history.records.branches import Branch

    print_listing(
        options.repository().branches(),
        Branch,
        ("  branch", "newest", "ahead", "behind"),
        lambda b: (
            f"{'*' if b.current else ' '} {b.name}",
            b.version,
            b.ahead or None,
            b.behind or None,
        ),
        "There are no branches until the first commit.",
        target,
        as_json,
    )
