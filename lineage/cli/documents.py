"""What the commands that write a document share."""

from pathlib import Path

import click

from lineage.cli import output

name = click.option(
    "--name", metavar="NAME", help="The dataset's name. Default: that of the store's folder."
)


def deliver(text: str, target: str | None, as_json: object | None) -> None:
    """To the file, or else to stdout, unless a result `as_json` goes there."""
    from lineage.formats.writers import replacing

    if as_json is not None:
        output.check_target("-" if target == "-" else None, as_json=True)
        output.print_json(as_json)
    if target is not None and target != "-":
        with replacing(Path(target)) as file:
            file.write(text.encode())
        output.note(f"Wrote {target}.")
    elif as_json is None:
        click.echo(text, nl=False)
