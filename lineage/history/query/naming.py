"""Telling a version's name from a file's, where a command takes either."""

import os
import re
from pathlib import Path
from typing import Any

from lineage.errors import NotFoundError, UsageError, quoted
from lineage.store.catalog import Catalog
from lineage.store.commits import Commit


def version_or_data(catalog: Catalog, given: Any) -> Commit | Any:
    """The commit that a string names; a path or a table as it is."""
    if not isinstance(given, str):
        return given
    commit = catalog.find(given)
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
