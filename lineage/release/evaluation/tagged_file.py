"""Predicted tags, whose sentences are found among the rows as a commit finds them."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import polars as pl

from lineage.errors import InputError, advice, listed
from lineage.formats.columns.known import Known
from lineage.formats.options import ReadOptions
from lineage.formats.readers import opened
from lineage.formats.records.reading import open_file
from lineage.formats.tables.spool import Spool
from lineage.formats.tables.table import Table
from lineage.formats.tokens.tags import UNTAGGED, is_tag
from lineage.history.commit.columns.file_reading import read_files
from lineage.history.commit.labels.span_offsets import carried
from lineage.history.commit.rows.row_identity import identify_rows
from lineage.history.commit.rows.text_forms import texts_at
from lineage.history.read.timeline import Timeline
from lineage.model.columns import LINE, column_key
from lineage.model.kinds.spans import spans_in, spans_label
from lineage.model.label_cells import list_in


def with_row_ids(data: Any, options: ReadOptions, known: Known, timeline: Timeline) -> Any:
    """Tagged tokens as a table of ids and spans on the stored texts. Other data as it is."""
    if isinstance(data, Mapping):
        return data
    data = opened(data, options)
    table, _ = open_file(data, options, known)
    if not table.taggings:
        return data
    tags = next(iter(table.taggings))
    if not options.get("label"):
        _refuse_later_tags(table, tags)
    texts = Spool()
    # As votes, so that being right does not decide which of two equal sentences one is.
    [file] = read_files([data], options, known, texts, True, False, timeline)
    identify_rows([file], texts, timeline)
    key, records = file.roles.columns[table.tagged_text or ""].key, pl.Series(range(texts.height))
    shown, stored = (texts_at(texts, records, [key], as_read)[key] for as_read in (True, False))
    spans = [
        cell if old == new or not cell else spans_label(carried(spans_in(cell), old, new) or ())
        for cell, old, new in zip(file.labels[tags], shown, stored, strict=True)
    ]
    batch = file.lines.select(LINE, "id").with_columns(pl.Series("prediction", spans, pl.String))
    ids = [table.columns[key] for key in file.roles.id] or [table.taggings[tags].tokens]
    columns = {"id": ", ".join(ids), "prediction": table.columns[tags]}
    return replace(table, columns=columns, batches=lambda: iter([batch]), structured=frozenset())


def _refuse_later_tags(table: Table, tags: str) -> None:
    """True tags often stand before predicted ones, and would score perfectly."""
    keys = [column_key(name) for name in table.taggings[tags].columns]
    first = next(table.batches()).row(0, named=True)
    lists = {key: list_in(first.get(key) or "") or () for key in keys[keys.index(tags) + 1 :]}
    later = [key for key, cells in lists.items() if any(is_tag(str(cell)) for cell in cells)]
    if later := [key for key in later if UNTAGGED not in lists[key]]:
        raise InputError(
            f"{table.name} has more than one column of tags: {listed([tags, *later])}",
            advice("Name the predicted ones with {--label}."),
        )
