from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from lineage.cli import options, output
from lineage.cli.listing import print_listing
from lineage.errors import counted, listed

if TYPE_CHECKING:
    from lineage.history.edit.erasure import Erasure


@click.command("erase")
@click.argument("ids", metavar="ID...", nargs=-1)
@click.option("--reason", metavar="TEXT", help="Why. It stays on record, so name no person.")
@click.option("--yes", is_flag=True, help="Do not ask first.")
@click.option("--list", "listing", is_flag=True, help="List the erasures so far.")
@options.output
@options.committing
@options.common
def command(
    ids: tuple[str, ...],
    yes: bool,
    listing: bool,
    target: str | None,
    dry_run: bool,
    as_json: bool,
    **given: Any,
) -> None:
    """Take rows' texts, attributes and reasons out of every version, for good.

    Old versions keep their hashes. The rows' ids and labels stay, and committing an old file does
    not bring them back.

    \b
      lineage erase r07 --reason "the writer asked, request 112"
      lineage erase --list
    """
    if listing:
        if ids:
            raise click.UsageError("--list takes no ID.")
        _print_erasures(target, as_json)
        return
    if target is not None:
        raise click.UsageError("-o writes the list: add --list.")
    if not ids or not given["reason"]:
        raise click.UsageError("Give the ID of each row, and a --reason.")
    repository = options.repository()
    if not (yes or dry_run):
        output.notes(_in_words(planned := repository.erase(ids, dry_run=True, **given)))
        output.warnings(planned.warnings)
        _confirm()
    result = repository.erase(ids, dry_run=dry_run, **given)
    if as_json:
        output.print_json(result)
    else:
        for line in _in_words(result):
            output.line(line)
    output.warnings(result.warnings)
    if result.ids and not dry_run:
        output.note("Exports, backups and the files that you committed still hold what was erased.")
        if repository.remotes():
            output.note("So do the remotes until you push, and each clone until it pulls.")


def _confirm() -> None:
    output.flush()
    try:
        if click.confirm("This cannot be undone. Erase?", err=True):
            return
    except click.Abort:
        output.note("")
    output.error("nothing was erased", "Answer y, or pass --yes.")
    raise click.exceptions.Exit(1)


def _in_words(erasure: Erasure) -> Iterator[str]:
    if erasure.already_erased:
        yield f"Erased already: {listed(erasure.already_erased)}"
    if erasure.ids or erasure.files:
        done = "Would erase" if erasure.dry_run else "Erased"
        rows = counted(len(erasure.ids or erasure.already_erased), "row")
        yield f"{done} {rows} from {counted(erasure.files, 'file')}"
        yield f"Versions touched: {_runs(erasure.versions)}"
        yield f"Models touched: {', '.join(erasure.models) or 'none'}"
    if erasure.version:
        yield f"{erasure.version} {'would record' if erasure.dry_run else 'records'} the removal"


def _runs(versions: tuple[str, ...]) -> str:
    if len(versions) <= 12:
        return ", ".join(versions) or "none"
    return f"{len(versions):,}, from {versions[0]} to {versions[-1]}"


def _print_erasures(target: str | None, as_json: bool) -> None:
    from lineage.history.records.details import RecordedErasure

    print_listing(
        options.repository().erasures(),
        RecordedErasure,
        ("when", "by", "rows", "reason"),
        lambda e: (output.moment(e.time), e.author, listed(e.ids), e.reason),
        "Nothing has been erased.",
        target,
        as_json,
    )
