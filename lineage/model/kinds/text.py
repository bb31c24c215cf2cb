"""The kind `text`: a label is a written answer, or a question's reference answers."""

import re
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, cast

import polars as pl

from lineage.errors import quoted
from lineage.model.columns import Task, column_key
from lineage.model.hashing import comparable
from lineage.model.kinds.base import Kind
from lineage.model.label_cells import as_json, list_in
from lineage.model.labels import BadLabelError
from lineage.model.wording import Phrase, Texts

# How a label is stored: as its words, as a JSON list of answers, or as SQuAD's object with offsets.
Shape = Literal["plain", "listed", "located"]
# The start of an answer that does not stand in its passage, as Hugging Face's datasets write it.
NOWHERE = -1
NO_ANSWER = "(no answer)"
PASSAGES = ("context", "passage", "paragraph", "story", "document")
_TYPES: dict[Shape, pl.DataType] = {
    "listed": pl.List(pl.String),
    "located": pl.Struct({"text": pl.List(pl.String), "answer_start": pl.List(pl.Int32)}),
}
_STRING = r'"(?:[^"\\\x00-\x1f]|\\["\\bfnrt]|\\u00[0-9a-f]{2})*"'
_STRINGS = rf"\[(?:{_STRING}(?:,{_STRING})*)?\]"
_STORED = {
    "listed": f"^{_STRINGS}$",
    "located": rf'^\{{"answer_start":\[[-0-9,]*\],"text":{_STRINGS}\}}$',
}
_HAS_STARTS = r"""(?s)^\[?\s*\{.*["']answer_start["']\s*:"""
# pandas writes the arrays inside an object so.
_ARRAY = re.compile(r"array\((\[.*?\])(?:,\s*dtype=[^)]+)?\)", re.DOTALL)


class Answers(NamedTuple):
    """A label's answers, none if the question has none. `starts` count code points in a passage."""

    shape: Shape
    words: Sequence[str]
    starts: Sequence[int] = ()

    @property
    def label(self) -> str:
        if self.shape == "plain":
            return self.words[0]
        located = {"answer_start": self.starts, "text": self.words}
        return as_json(located if self.shape == "located" else self.words)


class Text(Kind):
    plural = "written answers"
    how_to_answer = "Write the answer in your own words, or copy it from the text."
    is_written = True
    format = 2
    distances = ("token_f1", "nominal")
    hub_category = "question-answering"

    def is_shown_by(self, cells: pl.Series) -> bool:
        return bool(cells.str.contains(_HAS_STARTS).any())

    def parse(self, cell: str, task: Task) -> str:
        return answers_in(cell).label

    def spelled(self, cells: pl.Series, task: Task) -> pl.Series:
        # Line ends change no hash, so they may not tell two answers apart either.
        cells = cells.to_frame("cell").select(comparable(pl.col("cell"))).to_series()
        nested = cells.filter(cells.str.contains(r"^[\[{]")).unique(maintain_order=True)
        return cells.replace(nested, super().spelled(nested, task)) if len(nested) else cells

    def value_type(self, labels: pl.Series) -> pl.DataType | None:
        return _TYPES.get(shape_of(labels))

    def in_words(self, label: str, texts: Texts) -> str:
        return " | ".join(dict.fromkeys(answers_in(label).words)) or NO_ANSWER

    def change_in_words(self, old: str, new: str, before: Texts, after: Texts) -> list[Phrase]:
        from lineage.model.word_marks import edited

        words = self.in_words(old, before), self.in_words(new, after)
        return [edited(*words) if words[0] != words[1] else edited(_in_full(old), _in_full(new))]


def answers_in(label: str) -> Answers:
    """What a cell says. One that is neither a list of strings nor SQuAD's is its own words."""
    has_starts = re.match(_HAS_STARTS, label)
    if not has_starts:
        items = list_in(label) if label.startswith("[") else None
        # A number is a subclass of str here, and `[1, 2]` is somebody's answer.
        is_listed = items is not None and all(type(item) is str for item in items)
        return Answers("listed", items or []) if is_listed else Answers("plain", [label])
    nested = label if label.startswith("[") else f"[{label}]"
    if (items := list_in(nested) or list_in(_ARRAY.sub(r"\1", nested).replace("\n", ""))) is None:
        return Answers("plain", [label])
    try:
        pairs = [pair for item in items for pair in _located(item)]
    except (KeyError, TypeError, ValueError):
        raise BadLabelError(
            label,
            f"{quoted(label)} does not give each answer a text and a start",
            'Write {"text": ["Paris"], "answer_start": [17]}, or the answer alone.',
        ) from None
    return Answers("located", [words for words, _ in pairs], [start for _, start in pairs])


def shapes_of(labels: pl.Series) -> pl.Series:
    """The `Shape` of each stored label."""
    label, shapes = pl.col("label"), _STORED.items()
    found = (pl.when(label.str.contains(form)).then(pl.lit(shape)) for shape, form in shapes)
    return labels.to_frame("label").select(pl.coalesce(*found, pl.lit("plain"))).to_series()


def shape_of(labels: pl.Series) -> Shape:
    """The shape that all of these stored labels have. Any label can be taken for plain words."""
    shapes = shapes_of(labels.drop_nulls()).unique()
    return cast(Shape, shapes[0]) if len(shapes) == 1 else "plain"


def words_in(labels: pl.Series) -> pl.Series:
    """Each label's answers, one to a line."""
    nested = labels.filter(labels.str.contains(r"^[\[{]")).unique()
    words = pl.Series(["\n".join(answers_in(label).words) for label in nested], dtype=pl.String)
    return labels.replace(nested, words) if len(nested) else labels


def passage_among(texts: Sequence[str]) -> str | None:
    """The text column in which an answer's start counts."""
    usual = (name for key in PASSAGES for name in texts if column_key(name) == key)
    return next(usual, texts[-1] if texts else None)


def _located(item: dict[str, Any]) -> list[tuple[str, int]]:
    words, starts = item["text"], item["answer_start"]
    if not isinstance(words, list):
        words, starts = ([], []) if words is None else ([words], [starts])
    starts = [NOWHERE if start is None else int(start) for start in starts or [None] * len(words)]
    if not all(isinstance(each, str) for each in words) or any(abs(n) >= 2**31 for n in starts):
        raise ValueError(item)
    return list(zip(map(str, words), starts, strict=True))


def _in_full(label: str) -> str:
    """With repeats and offsets, for a change that leaves the words as they were."""
    answers = answers_in(label)
    if not answers.starts:
        return label
    return " | ".join(map("{} (at {})".format, answers.words, answers.starts))
