"""Wording that several commands share."""

from __future__ import annotations

import math
from pathlib import Path
from typing import TYPE_CHECKING

from lineage.cli import output
from lineage.cli.batches import print_batch
from lineage.errors import counted
from lineage.store.catalog import MAIN

if TYPE_CHECKING:
    from lineage.model.records import Counts
    from lineage.model.results import CommitResult, FileReading


def counts_in_words(counts: Counts) -> str:
    parts = (f"{rows:,} {name.replace('_', ' ')}" for name, rows in vars(counts).items() if rows)
    return ", ".join(parts) or "no row changed"


def reading_in_words(reading: FileReading) -> str:
    roles = "; ".join(f"{role}: {', '.join(names)}" for role, names in reading.columns.items())
    return f"Read {counted(reading.records, 'record')} from {reading.file} ({roles})"


def print_commit(result: CommitResult, store: Path, as_json: bool, nothing: str) -> None:
    if as_json:
        output.print_json(result)
    else:
        for reading in result.read:
            output.line(reading_in_words(reading))
        if result.created_store:
            output.line(f"Created a store in {store}")
        if result.version is None:
            output.line(nothing)
        else:
            made = (
                f"Committed {result.version} ({result.commit[:12]})"
                if result.commit
                else f"Would commit {result.version}"
            )
            made += "" if result.branch == MAIN else f" on {result.branch}"
            votes = f", {counted(result.votes, 'new vote')}" if result.votes else ""
            output.line(f"{made}: {counts_in_words(result.counts)}{votes}", bold=True)
            output.line(f"{counted(result.rows, 'row')}, hash {result.dataset_hash}")
    for note in result.notes:
        output.note(note) if as_json else output.line(note)
    for batch in () if as_json else result.batches:
        output.line()
        print_batch(batch)
    output.warnings(result.warnings)


def files_in_words(files: int, size: int) -> str:
    amount = f"{size / 1e6:,.1f} MB" if size >= 1e5 else f"{math.ceil(size / 1e3)} kB"
    return f"{counted(files, 'file')}, {amount}"
