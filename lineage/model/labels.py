"""The one spelling in which each kind of task stores a label."""

import difflib
import json
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

import polars as pl

from lineage.errors import InputError, listed, quoted
from lineage.model import numbers
from lineage.model.columns import Task, TaskKind
from lineage.model.label_cells import dumped, list_in, names_in, with_sorted_keys
from lineage.model.spellings import alike, label_keys

# What people and tools join several labels with.
SEPARATORS = "|;,#"
_LIST_OF_NAMES = r"""^\[\s*(["']|\]$)"""
_LIST_OF_SPANS = r"""(?s)^\[\s*(\{.*["']start(_offset|Offset)?["']\s*:|[\[(]\s*\d+\s*,\s*\d+\s*,)"""


class BadLabelError(InputError):
    """A label that its task cannot take. The reader adds where `label` stands."""

    def __init__(self, label: str, message: str, hint: str | None = None) -> None:
        super().__init__(message, hint)
        self.label = label


class Span(NamedTuple):
    """Offsets count code points. `words` is what the file says stands there, if it does."""

    start: int
    end: int
    label: str
    words: str | None = None


def canonical_labels(labels: pl.Series, task: Task) -> pl.Series:
    distinct = labels.drop_nulls().unique(maintain_order=True)
    abstaining = are_abstentions(distinct, task)
    answers = distinct.filter(~abstaining)
    old = pl.concat([answers, distinct.filter(abstaining)])
    abstentions = pl.repeat(task.abstain, int(abstaining.sum()), dtype=pl.String, eager=True)
    new = pl.concat([_SPELLERS[task.kind](answers, task), abstentions])
    return labels if old.eq_missing(new).all() else labels.replace(old, new)


def are_abstentions(labels: pl.Series, task: Task) -> pl.Series:
    if task.abstain is None:
        return pl.repeat(False, len(labels), eager=True)
    return label_keys(labels).is_in(alike([task.abstain]))


def are_readable(labels: pl.Series, task: Task) -> pl.Series:
    """Which of these `canonical_labels` would take, if the task declared no labels."""
    if task.kind == "number":
        return _as_numbers(labels).is_not_null()
    read = _members if task.kind == "set" else _only

    def is_readable(label: str) -> bool:
        try:
            spans_in(label) if task.kind == "spans" else read(label, task)
        except BadLabelError:
            return False
        return True

    return pl.Series([is_readable(label) for label in labels], dtype=pl.Boolean)


def class_names(labels: pl.Series, kind: TaskKind) -> pl.Series:
    """For each stored label, the list of the classes that it names."""
    label = pl.col("label")
    names = pl.concat_list(label)
    if kind == "set":
        names = label.str.json_decode(pl.List(pl.String))
    elif kind == "spans":
        spans = label.str.json_decode(pl.List(pl.Struct({"label": pl.String})))
        names = spans.list.eval(pl.element().struct.field("label"))
    return labels.to_frame("label").select(names).to_series()


def renamed(cells: pl.Series, kind: TaskKind, names: Mapping[str, str]) -> pl.Series:
    """Readable cells with other names for their classes. Spans keep the words that they quote."""
    if kind == "spans":
        return dumped(
            [
                {"start": start, "end": end, "label": names.get(name, name), "text": words}
                for start, end, name, words in spans_in(cell)
            ]
            for cell in cells
        )
    if kind == "set":
        return dumped([names.get(name, name) for name in _members(cell, Task())] for cell in cells)
    return _classes(cells, Task()).replace(dict(names))


