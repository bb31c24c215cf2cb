import click

from lineage.cli import options, output
from lineage.history.tags import Tag


@click.command("tag")
@click.argument("name", required=False)
@click.argument("version", default="HEAD")
@click.option("--force", is_flag=True, help="Move the tag if it names another version.")
@click.option("--delete", is_flag=True, help="Remove the tag.")
@options.output
@options.writing
@options.common
def command(
    name: str | None,
    version: str,
    force: bool,
    delete: bool,
    target: str | None,
    message: str | None,
    dry_run: bool,
    as_json: bool,
) -> None:
    """Name a version (by default the newest). Without NAME, list the tags.

    \b
      lineage tag submission-1 v3
    """
    repository = options.repository()
    if name is None:
        if delete or force:
            raise click.UsageError("Give the tag's NAME.")
        tags = repository.tags()
        if target is not None:
            output.write_records(tags, Tag, target)
        elif as_json:
            output.print_json(tags)
        elif tags:
            header = ("tag", "version", "message")
            output.sparse_table(header, ((tag.name, tag.version, tag.message) for tag in tags))
        else:
            output.note("There are no tags yet.")
        return
    if target is not None:
        raise click.UsageError("-o writes the list of tags, so give no NAME.")
    if delete:
        tag = repository.delete_tag(name, message=message, dry_run=dry_run)
        said = f"{'Would remove' if dry_run else 'Removed'} the tag {tag.name} from {tag.version}"
    else:
        tag = repository.tag(name, version, force=force, message=message, dry_run=dry_run)
        said = f"{'Would tag' if dry_run else 'Tagged'} {tag.version} as {tag.name}"
    output.print_json(tag) if as_json else output.line(said)
