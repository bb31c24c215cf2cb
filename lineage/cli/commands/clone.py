import click

import lineage
from lineage.cli import options, output
from lineage.errors import counted


@click.command("clone")
@click.argument("url")
@click.argument("folder", metavar="DIR")
@options.endpoint
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def command(url: str, folder: str, endpoint: str | None, as_json: bool) -> None:
    """Copy the store in a shared folder or at s3://BUCKET/PREFIX, and name that remote origin.

    If it is interrupted, run it again: what has arrived is kept.

    \b
      lineage clone /mnt/team/reviews reviews
    """
    repository = lineage.clone(url, folder, endpoint=endpoint)
    versions = repository.log()
    if as_json:
        newest = {
            name: getattr(versions[0], name)
            for name in ("version", "commit", "dataset_hash", "rows")
        }
        output.print_json({"store": repository.path, **newest})
    else:
        output.line(f"Cloned {counted(len(versions), 'version')} into {repository.path}")
