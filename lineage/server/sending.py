"""Send a file to be saved."""

import os
from collections.abc import Iterator
from typing import IO
from urllib.parse import quote

from starlette.responses import Response, StreamingResponse

_CHUNK = 1 << 20


def saved_as(name: str) -> dict[str, str]:
    """The header that names a download, in any script."""
    written = quote(name, safe="", errors="replace")
    return {"Content-Disposition": f"attachment; filename*=UTF-8''{written}"}


def sent(file: IO[bytes], media_type: str) -> Response:
    """A temporary file, which is closed afterwards."""
    length = {"Content-Length": str(file.seek(0, os.SEEK_END))}
    file.seek(0)
    return StreamingResponse(_chunks(file), 200, length, media_type)


def _chunks(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        while chunk := file.read(_CHUNK):
            yield chunk
