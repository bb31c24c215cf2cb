"""Give a commit's written answers their task's shape, and put back what a masked export hid."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from lineage.errors import counted, listed
from lineage.formats.tables.spool import Spool
from lineage.history.commit.rows.masked_rounds import Masks, is_masked
from lineage.history.commit.rows.text_forms import texts_at
from lineage.history.read.timeline import Timeline
from lineage.history.records.masked_cells import MaskedCell, gist
from lineage.model.columns import Task
from lineage.model.frames import aligned, is_among
from lineage.model.kinds.spans import Span
from lineage.model.kinds.text import (
    NO_ANSWER,
    NOWHERE,
    Answers,
    Shape,
    Text,
    answers_in,
    passage_among,
    shape_of,
    shapes_of,
)


def fitted_answers(
    lines: pl.DataFrame,
    task: Task,
    keys: Sequence[str],
    texts: Spool,
    timeline: Timeline,
    warnings: list[str],
) -> pl.DataFrame:
    """A task's label `lines` as they are to be stored. `keys` are the text columns."""
    masks, stored = Masks(timeline), timeline.labels(task.name, columns=["label"])
    given = lines.with_row_index().filter(pl.col("label").ne_missing(task.abstain))
    shapes = shapes_of(given["label"])
    shape = shape_of(stored["label"]) if stored["label"].count() else _first_shape(shapes)
    given = given.filter(
        ((shapes != shape) & (shape != "plain"))
        | pl.col("label").str.contains(masks.trace)
        | ((shapes == "located") & is_among(masks.marks["id"].unique()))
    )
    if given.is_empty():
        return lines

    ids, passage = given["id"], passage_among(keys)
    shown = present = pl.repeat(None, len(ids), dtype=pl.String, eager=True)
    if passage:
        shown = texts_at(texts, given["record"], [passage], as_read=True)[passage]
        present = aligned(ids, timeline.cells("texts", ids.unique(), [passage]))[passage]
    of_texts = {key: masks.exported("texts", key, ids) for key in keys}
    of_answers = masks.exported_answers(task, ids)
    rows = [
        _Row(
            standing,
            in_file,
            in_store,
            answers=of_answers.get(id, []),
            passages=of_texts[passage].get(id, []) if passage else [],
            texts=[cell for each in of_texts.values() for cell in each.get(id, [])],
        )
        for id, standing, in_file, in_store in zip(
            ids, aligned(ids, stored)["label"], shown, present, strict=True
        )
    ]
    labels = pl.Series(map(_Row.fitted, rows, given["label"], [shape] * len(ids)), dtype=pl.String)
    if len(lost := ids.filter(labels.is_null()).unique().sort()):
        warnings.append(
            f"Kept the stored answer of {counted(len(lost), 'row')}, since the file's has masks "
            f"that cannot be put back: {listed(lost, len(lost))}. Edit those in an unmasked export."
        )
    # Where a line is no vote, leaving it out of a snapshot would clear the label.
    standing = pl.Series([row.standing for row in rows], dtype=pl.String)
    labels = labels.fill_null(standing.set(given["kind"] == "vote", None))
    labels = lines["label"].clone().scatter(given["index"], labels)
    return lines.with_columns(labels).drop_nulls("label")


def _first_shape(shapes: pl.Series) -> Shape:
    if (shapes == "located").any():
        return "located"
    return "listed" if (shapes == "listed").sum() * 2 > len(shapes) else "plain"


@dataclass(frozen=True)
class _Row:
    """A row's label, and its passage as the file has it (`shown`) and as the store does.

    `answers`, `passages` and `texts` are its cells in masked exports, the newest first.
    """

    standing: str | None
    shown: str | None
    present: str | None
    answers: Sequence[MaskedCell]
    passages: Sequence[MaskedCell]
    texts: Sequence[MaskedCell]

    def fitted(self, label: str, shape: Shape) -> str | None:
        """None if it has a mask in the place of something that cannot be told."""
        if self.standing and label in (self.standing, Text().in_words(self.standing, {})):
            return self.standing
        given = self._unmasked(self._off_masked_passage(answers_in(label)))
        stored = answers_in(self.standing) if self.standing else Answers("listed", [])
        words, had = "\n".join(given.words), "\n".join(stored.words)
        if self.standing and is_masked(words, had, self.answers):
            return None
        if shape == "plain" or given.shape in (shape, "located"):
            return given.label
        answers = [] if label == NO_ANSWER else given.words
        starts = dict(zip(stored.words, stored.starts, strict=False))
        passage = (self.present if self._masked_passage else self.shown or self.present) or ""
        return Answers(shape, answers, [starts.get(a, passage.find(a)) for a in answers]).label

    @property
    def _masked_passage(self) -> MaskedCell | None:
        return next((c for c in self.passages if gist(c.masked) == gist(self.shown or "")), None)

    def _off_masked_passage(self, given: Answers) -> Answers:
        """Answers that quote a masked passage, as quotations of the original."""
        cell = self._masked_passage if self.shown else next(iter(self.passages), None)
        if cell is None or not given.starts:
            return given
        stored = answers_in(self.standing or "[]")
        # A mask widens an answer that covers part of it, so the stored ones return as they were.
        own = [
            (cell.shown(Span(at, at + len(words), ""))[:2], (words, at))
            for words, at in zip(stored.words, stored.starts, strict=False)
            if cell.original.startswith(words, at)
        ]

        def restored(words: str, at: int) -> tuple[str, int]:
            fits_original = not self.shown and cell.original.startswith(words, at)
            if at == NOWHERE or fits_original or not cell.masked.startswith(words, at):
                return words, at
            if same := [each for each in own if each[0] == (at, at + len(words))]:
                own.remove(same[0])
                return same[0][1]
            start, end, _ = cell.restored(Span(at, at + len(words), ""))
            return cell.original[start:end], start

        words, starts = zip(*map(restored, given.words, given.starts), strict=True)
        return Answers("located", words, starts)

    def _unmasked(self, given: Answers) -> Answers:
        """Masks stand for what the exported answer hid, in order, or else for the one candidate."""
        cells = [*self.answers[:1], *self.texts]
        hidden = [[(kind, c.original[start:end]) for start, end, kind in c.marks] for c in cells]
        if not (kinds := {kind for each in hidden for kind, _ in each}):
            return given
        mask = re.compile(rf"\[({'|'.join(map(re.escape, kinds))})\]", re.IGNORECASE)
        joined = "\n".join(given.words)
        if any(cell.masked == joined for cell in self.answers) and given.shape == "plain":
            return Answers("plain", [next(c.original for c in self.answers if c.masked == joined)])
        found = [kind.upper() for kind in mask.findall(joined)]
        if self.answers and found == [kind.upper() for kind, _ in hidden[0]]:
            values = [value for _, value in hidden[0]]
        else:
            values = [_only_value(kind, hidden) or f"[{kind}]" for kind in found]
        rest = iter(values)
        return given._replace(words=[mask.sub(lambda _: next(rest), each) for each in given.words])


def _only_value(kind: str, hidden: Sequence[Sequence[tuple[str, str]]]) -> str | None:
    values = {value for each in hidden for own, value in each if own.upper() == kind}
    return values.pop() if len(values) == 1 else None
