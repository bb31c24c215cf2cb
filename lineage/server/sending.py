"""Send a temporary file, and close it."""

import os
from collections.abc import Iterator
from typing import IO

from starlette.responses import Response, StreamingResponse

_CHUNK = 1 << 20


def sent(file: IO[bytes], media_type: str) -> Response:
    length = {"Content-Length": str(file.seek(0, os.SEEK_END))}
    file.seek(0)
    return StreamingResponse(_chunks(file), 200, length, media_type)


def _chunks(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        while chunk := file.read(_CHUNK):
            yield chunk
