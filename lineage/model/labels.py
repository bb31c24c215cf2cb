"""The one spelling in which each kind of task stores a label."""

import ast
import difflib
import json
import re
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import polars as pl

from lineage.errors import InputError, listed, quoted
from lineage.model import numbers
from lineage.model.columns import Task, TaskKind

# What people and tools join several labels with.
SEPARATORS = "|;,#"
_PYTHON_STRING = r"""(?:'(?:[^'\\\n]|\\[\\'nt])*'|"(?:[^"\\\n]|\\[\\"nt])*")"""
_PYTHON_LIST = re.compile(rf"\[{_PYTHON_STRING}(?:, *{_PYTHON_STRING})*\]")
_LIST_OF_NAMES = r"""^\[\s*(["']|\]$)"""
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=str)
_ENCODER = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"))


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
    abstaining = pl.repeat(False, len(distinct), eager=True)
    if task.abstain is not None:
        abstaining = folded(distinct) == folded(pl.Series([task.abstain]))[0]
    answers = distinct.filter(~abstaining)
    old = pl.concat([answers, distinct.filter(abstaining)])
    abstentions = pl.repeat(task.abstain, int(abstaining.sum()), dtype=pl.String, eager=True)
    new = pl.concat([_SPELLERS[task.kind](answers, task), abstentions])
    return labels if old.eq_missing(new).all() else labels.replace(old, new)


def folded(labels: pl.Series) -> pl.Series:
    """Equal for labels that differ only in case, in Unicode form, or as `1` and `1.0` do."""
    plain = labels.str.normalize("NFKC").str.to_lowercase()
    return plain.str.replace(r"^(-?[0-9]+)\.0+$", "${1}")


def inferred_kind(labels: pl.Series) -> TaskKind:
    """The kind of an undeclared task: lists are sets or spans, anything else is a class."""
    bracketed = labels.filter(labels.str.starts_with("["))
    candidates = bracketed.unique(maintain_order=True)
    nested = candidates.filter(candidates.str.contains(r"^\[\s*[\[{]"))
    # Among plain words too, or a span's quoted text would be hashed as part of a class's name.
    if len(bracketed) < labels.count():
        nested = nested.filter(nested.str.contains(r"""["']start["']\s*:|^\[\s*\[\s*\d+\s*,"""))
    if any(_list(label) for label in nested):
        return "spans"
    named = candidates.filter(candidates.str.contains(_LIST_OF_NAMES))
    if any(_list(label) is not None for label in named):
        return "set"
    only_lists = len(bracketed) == labels.count() > 0
    return "set" if only_lists and all(_list(label) for label in candidates) else "class"


def first_sequence(labels: pl.Series) -> str | None:
    """A list that a set cannot stand for. One member typed twice is only a slip."""
    lists = {str(label): list(map(str, _list(label) or ())) for label in labels}
    members = {member for items in lists.values() for member in items}
    lengths = {len(items) for items in lists.values()}
    if members <= {"0", "1", "0.0", "1.0"} and len(lengths) == 1 and max(lengths) > 1:
        return next(iter(lists))
    repeating = [label for label, items in lists.items() if len(set(items)) < len(items)]
    are_tags = members & {"O", "0"} or len(repeating) > max(2, len(lists) / 2)
    return repeating[0] if repeating and are_tags else None


def split_labels(labels: pl.Series, separator: str) -> pl.Series:
    """Cells such as `a|b` as JSON lists."""
    old = labels.drop_nulls().unique()
    new = _dumped(
        _list(label) if _list(label) is not None else label.split(separator) for label in old
    )
    return labels.replace(old, new)


def _classes(labels: pl.Series, task: Task) -> pl.Series:
    lists = labels.filter(labels.str.contains(_LIST_OF_NAMES))
    names = labels
    if len(lists):
        names = labels.replace(
            lists, pl.Series([_only(each, task) for each in lists], dtype=pl.String)
        )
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
    if label in task.labels or _list(label) is None:
        return label
    members = list(dict.fromkeys(_members(label, task)))
    if len(members) > 1:
        raise BadLabelError(
            label,
            f"{quoted(label)} is several labels, and the task {quoted(task.name)} takes one",
            "Record them under a new task, with --task NAME. To have a task take several from the "
            "start, declare it with `lineage init --kind set`.",
        )
    return members[0] if members else None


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
    parsed = {label: _members(label, task) for label in labels}
    spelling = _declared_spelling({m for members in parsed.values() for m in members}, task)
    return _dumped(
        sorted({spelling(member, label) for member in members}) for label, members in parsed.items()
    )


def _members(label: str, task: Task) -> list[str]:
    if label in task.labels:
        return [label]
    if not label.startswith("[") and (mark := re.search(f"[{SEPARATORS}]", label)):
        raise BadLabelError(
            label,
            f"{quoted(label)} may be one label or several",
            f"Pass --label-separator '{mark[0]}' to part it there, or write it as a JSON list.",
        )
    items = _list(label) if label.startswith("[") else [label]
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
        return [span for item in _list(label) for span in _span(item)]  # type: ignore[union-attr]
    except (KeyError, TypeError, ValueError, AttributeError):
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
    folding = dict(zip(given, folded(given), strict=True))
    declared = dict(zip(folded(pl.Series(allowed)), allowed, strict=True))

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


def _list(label: str) -> list[Any] | None:
    """A JSON list, with numbers as typed; or a list of strings as pandas writes it to CSV."""
    try:
        value = _DECODER.decode(label)
        if "\\u" in label:
            _ENCODER.encode(value).encode()  # a lone surrogate is not text
    except (ValueError, RecursionError):
        is_python = "'" in label and "\0" not in label and _PYTHON_LIST.fullmatch(label)
        return list(ast.literal_eval(label.replace("\r", "\\r"))) if is_python else None
    return value if isinstance(value, list) else None


def _dumped(values: Iterable[object]) -> pl.Series:
    return pl.Series([_ENCODER.encode(value) for value in values], dtype=pl.String)


_SPELLERS: dict[TaskKind, Callable[[pl.Series, Task], pl.Series]] = {
    "class": _classes,
    "ordinal": _classes,
    "number": _numbers,
    "set": _sets,
    "spans": _spans,
}
