"""Read a recorded check's matches from its corpora again, since the store holds no text of theirs.

Nothing of a corpus is given, not even in an error, unless all of it has the recorded hash.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import cast

import polars as pl

from lineage.errors import LineageError, quoted
from lineage.formats.options import ReadOptions, taken_by
from lineage.history.query.check_matches import MatchPage
from lineage.history.query.memo import Memo
from lineage.history.records.checks import Check, CheckedCorpus
from lineage.history.records.record_tables import table_of
from lineage.leakage.acting.corpus_places import places_of
from lineage.leakage.acting.private_paths import stored_name
from lineage.leakage.inputs.corpus import CorpusShards, ShardSummary, open_corpora
from lineage.leakage.inputs.fields import DOCUMENT, TURNS, Use
from lineage.leakage.inputs.reading import stored_fields
from lineage.leakage.pairs.closest import TextPair, closest
from lineage.leakage.search.parallel.blocks import detached
from lineage.model.columns import column_key
from lineage.model.display import Result
from lineage.model.record_kinds import CHECK
from lineage.store.catalog import Catalog

# A hash covers a whole corpus, so all of it is read while somebody waits.
MOST_BYTES, MOST_RECORDS = 1_000_000_000, 5_000_000
_WORDS = ("text", TURNS, DOCUMENT)
_matched = Memo[pl.DataFrame | None](
    200_000_000, lambda found: 100_000 + (0 if found is None else int(found.estimated_size()))
)


@dataclass(frozen=True)
class MatchedTexts(Result):
    """`pairs` has an item for each match, which is None if its corpus is one of those `unread`.

    Each of `unread` is a sentence that says why.
    """

    pairs: tuple[TextPair | None, ...]
    unread: tuple[str, ...]


def matched_texts(catalog: Catalog, page: MatchPage) -> MatchedTexts:
    check = page.check
    record = next(each for each in catalog.records(CHECK) if each.id == check.id)
    commit, ids = catalog.all_commits[record.body["commit"]], table_of(catalog, record)["corpus_id"]
    read = [_records(catalog, check, c, commit.id, ids) for c in check.corpora if c.matched_rows]
    wanted = pl.col("id").is_in([match.corpus_id for match in page.matches if match.corpus_id])
    found = [each.filter(wanted) for each in read if isinstance(each, pl.DataFrame)]
    fields = stored_fields(commit.body.columns, "rows" if _is_apart(check) else "question")
    pairs = []
    for match in page.matches:
        theirs = [
            line
            for each in found
            for line in each.filter(corpus=match.corpus, id=match.corpus_id or "").to_dicts()
        ]
        cells = {
            column_key(n): pl.Series([text], dtype=pl.String) for n, text in match.texts.items()
        }
        own = fields.read(cells, 1)[0].row(0, named=True)
        pairs.append(closest(own, theirs, match.kind == "contained"))
    return MatchedTexts(tuple(pairs), tuple(each for each in read if isinstance(each, str)))


def _records(
    catalog: Catalog, check: Check, corpus: CheckedCorpus, checked: str, ids: pl.Series
) -> pl.DataFrame | str:
    """Those of the corpus that have one of these ids, or why there are none."""
    name = quoted(corpus.name)
    too_large = f"{name} is too large to be read for a page."
    if corpus.rows > MOST_RECORDS:
        return too_large
    places = places_of(catalog.path, check.id or "", corpus)
    why = f"{name} is not where it was checked."
    if places is None:
        why = f"{name} is shown once this copy of the store has run and recorded the check itself."
    for place in (*(places or ()), *_versions(catalog, corpus, checked)):
        try:
            opened = _opened(catalog, check, place)
            stamps = [shard.stamp for shard in opened.shards if shard.stamp]
            if sum(stamp.size for stamp in stamps) > MOST_BYTES:
                why = too_large
                continue
            if not all(stamp.path.is_file() or stamp.path.is_dir() for stamp in stamps):
                continue
            read = partial(_if_unchanged, catalog, opened, corpus, ids)
            # A folder's stamp does not tell whether what is in it has changed.
            is_stamped = stamps and all(stamp.path.is_file() for stamp in stamps)
            key = (check.id, corpus, *stamps)
            found = _matched.get(catalog, key, read) if is_stamped else read()
        except (LineageError, OSError):
            why = f"{name} can no longer be read as it was for the check."
            continue
        if found is not None:
            return found
        why = f"{name} has changed since the check."
        if "corpus_reading" not in check.settings:
            why = f"{why[:-1]}, or was read with options that the check does not record."
    return why


def _versions(catalog: Catalog, corpus: CheckedCorpus, checked: str) -> Iterator[str]:
    if version := catalog.find(corpus.name):
        # A name such as HEAD has moved on, and most likely stood for the checked version.
        yield from dict.fromkeys([version.id, checked])


def _opened(catalog: Catalog, check: Check, place: str) -> CorpusShards:
    if Path(place).exists() and not (Path(place).is_file() or Path(place).is_dir()):
        raise OSError("a pipe or a device would never end")
    given = check.settings.get("corpus_reading") or {}
    options = cast(ReadOptions, {k: given[k] for k in taken_by("corpus") if k in given})
    use: Use = "corpus" if _is_apart(check) else "question"
    return open_corpora(place, catalog, options, use, ())[0]


def _is_apart(check: Check) -> bool:
    return bool(check.settings.get("contained"))


def _if_unchanged(
    catalog: Catalog, opened: CorpusShards, corpus: CheckedCorpus, ids: pl.Series
) -> pl.DataFrame | None:
    parts: list[pl.DataFrame] = []
    summaries: list[ShardSummary] = []
    for shard in opened.shards:
        is_whole = shard.name == opened.name
        name = (
            corpus.name if is_whole else stored_name(shard.name, catalog.path.parent, [opened.name])
        )
        batches = shard.batches()
        try:
            while True:
                matched = next(batches).filter(pl.col("id").is_in(ids.implode()))
                parts.append(detached(matched.select("id", *_WORDS, corpus=pl.lit(name))))
        except StopIteration as end:
            summaries.append(end.value)
    is_same = opened.summary(summaries).content_hash == corpus.content_hash
    return pl.concat(parts) if is_same else None
