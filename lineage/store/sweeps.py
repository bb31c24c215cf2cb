"""Deleting files that no record names, in a way that another writer can call off.

A pull, or a push into a folder, gives files the names that they have elsewhere. So it may want a
name again at any time after `gc` has chosen to delete it. A sweep therefore deletes a file by
moving it into a folder of its own, and once that folder is gone it can delete nothing more.
"""

import errno
import re
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from lineage.store import durable, manifests, permissions
from lineage.store.catalog import Catalog

_SUFFIX = ".sweep"
_TABLES = "rows|texts|attributes|events|labels|checks|audits|models|masks|batches"
# Anything else in the store's folder was put there by someone else.
_OURS = re.compile(rf"({_TABLES})/\w+\.(parquet|tmp)|documents/.*|{manifests.FOLDER}/\w+\.tmp")


def strays(catalog: Catalog, paths: Iterable[str]) -> list[str]:
    """Those that a writer made and no record names. It was killed, or is still running."""
    return catalog.unnamed(filter(_OURS.fullmatch, paths))


@contextmanager
def begun(store: Path) -> Iterator[Path]:
    folder = store / f"{uuid.uuid4().hex}{_SUFFIX}"
    folder.mkdir()
    permissions.inherit(folder)
    try:
        yield folder
    finally:
        _end(folder)
    durable.sync_folders(store)


def delete(sweep: Path, path: Path) -> bool:
    """False if the file has gone already, or the sweep was called off."""
    try:
        path.replace(sweep / path.name)
    except FileNotFoundError:
        return False
    durable.remove(sweep / path.name)
    return True


def call_off(store: Path) -> None:
    """End every sweep, running or killed, so that the files which are there now will stay.

    A sweep that begins later makes the caller lose its race.
    """
    for folder in folders(store):
        _end(folder)
    durable.sync_folders(store)


def folders(store: Path) -> list[Path]:
    return list(store.glob("[0-9a-f]" * 32 + _SUFFIX))


def _end(folder: Path) -> None:
    while folder.exists():
        try:
            with suppress(FileNotFoundError):
                for path in folder.iterdir():
                    durable.remove(path)
                folder.rmdir()
        except OSError as error:
            if error.errno != errno.ENOTEMPTY:
                raise
