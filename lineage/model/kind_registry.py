"""The list of the kinds of task. It stands apart from `kinds`, to be read without importing one."""

from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Any, Literal

from lineage.errors import UsageError, quoted

# Where first labels could be of several kinds, the last of these wins.
KINDS = {
    "class": "lineage.model.kinds.classes:Classes",
    "ordinal": "lineage.model.kinds.ordinal:Ordinal",
    "preference": "lineage.model.kinds.preference:Preference",
    "number": "lineage.model.kinds.number:Number",
    "set": "lineage.model.kinds.sets:Sets",
    "spans": "lineage.model.kinds.spans:Spans",
    "ranking": "lineage.model.kinds.ranking:Ranking",
    "text": "lineage.model.kinds.text:Text",
}

if TYPE_CHECKING:
    TaskKind = str
else:
    TaskKind = Literal[*KINDS]  # the server's description of itself lists them


def loaded(name: TaskKind) -> Any:
    if not isinstance(name, str) or name not in KINDS:
        hint = f"Use one of: {', '.join(KINDS)}."
        raise UsageError(f"there is no kind of task {quoted(name)}", hint)
    return _instance(KINDS[name])


@cache
def _instance(home: str) -> Any:
    module, _, name = home.partition(":")
    return getattr(import_module(module), name)()


def reads_as_stored(kind: TaskKind) -> bool:
    """Whether a label is its own words. `diff` asks, so no kind is loaded."""
    return kind in ("class", "ordinal", "number")


def are_alike(one: TaskKind, other: TaskKind) -> bool:
    """Whether stored labels mean the same under either kind. `log` asks, so no kind is loaded."""
    return one == other or {one, other} == {"class", "ordinal"}
