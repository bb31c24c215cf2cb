"""A text with spans, as lists of tokens and tags."""

import json
from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence

import polars as pl

from lineage.errors import UsageError, advice, quoted
from lineage.formats.tokens.bounds import Bounds, bounds_of
from lineage.formats.tokens.tags import Run, tags_of
from lineage.model.structured import as_typed
from lineage.model.tagging import OFFSETS, Tagging


def with_tags(rows: pl.DataFrame, text: str, taggings: Mapping[str, Tagging]) -> pl.DataFrame:
    """`rows` with the tokens after `text`, and tags in place of each task in `taggings`."""
    name = next(iter(taggings.values())).tokens
    cells: dict[str, list[str | None]] = {key: [] for key in (name, *taggings)}
    offsets = rows[OFFSETS] if OFFSETS in rows.columns else [None] * rows.height
    lines = rows.select("id", pl.col(text).cast(pl.String).fill_null(""), *taggings).iter_rows()
    for (id, words, *labels), kept in zip(lines, offsets, strict=True):
        layers = [spans_of(label) for label in labels]
        edges = (edge for spans in layers for span in spans or () for edge in span[:2])
        bounds = bounds_of(words, edges, kept)
        cells[name].append(as_typed([words[start:end] for start, end in bounds]))
        for (task, tagging), spans in zip(taggings.items(), layers, strict=True):
            runs = _runs(spans or (), bounds, id, words)
            cells[task].append(
                None if spans is None else as_typed(tags_of(runs, len(bounds), tagging))
            )
    order = [each for column in rows.columns for each in (column, name)[: 1 + (column == text)]]
    rows = rows.with_columns(pl.Series(key, each, pl.String) for key, each in cells.items())
    rows = rows.select(column for column in order if column != OFFSETS)
    return rows.rename({task: tagging.tags for task, tagging in taggings.items()})


def spans_of(label: str | None) -> list[Run] | None:
    """A stored label's spans in order. An abstention has none."""
    if label is None or not label.startswith("["):
        return None
    return [(span["start"], span["end"], span["label"]) for span in json.loads(label)]


def _runs(spans: Sequence[Run], bounds: Bounds, id: str, text: str) -> list[Run]:
    runs: list[Run] = []
    starts, ends, last = [start for start, _ in bounds], [end for _, end in bounds], ""
    for start, end, name in spans:
        first, after = bisect_right(ends, start), bisect_left(starts, end)
        if first >= after:  # it covers only spaces
            continue
        this = f"{quoted(text[start:end])} {name}"
        if runs and first < runs[-1][1]:
            raise UsageError(
                f"the spans {last} and {this} of row {quoted(id)} overlap, and a token has one tag",
                advice(
                    "Correct the row", ", or leave it out with {--where}.", "JSON holds any spans."
                ),
            )
        runs.append((first, after, name))
        last = this
    return runs
