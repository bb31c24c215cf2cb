"""Keeping erased rows, and their texts, out of new commits."""

from dataclasses import replace

import polars as pl

from lineage.errors import InputError, counted, listed
from lineage.history.commit.intake import Intake
from lineage.history.read.timeline import Timeline, reading_store
from lineage.model.frames import among, is_among, without
from lineage.model.hashing import NO_TEXT
from lineage.store.catalog import Catalog


def without_erased(intake: Intake, catalog: Catalog, timeline: Timeline) -> Intake:
    """Drop erased rows from an old file, even if it has lost or changed their ids."""
    erased = timeline.erased
    if erased.is_empty():
        return intake
    has_erased_text = pl.col("text_hash").is_in(_erased_texts(catalog).implode())
    copies = without(intake.rows, erased).filter(has_erased_text)
    edits = copies.join(timeline.rows(copies["id"]), on="id", how="semi")
    if edits.height:
        raise InputError(
            f"{intake.place(edits['record'][0])}: this would give {listed(edits['id'])} a text "
            "that was erased",
            "Take it out of the file.",
        )
    _refuse_reused_ids(intake, catalog, timeline, copies["id"])
    stays = ~is_among(pl.concat([erased, copies["id"]]))
    ids = intake.rows.filter(~stays)["id"].sort()
    if ids.is_empty():
        return intake
    warning = (
        f"Left out {counted(len(ids), 'row')} whose id or text was erased: "
        f"{listed(ids, len(ids))}. Delete {'it' if len(ids) == 1 else 'them'} from the file too."
    )
    return replace(
        intake,
        rows=intake.rows.filter(stays),
        attributes=intake.attributes.filter(stays),
        labels={key: lines.filter(stays) for key, lines in intake.labels.items()},
        warnings=[*intake.warnings, warning],
    )


def _refuse_reused_ids(
    intake: Intake, catalog: Catalog, timeline: Timeline, copies: pl.Series
) -> None:
    """Among new rows, an unknown text under an erased id may be an edited copy, or another row.

    In a file that is otherwise about stored rows it is the erased one, perhaps masked or mistyped.
    """
    named = among(intake.rows, timeline.erased).filter(pl.col("text_hash") != NO_TEXT)
    if named.is_empty():
        return
    had = Timeline.of_every_branch(catalog).lines("rows", named["id"], columns=("id", "text_hash"))
    unknown = named.join(had, on=["id", "text_hash"], how="anti", maintain_order="left")
    if unknown.is_empty():
        return
    others = without(intake.rows, pl.concat([timeline.erased, copies]))["id"]
    if others.is_empty() or timeline.rows(others).height < len(others):
        raise InputError(
            f"{intake.place(unknown['record'][0])}: {listed(unknown['id'], unknown.height)} was "
            "erased, and never had the text that the file gives it",
            "If that is the erased row, delete it from the file. If not, give it a new id.",
        )


def _erased_texts(catalog: Catalog) -> pl.Series:
    """The hashes of the erased rows' texts, but for those that another row has had as well."""
    timeline = Timeline.of_every_branch(catalog)
    lines = timeline.lines("rows", timeline.erased, columns=["text_hash"])
    hashes = lines.filter(pl.col("text_hash") != NO_TEXT)["text_hash"].unique()
    is_erased = pl.col("text_hash").is_in(hashes.implode())
    shared = timeline.scan("rows").filter(is_erased, ~is_among(timeline.erased))
    with reading_store():
        return hashes.filter(~hashes.is_in(shared.collect()["text_hash"].implode()))
