"""The rows that a recorded leak check matched."""

from dataclasses import dataclass

import polars as pl

from lineage.errors import NotFoundError, quoted
from lineage.history.query.paging import Texts, start_of, texts_of
from lineage.history.records.checks import Check, check_of
from lineage.history.records.record_tables import table_of
from lineage.model.display import Result
from lineage.model.record_kinds import CHECK
from lineage.store.catalog import Catalog


@dataclass(frozen=True)
class Match:
    """A row and its nearest in one corpus, whose texts the store does not hold."""

    id: str
    corpus: str
    corpus_id: str | None
    kind: str
    distance: float | None
    texts: Texts


@dataclass(frozen=True)
class MatchPage(Result):
    """`matches` start at `offset` among the check's `total`, the closest first."""

    check: Check
    total: int
    offset: int
    matches: tuple[Match, ...]


def find_matches(catalog: Catalog, check: str, offset: int, limit: int) -> MatchPage:
    record = next((each for each in catalog.records(CHECK) if each.id == check), None)
    if record is None:
        raise NotFoundError(f"there is no leak check {quoted(check)}")
    commit = catalog.all_commits[record.body["commit"]]
    lines = table_of(catalog, record).filter(~pl.col("id").is_in(list(catalog.erased_ids)))
    page = lines.sort("distance", "id", "corpus").slice(
        start_of(offset, limit, lines.height), limit
    )
    texts = texts_of(catalog, commit, page["id"].to_list())
    matches = (Match(**line, texts=texts.get(line["id"], {})) for line in page.to_dicts())
    return MatchPage(check_of(record, commit), lines.height, offset, tuple(matches))
