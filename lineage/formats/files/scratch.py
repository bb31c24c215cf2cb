"""Writing to the folder of temporary files."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

from lineage.errors import LineageError


@contextmanager
def writing_scratch() -> Iterator[None]:
    """It is often a small disk of its own, and a bare "no space" would point to the store's."""
    try:
        yield
    except OSError as error:
        raise LineageError(
            f"a temporary file in {tempfile.tempdir or 'any folder'} cannot be written: "
            f"{error.strerror or error}",
            "Make room there, or name another folder in the environment variable TMPDIR.",
        ) from None
