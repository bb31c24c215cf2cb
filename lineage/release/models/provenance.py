"""What identifies a model: its artifact's digest and its code's revision."""

import hashlib
import os
import subprocess
from pathlib import Path

from lineage.errors import InputError
from lineage.history.records.models import Artifact, Code
from lineage.model import progress
from lineage.store.transaction import checked_name

_GIT_SECONDS = 60
_BLOCK = 1 << 22


def artifact_at(path: Path) -> Artifact:
    """A folder's digest is that of its files' `sha256sum` lines, in the order of their paths."""
    try:
        files = _files_in(path) if path.is_dir() else [path]
        if not files:
            raise InputError(f"{path} has no files", "Name the model's file or folder.")
        size = sum(file.stat().st_size for file in files)
        with progress.step(f"Reading {path}", size) as advance:
            digests = [_sha256(file, advance) for file in files]
    except OSError as error:
        raise InputError(f"{error.filename or path} cannot be read: {error.strerror}") from None
    digest = digests[0]
    if path.is_dir():
        names = (os.fsencode(file.relative_to(path).as_posix()) for file in files)
        lines = (f"{d}  ".encode() + n + b"\n" for n, d in sorted(zip(names, digests, strict=True)))
        digest = hashlib.sha256(b"".join(lines)).hexdigest()
    name = Path(os.path.abspath(path)).name  # noqa: PTH100 - a link keeps its own name
    return Artifact(name.encode(errors="replace").decode(), digest, size, len(files))


def _files_in(folder: Path) -> list[Path]:
    def refuse(error: OSError) -> None:
        raise error

    files = []
    for place, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        # A clone of a model changes in there with every fetch.
        folders[:] = [name for name in folders if name != ".git"]
        files += [Path(place, name) for name in names]
    return [file for file in files if file.is_file() or not file.exists()]


def _sha256(path: Path, advance: progress.Advance) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(_BLOCK):
            digest.update(block)
            advance(len(block))
    return digest.hexdigest()


def code_at(revision: str | None) -> Code | None:
    """The revision given, else that of the git checkout that the working folder is in."""
    if revision is not None:
        return Code(checked_name(revision, "a revision"), None)
    head = _git("rev-parse", "--verify", "--quiet", "HEAD")
    if not head:
        return None
    changes = _git("--no-optional-locks", "status", "--porcelain", "--untracked-files=no")
    return Code(head, None if changes is None else bool(changes))


def _git(*arguments: str) -> str | None:
    try:
        done = subprocess.run(
            ["git", *arguments], capture_output=True, check=True, timeout=_GIT_SECONDS
        )
    except (OSError, subprocess.SubprocessError):
        return None
    return done.stdout.decode(errors="replace").strip()
