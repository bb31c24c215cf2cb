"""Naming a corpus in the store, which travels, without saying where anybody keeps their files."""

import os
from collections.abc import Iterable
from pathlib import Path


def stored_name(name: str, project: Path, corpora: Iterable[str] = ()) -> str:
    """A path inside the project is counted from there. Any other keeps only its last part.

    A file that lies in a folder among `corpora` keeps its place in that. What is no path, such as
    a version or a model's name, stays as it is.
    """
    path = Path(os.path.abspath(name))  # noqa: PTH100  # links stay unresolved, as they were typed
    is_path = Path(name).is_absolute() or ".." in Path(name).parts or set(name) & set("*?[")
    if not (is_path or os.path.lexists(path)):
        return name
    for root in (project, project.resolve()):
        if path.is_relative_to(root):
            return path.relative_to(root).as_posix()
    folders = (Path(os.path.abspath(corpus)) for corpus in corpora)  # noqa: PTH100
    folder = next((each for each in folders if path.is_relative_to(each)), path)
    return path.relative_to(folder.parent).as_posix()
