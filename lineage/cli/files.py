"""Writing what -o asks for. A target is a file's name, `-` for stdout, or None if there is none."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from lineage.cli import output
from lineage.errors import counted
from lineage.formats.files.names import suffix_of

if TYPE_CHECKING:
    import polars as pl


def check_target(target: str | None, as_json: bool = False, html: bool = False) -> None:
    """Refuse an output that cannot be written before any long work is done for it."""
    if target == "-" and as_json:
        raise click.UsageError("--json and -o - would both write to stdout.")
    if target not in (None, "-") and not (html and is_html(target)):
        from lineage.formats.writers import output_format

        output_format(str(target))


def refuse_overwriting(targets: Iterable[str | None], inputs: Iterable[str | None]) -> None:
    taken = {Path(name).resolve() for name in inputs if name}
    for target in (each for each in targets if each and each != "-"):
        if Path(target).resolve() in taken:
            raise click.UsageError(f"{target} is also read or written here. Choose another name.")
        taken.add(Path(target).resolve())


def is_html(target: str | None) -> bool:
    return target is not None and suffix_of(target) in (".html", ".htm")


def write_rows(batches: Iterable[pl.DataFrame], target: str) -> None:
    from lineage.formats import writers

    written = writers.write_rows(batches, sys.stdout.buffer if target == "-" else target)
    if target != "-":
        output.note(f"Wrote {counted(written, 'row')} to {target}.")


def write_document(document: str | bytes, target: str, what: str) -> None:
    from lineage.formats.files.targets import opened_target

    with opened_target(sys.stdout.buffer if target == "-" else target) as file:
        file.write(document.encode() if isinstance(document, str) else document)
    if target != "-":
        output.note(f"Wrote {what} to {target}.")


def deliver(document: str | bytes, target: str | None, what: str, as_json: object | None) -> None:
    """To the file, or else to stdout, unless a result `as_json` goes there."""
    if as_json is not None:
        check_target("-" if target == "-" else None, as_json=True)
        output.print_json(as_json)
    if target is not None or as_json is None:
        write_document(document, target or "-", what)