def inferred_kind(labels: pl.Series) -> TaskKind:
    """The kind of an undeclared task: lists are sets or spans, anything else is a class."""
    bracketed = labels.filter(labels.str.starts_with("["))
    candidates = bracketed.unique(maintain_order=True)
    nested = candidates.filter(candidates.str.contains(r"^\[\s*[\[{(]"))
    # Among plain words too, or a span's quoted text would be hashed as part of a class's name.
    if len(bracketed) < labels.count():
        nested = nested.filter(nested.str.contains(_LIST_OF_SPANS))
    if any(list_in(label) for label in nested):
        return "spans"
    named = candidates.filter(candidates.str.contains(_LIST_OF_NAMES))
    if any(list_in(label) is not None for label in named):
        return "set"
    if len(bracketed) < labels.count() or candidates.is_empty():
        return "class"
    # Brackets around one word, as in [UNK], may be part of a name.
    are_lists = all(list_in(label) for label in candidates) or (
        candidates.str.contains(",").any() and all(names_in(label) for label in candidates)
    )
    return "set" if are_lists else "class"


def split_labels(labels: pl.Series, separator: str) -> pl.Series:
    """Cells such as `a|b` as JSON lists."""
    old = labels.drop_nulls().unique()
    lists = ((names_in(label), label) for label in old)
    new = dumped(label.split(separator) if names is None else names for names, label in lists)
    return labels.replace(old, new)


def _classes(labels: pl.Series, task: Task) -> pl.Series:
    nested = labels.filter(labels.str.contains(r"^[\[{]"))
    names = labels
    if len(nested):
        only = pl.Series([_only(each, task) for each in nested], dtype=pl.String)
        names = labels.replace(nested, only)
    if not task.labels:
        return names
    abstain = () if task.abstain is None else (task.abstain,)
    spelling = _declared_spelling(names.drop_nulls(), task, abstain)
    return pl.Series(
        [name and spelling(name, cell) for name, cell in zip(names, labels, strict=True)],
        dtype=pl.String,
    )


def _only(label: str, task: Task) -> str | None:
    """Tools give a single choice as a list of one."""
    if label in task.labels:
        return label
    if re.match(_LIST_OF_SPANS, label) and list_in(label):
        raise BadLabelError(
            label,
            f"{quoted(label)} is a list of spans, and the task {quoted(task.name)} takes a class",
            "Record them under a new task, with --task NAME.",
        )
    if not re.match(_LIST_OF_NAMES, label) or list_in(label) is None:
        return with_sorted_keys(label)
    members = list(dict.fromkeys(_members(label, task)))
    if len(members) > 1:
        raise BadLabelError(
            label,
            f"{quoted(label)} is several labels, and the task {quoted(task.name)} takes one",
            "Record them under a new task, with --task NAME. To have a task take several from the "
            "start, declare it with `lineage init --kind set`.",
        )
    return members[0] if members else None


def _as_numbers(labels: pl.Series) -> pl.Series:
    plain = numbers.canonical(numbers.with_decimal_point(labels))
    return plain.set(~(plain.cast(pl.Float64).abs() < numbers.MAX_MAGNITUDE).fill_null(True), None)


def _numbers(labels: pl.Series, task: Task) -> pl.Series:
    plain = _as_numbers(labels)
    if plain.has_nulls():
        label = labels.filter(plain.is_null())[0]
        raise BadLabelError(
            label,
            f"{quoted(label)} is not a number below {numbers.MAX_MAGNITUDE:g}, "
            f"which the task {quoted(task.name)} needs",
            "Write numbers with a decimal point and no thousands separator. A word for no answer "
            "is declared with `lineage init --abstain`.",
        )
    return plain


def _sets(labels: pl.Series, task: Task) -> pl.Series:
    parsed = {label: _members(label, task) for label in labels}
    spelling = _declared_spelling({m for members in parsed.values() for m in members}, task)
    return dumped(
        sorted({spelling(member, label) for member in members}) for label, members in parsed.items()
    )


