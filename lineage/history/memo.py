"""Keeping what was computed from a version, for a process that is asked again and again."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from pathlib import Path
from typing import Any, Generic, TypeVar

from lineage.store.catalog import Catalog
from lineage.store.erasures import KIND as ERASURE

T = TypeVar("T")
_Key = tuple[Path, frozenset[str], Hashable]

_lock = threading.Lock()
_memos: list["Memo[Any]"] = []


class Memo(Generic[T]):
    """The `most` values last used, in memory only. Threads that want one value compute it once.

    Every memo drops a store's values as soon as any of them sees a new erasure there.
    """

    def __init__(self, most: int) -> None:
        self._most = most
        self._values: OrderedDict[_Key, Future[T]] = OrderedDict()
        _memos.append(self)

    def get(self, catalog: Catalog, key: Hashable, compute: Callable[[], T]) -> T:
        """`key` names commits by id. The annotators' aliases are added to it."""
        whole = (catalog.path, forget_erased(catalog), (key, tuple(catalog.aliases.items())))
        mine = Future[T]()
        with _lock:
            future = self._values.setdefault(whole, mine)
            self._values.move_to_end(whole)
            if len(self._values) > self._most:
                self._values.popitem(last=False)
        if future is mine:
            try:
                mine.set_result(compute())
            except BaseException as error:
                with _lock:
                    self._values.pop(whole, None)
                mine.set_exception(error)
        return future.result()


def forget_erased(catalog: Catalog) -> frozenset[str]:
    """Drop what was computed before the store's erasures, whose ids it returns."""
    erasures = frozenset(record.id for record in catalog.records(ERASURE))
    with _lock:
        for memo in _memos if erasures else ():
            for key in [k for k in memo._values if k[0] == catalog.path and k[1] < erasures]:
                del memo._values[key]
    return erasures
