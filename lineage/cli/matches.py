"""What `leak` and `dupes` found, for the terminal."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, cast

import click

from lineage.cli import output
from lineage.cli.summaries import reading_in_words
from lineage.errors import counted, quoted
from lineage.model.plain import plain

if TYPE_CHECKING:
    from lineage.leakage.results import Band, Matches, Recall

_PAIRS_SHOWN = _TEMPLATES_SHOWN = 10
_TEXT_SHOWN = 120


def as_json(report: Matches, limit: int | None) -> dict[str, Any]:
    """The pairs are left to -o unless --limit asks for some: there may be millions."""
    fields = cast("dict[str, Any]", plain(report))
    return fields if limit is None else fields | {"pairs": report.pairs.head(limit).to_dicts()}


def print_summary(report: Matches, finding: str) -> None:
    """`finding` completes "so many rows of the source ..."."""
    for reading in report.read:
        output.line(reading_in_words(reading))
    share = f" ({share_of(report.matched_rows, report.rows)})" if report.matched_rows else ""
    pairs = f", in {counted(report.pair_count, 'pair')}" if report.pair_count else ""
    output.line(
        f"{report.matched_rows:,} of {counted(report.rows, 'row')}{share} of {report.source} "
        f"{finding}{pairs}.",
        bold=True,
    )
    for sentence in _thoroughness(report):
        output.line(sentence)
    print_templates(report.templates)
    if report.empty_rows:
        output.line(f"{counted(report.empty_rows, 'row')} without text matched nothing.")
    if report.pair_count:
        output.line()
        bands = (band for band in report.bands if band.pairs or band.kind != "contained")
        output.sparse_table(
            ("distance", "rows", "pairs", "labels differ"),
            ((band.name, band.rows, band.pairs, _disagreement(band)) for band in bands),
        )


def print_templates(pieces: Sequence[str]) -> None:
    for piece in pieces[:_TEMPLATES_SHOWN]:
        output.line(f"Set aside as a template: {quoted(piece)}")
    if len(pieces) > _TEMPLATES_SHOWN:
        output.line(f"--json lists {len(pieces) - _TEMPLATES_SHOWN:,} more.")


def print_pairs(
    report: Matches, other: Sequence[str], limit: int | None, files: Sequence[str] = ()
) -> None:
    """The nearest pairs. `other` names the columns with the other side's id and label.

    `files` names those of `benchmark` and `corpus` that are worth showing.
    """
    import polars as pl

    pairs = report.pairs_with_texts
    order = ["accepted", "distance"] if pairs.schema.get("accepted") == pl.Boolean else ["distance"]
    nearest = pairs.select(pl.arg_sort_by(order, maintain_order=True)).to_series()
    shown = pairs[nearest.head(_PAIRS_SHOWN if limit is None else limit)]
    lines: list[tuple[object, ...]] = []
    for pair in shown.iter_rows(named=True):
        kind = pair["kind"]
        ours = _spanned(pair["text"], pair.get("row_start"), pair.get("row_end"))
        theirs = _spanned(pair["other_text"], pair.get("start"), pair.get("end"))
        match = f"{kind} {_rounded_down(pair['distance'], 3)}" if pair["distance"] else kind
        own, file = (pair.get(name) if name in files else None for name in ("benchmark", "corpus"))
        lines.append((match, own, pair["id"], _label(pair["label"]), _text(ours)))
        lines.append((None, file, pair[other[0]], _label(pair[other[1]]), _text(theirs)))
    if lines:
        output.line()
        output.sparse_table(("match", "file", "id", "label", "text"), lines)
    output.more(report.pair_count - shown.height)


def exit_if_above(report: Matches, percent: float | None) -> None:
    if percent is not None and report.matched_percent > percent:
        output.note(
            f"Failed: {report.matched_rows:,} of {counted(report.rows, 'row')} match "
            f"({report.matched_percent:.4g}%), which is above {percent:g}%."
        )
        raise click.exceptions.Exit(output.CHECK_FAILED)


def _thoroughness(report: Matches) -> Iterator[str]:
    whole, contained = report.whole_recall, report.contained_recall
    if contained is None:
        yield f"The search {_measured(whole)}."
    else:
        yield f"The search for whole texts {_measured(whole)}."
        yield f"The search inside longer texts {_measured(contained)}."
    if model := report.settings.semantic:
        yield f"Paraphrases were looked for with {model}, at a cosine of {report.settings.cosine}."


def _measured(recall: Recall | None) -> str:
    if recall is None:
        return "was exhaustive"
    if not recall.known:
        return "was not exhaustive, and there were no near pairs to measure it on"
    known = "edited copies planted in it" if recall.method == "planted" else "pairs of a sample"
    return (
        f"was not exhaustive: it found {recall.found:,} of {recall.known:,} {known} "
        f"(recall {_rounded_down(100 * recall.estimate, 1)}%, 95% interval "
        f"{_rounded_down(100 * recall.low, 1)}% to {_rounded_down(100 * recall.high, 1)}%)"
    )


def _spanned(text: str, start: int | None, end: int | None) -> str:
    return text if start is None else f"…{text[start:end]}…"


def _disagreement(band: Band) -> str | None:
    compared = band.same_label + band.different_label
    if not compared:
        return None
    return f"{band.different_label:,} ({share_of(band.different_label, compared)})"


def share_of(part: int, whole: int) -> str:
    """Never rounded to none or all, which would say something else."""
    if 0 < part < whole / 1000:
        return "under 0.1%"
    return "over 99.9%" if whole * 0.999 < part < whole else f"{part / whole:.1%}"


def _rounded_down(value: float, places: int) -> str:
    return f"{math.floor(round(value * 10**places, 6)) / 10**places:.{places}f}"


def _label(label: str | None) -> str:
    return output.clipped(label, 30)


def _text(text: str) -> str:
    return output.clipped(text, _TEXT_SHOWN)
