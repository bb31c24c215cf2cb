"""Telling a version's name from a file's, where a command takes either."""

import os
import re
from pathlib import Path
from typing import Any

from lineage.errors import NotFoundError, UsageError, quoted
from lineage.store.catalog import Catalog
from lineage.store.commits import Commit


def version_named(catalog: Catalog, name: str) -> Commit | None:
    """Folders are often named by a day or a number, and then the folder is meant."""
    is_folder = re.fullmatch(r"[0-9][0-9T:-]+", name) and Path(name).is_dir()
    return None if is_folder and name not in catalog.tags | catalog.head_ids else catalog.find(name)


def version_or_data(catalog: Catalog, given: Any) -> Commit | Any:
    """The commit that a string names; a path or a table as it is."""
    if not isinstance(given, str):
        return given
    commit = version_named(catalog, given)
    is_file = given == "-" or (os.path.exists(given) and not Path(given).is_dir())  # noqa: PTH110
    if commit is not None and is_file:
        raise UsageError(
            f"{quoted(given)} names both a version and a file",
            f"Write ./{given} for the file, or {commit.id[:12]} for the version.",
        )
    if commit is not None or os.path.exists(given) or is_file:  # noqa: PTH110
        return commit or given
    if re.search(r"\.[A-Za-z]+$|/", given):
        raise NotFoundError(f"there is no file or version {quoted(given)}")
    return catalog.resolve(given)
