"""The texts that labels were given for. Spans count in those, though a text was edited since."""

import polars as pl

from lineage.history.query.in_words import marks_text
from lineage.history.read.timeline import Timeline
from lineage.model.columns import Task
from lineage.model.hashing import text_hashes
from lineage.model.wording import NO_TEXTS, Texts
from lineage.store.commits import columns_ever


class LabelledTexts:
    """For the rows of `events`, which are of one task and in order. Only spans get any."""

    def __init__(self, timeline: Timeline, events: pl.DataFrame, task: Task) -> None:
        self._by_hash: dict[bytes, Texts] = {}
        self._newest: dict[str, Texts] = {}
        self._hashes: dict[tuple[str, str | None], bytes] = {}
        names = columns_ever(timeline.commits, "text")
        if not (names and marks_text(task)):
            return
        lines = timeline.lines("texts", events["id"].unique(), list(names))
        hashes = text_hashes(lines, list(names))
        for hash, (id, *cells) in zip(hashes, lines.select("id", *names).rows(), strict=True):
            self._by_hash[hash] = self._newest[id] = dict(zip(names.values(), cells, strict=True))
        given = events.select("id", "label", "text_hash").iter_rows()
        self._hashes = {(id, label): hash for id, label, hash in given}

    def of(self, id: str, label: str | None, text_hash: bytes | None = None) -> Texts:
        """Those with this hash, or else those for which the row was last given this label."""
        found = self._by_hash.get(text_hash or self._hashes.get((id, label), b""))
        return found or self._newest.get(id, NO_TEXTS)
