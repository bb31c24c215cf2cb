import tempfile
from functools import partial
from pathlib import Path

import click

from lineage.cli import files, options, output, values
from lineage.errors import counted
from lineage.formats.files.names import suffix_of

_USUAL_DATA = "data.parquet"


@click.command("card")
@click.argument("version", type=values.VERSION, required=False)
@options.at
@options.document
@options.dataset_name
@click.option("--license", metavar="NAME", help="The licence, such as cc-by-4.0.")
@click.option("--data", type=values.FILE, help="The export that is published with it.")
@click.option("--croissant", is_flag=True, help="Write Croissant JSON-LD, as -o FILE.json does.")
@options.common
def command(
    version: str | None,
    at: str,
    target: str | None,
    name: str | None,
    license: str | None,
    data: str | None,
    croissant: bool,
    as_json: bool,
) -> None:
    """Write a datasheet from what the store knows. What only you can answer is marked as open.

    \b
      lineage export -o data.parquet
      lineage card --data data.parquet -o README.md
      lineage card --data data.parquet -o croissant.json --croissant
    """
    from lineage.reports.card import render_card

    files.refuse_overwriting([target], [data])
    croissant = croissant or suffix_of(target or "-") in (".json", ".jsonld")
    version = options.one_version(version, at)
    repository = options.repository()
    card_of = partial(repository.card, name=name, license=license)
    if croissant and data is None:
        with tempfile.TemporaryDirectory(prefix="lineage-") as scratch:
            exported = repository.export(Path(scratch, _USUAL_DATA), version)
            card = card_of(exported.version, data=Path(scratch, _USUAL_DATA))
    else:
        card = card_of(version, data=data)
    folder = None if data is None else Path(target or "-").parent
    text = render_card(card, "croissant" if croissant else "markdown", folder)
    files.deliver(text, target, "the datasheet", card if as_json else None)
    if croissant and data is None:
        command = f"lineage export {card.version.version} -o {_USUAL_DATA}"
        output.note(f"It describes what `{command}` writes. --data names another export.")
    elif card.data and not card.data.whole:
        output.warnings(
            [f"{data} is not the whole of {card.version.version}, which the figures describe."]
        )
    if not (croissant or as_json):
        output.note(f"It marks {counted(len(card.open_questions), 'question')} as open.")
