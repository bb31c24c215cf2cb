"""A datasheet as Markdown with Hugging Face front matter, or as Croissant."""

import glob
import os
import re
from collections import Counter
from pathlib import Path
from typing import Any

import yaml

from lineage.errors import UsageError, quoted
from lineage.model.kinds.base import Kind, kind_of
from lineage.model.kinds.number import Number
from lineage.release.card.results import Card, TaskSheet
from lineage.reports.pages import templates

_MOST_LINES = 200
_MOST_ANNOTATORS = 20
_SIZES = ("1K", "10K", "100K", "1M", "10M", "100M", "1B")
# What Markdown, its tables, its links and its mathematics would act on.
_MEANINGFUL = re.compile(r"[\\`*\[\]<>|~&#$!@]|(?<![^\W_])_|_(?![^\W_])|:(?=\S)|(?<=www)\.")
_INVISIBLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")


def render_card(
    card: Card, format: str = "markdown", folder: str | os.PathLike[str] | None = None
) -> str:
    """`format` is markdown or croissant. The data's path starts from `folder`, if any."""
    location = card.data.name if card.data else None
    if card.data and folder is not None:
        location = Path(os.path.relpath(card.data._path, folder)).as_posix()
    if format == "croissant":
        from lineage.reports.croissant import croissant

        return croissant(card, location)
    if format != "markdown":
        raise UsageError(f"there is no format {quoted(format)}", "Use markdown or croissant.")
    front = yaml.dump(
        _front_matter(card, location),
        Dumper=_Dumper,
        sort_keys=False,
        allow_unicode=True,
        width=1e9,
    )
    return f"---\n{front}---\n\n{_body(card)}"


def _body(card: Card) -> str:
    environment = templates("lineage.reports", autoescape=False, finalize=_escaped)
    environment.filters["kinds"] = lambda labellers: Counter(each.kind for each in labellers)
    template = environment.get_template("card.md")
    text = template.render(card=card, most=_MOST_LINES, most_annotators=_MOST_ANNOTATORS)
    return re.sub(r"\n{3,}", "\n\n", text).strip() + "\n"


def _escaped(value: object) -> str:
    if isinstance(value, int):
        return f"{value:,}"
    if isinstance(value, float):
        # A recall of 0.9996 is not 1, nor a label of 0.0004 nothing.
        if round(value, 3) in (0, 1) and round(value, 9) not in (0, 1):
            return f"{value:.9f}".rstrip("0")
        return f"{round(value, 3) + 0.0:,.3f}".rstrip("0").rstrip(".")
    text = _INVISIBLE.sub(lambda match: repr(match[0])[1:-1], "" if value is None else str(value))
    return _MEANINGFUL.sub(r"\\\g<0>", text)


def _front_matter(card: Card, location: str | None) -> dict[str, Any]:
    kinds = {each.kind for task in card.tasks for each in task.labellers}
    creators = ["machine-generated"] if kinds & {"model", "rule"} else []
    # Whether people were a crowd or experts is not in the store.
    if kinds - {"model", "rule"} or any(t.unattributed or t.unnamed_votes for t in card.tasks):
        creators.append("other")
    facts = {
        "pretty_name": card.name,
        "license": card.license,
        "annotations_creators": creators or ["no-annotation"],
        "task_categories": sorted({_kind(task).hub_category for task in card.tasks}),
        "task_ids": sorted({_kind(task).hub_task for task in card.tasks} - {""}),
        "size_categories": [_size(card.rows)],
        "configs": location and [{"config_name": "default", "data_files": glob.escape(location)}],
        "lineage": {
            "version": card.version.version,
            "commit": card.version.commit,
            "dataset_hash": card.version.dataset_hash,
            "rows": card.rows,
            "labels": {
                t.name: [each.label for each in t.classes[:_MOST_LINES]]
                for t in card.tasks
                if _kind(t).names_classes
            },
        },
    }
    return {key: value for key, value in facts.items() if value}


def _kind(task: TaskSheet) -> Kind:
    """A task of numbers need not have been declared as one."""
    return Number() if task.labels_as in ("fractions", "numbers") else kind_of(task.kind)


def _size(rows: int) -> str:
    step = min(len(str(rows)) - 4, len(_SIZES) - 2)
    return "n<1K" if step < 0 else f"{_SIZES[step]}<n<{_SIZES[step + 1]}"


class _Dumper(yaml.SafeDumper):
    """Quotes any text that some version of YAML might read as something else."""

    def represent_text(self, text: str) -> yaml.ScalarNode:
        is_plain = re.fullmatch(r"[A-Za-z][\w.<-]+", text)
        return self.represent_scalar("tag:yaml.org,2002:str", text, None if is_plain else '"')


_Dumper.add_representer(str, _Dumper.represent_text)
