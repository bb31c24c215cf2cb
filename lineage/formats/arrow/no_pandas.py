"""Keeping pandas out of a process that is lineage's own, and so is never handed a pandas frame.

Arrow imports it wherever it is installed, which takes longer than most queries.
"""

import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType


class _Finder(PathFinder):
    @classmethod
    def find_spec(
        cls, fullname: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        return None if fullname == "pandas" else super().find_spec(fullname, path, target)


def hide_pandas() -> None:
    sys.meta_path[:] = [_Finder if finder is PathFinder else finder for finder in sys.meta_path]
