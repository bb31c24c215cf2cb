"""What `leak` and `dupes` found, as pages."""

from dataclasses import dataclass
from typing import Any

import polars as pl

from lineage.leakage.results import DupesReport, LeakReport, Matches
from lineage.reports.histogram import nearest_histogram
from lineage.reports.pages import render
from lineage.reports.side_by_side import Side, sides

_PAIRS_SHOWN = 500
_CONFLICTS_SHOWN = 50


@dataclass(frozen=True)
class _Pair:
    cells: dict[str, Any]
    left: Side
    right: Side


def leak_page(report: LeakReport, limit: int | None = None) -> str:
    """`limit` is the most pairs to show side by side."""
    return render("leak.html", **_shared(report, limit))


def dupes_page(report: DupesReport, limit: int | None = None) -> str:
    """`limit` is the most pairs to show side by side."""
    members = report.groups.filter("conflict")
    members = members.filter(pl.col("group").rank("dense") <= _CONFLICTS_SHOWN)
    by_label = members.group_by("group", "label", maintain_order=True).agg(
        pl.col("id").head(5), rows=pl.len()
    )
    conflicts = by_label.sort("group", maintain_order=True).group_by("group", maintain_order=True)
    labels = conflicts.agg(labels=pl.struct("label", "id", "rows").head(8))
    return render("dupes.html", conflicts=labels.to_dicts(), **_shared(report, limit))


def _shared(report: Matches, limit: int | None) -> dict[str, object]:
    shown = _chosen(report, _PAIRS_SHOWN if limit is None else limit)
    sections: dict[int, list[_Pair]] = {}
    for cells in shown.iter_rows(named=True):
        own, other = cells["text"] or "", cells["other_text"] or ""
        if cells.get("row_start") is not None:
            pair = _Pair(cells, *sides(other, own, (cells["row_start"], cells["row_end"]))[::-1])
        else:
            span = (cells["start"], cells["end"]) if cells["kind"] == "contained" else None
            pair = _Pair(cells, *sides(own, other, span))
        sections.setdefault(cells["band number"], []).append(pair)
    return {
        "report": report,
        "histogram": nearest_histogram(report.nearest, report.settings.threshold),
        "sections": sections,
    }


def _chosen(report: Matches, limit: int) -> pl.DataFrame:
    """Each band gets its share of the page, and each row's nearest pair comes before any second."""
    distance, band = pl.col("distance"), pl.col("band number")
    numbers = [
        pl.when(
            pl.col("kind") == each.kind,
            each.low is None or (distance >= (each.low or 0)) & (distance < (each.high or 2)),
        ).then(number)
        for number, each in enumerate(report.bands)
    ]
    pairs = report.pairs_with_texts.with_columns(pl.coalesce(*numbers, None).alias("band number"))
    place = pl.int_range(pl.len())
    return (
        pairs.filter(band.is_not_null())
        .sort(place.over("id", band), maintain_order=True)
        .sort(place.over(band), band)
        .head(limit)
        .sort(band, distance, maintain_order=True)
    )
