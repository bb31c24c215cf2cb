"""What static/control/control.js must know of a task and a row, to take a label from a person."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from lineage.history.query.in_words import label_in_words
from lineage.model.columns import Task, column_key
from lineage.model.kinds.base import Kind, classes_in_order, kind_of
from lineage.model.kinds.text import shape_of
from lineage.model.numbers import MAX_MAGNITUDE
from lineage.model.ordering import in_order
from lineage.model.wording import Texts
from lineage.server.pages.showing import hue


def task_for_control(
    task: Task, classes: Iterable[str], stored: Iterable[str | None], scope: object
) -> dict[str, Any]:
    """`stored` are some of its labels, which show further classes and the shape of an answer.

    `scope` names the store to the browser, which remembers each class's key under it.
    """
    kind = kind_of(task)
    labels = pl.Series(
        [each for each in stored if each not in (None, task.abstain)], dtype=pl.String
    )
    # As `Frame.shown_task` has it, so that the editor's colours are those of the votes.
    coloured = replace(task, labels=tuple(dict.fromkeys([*task.labels, *classes])))
    names = list(kind.own_classes or task.labels)
    if kind.names_classes and task.takes_any_label and not kind.has_fixed_classes:
        names = in_order({*coloured.labels, *names, *classes_in_order(labels, task)}, task.labels)
    names = [name for name in names if name != task.abstain]
    return {
        "name": task.name,
        "scope": scope,
        "control": _control(kind),
        "classes": names,
        "words": [label_in_words(task, name) for name in names] if kind.is_one_class else names,
        "hues": [hue(coloured, name) for name in names] if kind.marks_text else [],
        "takesNew": task.takes_any_label and not kind.has_fixed_classes,
        "formerNames": task.former_names,
        "abstain": task.abstain,
        "shape": shape_of(labels) if kind.is_written else None,
        "below": MAX_MAGNITUDE,
    }


def row_for_control(
    task: Task,
    id: str,
    texts: Texts,
    draft: str | None = None,
    offers: Sequence[tuple[str, int]] = (),
) -> dict[str, Any]:
    """`draft` is the label that an editor starts from. `offers` are whole labels, with their votes.

    Without those two it tells nothing of anybody's labels.
    """
    return {
        "id": id,
        "texts": [
            {"name": name, "key": column_key(name), "text": text or ""}
            for name, text in texts.items()
            if kind_of(task).marks_text
        ],
        "draft": None if draft == task.abstain else draft,
        "offers": [
            {"label": label, "words": label_in_words(task, label, texts), "votes": votes}
            for label, votes in offers
            if label != task.abstain
        ],
    }


def _control(kind: Kind) -> str:
    """The editor for a kind. One that has none of its own is typed as it is stored."""
    editors = {
        "choice": kind.is_one_class,
        "number": kind.is_numeric,
        "set": kind.is_set,
        "spans": kind.marks_text,
        "ranking": kind.is_sequence,
    }
    return next((name for name, fits in editors.items() if fits), "text")
