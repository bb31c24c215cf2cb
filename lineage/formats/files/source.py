"""A file's bytes: from a path or standard input, compressed or not."""

import codecs
import hashlib
import io
import os
import shutil
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any, BinaryIO, Self, TextIO, cast

from lineage.errors import InputError, UsageError, advice, quoted
from lineage.formats.files import memory
from lineage.formats.files.changes import Watch
from lineage.formats.files.names import suffix_of, unpacked
from lineage.formats.files.scratch import writing_scratch

# A line or a JSON record is held whole, and a few megabytes can unpack to one of gigabytes.
MAX_UNPACKED_LINE = 128_000_000
# A thread waits for the interpreter twice a piece, so pieces are large.
_HASHED_AT_ONCE = 16_000_000
_COMPRESSIONS = {b"\x1f\x8b": "gzip", b"\x28\xb5\x2f\xfd": "zstd"}
# Python's codecs for other purposes, which can give half a character or take quadratic time.
_NOT_OF_FILES = ("idna", "punycode", "raw-unicode-escape", "unicode-escape", "utf-7")
# Half a character, which no sound text holds, marks the bytes that cannot be decoded.
_MARK, _UNDECODABLE = "lineage.mark", "\udcff"
codecs.register_error(_MARK, lambda error: (_UNDECODABLE, cast(UnicodeDecodeError, error).end))


