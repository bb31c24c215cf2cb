import click

from lineage.cli import options, output


@click.group("remote", invoke_without_command=True)
@options.common
@click.pass_context
def command(ctx: click.Context, as_json: bool) -> None:
    """List the shared folders and buckets that this store can push to and pull from.

    \b
      lineage remote add origin /mnt/team/reviews
      lineage remote add origin s3://team-data/reviews
    """
    if ctx.invoked_subcommand is not None:
        return
    remotes = options.repository().remotes()
    if as_json:
        output.print_json(remotes)
    elif remotes:
        output.sparse_table(
            ("remote", "url", "endpoint"), ((r.name, r.url, r.endpoint) for r in remotes)
        )
    else:
        output.note("There are no remotes yet.")


@command.command("add")
@click.argument("name")
@click.argument("url")
@options.endpoint
@options.dry_run
@options.common
def add(name: str, url: str, endpoint: str | None, dry_run: bool, as_json: bool) -> None:
    """Name a folder, or s3://BUCKET/PREFIX.

    A bucket's keys come from AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, and are never stored.
    """
    remote = options.repository().add_remote(name, url, endpoint=endpoint, dry_run=dry_run)
    said = f"{'Would add' if dry_run else 'Added'} {remote.name}: {remote.url}"
    output.print_json(remote) if as_json else output.line(said)


@command.command("remove")
@click.argument("name")
@options.dry_run
@options.common
def remove(name: str, dry_run: bool, as_json: bool) -> None:
    """Forget a remote. Nothing in it is deleted."""
    remote = options.repository().remove_remote(name, dry_run=dry_run)
    said = f"{'Would forget' if dry_run else 'Forgot'} {remote.name}: {remote.url}"
    output.print_json(remote) if as_json else output.line(said)
