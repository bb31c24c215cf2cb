"""Toloka's results: one line an answer, with the known answer beside it on control tasks."""

import polars as pl

from lineage.formats.tables.layout import ANSWER_KIND, GOLD
from lineage.formats.tools.answers import ANNOTATOR, ANSWER, DATA, TIME, TOOL_ID, Answers
from lineage.formats.tools.content import Content
from lineage.formats.tools.flat import holds, only_counted, prefixed
from lineage.model.columns import LINE

_OWN = {
    TOOL_ID: "ASSIGNMENT:task_id",
    ANNOTATOR: "ASSIGNMENT:worker_id",
    TIME: "ASSIGNMENT:submitted",
}
_COUNTED = ("approved", "accepted", "submitted")


def read(content: Content, answers: Answers) -> None:
    table = content.table
    inputs, outputs, golden = (prefixed(table, each) for each in ("input:", "output:", "golden:"))
    if not inputs:
        raise KeyError("INPUT:")
    # Marked words, boxes and the like are objects, in an escaping of Toloka's own.
    for key in sorted(holds(table, [*outputs, *golden], lambda c: c.str.starts_with('{"'))):
        name = outputs.pop(key, None) or golden.pop(key)
        answers.unread[name] += sum(batch[key].count() for batch in table.batches())
    answers.titles = dict(_OWN)
    answers.texts = dict.fromkeys(inputs.values())
    answers.aliases = {f"INPUT:{name}": DATA + name for name in inputs.values()}
    answers.aliases |= {f"OUTPUT:{name}": ANSWER + name for name in outputs.values()}
    own = {name.lower(): column for column, name in _OWN.items() if name.lower() in table.columns}
    row = [pl.col(LINE), *(pl.col(key).alias(DATA + name) for key, name in inputs.items())]
    row += [pl.col(key).alias(column) for key, column in own.items() if column == TOOL_ID]
    details = {key: column for key, column in own.items() if column != TOOL_ID}
    why_not = pl.lit(None, pl.String)
    if "assignment:status" in table.columns:
        status = pl.col("assignment:status").str.strip_chars().str.to_lowercase()
        why_not = pl.when(~status.is_in(_COUNTED)).then(status)
    if "accept:verdict" in table.columns:  # filled in by the requester, to be uploaded
        is_rejected = pl.col("accept:verdict").str.strip_chars() == "-"
        why_not = pl.when(is_rejected).then(pl.lit("rejected")).otherwise(why_not)

    for batch in table.batches():
        batch = only_counted(batch, why_not, [*outputs, *details], answers)
        given = details | {key: ANSWER + name for key, name in outputs.items()}
        answers.add_batch(batch.select(*row, *(pl.col(key).alias(given[key]) for key in given)))
        if golden:
            controls = batch.filter(pl.any_horizontal(pl.col(list(golden)).is_not_null()))
            known = (pl.col(key).alias(ANSWER + name) for key, name in golden.items())
            answers.add_batch(controls.select(*row, *known, pl.lit(GOLD).alias(ANSWER_KIND)))
