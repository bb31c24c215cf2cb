"""The one spelling in which each kind of task stores a label."""

import difflib
import json
from collections.abc import Callable, Iterable
from typing import Any

import polars as pl

from lineage.errors import InputError, listed, quoted
from lineage.model import numbers
from lineage.model.columns import Task, TaskKind


class BadLabelError(InputError):
    """A label that its task cannot take. The reader adds where `label` stands."""

    def __init__(self, label: str, message: str, hint: str | None = None) -> None:
        super().__init__(message, hint)
        self.label = label


def canonical_labels(labels: pl.Series, task: Task) -> pl.Series:
    distinct = labels.drop_nulls().unique(maintain_order=True)
    abstaining = pl.repeat(False, len(distinct), eager=True)
    if task.abstain is not None:
        abstaining = folded(distinct) == folded(pl.Series([task.abstain]))[0]
    answers = distinct.filter(~abstaining)
    old = pl.concat([answers, distinct.filter(abstaining)])
    abstentions = pl.repeat(task.abstain, int(abstaining.sum()), dtype=pl.String, eager=True)
    new = pl.concat([_SPELLERS[task.kind](answers, task), abstentions])
    return labels if (old == new).all() else labels.replace(old, new)


def folded(labels: pl.Series) -> pl.Series:
    """Equal for labels that differ only in case, in Unicode form, or as `1` and `1.0` do."""
    plain = labels.str.normalize("NFKC").str.to_lowercase()
    return plain.str.replace(r"^(-?[0-9]+)\.0+$", "${1}")


def inferred_kind(labels: pl.Series) -> TaskKind:
    """The kind of an undeclared task: lists are sets or spans, anything else is a class."""
    given = labels.drop_nulls()
    if given.is_empty() or not given.str.starts_with("[").all():
        return "class"
    parsed = [_json_list(label) for label in given.unique()]
    if any(items is None for items in parsed):
        return "class"
    has_spans = any(isinstance(item, dict | list) for items in parsed for item in items or ())
    return "spans" if has_spans else "set"


def _classes(labels: pl.Series, task: Task) -> pl.Series:
    if not task.labels:
        return labels
    spelling = _declared_spelling(labels, task)
    return pl.Series([spelling(label, label) for label in labels], dtype=pl.String)


def _numbers(labels: pl.Series, task: Task) -> pl.Series:
    plain = numbers.canonical(labels)
    usable = (plain.cast(pl.Float64).abs() < numbers.MAX_MAGNITUDE).fill_null(False)
    if not usable.all():
        label = labels.filter(~usable)[0]
        raise BadLabelError(
            label,
            f"{quoted(label)} is not a number below {numbers.MAX_MAGNITUDE:g}, "
            f"which the task {quoted(task.name)} needs",
            "Write numbers with a decimal point and no thousands separator.",
        )
    return plain


def _sets(labels: pl.Series, task: Task) -> pl.Series:
    parsed = {label: _members(label) for label in labels}
    spelling = _declared_spelling({m for members in parsed.values() for m in members}, task)
    return _dumped(
        sorted({spelling(member, label) for member in members}) for label, members in parsed.items()
    )


def _members(label: str) -> list[str]:
    items = _json_list(label) if label.startswith("[") else [label]
    if items is None or not all(isinstance(item, str) for item in items):
        raise BadLabelError(
            label, f"{quoted(label)} is not a set of labels", 'Write a JSON list: ["a", "b"].'
        )
    return [item.strip() for item in items if item.strip()]


def _spans(labels: pl.Series, task: Task) -> pl.Series:
    parsed = {label: _span_list(label) for label in labels}
    spelling = _declared_spelling({s[2] for spans in parsed.values() for s in spans}, task)
    return _dumped(
        [
            {"end": end, "label": name, "start": start}
            for start, end, name in sorted({(s, e, spelling(n, label)) for s, e, n in spans})
        ]
        for label, spans in parsed.items()
    )


def _span_list(label: str) -> list[tuple[int, int, str]]:
    problem = BadLabelError(
        label,
        f"{quoted(label)} is not a list of spans",
        'Write a JSON list: [{"start": 0, "end": 5, "label": "NAME"}], each start below its end.',
    )
    items = _json_list(label)
    if items is None:
        raise problem
    spans = []
    for item in items:
        match item:
            case {"start": str(start), "end": str(end), "label": str(name)} | [
                str(start),
                str(end),
                str(name),
            ] if _is_offset(start) and _is_offset(end) and int(start) < int(end):
                spans.append((int(start), int(end), name.strip()))
            case _:
                raise problem
    return spans


def _is_offset(text: str) -> bool:
    return text.isdecimal() and len(text) < 12


def _declared_spelling(names: Iterable[str], task: Task) -> Callable[[str, str], str]:
    """A function from a name, and the cell that holds it, to the name as the task declares it."""
    if not task.labels:
        return lambda name, _: name
    given = pl.Series(list(names), dtype=pl.String)
    folding = dict(zip(given, folded(given), strict=True))
    declared = dict(zip(folded(pl.Series(task.labels)), task.labels, strict=True))

    def spelling(name: str, cell: str) -> str:
        if folding[name] in declared:
            return str(declared[folding[name]])
        nearest = difflib.get_close_matches(folding[name][:200], declared, n=1, cutoff=0)[0]
        raise BadLabelError(
            cell,
            f"{quoted(name)} is not a label of the task {quoted(task.name)}; "
            f"the nearest is {quoted(declared[nearest])}",
            f"Its labels are {listed(task.labels, most=12)}. Correct the file, "
            "or declare the new label with `lineage init --labels`.",
        )

    return spelling


def _json_list(label: str) -> list[Any] | None:
    try:
        value = json.loads(label, parse_int=str, parse_float=str, parse_constant=str)
        json.dumps(value, ensure_ascii=False).encode()  # a lone surrogate is not text
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, list) else None


def _dumped(values: Iterable[object]) -> pl.Series:
    texts = [json.dumps(value, ensure_ascii=False, separators=(",", ":")) for value in values]
    return pl.Series(texts, dtype=pl.String)


_SPELLERS: dict[TaskKind, Callable[[pl.Series, Task], pl.Series]] = {
    "class": _classes,
    "ordinal": _classes,
    "number": _numbers,
    "set": _sets,
    "spans": _spans,
}
