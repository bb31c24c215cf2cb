"""Reading a file of known answers."""

from collections.abc import Callable
from typing import Any

import polars as pl

from lineage.errors import InputError, counted, listed, quoted
from lineage.formats.options import ReadOptions
from lineage.formats.records.reading import Records, read_records
from lineage.formats.tables.cells import trimmed
from lineage.formats.tables.layout import ANSWER_KIND, GOLD, PREDICTION
from lineage.formats.tables.spool import Spool
from lineage.history.commit.intake import known_to
from lineage.history.read.class_names import labels_given
from lineage.history.read.timeline import Timeline
from lineage.model.columns import Task, column_key
from lineage.model.frames import among, without
from lineage.model.kinds.base import canonical_labels, cells_renamed, kind_of
from lineage.model.labels import BadLabelError, split_labels
from lineage.model.results import FileReading
from lineage.model.spellings import folded
from lineage.store.catalog import Catalog

_GOLD_NAMES = ("gold", "gold_label", "true_label", "truth", "ground_truth")


def read_gold(
    catalog: Catalog,
    timeline: Timeline,
    task: Task,
    data: Any,
    options: ReadOptions,
    warnings: list[str],
) -> tuple[pl.DataFrame, FileReading]:
    """id and label, for rows of the version."""
    file = read_records(data, options | {"task": task.name}, known_to(catalog, timeline), Spool())
    name, header = file.table.name, file.table.columns
    key, cells = _label_cells(file, task, bool(options.get("label")))
    if separator := options.get("label_separator"):
        cells = split_labels(cells, separator)
    lines = file.lines.select("id", "text_hash", ANSWER_KIND, label=cells).with_row_index("line")
    if (lines[ANSWER_KIND] == GOLD).any():
        lines = lines.filter(pl.col(ANSWER_KIND) == GOLD)
    lines = lines.filter(pl.col(ANSWER_KIND).ne_missing(PREDICTION)).drop_nulls("label")
    if lines.is_empty():
        raise InputError(f"{name} has no gold labels", "Fill in the label of some rows.")
    numbers = lines["line"]
    labels = spelt_as_votes(lines["label"], task, timeline, lambda n: file.place(numbers[n]))
    answers = _of_known_rows(file, lines.with_columns(label=labels), timeline, warnings)
    warnings += file.warnings
    matched_by = {"id": file.roles.id} if file.has_own_ids else {"text": file.roles.keys("text")}
    roles = matched_by | {"label": [key]}
    columns = {role: tuple(header[k] or k for k in keys) for role, keys in roles.items()}
    return _once_each(file, answers, warnings), FileReading(name, file.source.records, columns)


def spelt_as_votes(
    cells: pl.Series, task: Task, timeline: Timeline, place: Callable[[int], str]
) -> pl.Series:
    """Gold spelt another way would make every annotator wrong, so an unknown class is refused."""
    try:
        cells = cells_renamed(cells, task, task.former_names)
        labels = canonical_labels(cells, task)
    except BadLabelError as error:
        where = place((cells == error.label).arg_true()[0])
        raise InputError(f"{where}: {error.message}", error.hint) from None
    if task.labels or not kind_of(task).is_one_class:
        return labels
    voted = labels_given(timeline, task, "kind").filter(kind="vote")["label"]
    used = voted.append(pl.Series([task.abstain], dtype=pl.String)).drop_nulls().unique().sort()
    spellings = dict(zip(folded(used), used, strict=True))
    respelt = folded(labels).replace_strict(spellings, default=None, return_dtype=pl.String)
    spelt = labels.zip_with(labels.is_in(used.implode()).fill_null(False), respelt)
    if len(used) and len(unknown := (spelt.is_null() & labels.is_not_null()).arg_true()):
        raise InputError(
            f"{place(unknown[0])}: no vote has the gold label {quoted(labels[unknown[0]])}",
            f"The votes have {listed(used, most=12)}. Correct it, or if it is a class of the "
            "task, declare them all with `lineage init --labels`.",
        )
    return spelt if len(used) else labels


def _label_cells(file: Records, task: Task, is_named: bool) -> tuple[str, pl.Series]:
    columns = file.roles.columns
    found = {k: v for k, v in file.labels.items() if columns[k].key == column_key(task.name)}
    if not is_named:
        golden = (key for key in file.roles.keys("attribute") if key in _GOLD_NAMES)
        found |= {key: trimmed(file.attributes[columns[key].key]) for key in golden}
    if len(found) != 1:
        fault = "several columns that may hold" if found else "no column that is known to hold"
        raise InputError(
            f"{file.table.name} has {fault} the gold labels",
            f"Its columns are {listed(file.table.columns.values(), most=20)}. "
            "Name one with --label.",
        )
    return found.popitem()


def _of_known_rows(
    file: Records, lines: pl.DataFrame, timeline: Timeline, warnings: list[str]
) -> pl.DataFrame:
    rows, version = timeline.rows(), timeline.commits[-1].version
    if file.has_own_ids:
        known = among(lines, rows["id"])
        strange = without(lines, rows["id"])["id"].unique(maintain_order=True)
        which = f"{counted(len(strange), 'id')} that {version} lacks: {listed(strange)}"
    else:
        known = lines.drop("id").join(rows.select("id", "text_hash"), on="text_hash").sort("line")
        strange = lines.join(rows, on="text_hash", how="anti")["line"].sort()
        first = file.place(strange[0]) if len(strange) else None
        which = f"{counted(len(strange), 'text')} that {version} lacks, the first at {first}"
    if known.is_empty():
        raise InputError(
            f"no row of {file.table.name} is in the store: it has {which}",
            "Check that it belongs to this dataset, and name its id column with --id.",
        )
    if len(strange):
        warnings.append(f"{file.table.name} has {which}. They are left out.")
    return known


def _once_each(file: Records, lines: pl.DataFrame, warnings: list[str]) -> pl.DataFrame:
    distinct = lines.unique(["id", "label"], keep="first", maintain_order=True)
    if (again := distinct.filter(~pl.col("id").is_first_distinct())).height:
        first, second = distinct.filter(pl.col("id") == again["id"][0]).head(2).to_dicts()
        raise InputError(
            f"the row {quoted(first['id'])} has two gold labels: {quoted(first['label'])} at "
            f"{file.place(first['line'])}, and {quoted(second['label'])} at "
            f"{file.place(second['line'])}",
            "Keep the right one.",
        )
    if distinct.height < lines.height and not file.table.layout:
        repeated = lines.filter(pl.col("id").is_duplicated())["id"].unique(maintain_order=True)
        warnings.append(f"{file.table.name} repeats {listed(repeated)}. Each counts once.")
    return distinct.select("id", "label")
