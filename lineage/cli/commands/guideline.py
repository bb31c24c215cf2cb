import shlex
from pathlib import Path

import click

from lineage.cli import files, options, output, values
from lineage.cli.listing import ListingGroup, print_listing
from lineage.errors import NotFoundError, quoted
from lineage.history.records.guidelines import Guideline, as_text


@click.group("guideline", cls=ListingGroup)
@options.store
def command() -> None:
    """Keep the guidelines that labels were given under. Alone, list them.

    A guideline exists from the first commit that names it; adding its document is optional.

    \b
      lineage guideline add g2 guidelines/g2.md
      lineage guideline diff g1 g2
    """


@command.command("add")
@click.argument("name", type=values.GUIDELINE)
@click.argument("file", type=values.FILE, required=False)
@options.writing
@options.common
def add(name: str, file: str | None, message: str | None, dry_run: bool, as_json: bool) -> None:
    """Record a guideline, with its document, which then never changes.

    \b
      lineage guideline add g2 guidelines/g2.md
    """
    if file is None and Path(name).suffix and Path(name).is_file():
        meant = shlex.join(["lineage", "guideline", "add", Path(name).stem, name])
        raise click.UsageError(f"Give the guideline's name before its file: {meant}")
    guideline = options.repository().add_guideline(name, file, message=message, dry_run=dry_run)
    if as_json:
        output.print_json(guideline)
    else:
        document = f" with {guideline.file}" if guideline.file else ""
        output.line(
            f"{'Would add' if dry_run else 'Added'} the guideline {guideline.name}{document}"
        )


@command.command("list")
@options.output
@options.common
def list_(target: str | None, as_json: bool) -> None:
    """List the guidelines, in order of first use.

    \b
      lineage guideline list
    """
    print_listing(
        options.repository().guidelines(),
        Guideline,
        ("guideline", "first used", "document", "message"),
        lambda g: (g.name, g.first_version or "not yet", g.file, g.message),
        "There are no guidelines yet.",
        target,
        as_json,
    )


@command.command("show")
@click.argument("name", type=values.GUIDELINE)
@options.document
@options.common
def show(name: str, target: str | None, as_json: bool) -> None:
    """Print a guideline's document.

    \b
      lineage guideline show g2
      lineage guideline show g1 -o g1.pdf
    """
    repository = options.repository()
    guideline, document = repository.guideline(name), repository.guideline_document(name)
    text = as_text(document)
    described = vars(guideline) | {"document": text}
    if target is not None:
        if document is None:
            raise NotFoundError(f"the guideline {quoted(name)} has no document")
        files.deliver(document, target, str(guideline.file), described if as_json else None)
    elif as_json:
        output.print_json(described)
    elif text is not None:
        output.echo(output.safe_lines(text.rstrip()))
    elif document is not None:
        output.line(f"The document {guideline.file} is not UTF-8 text; save it with -o FILE.")
    else:
        output.line(f"{name} has no document; `lineage guideline add` gives it one.")


@command.command("diff")
@click.argument("old", type=values.GUIDELINE)
@click.argument("new", type=values.GUIDELINE)
@options.common
def diff(old: str, new: str, as_json: bool) -> None:
    """Compare two guidelines' documents.

    \b
      lineage guideline diff g1 g2
    """
    difference = options.repository().diff_guidelines(old, new)
    if as_json:
        output.print_json({"old": old, "new": new, "diff": difference})
        return
    for line in (difference or "The documents are the same.").split("\n"):
        output.line(
            line.expandtabs(4), colour={"+": "green", "-": "red", "@": "cyan"}.get(line[:1])
        )