def _members(label: str, task: Task) -> list[str]:
    if label in task.labels:
        return [label]
    # A mark with nothing on one side, as in C#, joins nothing.
    mark = re.search(f"(?<=[^{SEPARATORS}])[{SEPARATORS}](?=.*[^{SEPARATORS}])", label)
    if mark and not label.startswith("["):
        raise BadLabelError(
            label,
            f"{quoted(label)} may be one label or several",
            f"Pass --label-separator '{mark[0]}' to part it there, or write it as a JSON list.",
        )
    items = names_in(label) if label.startswith("[") else [label]
    if items is None or not all(isinstance(item, str) for item in items):
        raise BadLabelError(
            label, f"{quoted(label)} is not a set of labels", 'Write a JSON list: ["a", "b"].'
        )
    return [item.strip() for item in items if item.strip()]


def _spans(labels: pl.Series, task: Task) -> pl.Series:
    parsed = {label: spans_in(label) for label in labels}
    spelling = _declared_spelling({s.label for spans in parsed.values() for s in spans}, task)
    spelled = (
        spans_label((s.start, s.end, spelling(s.label, label)) for s in spans)
        for label, spans in parsed.items()
    )
    return pl.Series(list(spelled), dtype=pl.String)


def spans_label(spans: Iterable[tuple[int, int, str]]) -> str:
    name = json.encoder.encode_basestring
    parts = [f'{{"end":{e},"label":{name(n)},"start":{s}}}' for s, e, n in sorted(set(spans))]
    return f"[{','.join(parts)}]"


def spans_in(label: str) -> list[Span]:
    """A cell's spans, in any of the spellings that tools use."""
    try:
        return [span for item in list_in(label) for span in _span(item)]  # type: ignore[union-attr]
    except (KeyError, TypeError, ValueError, AttributeError):
        is_nested = re.match(r"\[\s*[\[{(]", label) and list_in(label)
        if is_nested and not re.match(_LIST_OF_SPANS, label):
            raise BadLabelError(
                label,
                f"{quoted(label)} is a list without offsets, such as a chat's messages or tagged "
                "tokens, which no kind of task holds",
                "Keep the column whole, with --attribute or --text. "
                'Spans are written [{"start": 0, "end": 5, "label": "NAME"}].',
            ) from None
        raise BadLabelError(
            label,
            f"{quoted(label)} is not a list of spans",
            'Write a JSON list: [{"start": 0, "end": 5, "label": "NAME"}], '
            "each start below its end.",
        ) from None


def _span(item: Any) -> list[Span]:
    if isinstance(item, list):
        item = dict(zip(("start", "end", "label"), item, strict=True))
    suffix = "" if "start" in item else "_offset" if "start_offset" in item else "Offset"
    start, end = item["start" + suffix], item["end" + suffix]
    names = [item["label"]] if "label" in item else item["labels"]
    if not (start.isdecimal() and end.isdecimal() and int(start) < int(end) < 2**31):
        raise ValueError(item)
    if not isinstance(names, list):
        raise TypeError(names)
    words = item.get("text") if isinstance(item.get("text"), str) else None
    return [Span(int(start), int(end), name.strip(), words) for name in names]


def _declared_spelling(
    names: Iterable[str], task: Task, also: tuple[str, ...] = ()
) -> Callable[[str, str], str]:
    """A function from a name, and the cell that holds it, to the name as the task declares it."""
    if not task.labels:
        return lambda name, _: name
    given, allowed = pl.Series(list(names), dtype=pl.String), (*task.labels, *also)
    folding = dict(zip(given, label_keys(given), strict=True))
    keys = label_keys(pl.Series(allowed))
    declared = dict(zip(keys, allowed, strict=True))
    exact, shared = set(allowed), set(keys.filter(keys.is_duplicated()))

    def spelling(name: str, cell: str) -> str:
        if name in exact:
            return name
        if folding[name] in shared:
            meant = (each for each, key in zip(allowed, keys, strict=True) if key == folding[name])
            raise BadLabelError(
                cell, f"{quoted(name)} may be any of {listed(meant)}", "Write it as one of them."
            )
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


_SPELLERS: dict[TaskKind, Callable[[pl.Series, Task], pl.Series]] = {
    "class": _classes,
    "ordinal": _classes,
    "number": _numbers,
    "set": _sets,
    "spans": _spans,
}
