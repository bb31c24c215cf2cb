import click

from lineage.cli import options, output


@click.command("branch")
@click.argument("name", required=False)
@click.argument("version", default="HEAD")
@click.option("--delete", is_flag=True, help="Remove the branch.")
@click.option("--force", is_flag=True, help="Remove it even if it was never merged.")
@options.dry_run
@options.common
def command(
    name: str | None, version: str, delete: bool, force: bool, dry_run: bool, as_json: bool
) -> None:
    """Start a branch at a version (by default the newest). Without NAME, list the branches.

    \b
      lineage branch try-g3
    """
    repository = options.repository()
    if (delete and name is None) or (force and not delete):
        raise click.UsageError("Remove a branch with: NAME --delete [--force].")
    if name is None:
        branches = repository.branches()
        if as_json:
            output.print_json(branches)
        else:
            lines = (
                (
                    f"{'*' if b.current else ' '} {b.name}",
                    b.version,
                    b.ahead or None,
                    b.behind or None,
                )
                for b in branches
            )
            output.sparse_table(("  branch", "newest", "ahead", "behind"), lines)
        return
    if delete:
        branch = repository.delete_branch(name, force=force, dry_run=dry_run)
        said = f"{'Would remove' if dry_run else 'Removed'} {name}, at {branch.commit[:12]}"
    else:
        branch = repository.branch(name, version, dry_run=dry_run)
        said = f"{'Would start' if dry_run else 'Started'} {name} at {branch.version}"
    output.print_json(branch) if as_json else output.line(said)
