import click

from lineage.cli import options, output, values
from lineage.cli.listing import print_listing, wants_list
from lineage.history.records.tags import Tag


@click.command("tag")
@click.argument("name", type=values.TAG, required=False)
@click.argument("version", type=values.VERSION, required=False)
@click.option("--force", is_flag=True, help="Move the tag if it names another version.")
@click.option("--delete", is_flag=True, help="Remove the tag.")
@options.output
@options.writing
@options.common
def command(
    name: str | None,
    version: str | None,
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
      lineage tag submission-1 --delete
    """
    repository = options.repository()
    if wants_list(name, version, delete, force, target=target):
        header, nothing = ("tag", "version", "message"), "There are no tags yet."
        tags = repository.tags()
        print_listing(
            tags, Tag, header, lambda t: (t.name, t.version, t.message), nothing, target, as_json
        )
        return
    name = str(name)
    if delete:
        tag = repository.delete_tag(name, message=message, dry_run=dry_run)
        said = f"{'Would remove' if dry_run else 'Removed'} the tag {tag.name} from {tag.version}"
    else:
        version = "HEAD" if version is None else version
        tag = repository.tag(name, version, force=force, message=message, dry_run=dry_run)
        said = f"{'Would tag' if dry_run else 'Tagged'} {tag.version} as {tag.name}"
    output.print_json(tag) if as_json else output.line(said)
