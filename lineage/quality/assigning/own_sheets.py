"""A sheet as its annotator may see it: the texts that were handed out, and their own answers.

Nothing here holds a row's id, its attributes, anybody else's label, or whether it is gold.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain

import polars as pl

from lineage.errors import NotFoundError, quoted
from lineage.history.query.export import rows_of, structured_names
from lineage.history.query.memo import Memo
from lineage.history.read.class_names import remaps_at
from lineage.history.read.timeline import Timeline
from lineage.history.records import guidelines
from lineage.history.records.batches import Batch, batches, returned_in
from lineage.model.columns import Task
from lineage.model.frames import aligned, last_per_id
from lineage.model.kind_registry import TaskKind
from lineage.model.kinds.base import kind_of, with_names
from lineage.model.kinds.preference import other_sides
from lineage.model.kinds.text import Shape, shape_of
from lineage.model.remaps import declared_under, renaming
from lineage.quality.assigning.sheets import as_shown, classes_offered, text_columns
from lineage.store.catalog import Catalog

# A batch's classes and the shape of its answers, which take a reading of all its version's labels.
_choices = Memo[tuple[tuple[str, ...], Shape | None]](64)


@dataclass(frozen=True)
class OwnSheet:
    """Its annotator has `answered` some of its `rows`. Answers belong on `branch`."""

    code: str
    batch: str
    branch: str
    task: str
    guideline: str | None
    closed: bool
    rows: int
    answered: int


@dataclass(frozen=True)
class SheetLine:
    """`label` and `reason` are the annotator's own. A preference names a side as it is shown."""

    line: int
    texts: dict[str, str | None]
    label: str | None
    reason: str | None


@dataclass(frozen=True)
class OpenSheet(OwnSheet):
    """`lines` start at `offset`. `next_blank` is the offset of the next line without an answer,
    which may lie before it.

    `labels` are the only ones allowed if they are `declared`. `document` is the guideline, if that
    is text. `structured` names the texts that are JSON. `shape` is that of written answers.
    A closed sheet shows no lines.
    """

    kind: TaskKind
    labels: tuple[str, ...]
    declared: bool
    abstain: str | None
    shape: Shape | None
    has_document: bool
    document: str | None
    structured: tuple[str, ...]
    next_blank: int | None
    offset: int
    lines: tuple[SheetLine, ...]

    def as_task(self) -> Task:
        """The task, as far as the sheet tells of it."""
        return Task(self.task, self.kind, self.labels if self.declared else (), self.abstain)


def listing(catalog: Catalog, annotator: str) -> list[OwnSheet]:
    own = _own(catalog, annotator)
    return [_summary(batch, code, _answers(batch, code)) for code, batch in own.items()]


def opened(
    catalog: Catalog, annotator: str, code: str, offset: int, limit: int | None
) -> OpenSheet:
    batch = _batch(catalog, annotator, code)
    lines, task, columns = _answers(batch, code), _as_handed_out(batch), text_columns(batch.commit)
    classes, shape = _choices.get(
        catalog,
        (batch.commit.id, task, task.takes_any_label),
        lambda: (tuple(classes_offered(batch.commit, task)), _shape(batch)),
    )
    summary = _summary(batch, code, lines)
    shown = lines.slice(offset, 0 if summary.closed else limit)
    texts: list[dict[str, str | None]] = []
    if shown.height:
        stored = pl.concat(rows_of(catalog, batch.commit, columns, None, False, shown["id"]))
        texts = as_shown(shown, stored, columns).select(c.name for c in columns).to_dicts()
    now = renaming(task.remaps, batch.task.remaps)
    then = {new: old for old, new in now.items() if new in now or new not in classes}
    given = shown.select("line", with_names(shown["label"], batch.task, then), "reason").rows()
    blank = lines["label"].is_null().arg_true()
    document = guidelines.document_of(catalog, summary.guideline or "")
    return OpenSheet(
        **vars(summary),
        kind=task.kind,
        labels=classes,
        declared=not task.takes_any_label,
        abstain=task.abstain,
        shape=shape,
        has_document=document is not None,
        document=guidelines.as_text(document),
        structured=tuple(structured_names(columns)),
        next_blank=next(chain(blank.filter(blank >= offset), blank), None),
        offset=offset,
        lines=tuple(
            SheetLine(line, own, label, reason)
            for (line, label, reason), own in zip(given, texts, strict=True)
        ),
    )


def lines_of(catalog: Catalog, annotator: str, code: str, ids: Sequence[str]) -> list[int]:
    lines = _batch(catalog, annotator, code).lines
    return sorted(lines.filter(pl.col("id").is_in(list(ids)), sheet=code)["line"])


def _batch(catalog: Catalog, annotator: str, code: str) -> Batch:
    if (batch := _own(catalog, annotator).get(code)) is None:
        raise NotFoundError(f"{quoted(annotator)} has no sheet {quoted(code)}")
    return batch


def _own(catalog: Catalog, annotator: str) -> dict[str, Batch]:
    """The batch of each of their sheets, on its own branch."""
    aliases = catalog.aliases
    return {
        code: replace(batch, catalog=replace(catalog, chosen_branch=batch.branch))
        for batch in batches(catalog)
        for code, owner in batch.sheets.items()
        if aliases.get(owner, owner) == aliases.get(annotator, annotator)
    }


def _answers(batch: Batch, code: str) -> pl.DataFrame:
    """The sheet's lines whose rows are still there, each with its owner's label and reason."""
    timeline, owner = Timeline.of(batch.catalog), batch.sheets[code]
    lines = batch.asked(timeline).filter(sheet=code).sort("line")
    events = returned_in(timeline.events(lines["id"]))
    own = events.filter(sheet=code, voter=timeline.aliases.get(owner, owner))
    last = aligned(lines["id"], last_per_id(own.sort("time", maintain_order=True)))
    label = other_sides(last["label"], lines["shown_first"].eq_missing("b"))
    return lines.with_columns(label, last["reason"])


def _as_handed_out(batch: Batch) -> Task:
    """Its classes keep the names that the guideline uses, and by which a returned sheet is read."""
    task = batch.task
    then = remaps_at(batch.commit, task.name)
    return replace(task, labels=declared_under(task.labels, task.remaps, then), remaps=then)


def _shape(batch: Batch) -> Shape | None:
    if not kind_of(task := batch.task).is_written:
        return None
    labels = Timeline(batch.commit.line).labels(task.name, columns=["label"])["label"]
    return shape_of(labels.filter(labels.ne_missing(task.abstain)))


def _summary(batch: Batch, code: str, lines: pl.DataFrame) -> OwnSheet:
    return OwnSheet(
        code=code,
        batch=batch.name,
        branch=batch.branch,
        task=batch.task.name,
        guideline=batch.record.body["guideline"],
        closed=batch.is_closed,
        rows=lines.height,
        answered=lines["label"].count(),
    )
