import numpy as np
import polars as pl
import pytest

from lineage.leakage.search import screening
from lineage.leakage.search.parallel import blocks, workers
from tests.leakage.plain_search import Writer, plain_pairs, table


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 20_000)
    monkeypatch.setattr(screening, "_INDEXED_AT_ONCE", 50_000)
    monkeypatch.setattr(screening, "_SHARD_CHARACTERS", 50_000)


def with_copies(script):
    """Unrelated texts, some with a copy, and one with a crowd of them."""
    writer = Writer(1, script)
    texts = writer.texts(400, (30, 45, 170))
    texts += [writer.edited(text, 0.2) for text in texts[:40]]
    texts += [writer.edited(texts[40], 0.02) for _ in range(40)]
    return list(dict.fromkeys(text.strip() for text in [*texts, "short", "shorts"]))


def screened(texts):
    with workers.threads() as running:
        return set(screening.screened(pl.Series(texts), 0.3, running)[0])


@pytest.mark.parametrize(("script", "held"), [("latin", 1e9), ("cyrillic", 200_000)])
def test_texts_with_a_duplicate_stay_and_the_others_go(monkeypatch, script, held):
    monkeypatch.setattr(screening, "_MOST_KEPT", 1)
    monkeypatch.setattr(screening, "_HELD_AT_ONCE", held)
    monkeypatch.setattr(screening.recall, "_FIRST_COPIES", 30)
    texts = with_copies(script)
    matched = {int(a) - 1 for a, b in plain_pairs(texts, texts, raw=True) if a != b}
    kept = screened(texts)
    assert matched <= kept
    assert len(kept - matched) <= 60  # the originals of the planted copies


def test_a_screen_that_misses_its_planted_copies_rules_nothing_out(monkeypatch):
    monkeypatch.setattr(screening._Screen, "run", lambda self: np.arange(len(self._texts)) % 2)
    texts = with_copies("latin")
    assert screened(texts) == set(range(len(texts)))


def test_split_joins_the_same_rows_as_without_a_screen(repo, monkeypatch):
    monkeypatch.setattr(screening.recall, "_FIRST_COPIES", 30)
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 60_000)
    texts = with_copies("latin")
    repo.commit(table(texts, id=range(len(texts)), label=["a"] * len(texts)))
    quick, whole = (repo.split(folds=2, redo=True, exhaustive=each) for each in (None, True))
    assert quick.recall.known and quick.clustered > 100
    assert quick.assignments["cluster"].equals(whole.assignments["cluster"])
