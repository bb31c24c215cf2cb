"""Save an uploaded file to disk for the length of its request."""

import os
import re
import sys
import tempfile
from collections.abc import AsyncIterator, Iterator
from contextlib import ExitStack, asynccontextmanager, contextmanager
from pathlib import Path

from lineage.formats.files.names import suffix_of, unpacked
from lineage.formats.files.scratch import writing_scratch
from lineage.formats.files.source import Source
from lineage.store.transaction import checked_name


class Upload(Source):
    """Goes by its sender's name, in messages and in the history, though no path holds that."""

    def __init__(self, path: Path, name: str, encoding: str | None) -> None:
        super().__init__(path, encoding)
        self.name, self.suffix, self.stem = name, suffix_of(name), unpacked(name).stem


@asynccontextmanager
async def received(
    chunks: AsyncIterator[bytes], name: str, encoding: str | None
) -> AsyncIterator[Upload]:
    name = checked_name(re.split(r"[/\\]", name)[-1], "a file")
    with ExitStack() as stack:
        with writing_scratch():
            path = stack.enter_context(_temporary_file())
            with path.open("wb") as file:
                async for chunk in chunks:
                    file.write(chunk)
        yield Upload(path, name, encoding)


@contextmanager
def _temporary_file() -> Iterator[Path]:
    """Where a file without a name can be opened again, not even a killed service leaves one."""
    if sys.platform == "linux":
        with tempfile.TemporaryFile() as file:
            yield Path(f"/proc/{os.getpid()}/fd/{file.fileno()}")
    else:
        with tempfile.TemporaryDirectory(prefix="lineage-") as folder:
            yield Path(folder) / "upload"
