"""Cache results computed from a version, for long-running processes such as the server."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from pathlib import Path
from typing import Any, Generic, TypeVar

from lineage.store.catalog import Catalog

T = TypeVar("T")
# A store, its erased ids and the files discarded for them, and the caller's key.
_Erased = tuple[frozenset[str], frozenset[str]]
_Key = tuple[Path, _Erased, Hashable]

_lock = threading.Lock()
_memos: list["Memo[Any]"] = []
_last_seen: dict[Path, _Erased] = {}


class Memo(Generic[T]):
    """The values last used, in memory only, up to a total `weight` of `most`.

    Threads that want one value compute it once. Every memo drops a store's values as soon as any
    of them sees a new erasure there.
    """

    def __init__(self, most: int, weight: Callable[[T], int] = lambda _: 1) -> None:
        self._most, self._weight, self._total = most, weight, 0
        self._values: OrderedDict[_Key, Future[T]] = OrderedDict()
        self._weights: dict[_Key, int] = {}
        _memos.append(self)

    def get(self, catalog: Catalog, key: Hashable, compute: Callable[[], T]) -> T:
        """Return a cached value or compute it. `key` must hold commit ids and all other inputs."""
        with _lock:
            whole = (catalog.path, _erased(catalog), key)
            future = self._values.get(whole)
            if is_mine := future is None:
                future = self._values[whole] = Future()
            self._values.move_to_end(whole)
        assert future is not None
        if is_mine:
            self._fill(whole, future, compute)
        return future.result()

    def _fill(self, key: _Key, future: Future[T], compute: Callable[[], T]) -> None:
        try:
            value = compute()
        except BaseException as error:
            future.set_exception(error)
            with _lock:
                self._drop(key)
            return
        future.set_result(value)
        with _lock:
            if self._values.get(key) is future:
                self._weights[key] = min(self._most, self._weight(value))
                self._total += self._weights[key]
                self._values.move_to_end(key)
            while self._total > self._most:
                self._drop(next(iter(self._values)))

    def _drop(self, key: _Key) -> None:
        self._values.pop(key, None)
        self._total -= self._weights.pop(key, 0)


def _erased(catalog: Catalog) -> _Erased:
    """A catalog from before an erasure may still be in use, so this is also a part of each key."""
    erased = (catalog.erased_ids, catalog.erasures.discarded)
    seen = _last_seen.setdefault(catalog.path, erased)
    if seen == erased:
        return seen
    _last_seen[catalog.path] = erased
    for memo in _memos:
        for key in [key for key in memo._values if key[0] == catalog.path]:
            memo._drop(key)
    return erased
