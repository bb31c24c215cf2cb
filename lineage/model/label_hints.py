"""The commands that a message about labels offers, ready to be run."""

import json
import shlex
from collections.abc import Iterable

from lineage.model.columns import Task
from lineage.model.ordering import in_order

_LONGEST_LIST = 600


def init_with(task: Task, options: str) -> str:
    named = "" if task.name == Task().name else f" --task {shlex.quote(task.name)}"
    return f"`lineage init{named} {options}`"


def declaring(task: Task, labels: Iterable[str]) -> str:
    """The command that declares these labels, beside those that the task lists."""
    names = in_order(labels, task.labels)
    text = ",".join(names)
    if text.count(",") >= len(names) or text.startswith("["):
        text = json.dumps(names, ensure_ascii=False)
    if len(text) > _LONGEST_LIST:
        return f"{init_with(task, '--labels')} and all the labels of the task"
    return init_with(task, f"--labels{'=' if text.startswith('-') else ' '}{shlex.quote(text)}")
