from pathlib import Path

import click

from lineage.cli import options, output
from lineage.errors import NotFoundError, quoted
from lineage.history.guidelines import Guideline, as_text


@click.group("guideline")
@options.store
def command() -> None:
    """Keep the guidelines that labels were given under.

    A guideline exists from the first commit that names it; adding its document is optional.

    \b
      lineage guideline add g2 guidelines/g2.md
      lineage guideline diff g1 g2
    """


@command.command("add")
@click.argument("name")
@click.argument("file", required=False)
@options.writing
@options.common
def add(name: str, file: str | None, message: str | None, dry_run: bool, as_json: bool) -> None:
    """Record a guideline, with its document, which then never changes."""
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
    """List the guidelines, in order of first use."""
    guidelines = options.repository().guidelines()
    if target is not None:
        output.write_records(guidelines, Guideline, target)
    elif as_json:
        output.print_json(guidelines)
    elif guidelines:
        output.sparse_table(
            ("guideline", "first used", "document", "message"),
            ((g.name, g.first_version or "not yet", g.file, g.message) for g in guidelines),
        )
    else:
        output.note("There are no guidelines yet.")


@command.command("show")
@click.argument("name")
@click.option("-o", "--output", "target", metavar="FILE", help="Save the document to a file.")
@options.common
def show(name: str, target: str | None, as_json: bool) -> None:
    """Print a guideline's document."""
    repository = options.repository()
    guideline, document = repository.guideline(name), repository.guideline_document(name)
    text = as_text(document)
    if target is not None:
        from lineage.formats.writers import replacing

        if document is None:
            raise NotFoundError(f"the guideline {quoted(name)} has no document")
        with replacing(Path(target)) as file:
            file.write(document)
    if as_json:
        output.print_json(vars(guideline) | {"document": text})
    elif target is not None:
        output.note(f"Wrote {guideline.file} to {target}.")
    elif text is not None:
        click.echo(output.safe_lines(text.rstrip()))
    elif document is not None:
        output.line(f"The document {guideline.file} is not UTF-8 text; save it with -o FILE.")
    else:
        output.line(f"{name} has no document; `lineage guideline add` gives it one.")


@command.command("diff")
@click.argument("old")
@click.argument("new")
@options.common
def diff(old: str, new: str, as_json: bool) -> None:
    """Compare two guidelines' documents."""
    difference = options.repository().diff_guidelines(old, new)
    if as_json:
        output.print_json({"old": old, "new": new, "diff": difference})
        return
    for line in (difference or "The documents are the same.").split("\n"):
        output.line(
            line.expandtabs(4), colour={"+": "green", "-": "red", "@": "cyan"}.get(line[:1])
        )
