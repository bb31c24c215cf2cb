"""Read a file of preferences so that each pair's answers stand in the order that the store has."""

from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from lineage.formats.columns.known import Known
from lineage.formats.columns.roles import Roles
from lineage.formats.options import ReadOptions, column_options, names
from lineage.formats.tables import preferences
from lineage.formats.tables.cells import joined_ids
from lineage.formats.tables.table import Table
from lineage.history.read.timeline import Timeline, reading_store
from lineage.model.batches import SHOWN_FIRST
from lineage.model.columns import column_key
from lineage.model.frames import aligned
from lineage.model.hashing import comparable
from lineage.model.kinds.preference import ANSWERS
from lineage.model.structured import canonical_cells

_PROMPTS = ("system", "instruction", "input", "prompt", "question", "query", "context", "text")
# Beside a prompt, these tend to repeat the chosen answer.
_CHATS = ("conversations", "conversation", "messages", "history")
_WINNERS = ("winner", "preference", "preferred", "choice")
# An edited answer is known again by this many characters from each end.
_ENDS = 100


def as_pairs(table: Table, options: ReadOptions, known: Known) -> tuple[Table, ReadOptions]:
    """A file of preferences with the store's columns for them, and the options that read it so."""
    task = next((t.name for t in known.tasks.values() if t.kind == "preference"), None)
    named = {*map(column_key, column_options(options)), *(c.key for c in known.columns)}
    if table.layout or (options.get("vote_columns") and not task):
        return table, options
    read = options.copy()
    is_free = not options.get("label") and named.isdisjoint(preferences.VERDICTS)
    if is_free and preferences.has_verdicts(table):
        is_taken = "label" in table.columns or bool(
            known.tasks.get("label") or known.named("label")
        )
        task = options.get("task") or task or ("preference" if is_taken else "label")
        winner = next(k for k in (column_key(task), "won_by", "won_by_") if k not in table.columns)
        table = preferences.from_verdicts(table, winner)
        read |= {"label": winner, "task": task}
    elif task or not (known.columns or known.tasks or options.get("label") or options.get("text")):
        paired = preferences.from_marks(table, kept=named)
        paired = preferences.from_letters(paired, kept=named - set(ANSWERS))
        winners = [key for key in _WINNERS if key in paired.columns and key not in named]
        if not paired.columns.keys() >= set(ANSWERS):
            return table, options
        if not task:  # a first file must show that it is one of battles
            if "label" in table.columns or not preferences.names_winners(paired, winners):
                return table, options
            task, paired = "label", replace(paired, kinds={winners[0]: "preference"})
        table = paired
        if winners and not options.get("label") and column_key(task) not in table.columns:
            read |= {"label": winners[0], "task": options.get("task") or task}
    else:
        return table, options
    texts = names(options.get("text"))
    if not texts and not known.with_role("text"):
        free = [key for key in table.columns if key not in named]
        texts = [key for key in free if key in _PROMPTS] or [key for key in free if key in _CHATS]
    read["text"] = [*(name for name in texts if column_key(name) not in ANSWERS), *ANSWERS]
    return table, read


def in_stored_order(table: Table, roles: Roles, known: Known, timeline: Timeline) -> Table:
    """`table` with each row's answers as the store has them, and its labels naming the same one.

    A new row with an id keeps the order in which its file letters them, as votes may count on that.
    Any other has them sorted, which says nothing of the winner and gives a pair one hash.
    """
    tasks = {key for key, task in known.tasks.items() if task.kind == "preference"}
    labels = [key for key in roles.keys("label") if roles.columns[key].key in tasks]
    verdicts = [key for key, kind in table.kinds.items() if kind == "preference"]
    if not (tasks or verdicts) or not set(roles.keys("text")) >= set(ANSWERS):
        return table
    if SHOWN_FIRST in table.carried:  # a returned sheet, which has been given the stored answers
        return table
    stored = _stored_marks(timeline) if roles.id else None
    # `chosen` and `rejected` tell nothing of the order in which the answers were shown.
    carried = () if verdicts else (SHOWN_FIRST,)

    def batches() -> Iterator[pl.DataFrame]:
        for batch in table.batches():
            cells = (
                canonical_cells(batch[key]) if roles.columns[key].structured else batch[key]
                for key in ANSWERS
            )
            answers = pl.DataFrame(cells).select(comparable(pl.all()).fill_null(""))
            is_sorted = table.by_verdict or not roles.id
            swaps = (answers[ANSWERS[0]] > answers[ANSWERS[1]]) & is_sorted
            if stored is not None and stored.height:
                then = aligned(joined_ids(batch, roles.id, roles.id_prefix), stored)
                now = answers.select(_marks())
                lead = _likeness(now, then, ANSWERS[::-1]) - _likeness(now, then, ANSWERS)
                swaps = swaps.zip_with(lead == 0, lead > 0)
            first = pl.when(swaps).then(pl.lit("b")).otherwise(pl.lit("a"))
            batch = preferences.swapped(batch, swaps, {*labels, *verdicts})
            yield batch.with_columns(first.alias(name) for name in carried)

    return replace(table, batches=batches, carried=(*table.carried, *carried))


def _marks() -> list[pl.Expr]:
    """Enough of each answer to tell it from the other, without holding whole texts."""
    marks = []
    for key in ANSWERS:
        answer = comparable(pl.col(key)).fill_null("")
        ends = answer.str.head(_ENDS) + answer.str.tail(_ENDS)
        marks += [answer.hash().alias(f"{key} hash"), ends.alias(key)]
    return marks


def _stored_marks(timeline: Timeline) -> pl.DataFrame:
    lines = timeline.scan("texts", ANSWERS).select("id", *_marks())
    with reading_store():
        return lines.collect(engine="streaming").unique("id", keep="last")


def _likeness(now: pl.DataFrame, then: pl.DataFrame, order: tuple[str, ...]) -> pl.Series:
    """How well the file's answers fit the stored ones in this order; 0 for a new row."""
    from rapidfuzz import fuzz, process

    total = pl.zeros(now.height, eager=True)
    for key, other in zip(ANSWERS, order, strict=True):
        ends = process.cpdist(
            now[key].to_list(), then[other].fill_null("").to_list(), scorer=fuzz.ratio
        )
        is_same = now[f"{key} hash"].eq_missing(then[f"{other} hash"])
        total += (pl.Series(ends) + 1000 * is_same.cast(pl.Int32)) * then[other].is_not_null()
    return total