class Source:
    """Can be opened again and again, even where the input is a pipe. `stem` is None for a pipe.

    Every reading gives the same bytes, or else it raises. That is not so `for_a_glance`, which only
    tells whether a file is data at all: it may be a log that is still open.
    """

    def __init__(
        self, path: str | os.PathLike[str], encoding: str | None = None, for_a_glance: bool = False
    ) -> None:
        self.name = "standard input" if path == "-" else os.fspath(path)
        self.path = Path(path)
        self.encoding = _codec(encoding or "utf-8")
        self.suffix = suffix_of(path)
        self.stem: str | None = unpacked(path).stem
        if path == "-":
            self._keep_copy(sys.stdin.buffer)
        elif not self.path.exists():
            raise InputError(f"there is no file {quoted(self.name)}")
        elif not (self.path.is_file() or self.path.is_dir()):
            with self.path.open("rb") as pipe:
                self._keep_copy(pipe)
        self._watch = None if for_a_glance else Watch(self.path, self.name)
        self._hashing: threading.Thread | None = None
        self._digest: str | None = None

    @contextmanager
    def unchanged(self) -> Iterator[None]:
        """Around any reading. A change is also the cause of whatever error that has met."""
        require_unchanged = self._watch.require_unchanged if self._watch else lambda: None
        try:
            yield
        except Exception:
            require_unchanged()
            raise
        require_unchanged()

    def _keep_copy(self, pipe: BinaryIO) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="lineage-")
        self.path, self.stem = Path(self._folder.name) / "input", None
        with writing_scratch(), self.path.open("wb") as copy:
            shutil.copyfileobj(pipe, copy)

    @cached_property
    def compression(self) -> str | None:
        with self.path.open("rb") as file:
            start = file.read(4)
        return next((name for mark, name in _COMPRESSIONS.items() if start.startswith(mark)), None)

    @property
    def is_compressed(self) -> bool:
        return self.compression is not None

    def whole(self) -> bytes:
        """For a format that cannot be streamed. Its reader needs room beside it."""
        held, room = io.BytesIO(), memory.free_bytes() / 4
        with self.bytes() as stream:
            while piece := stream.read(1 << 22):
                held.write(piece)
                if held.tell() > room:
                    raise memory.too_large(self.name)
        return held.getvalue()

    @contextmanager
    def bytes(self) -> Iterator[BinaryIO]:
        if self.path.is_dir():
            raise InputError(f"{self.name} is a folder", "Name the files in it.")
        try:
            with self.unchanged(), self.path.open("rb") as file:
                if self.compression is None:
                    yield file
                else:
                    import pyarrow

                    yield io.BufferedReader(pyarrow.CompressedInputStream(file, self.compression))
        except OSError as error:
            raise InputError(f"{self.name} cannot be read: {error.strerror or error}") from None
        except MemoryError:
            raise memory.too_large(self.name) from None

    @contextmanager
    def text(self, newline: str | None = "") -> Iterator[TextIO]:
        codec = "utf-8-sig" if self.encoding == "utf-8" else self.encoding
        try:
            with self.bytes() as stream:
                yield self._decoded(stream, codec, newline=newline)
        except UnicodeError:
            raise InputError(
                f"{self.name}{self._undecodable_line()}: the text is not {self.encoding.upper()}",
                advice(
                    "Text is read as UTF-8 unless {--encoding} names another, "
                    "such as cp1252 or utf-16."
                ),
            ) from None

    def _decoded(self, stream: BinaryIO, codec: str, **options: Any) -> TextIO:
        if not self.is_compressed:
            return io.TextIOWrapper(stream, codec, **options)
        lines = _ShortLines(stream, self)
        text = _Unpacked(io.BufferedReader(lines), codec, **options)
        text.lines = lines
        return text

    @contextmanager
    def lines(self) -> Iterator[BinaryIO]:
        """As `bytes`, for one who reads whole lines."""
        with self.bytes() as stream:
            raw = _ShortLines(stream, self) if self.is_compressed else cast(io.RawIOBase, stream)
            yield io.BufferedReader(raw, 1 << 18)

    def room_after(self, held: int) -> int:
        """How many more characters of one line or record may be read. Raises past the limit."""
        if not self.is_compressed:
            return sys.maxsize
        if held > MAX_UNPACKED_LINE:
            raise InputError(
                f"{self.name} unpacks to a line or record that is longer than "
                f"the limit of {MAX_UNPACKED_LINE:,} characters",
                "If it is meant to be so long, unpack the file first.",
            )
        return MAX_UNPACKED_LINE + 1 - held

    def _undecodable_line(self) -> str:
        with self.bytes() as stream, suppress(UnicodeError):  # UTF-16 may lack its first mark
            for number, line in enumerate(self._decoded(stream, self.encoding, errors=_MARK), 1):
                if _UNDECODABLE in line:
                    return f", line {number}"
        return ""

    def hash_ahead(self) -> Self:
        """Begin `sha256` of a large file on another core, while this one imports or parses."""

        def hash_quietly() -> None:
            with suppress(OSError, MemoryError):  # `sha256` will meet it again
                self._hash()

        if self.path.stat().st_size > _HASHED_AT_ONCE:
            self._hashing = threading.Thread(target=hash_quietly, daemon=True)
            self._hashing.start()
        return self

    def sha256(self) -> str | None:
        if self.path.is_dir():
            return None
        with self.unchanged():
            if self._hashing:
                self._hashing.join()
            return self._digest or self._hash()

    def _hash(self) -> str:
        digest = hashlib.sha256()
        with self.path.open("rb", buffering=0) as file:
            piece = memoryview(bytearray(min(self.path.stat().st_size + 1, _HASHED_AT_ONCE)))
            while size := file.readinto(piece):
                digest.update(piece[:size])
        self._digest = digest.hexdigest()
        return self._digest


class _ShortLines(io.RawIOBase):
    """Raises in a line that is too long, before its pieces are joined. `held` is its length."""

    def __init__(self, stream: BinaryIO, source: Source) -> None:
        self._stream, self._source = stream, source
        self.held, self.is_counting = 0, True

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._stream.read(min(len(buffer), self._source.room_after(self.held)))
        if self.is_counting:
            end = data.rfind(b"\n") + 1
            end = data.rfind(b"\r", end) + 1 or end
            rest = len(data[end:].decode(self._source.encoding, "replace"))
            self.held = rest if end else self.held + rest
        buffer[: len(data)] = data
        return len(data)


class _Unpacked(io.TextIOWrapper):
    """Whoever reads by size does not hold the line, as with a JSON list that is all on one."""

    lines: _ShortLines

    def read(self, size: int | None = -1, /) -> str:
        self.lines.held, self.lines.is_counting = 0, False
        text = super().read(size)
        self.lines.is_counting = True
        return text


def _codec(encoding: str) -> str:
    with suppress(LookupError, ValueError):
        "".encode(encoding)
        if (name := codecs.lookup(encoding).name) not in _NOT_OF_FILES:
            return name.removesuffix("-sig")
    raise UsageError(f"there is no encoding {quoted(encoding)}", "Try utf-8, cp1252 or utf-16.")
