"""Which rows a commit adds, edits and removes."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

import polars as pl

from lineage.errors import InputError, advice, counted, listed
from lineage.formats.tables.spool import Packed
from lineage.history.commit.intake import Intake
from lineage.history.commit.plan.bases import FileBase
from lineage.history.commit.plan.edit_conflicts import EditConflicts
from lineage.history.commit.plan.other_datasets import refuse_reused_ids
from lineage.history.commit.plan.sentence_order import sentence_positions
from lineage.history.commit.rows.cell_damage import damage_warnings, without_damage
from lineage.history.commit.rows.masked_rounds import Masks
from lineage.history.commit.rows.shown_words import without_words
from lineage.history.commit.settings import CommitSettings
from lineage.history.read.timeline import Timeline
from lineage.history.write.revision import Revision, any_differs, differs, overlaid, revision
from lineage.model.columns import DEPTH, Column, keys_of
from lineage.model.frames import aligned, among, is_among, last_per_id, without
from lineage.model.hashing import NO_TEXT, is_no_text, text_hashes
from lineage.model.tables import TableName, conform
from lineage.store.parquet import ROW_GROUP


@dataclass
class RowPlan:
    """Plans a commit's changes to rows. `base` is the version that the files came from, if any."""

    timeline: Timeline
    base: FileBase | None
    intake: Intake
    settings: CommitSettings
    columns: list[Column]
    author: str
    conflicts: EditConflicts
    # How many more rows the files have, which only repeat the store.
    set_aside: int = 0
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def run(self) -> tuple[Revision, pl.DataFrame]:
        """The revision, and the rows that the files speak of and that are present afterwards.

        Those have id, text_hash, added, text_edited and edited_by_same_file.
        """
        stored = self.timeline.rows()
        rows = self.intake.rows.with_columns(index=pl.int_range(pl.len()))
        old = aligned(rows["id"], stored)
        rows = rows.with_columns(old["position"], stored_hash=old["text_hash"])
        rows = rows.with_columns(added=old["position"].is_null())
        rows = self._without_removed(rows)
        rows = self._without_removed_and_masked(rows)
        self._require_texts(rows.filter("added"))

        edits = self._text_edits(rows.filter(~pl.col("added")))
        edited_hash = text_hashes(edits, keys_of(self.columns, "text"))
        edited_hash = aligned(rows["id"], edits.select("id", text_hash=edited_hash))["text_hash"]
        next_position = self.timeline.head.next_position + pl.col("added").cum_sum() - 1
        if rows["added"].any() and any(file.table.taggings for file in self.intake.files):
            placed = sentence_positions(self.intake.files, Timeline(self.timeline.commits))
            next_position = pl.lit(aligned(rows["id"], placed)["position"])
        rows = rows.with_columns(
            text_hash=pl.coalesce(edited_hash, "stored_hash", "text_hash"),
            text_edited=edited_hash.is_not_null(),
            position=pl.coalesce("position", next_position),
        )
        removed = self._removed(stored, old["position"])
        spoken = rows.select(
            "id",
            "text_hash",
            "added",
            "text_edited",
            edited_by_same_file=is_among(self._edited_by_same_files()),
        )
        revised = self._revision(rows, old, edits, removed)
        self._report_masks(rows)
        return revised, spoken

    @cached_property
    def _masks(self) -> Masks:
        return Masks(self.timeline)

    def _without_removed_and_masked(self, rows: pl.DataFrame) -> pl.DataFrame:
        """A row that was removed since a masked export must not come back masked."""
        back = among(rows.filter("added"), self._masks.marks["id"]).sort("record")
        if back.is_empty():
            return rows
        masks = Masks(self.timeline)
        for batch in self._given_texts(back):
            masks.unmasked("texts", batch)
        masks.unmasked("attributes", among(self.intake.attributes, back["id"]))
        if gone := sorted(masks.kept):
            self.notes.append(
                f"Left out {counted(len(gone), 'masked row')} that this version no longer has: "
                f"{listed(gone)}."
            )
        return without(rows, pl.Series(gone, dtype=pl.String))

    def _report_masks(self, rows: pl.DataFrame) -> None:
        if kept := self._masks.kept:
            self.notes.append(
                f"The file shows {counted(len(kept), 'row')} masked; the originals are kept."
            )
        if outdated := sorted(self._masks.outdated):
            self.warnings.append(
                f"The text of {counted(len(outdated), 'row')} was edited after the masked export, "
                f"so the file's labels were given on the earlier text: {listed(outdated)}."
            )
        edited = among(rows, pl.Series(list(self._masks.edited), dtype=pl.String))
        if not (self.settings.update_text or self.settings.snapshot):
            edited = edited.filter(~pl.col("of_votes"))
        if len(ids := edited["id"].sort()):
            self.warnings.append(
                f"In {counted(len(ids), 'row')}, a masked cell is not what this store exported, "
                f"and any edit to it is left out: {listed(ids, len(ids))}. Edit an unmasked "
                "export, and write [removed] or the like for a detail that is to go."
            )

    def _without_removed(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Neither an edited export nor a late batch of votes undoes a removal."""
        added, settings = rows.filter("added"), self.settings
        if added.is_empty() or not self.timeline.commits:
            return rows
        gone = added["id"].clear() if self.base is None else self.base.rows(added["id"])
        if not (settings.snapshot or settings.update_text):
            voted = added.filter("of_votes")["id"]
            lines = last_per_id(self.timeline.lines("rows", voted, columns=["id"]))
            # A file whose commit was reverted may be committed again.
            reverts = [c.depth for c in self.timeline.commits if c.record.body["reverts"]]
            gone = pl.concat([gone, lines.filter(~pl.col(DEPTH).is_in(reverts))["id"]]).unique()
        if len(gone):
            self.warnings.append(
                f"Left out {counted(len(gone), 'row')} that an earlier version removed: "
                f"{listed(gone.sort(), len(gone))}. `lineage revert` undoes a removal."
            )
        return without(rows, gone)

    def _edited_by_same_files(self) -> pl.Series:
        """The rows whose present text came from a commit of these very files."""
        digests = [file.source.sha256 for file in self.intake.files]
        depths = [
            commit.depth
            for commit in self.timeline.commits
            if [source["sha256"] for source in commit.record.body["sources"]] == digests
        ]
        if None in digests or not depths:
            return pl.Series("id", dtype=pl.String)
        edits = self.timeline.lines("rows", columns=("id", "text_edited")).filter("text_edited")
        return last_per_id(edits).filter(pl.col(DEPTH).is_in(depths))["id"]

    def _require_texts(self, added: pl.DataFrame) -> None:
        bare = added.filter(pl.col("text_hash") == NO_TEXT)
        if bare.is_empty():
            return
        ids = listed(bare["id"], bare.height)
        if keys_of(self.timeline.head.columns, "text") and not self.settings.snapshot:
            raise InputError(
                f"{self.intake.place(bare['record'][0])}: the store has no row {ids}, "
                "and the file gives no text to add one",
                "Check the ids, or add a text column for new rows.",
            )
        if keys_of(self.intake.columns, "text"):
            self.warnings.append(f"The text is empty in {counted(bare.height, 'row')}: {ids}.")

    def _text_edits(self, known: pl.DataFrame) -> pl.DataFrame:
        """The new texts of the rows whose texts change."""
        keys, settings = keys_of(self.columns, "text"), self.settings
        says_something = (pl.col("text_hash") != NO_TEXT) | settings.snapshot
        suspects = known.filter(pl.col("text_hash") != pl.col("stored_hash"), says_something)
        suspects = suspects.sort("record")
        given = pl.concat([conform(pl.DataFrame(), "texts", keys), *self._given_texts(suspects)])
        given = self._masks.unmasked("texts", given)
        stored, given = self._merged("texts", given, keys, suspects["of_votes"])
        given = without_words(given, stored, self.columns, self._were_shown(suspects))
        changes = text_hashes(given, keys) != suspects["stored_hash"]
        if not (settings.update_text or settings.snapshot):
            self._refuse_reused_ids(known, suspects, given, stored, changes)
        distrusted = suspects["of_votes"] & ~is_no_text(suspects["stored_hash"])
        if not (settings.update_text or settings.snapshot) and (changes & distrusted).any():
            ids = suspects["id"].filter(changes & distrusted)
            self.warnings.append(
                advice(
                    "The file shows another text than the store's for {some}: {which}.",
                    "The stored text is kept; {--update-text} takes the file's.",
                    some=counted(len(ids), "row"),
                    which=listed(ids, len(ids)),
                )
            )
            changes &= ~distrusted
        return given.filter(changes)

    def _were_shown(self, rows: pl.DataFrame) -> pl.Series:
        """Which of these come back from annotators, as votes or in a tool's file."""
        of_tools = (
            pl.col("record").is_between(file.start, file.start + file.lines.height, "left")
            for file in self.intake.files
            if file.table.layout is not None
        )
        return rows.select(pl.any_horizontal("of_votes", *of_tools)).to_series()

    def _refuse_reused_ids(
        self,
        known: pl.DataFrame,
        suspects: pl.DataFrame,
        given: pl.DataFrame,
        stored: pl.DataFrame,
        changes: pl.Series,
    ) -> None:
        # To fill an empty cell, or to show a text that the row once had, is no sign of that.
        filled = stored.select(pl.all().is_not_null())
        replaced = changes & any_differs(
            stored, overlaid(stored, given, filled.__getitem__), stored.columns[1:]
        )
        if replaced.sum() < 2:
            return
        earlier = self.timeline.lines("rows", suspects["id"], columns=("id", "text_hash"))
        had = suspects.join(earlier, on=["id", "text_hash"], how="semi")["id"]
        replaced &= ~suspects["id"].is_in(had.implode())
        compared = known.filter(pl.col("text_hash") != NO_TEXT).height + self.set_aside
        rows, new, old = (frame.filter(replaced) for frame in (suspects, given, stored))
        refuse_reused_ids(self.intake, rows, new, old, compared)

    def _given_texts(self, rows: pl.DataFrame) -> Iterator[pl.DataFrame]:
        """`rows` are in the order of their records."""
        done = 0
        for batch in self.intake.texts.take(rows["record"]):
            batch = batch.with_columns(rows["id"].slice(done, batch.height))
            yield conform(batch, "texts", keys_of(self.columns, "text"))
            done += batch.height

    def _merged(
        self,
        table: TableName,
        given: pl.DataFrame,
        keys: list[str],
        of_votes: pl.Series | None = None,
    ) -> tuple[pl.DataFrame, pl.DataFrame]:
        """The rows' cells now, and once the file's are applied."""
        ids, settings = given["id"], self.settings
        current = aligned(ids, self.timeline.cells(table, ids, keys))
        base = None if self.base is None else self.base.cells(table, ids, keys)
        # These are how `007` is changed to `7` on purpose.
        is_one_row = self.intake.rows.height + self.set_aside == 1
        is_meant = table != "texts" and (settings.snapshot or settings.confirm or is_one_row)
        if not settings.verbatim:
            mended = without_damage(given, current if base is None else base)
            messages = self.warnings if is_meant else self.notes
            messages += damage_warnings(given, mended, is_meant)
            given = given if is_meant else mended

        every = pl.repeat(True, given.height, eager=True)

        def applies(key: str) -> pl.Series:
            has_gaps = given[key].has_nulls() and not settings.snapshot
            stated = given[key].is_not_null() if has_gaps else every
            if base is None:
                return stated
            edited = stated & differs(given[key], base[key])
            both = edited & differs(current[key], base[key]) & differs(given[key], current[key])
            if of_votes is not None and not (settings.update_text or settings.snapshot):
                both &= ~of_votes  # their texts are not applied
            return edited & ~self.conflicts.settle(key, ids, given[key], current[key], both)

        return current, overlaid(current, given, applies)

    def _removed(self, stored: pl.DataFrame, named_positions: pl.Series) -> pl.DataFrame:
        if not self.settings.snapshot:
            return stored.clear()
        absent = stored.filter(~pl.col("position").is_in(named_positions.drop_nulls().implode()))
        if self.base is None:
            return absent
        absent = among(absent, self.base.rows(absent["id"]))
        return without(absent, self.conflicts.settle_removals(self.base.changed(absent["id"])))

    def _revision(
        self, rows: pl.DataFrame, old: pl.DataFrame, edits: pl.DataFrame, removed: pl.DataFrame
    ) -> Revision:
        keys, settings = keys_of(self.columns, "attribute"), self.settings
        if not (keys_of(self.intake.columns, "attribute") or (keys and settings.snapshot)):
            rows = rows.filter(pl.col("added") | pl.col("text_edited"))
        everyone = rows.height == old.height
        given = self.intake.attributes if everyone else self.intake.attributes[rows["index"]]
        given = self._masks.unmasked("attributes", conform(given, "attributes", keys))
        old_attributes, attributes = self._merged("attributes", given, keys)
        lost = aligned(removed["id"], self.timeline.cells("attributes", removed["id"], keys))
        text_keys = keys_of(self.columns, "text")
        is_one = settings.annotator and "=" not in settings.annotator
        credit = {"annotator": settings.annotator if is_one else self.author}
        new = pl.concat([rows, removed.select("id")], how="diagonal").with_columns(
            pl.col(name).fill_null(pl.lit(value, pl.String))
            for name, value in (
                credit | {"guideline": settings.guideline, "reason": settings.reason}
            ).items()
        )

        def texts() -> Iterator[pl.DataFrame | Packed]:
            added = rows.select("id", "record").filter(
                rows["added"] & ~is_no_text(rows["text_hash"])
            )
            added = added if added["record"].is_sorted() else added.sort("record")
            for part in self.intake.texts.take_packed(added["record"], added["id"]):
                yield part if isinstance(part, Packed) else conform(part, "texts", text_keys)
            yield from edits.iter_slices(ROW_GROUP)
            yield removed.filter(pl.col("text_hash") != NO_TEXT).select("id")

        return revision(
            pl.concat([old if everyone else old[rows["index"]], removed]),
            new,
            pl.concat([old_attributes, lost]),
            pl.concat([attributes, removed.select("id")], how="diagonal"),
            texts,
        )
