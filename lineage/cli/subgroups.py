"""The option that names subgroups."""

import click


def _columns(ctx: click.Context, param: click.Parameter, given: tuple[str, ...]) -> list[str]:
    return [name.strip() for each in given for name in each.split(",") if name.strip()]


by = click.option(
    "--by",
    metavar="COLUMN",
    multiple=True,
    callback=_columns,
    help="An attribute whose values are subgroups, or identity columns, as A,B,C.",
)
