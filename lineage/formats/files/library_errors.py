"""Turn a library's exceptions about a damaged file into clear errors."""

from collections.abc import Iterator
from contextlib import contextmanager

from lineage.errors import InputError


@contextmanager
def refusing(kinds: tuple[type[Exception], ...], problem: str, hint: str) -> Iterator[None]:
    """Also catches a panic in Rust, whose class is another in each library and no `Exception`."""
    try:
        yield
    except MemoryError:  # Arrow's is also one of its own errors, and says nothing of the file
        raise
    except BaseException as error:
        if not isinstance(error, kinds) and type(error).__name__ != "PanicException":
            raise
        raise InputError(f"{problem}: {error}", hint) from None
