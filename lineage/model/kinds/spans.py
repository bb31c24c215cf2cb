"""The kind `spans`: a label is a list of named stretches of the row's text."""

import json
import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import polars as pl

from lineage.errors import advice, quoted
from lineage.model.columns import Task
from lineage.model.kinds import span_words
from lineage.model.kinds.base import Kind
from lineage.model.label_cells import dumped, list_in
from lineage.model.labels import LIST_OF_SPANS, BadLabelError, declared_spelling
from lineage.model.wording import Phrase, Texts


class Span(NamedTuple):
    """Offsets count code points. `words` is what the file says stands there, if it does."""

    start: int
    end: int
    label: str
    words: str | None = None


class Spans(Kind):
    plural = "spans"
    names_classes = marks_text = True
    item_type = pl.Struct({"start": pl.Int64, "end": pl.Int64, "label": pl.String})
    why_no_kappa = "spans have no chance agreement to correct for"
    hub_category = "token-classification"

    def is_shown_by(self, cells: pl.Series) -> bool:
        is_bracketed = cells.str.starts_with("[")
        lists = cells.filter(is_bracketed).unique(maintain_order=True)
        # Among plain words too, or a span's quoted text would be hashed as part of a class's name.
        pattern = r"^\[\s*[\[{(]" if is_bracketed.all() else LIST_OF_SPANS
        return any(map(list_in, lists.filter(lists.str.contains(pattern))))

    def parse(self, cell: str, task: Task) -> list[Span]:
        return spans_in(cell)

    def spelled(self, cells: pl.Series, task: Task) -> pl.Series:
        parsed = {cell: spans_in(cell) for cell in cells}
        spelling = declared_spelling({s.label for spans in parsed.values() for s in spans}, task)
        labels = [
            spans_label((s.start, s.end, spelling(s.label, cell)) for s in spans)
            for cell, spans in parsed.items()
        ]
        return pl.Series(labels, dtype=pl.String)

    def in_words(self, label: str, texts: Texts) -> str:
        return span_words.spans_in_words(span_words.marked_in(label), texts)

    def change_in_words(self, old: str, new: str, before: Texts, after: Texts) -> list[Phrase]:
        was, now = span_words.marked_in(old), span_words.marked_in(new)
        return span_words.span_changes(was, now, before, after)

    def from_words(self, cell: str, task: Task, texts: Texts) -> str:
        spans = span_words.spans_from_words(cell, texts)
        return cell if spans is None else span_words.as_json(spans)

    def class_names(self, label: pl.Expr) -> pl.Expr:
        return self.decoded(label).list.eval(pl.element().struct.field("label"))

    def renamed(self, cells: pl.Series, names: Mapping[str, str]) -> pl.Series:
        """Spans keep the words that they quote."""
        return dumped(
            [
                {"start": start, "end": end, "label": names.get(name, name), "text": words}
                for start, end, name, words in spans_in(cell)
            ]
            for cell in cells
        )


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
        if is_nested and not re.match(LIST_OF_SPANS, label):
            raise BadLabelError(
                label,
                f"{quoted(label)} is a list without offsets, such as a chat's messages or tagged "
                "tokens, which no kind of task holds",
                advice(
                    "Keep the column whole, with {--attribute} or {--text}.",
                    'Spans are written [{{"start": 0, "end": 5, "label": "NAME"}}].',
                ),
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
