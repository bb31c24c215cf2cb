"""Finding the rows of one dataset that repeat each other."""

from pathlib import Path

import numpy as np
import polars as pl

from lineage.errors import InputError, counted, quoted
from lineage.formats.tables.cells import trimmed
from lineage.leakage.inputs.dataset import CheckedRows
from lineage.leakage.inputs.distinct_texts import DistinctTexts
from lineage.leakage.inputs.reading import extra_name
from lineage.leakage.pairs.bands import bands
from lineage.leakage.pairs.groups import row_groups
from lineage.leakage.pairs.lines import in_own_offsets, kind_of, labels_agree, optional_columns
from lineage.leakage.results import LABELS_AGREE, OTHER_TEXT, TEXT, DupesReport, LeakSettings
from lineage.leakage.search.contained.rows import ContainedRows
from lineage.leakage.search.dupes_search import near_texts
from lineage.leakage.search.links import later_first, links_across, links_within, partition_across
from lineage.leakage.search.parallel.workers import Workers
from lineage.leakage.search.templates import Templates
from lineage.leakage.semantic.paraphrases import paraphrases_within

_COLUMNS = ("id", "other_id", "kind", "distance", "label", "other_label", "group")


def find_dupes(
    dataset: CheckedRows,
    settings: LeakSettings,
    across: str | None,
    exhaustive: bool | None,
    workers: Workers,
    store: Path,
) -> DupesReport:
    rows, warnings = dataset.rows, list[str]()
    if across is not None:
        rows, warnings = _with_sides(rows, across, dataset.name)
    texts = DistinctTexts.of(rows["text"], settings.raw)
    members = texts.members
    if across is not None:
        members = members.with_columns(rows["across"][members["place"]])
    partition = np.arange(len(texts)) if across is None else partition_across(members)
    templates = Templates.of(texts.texts)
    near, coverage = near_texts(texts, partition, templates, settings, exhaustive, workers)
    if settings.semantic:
        alike, unread = paraphrases_within(
            rows["text"], texts, partition, templates, settings, store
        )
        warnings += unread
        near = pl.concat([near, alike.join(near, on=["row", "other"], how="anti").drop("cosine")])
    links = links_within(texts, near) if across is None else links_across(members, near)

    groups = row_groups(rows, members, near, pl.concat([links["place"], links["other_place"]]))
    if settings.contained:
        inside = ContainedRows(rows["text"], texts, settings)
        links = pl.concat([links, inside.links(members, near, coverage, workers)], how="diagonal")
        warnings += inside.matcher.warnings

    both_ends = pl.concat(
        links.select(pl.col(end).alias("place"), "distance") for end in ("place", "other_place")
    )
    pairs = _listed(rows, links, groups).with_columns(kind_of(settings))
    if settings.contained:
        pairs = in_own_offsets(
            pairs, OTHER_TEXT, pl.col(OTHER_TEXT), pl.lit(dataset.untidied[pairs["other_place"]])
        )
    if settings.semantic:
        pairs = _with_cosines(pairs, members, alike)
    return DupesReport(
        **dataset.described(),
        **coverage.described(),
        matched_rows=both_ends["place"].n_unique(),
        pair_count=pairs.height,
        bands=bands(pairs, ["place", "other_place"], settings),
        settings=settings,
        templates=templates.pieces,
        read=dataset.read,
        warnings=(*dataset.notes, *warnings, *coverage.warnings(settings.max_pairs)),
        across=across,
        group_count=groups["group"].n_unique(),
        conflicting_groups=groups.filter("conflict")["group"].n_unique(),
        _groups=groups.drop("place"),
        _nearest=coverage.nearest(rows["id"], both_ends, settings.threshold),
        _pairs=pairs.select(
            *_COLUMNS,
            *optional_columns(settings),
            *(() if across is None else ("across", "other_across")),
            TEXT,
            OTHER_TEXT,
            LABELS_AGREE,
        ),
    )


def _with_cosines(pairs: pl.DataFrame, members: pl.DataFrame, alike: pl.DataFrame) -> pl.DataFrame:
    def number(end: str) -> pl.Expr:
        return pl.col(end).replace_strict(
            members["place"], members["number"], return_dtype=pl.Int64
        )

    pairs = pairs.with_columns(row=number("place"), other=number("other_place"))
    pairs = pairs.with_columns(later_first("row", "other"))
    return pairs.join(
        alike.drop("distance"), on=["row", "other"], how="left", maintain_order="left"
    )


def _with_sides(rows: pl.DataFrame, across: str, name: str) -> tuple[pl.DataFrame, list[str]]:
    """`rows` with their value in `across`. One that has none is compared as if it had no text."""
    sides = trimmed(rows[extra_name(0)]).alias("across")
    rows = rows.with_columns(
        sides, text=pl.when(sides.is_not_null()).then("text").otherwise(pl.lit(""))
    )
    if rows.filter(pl.col("text") != "")["across"].n_unique() < 2:
        raise InputError(
            f"{quoted(across)} has fewer than two values in the rows of {name} that have text",
            "--across takes a column that parts the rows, such as train and test.",
        )
    unplaced = f"{counted(sides.null_count(), 'row')} with no {quoted(across)} went unchecked."
    return rows, [unplaced] if sides.has_nulls() else []


def _listed(rows: pl.DataFrame, links: pl.DataFrame, groups: pl.DataFrame) -> pl.DataFrame:
    links = links.sort("place", "distance", "other_place")
    rows = rows.with_columns(
        pl.repeat(None, rows.height, dtype=pl.Int64, eager=True)
        .scatter(groups["place"], groups["group"])
        .alias("group")
    )
    own = rows[links["place"]].rename({"text": TEXT})
    other = rows[links["other_place"]].rename(lambda name: f"other_{name}")
    other = other.rename({"other_text": OTHER_TEXT})
    return links.with_columns(
        *own, *other, labels_agree(own["label"], other["other_label"])
    ).with_columns(
        group=pl.when(pl.col("group") == pl.col("other_group")).then("group"),
    )
