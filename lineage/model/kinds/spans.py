"""The kind `spans`: a label is a list of named stretches of the row's text."""

import json
import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import polars as pl

from lineage.errors import advice, quoted
from lineage.model.columns import Task, column_key
from lineage.model.kinds import span_words
from lineage.model.kinds.parts import Parts
from lineage.model.label_cells import list_in
from lineage.model.labels import LIST_OF_SPANS, BadLabelError, declared_spelling
from lineage.model.wording import Phrase, Texts

# What a stored label has if any span of it names its text. A quote in a name would be escaped.
NAMES_TEXT = '","on":"'


class Span(NamedTuple):
    """Offsets count code points. `words` is what the file says stands there, if it does.

    `on` is the key of its text, in a row that has several.
    """

    start: int
    end: int
    label: str
    words: str | None = None
    on: str | None = None


class Spans(Parts):
    plural = "spans"
    how_to_answer = (
        'Quote each passage and add its label, as in "New York" PLACE, "Ada" PERSON. Add (2nd) for '
        "a passage's second occurrence. If there is none, write (no spans)."
    )
    names_classes = marks_text = True
    item_type = pl.Struct({"start": pl.Int64, "end": pl.Int64, "label": pl.String, "on": pl.String})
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
            spans_label(s._replace(label=spelling(s.label, cell)) for s in spans)
            for cell, spans in parsed.items()
        ]
        return pl.Series(labels, dtype=pl.String)

    def encoded(self, parts: pl.Series) -> pl.Series:
        labels = [spans_label(Span(**part) for part in own) for own in parts.to_list()]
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
        renamed = (
            as_cell(span._replace(label=names.get(span.label, span.label)) for span in spans_in(c))
            for c in cells
        )
        return pl.Series(renamed, dtype=pl.String)

    def value_type(self, labels: pl.Series) -> pl.DataType:
        fields = self.item_type.fields
        has_on = labels.str.contains(NAMES_TEXT, literal=True).any()
        return pl.List(pl.Struct([field for field in fields if has_on or field.name != "on"]))


def spans_label(spans: Iterable[Span | tuple[int, int, str]]) -> str:
    """The one spelling in which spans are stored."""
    name = json.encoder.encode_basestring
    distinct = {(*span[:3], span.on or "" if isinstance(span, Span) else "") for span in spans}
    parts = []
    for start, end, label, on in sorted(distinct):
        text = on and f'"on":{name(on)},'
        parts.append(f'{{"end":{end},"label":{name(label)},{text}"start":{start}}}')
    return f"[{','.join(parts)}]"


def as_cell(spans: Iterable[Span]) -> str:
    """Spans as a file would give them, with the words that they quote."""
    keys = ("start", "end", "label", "text", "on")
    return json.dumps([dict(zip(keys, span, strict=True)) for span in spans], ensure_ascii=False)


def spans_in(label: str) -> list[Span]:
    """A cell's spans, in any of the spellings that tools use."""
    try:
        return [span for item in list_in(label) for span in _span(item)]  # type: ignore[union-attr]
    except (KeyError, TypeError, ValueError, AttributeError):
        is_nested = re.match(r"\[\s*[\[{(]", label) and list_in(label)
        if is_nested and not re.match(LIST_OF_SPANS, label):
            raise BadLabelError(
                label,
                f"{quoted(label)} is a list without offsets, such as a chat's messages, "
                "which no kind of task holds",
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
    on = column_key(item.get("on") or "") or None
    return [Span(int(start), int(end), name.strip(), words, on) for name in names]
