"""Separate the labels that were edited in an export from those left as they were."""

import polars as pl

from lineage.errors import advice, counted
from lineage.history import rules
from lineage.history.commit.plan.bases import FileBase
from lineage.history.commit.plan.edit_conflicts import EditConflicts
from lineage.history.commit.settings import CommitSettings
from lineage.model.columns import Task
from lineage.model.frames import aligned
from lineage.model.kinds.base import kind_of

_kind, _label, _status = pl.col("kind"), pl.col("label"), pl.col("status")
_now, _then, _was = pl.col("now"), pl.col("then"), pl.col("was")
# Whether someone has set or adjudicated the row since the base, if only to confirm its label.
_DECIDED = (
    pl.when(_status == "contested")
    .then(_now.ne_missing(_then) | ~_was.is_in(["adjudicated", "contested"]).fill_null(False))
    .otherwise(
        ((_status == "set") | rules.IS_DECIDED).fill_null(False)
        & (_now.ne_missing(_then) | _status.ne_missing(_was))
    )
)


def edited_labels(
    given: pl.DataFrame,
    task: Task,
    present: pl.DataFrame,
    base: FileBase,
    settings: CommitSettings,
    conflicts: EditConflicts,
    notes: list[str],
) -> pl.DataFrame:
    """Drop from `given` the labels that the file's editor left untouched."""
    then = base.labels(task, given["id"]).select("shown", then="label", was="status")
    now = aligned(given["id"], present).select("status", now="label")
    cells = given.select("kind", "label", "annotator").hstack(then).hstack(now)
    # A file that names its annotators is a list of their answers, not an edited export.
    is_cell = (_kind != "gold") & pl.col("annotator").eq_missing(settings.annotator)
    is_cell |= (_kind == "set") | ((_kind == "adjudication") & (not base.is_stated))
    edited, changed = _label.ne_missing(pl.col("shown")), _now.ne_missing(_then) | _DECIDED
    # To vote or adjudicate on a label that was shown is to agree with it.
    agrees = ((_kind != "set") & (not base.is_stated)) | settings.confirm
    still_stands = ~changed & (_status.ne_missing("contested") | _status.eq_missing(_was))
    # New votes are what an adjudication is for, and a vote replaces nobody else's label.
    overrules = pl.when(_kind == "set").then(changed).otherwise((_kind != "vote") & _DECIDED)
    flags = cells.select(
        kept=~is_cell | edited | (agrees & ((_kind == "vote") | still_stands)),
        both=is_cell & edited & overrules & _label.ne_missing(_now),
    )
    if base.is_stated and (skipped := (~flags["kept"] & (given["kind"] != "set")).sum()):
        notes.append(
            advice(
                "{some} equal to {name}'s went unrecorded, because of {--base}.",
                some=counted(int(skipped), "label"),
                name=base.name,
            )
        )
    lost = conflicts.settle(task.name, given["id"], given["label"], now["now"], flags["both"])
    if kind_of(task).marks_text:  # its offsets count in a text that the row no longer has
        moved = flags["kept"] & given["old_text"] & (given["kind"] != "vote") & ~flags["both"]
        column = f"the text under the {task.name}"
        lost |= conflicts.settle(column, given["id"], given["label"], now["now"], moved)
    return given.filter(flags["kept"] & ~lost)
