"""Masking written answers, so that one which quotes its passage still does."""

from collections.abc import Iterator, Mapping

import polars as pl

from lineage.history.records.masked_cells import MaskedCell
from lineage.model.kinds.spans import Span
from lineage.model.kinds.text import Answers, answers_in


def masked_answers(
    labels: pl.Series, own: Mapping[int, MaskedCell], passages: Mapping[int, MaskedCell]
) -> pl.Series:
    """By index, `own` has the masks in the labels' `words_in`, and `passages` those in the text."""
    masked = {
        index: _masked(answers_in(labels[index]), own.get(index), passages.get(index)).label
        for index in sorted({*own, *passages})
        if labels[index] is not None
    }
    return labels.clone().scatter(list(masked), list(masked.values())) if masked else labels


def _masked(answers: Answers, own: MaskedCell | None, passage: MaskedCell | None) -> Answers:
    cells = list(_each_answer(answers, own))
    words, starts = [cell.masked for cell in cells], list(answers.starts)
    for number, (cell, at) in enumerate(zip(cells, answers.starts, strict=False)):
        if passage and at >= 0 and passage.original.startswith(cell.original, at):
            starts[number], end, _ = passage.shown(Span(at, at + len(cell.original), ""))
            quotation = passage.masked[starts[number] : end]
            if not any(cell.original[start:end] in quotation for start, end, _ in cell.marks):
                words[number] = quotation
    return Answers(answers.shape, words, starts)


def _each_answer(answers: Answers, whole: MaskedCell | None) -> Iterator[MaskedCell]:
    first = 0
    for words in answers.words:
        last = first + len(words)
        marks = [
            (max(start, first) - first, min(end, last) - first, kind)
            for start, end, kind in (whole.marks if whole else ())
            if start < last and end > first
        ]
        yield MaskedCell(words, marks)
        first = last + 1
