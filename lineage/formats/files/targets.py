"""Where output goes: a file that appears whole or not at all, and never inside a store."""

import atexit
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from lineage.errors import InputError, LineageError, UsageError
from lineage.formats.files.compressing import compressed
from lineage.formats.files.names import compression_of
from lineage.formats.files.system_errors import system_cause, way_out
from lineage.store.store import FOLDER


@contextmanager
def opened_target(target: str | os.PathLike[str] | BinaryIO) -> Iterator[BinaryIO]:
    """A file whose name ends in `.gz` or `.zst` is compressed."""
    if not isinstance(target, str | os.PathLike):
        yield target
        return
    with replacing(Path(target)) as file, compressed(file, compression_of(target)) as packed:
        yield packed


def is_folder_name(name: str) -> bool:
    return name.endswith(("/", os.sep)) or Path(name).is_dir() or not Path(name).suffix


def outside_stores(path: Path) -> Path:
    target = path.resolve()
    if FOLDER in target.parts:
        raise UsageError(f"{path} is inside a store", "Write the file somewhere else.")
    return target


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` once it is whole."""
    target = outside_stores(path)
    with drafting(path) as draft:
        if path.exists() and not path.is_file():  # a pipe or a device cannot be replaced
            with path.open("wb") as file:
                yield file
            return
        with draft.open("xb") as file:
            yield file
        draft.replace(target)


@contextmanager
def drafting(path: Path) -> Iterator[Path]:
    """A free name beside `path`. What is left under it goes, even if Ctrl-C ends the process."""
    draft = path.resolve().with_name(f".{uuid.uuid4().hex}.tmp")

    def discard() -> None:
        shutil.rmtree(draft, ignore_errors=True)
        with suppress(OSError):
            draft.unlink()

    atexit.register(discard)
    try:
        yield draft
    except (BrokenPipeError, LineageError):
        raise
    except Exception as error:
        if not (cause := system_cause(error)):
            raise
        reason = cause.strerror or cause
        raise InputError(f"{path} cannot be written: {reason}", way_out(cause)) from None
    finally:
        discard()
        atexit.unregister(discard)
