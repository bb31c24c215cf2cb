"""Telling a reader that the store lacks a write which a sync tool has set aside."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from lineage.cli import output
from lineage.store import conflicted
from lineage.store.store import Store


@contextmanager
def warning_after(store: Path) -> Iterator[None]:
    """Only after a command that succeeds. One that writes has failed with the same words."""
    yield
    if conflicted.paths_in(store):
        copies = conflicted.copies_in(Store(store).catalog())
        output.warnings([f"{path} {conflicted.PROBLEM}. {conflicted.HINT}" for path in copies])
