"""Embeddings kept between runs, by model and text hash. Any of it may be deleted at any time.

A part is written once, whole, under a name of its own, so runs need no lock. It holds its texts'
keys and then a record for each: the vector, and a checksum of the vector and the text's whole hash.
"""

import os
import sys
import uuid
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
from xxhash import xxh3_64_intdigest, xxh3_128_digest

from lineage.leakage.semantic.embeddings import Vectors
from lineage.store import durable
from lineage.store.store import CACHE, Store

_KEY = np.dtype("<u8")
_PLACE = np.dtype([("part", np.int32), ("record", np.int32)])


def cache_folder(store: Path | None) -> Path:
    """Inside `store` if that exists, where erasing a row can reach it; else the user's own."""
    if store is not None and Store(store).manifest_count():
        return store / CACHE
    usual = {"darwin": "~/Library/Caches", "win32": os.environ.get("LOCALAPPDATA")}
    home = os.environ.get("XDG_CACHE_HOME") or usual.get(sys.platform) or "~/.cache"
    return Path(home).expanduser() / "lineage"


class EmbeddingCache:
    """Holds 16 bytes a cached text in memory. A folder that cannot be used only costs time."""

    def __init__(self, folder: Path, model_identity: str, width: int) -> None:
        self._folder = folder / "embeddings" / model_identity
        self._record = np.dtype([("vector", "<f4", (width,)), ("checksum", "<u8")])
        self._width = width
        self._parts: list[tuple[Path, int]] = []
        self._keys, self._places = np.empty(0, _KEY), np.empty(0, _PLACE)
        found = {}
        with suppress(OSError):
            for path in sorted(self._folder.glob("*.vectors")):
                with suppress(OSError):
                    count = path.stat().st_size // (_KEY.itemsize + self._record.itemsize)
                    found[path] = np.fromfile(path, _KEY, count)
        self._index(found)

    def vectors(self, texts: Sequence[str], embed: Callable[[list[str]], Vectors]) -> Vectors:
        """The vectors of distinct `texts`, from `embed` for those that are not yet kept."""
        hashes = [xxh3_128_digest(text.encode()) for text in texts]
        keys = np.frombuffer(b"".join(hashes), _KEY)[::2]
        vectors = np.zeros((len(texts), self._width), np.float32)
        missing = np.ones(len(texts), bool)
        lines = self._keys.searchsorted(keys)
        kept = np.flatnonzero(self._keys.searchsorted(keys, "right") > lines)
        places = self._places[lines[kept]]
        for part in np.unique(places["part"]):
            here = places["part"] == part
            read = self._read(part, places["record"][here], [hashes[n] for n in kept[here]])
            if read is not None:
                vectors[kept[here]], missing[kept[here]] = read, False
        if len(new := np.flatnonzero(missing)):
            vectors[new] = embed([texts[n] for n in new.tolist()])
            self._write(keys[new], vectors[new], [hashes[n] for n in new])
        return vectors

    def _read(self, part: int, numbers: np.ndarray, hashes: list[bytes]) -> Vectors | None:
        path, count = self._parts[part]
        with suppress(OSError, ValueError):
            whole = np.memmap(path, self._record, "r", count * _KEY.itemsize, (count,))
            records = np.array(whole[numbers])
            del whole
            if records["checksum"].tolist() == _checksums(records["vector"], hashes):
                return np.asarray(records["vector"], np.float32)
            durable.remove(path)
        sound = self._places["part"] != part
        self._keys, self._places = self._keys[sound], self._places[sound]
        return None

    def _write(self, keys: np.ndarray, vectors: Vectors, hashes: list[bytes]) -> None:
        records = np.empty(len(keys), self._record)
        records["vector"] = vectors
        records["checksum"] = _checksums(records["vector"], hashes)
        path = self._folder / f"{uuid.uuid4().hex}.vectors"
        with suppress(OSError):
            durable.make_folder(self._folder)
            durable.put_if_absent(path, keys.tobytes() + records.tobytes())
            self._index({path: keys})

    def _index(self, parts: dict[Path, np.ndarray]) -> None:
        keys, places = [self._keys], [self._places]
        for path, of_part in parts.items():
            keys.append(of_part)
            places.append(np.empty(len(of_part), _PLACE))
            places[-1]["part"], places[-1]["record"] = len(self._parts), np.arange(len(of_part))
            self._parts.append((path, len(of_part)))
        every = np.concatenate(keys)
        order = every.argsort(kind="stable")
        self._keys, self._places = every[order], np.concatenate(places)[order]


def _checksums(vectors: Vectors, hashes: list[bytes]) -> list[int]:
    return [xxh3_64_intdigest(h + v.tobytes()) for h, v in zip(hashes, vectors, strict=True)]
