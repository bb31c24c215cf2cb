"""The commands that a message about labels offers, ready to be run."""

import json
import shlex
from collections.abc import Iterable

from lineage.model.columns import Task
from lineage.model.ordering import in_order

_LONGEST_LIST = 600


class Declaring(str):
    """A `lineage init` command, with its keywords for a reader who has no terminal."""

    task: str
    given: dict[str, str | list[str]]


def init_with(task: Task, options: str, after: str = "", **given: str | list[str]) -> Declaring:
    named = "" if task.name == Task().name else f" --task {shlex.quote(task.name)}"
    command = Declaring(f"`lineage init{named} {options}`{after}")
    command.task, command.given = task.name, given
    return command


def declaring_kind(task: Task, kind: str) -> Declaring:
    return init_with(task, f"--kind {kind}", kind=kind)


def declaring(task: Task, labels: Iterable[str]) -> Declaring:
    """The command that declares these labels, beside those that the task lists."""
    names = in_order(labels, task.labels)
    text = ",".join(names)
    if text.count(",") >= len(names) or text.startswith("["):
        text = json.dumps(names, ensure_ascii=False)
    if len(text) > _LONGEST_LIST:
        return init_with(task, "--labels", " and all the labels of the task", labels=names)
    options = f"--labels{'=' if text.startswith('-') else ' '}{shlex.quote(text)}"
    return init_with(task, options, labels=names)
