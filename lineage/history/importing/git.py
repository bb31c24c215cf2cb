"""Ask git about a repository. Only its plumbing is used, which no user's settings change."""

import os
import re
import shutil
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Self

from lineage.errors import InputError, LineageError

_FORMAT = "%x00%aN%x00%at%x00%B%x00"
_LFS_POINTER = re.compile(rb"version https://\S+/spec/v1\s.*?^oid sha256:(\w{64})", re.S | re.M)
_LONGEST_POINTER = 1024
_LINK = "120000"
# A hook is given these, and they hold only in the folder in which it starts.
_HOOK_SETTINGS = ("GIT_DIR", "GIT_INDEX_FILE")


@dataclass(frozen=True)
class GitCommit:
    """`parents` are the nearest earlier commits that changed the path which was asked about."""

    id: str
    parents: tuple[str, ...]
    author: str
    time: datetime
    message: str

    @property
    def subject(self) -> str:
        return " ".join(self.message.partition("\n\n")[0].split())


@dataclass(frozen=True)
class Blob:
    """A file as one commit has it."""

    path: str
    id: str
    is_link: bool = False


@dataclass(frozen=True)
class Git:
    top: Path

    @classmethod
    def around(cls, file: Path) -> tuple[Self, str]:
        """The repository that a file is in, or was in, and its path there."""
        file = file.absolute().parent.resolve() / file.name
        folder = next(each for each in file.parents if each.is_dir())
        try:
            inside = os.fsdecode(cls(folder).run("rev-parse", "--show-prefix")[:-1])
        except InputError as error:
            raise InputError(
                f"{file} is in no git repository that can be read", error.message
            ) from None
        top = folder.parents[inside.count("/") - 1] if inside else folder
        return cls(top), file.relative_to(top).as_posix()

    def run(self, *words: str) -> bytes:
        command = ["git", "--literal-pathspecs", *words]
        dropped = () if "GIT_WORK_TREE" in os.environ else _HOOK_SETTINGS
        settings = {name: value for name, value in os.environ.items() if name not in dropped}
        try:
            done = subprocess.run(command, cwd=self.top, env=settings, capture_output=True)
        except FileNotFoundError:
            raise LineageError("git is not installed, or not on the PATH") from None
        if done.returncode:
            raise InputError(f"git says: {done.stderr.decode(errors='replace').strip()}")
        return done.stdout

    def head(self) -> str | None:
        return self.run("rev-list", "-1", "--ignore-missing", "HEAD", "--").decode().strip() or None

    def commits(self, span: Sequence[str], *paths: str) -> dict[str, GitCommit]:
        """Those that changed the paths, the newest first."""
        options = ("--parents", "--topo-order", "--encoding=UTF-8", f"--format={_FORMAT}")
        parts = self.run("rev-list", *options, *span, "--", *paths).decode(errors="replace")
        fields, found = iter(parts.split("\0")), {}
        for header, author, seconds, message in zip(*[fields] * 4, strict=False):
            _, id, *parents = header.split()
            found[id] = GitCommit(id, tuple(parents), author, _time(seconds), message.strip())
        return found

    def parents(self, commit: str) -> list[str]:
        return self.run("rev-parse", f"{commit}^@").decode().split()

    def merges(self, head: str) -> set[str]:
        return set(self.run("rev-list", "--merges", head, "--").decode().split())

    def descendants(self, commit: str, head: str) -> set[str]:
        """Those up to `head`. There are none of a commit that the repository does not have."""
        if not self.run("rev-list", "-1", "--ignore-missing", commit, "--"):
            return set()
        return set(self.run("rev-list", "--ancestry-path", f"{commit}..{head}").decode().split())

    def files(self, commit: str, path: str | None = None) -> list[Blob]:
        """All of a commit's files, or the one at `path`."""
        entries = self.run("ls-tree", "-z", commit, *(["--", path] if path else ["-r"]))
        lines = (os.fsdecode(entry).partition("\t") for entry in entries.split(b"\0")[:-1])
        described = ((name, *facts.split()) for facts, _, name in lines)
        return [
            Blob(name, id, mode == _LINK) for name, mode, kind, id in described if kind == "blob"
        ]

    def renamed_to(self, path: str, parent: str, commit: str) -> str | None:
        """The name that git takes the file to have had in `parent`."""
        options = ("-r", "-z", "-M", "--diff-filter=R", "--name-status")
        listed = self.run("diff-tree", *options, parent, commit)
        names = [os.fsdecode(name) for name in listed.split(b"\0")]
        return dict(zip(names[2::3], names[1::3], strict=False)).get(path)

    def has_changed(self, path: str) -> bool:
        """Whether the working folder has edits to it that are in no commit."""
        return bool(self.run("--no-optional-locks", "status", "--porcelain", "--", path))

    def is_shallow(self) -> bool:
        return self.run("rev-parse", "--is-shallow-repository").strip() == b"true"

    def read(self, blob: Blob) -> bytes:
        return self.run("cat-file", "blob", blob.id)

    def write(self, blob: Blob, data: bytes, target: Path) -> None:
        """Write the file that was `read`, or for a pointer what Git LFS keeps in this clone."""
        if blob.is_link:
            raise InputError(f"{blob.path} is a symbolic link", "Import the file that it names.")
        if pointer := _LFS_POINTER.match(data[:_LONGEST_POINTER]):
            id = pointer[1].decode()
            folder = os.fsdecode(self.run("rev-parse", "--git-common-dir")[:-1])
            content = self.top / folder / "lfs/objects" / id[:2] / id[2:4] / id
            if not content.is_file():
                raise InputError(
                    f"{blob.path} is a Git LFS pointer, and this clone lacks its content",
                    "Run `git lfs fetch --all`, and import into a new store.",
                )
            shutil.copyfile(content, target)
        else:
            target.write_bytes(data)


def _time(seconds: str) -> datetime:
    """A date that no calendar has is taken for none, which git shows as 1970."""
    try:
        return datetime.fromtimestamp(int(seconds), UTC)
    except (ValueError, OverflowError, OSError):
        return datetime.fromtimestamp(0, UTC)
