"""The kinds of value that options and arguments take: each one's metavar, and its completion."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import click

from lineage.errors import LineageError

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem

    from lineage.store.catalog import Catalog

# bash puts a completion on the line unquoted, and a name may come from anyone who can push.
_PLAIN_WORD = r"\w[\w./@+-]*"


def catalog_of(ctx: click.Context) -> Catalog:
    """That of the store which --store names, before or after the command's name."""
    from lineage.api.base import store_at

    return store_at(ctx.meta.get("lineage.store")).catalog()


class Value(click.types.StringParamType):
    """Text as typed. It completes to the `names` that the store knows, and to `paths`."""

    def __init__(
        self,
        metavar: str,
        names: Callable[[click.Context], Iterable[str]] = lambda ctx: (),
        paths: str | None = None,
    ) -> None:
        self.name, self._names, self._paths = metavar, names, paths

    def shell_complete(
        self, ctx: click.Context, param: click.Parameter, incomplete: str
    ) -> list[CompletionItem]:
        import glob

        from click.shell_completion import CompletionItem

        words: list[str] = []
        with suppress(LineageError, OSError):
            words = [name for name in self._names(ctx) if name.startswith(incomplete)]
        if self._paths and not words:
            return [CompletionItem(incomplete, type=self._paths)]
        if self._paths:  # bash offers either words or its own paths, and never both
            words += sorted(glob.glob(f"{glob.escape(incomplete)}*"))  # noqa: PTH207
        return [CompletionItem(w) for w in dict.fromkeys(words) if re.fullmatch(_PLAIN_WORD, w)]


class _Share(click.types.FloatParamType):
    name = "SHARE"

    def convert(
        self, value: Any, param: click.Parameter | None, ctx: click.Context | None
    ) -> float:
        try:
            return round(float(value[:-1]) / 100, 12) if value.endswith("%") else float(value)
        except ValueError:
            self.fail("Give a share, such as 0.2 or 20%.", param, ctx)


def _versions(ctx: click.Context) -> list[str]:
    catalog = catalog_of(ctx)
    numbers = [f"v{number}" for number in range(len(catalog.versions), 0, -1)]
    return [*numbers, *sorted(catalog.tags), *catalog.head_ids, "HEAD"] if numbers else []


def _branches(ctx: click.Context) -> Iterable[str]:
    return catalog_of(ctx).head_ids


def _columns(ctx: click.Context) -> list[str]:
    return [column.name for head in catalog_of(ctx).commits[-1:] for column in head.body.columns]


def _guidelines(ctx: click.Context) -> list[str]:
    from lineage.history.records import guidelines

    return [each.name for each in guidelines.listing(catalog_of(ctx))]


def _models(ctx: click.Context) -> list[str]:
    from lineage.history.records import models

    return [each.name for each in models.listing(catalog_of(ctx))]


def _remotes(ctx: click.Context) -> list[str]:
    from lineage.sync import remotes

    return [each.name for each in remotes.listing(catalog_of(ctx))]


def one_of(*names: str) -> Value:
    """Unlike a `click.Choice`, it leaves other spellings and refusals to the library."""
    return Value("NAME", lambda ctx: names)


FILE = Value("FILE", paths="file")
PATH = Value("PATH", paths="file")
FOLDER = Value("DIR", paths="dir")
VERSION = Value("VERSION", _versions)
FILE_OR_VERSION = Value("FILE|VERSION", _versions, "file")
CORPUS = Value("CORPUS", _versions, "file")
COLUMN = Value("COLUMN", _columns)
FILE_OR_COLUMN = Value("FILE|COLUMN", _columns, "file")
GUIDELINE_OR_COLUMN = Value("COLUMN", lambda ctx: ["guideline", *_columns(ctx)])
BRANCH = Value("NAME", _branches)
# A remote's branch is switched to by its own name.
OWN_BRANCH = Value("NAME", lambda ctx: (name.rpartition("/")[2] for name in _branches(ctx)))
TAG = Value("NAME", lambda ctx: sorted(catalog_of(ctx).tags))
TASK = Value("NAME", lambda ctx: (task.name for task in catalog_of(ctx).tasks.values()))
GUIDELINE = Value("NAME", _guidelines)
MODEL = Value("NAME", _models)
REMOTE = Value("NAME", _remotes)
SHARE = _Share()
