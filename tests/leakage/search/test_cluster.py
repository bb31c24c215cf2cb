import asyncio
import shutil
import socket
import sys
from contextlib import contextmanager
from unittest.mock import Mock

import psutil
import pytest

from lineage import LineageError, UsageError
from lineage.leakage.acting import clean_corpus
from lineage.leakage.search.parallel import blocks, dask_workers, shares
from lineage.model import progress
from tests.leakage.plain_search import Writer, table

distributed = pytest.importorskip("distributed")


def local_cluster(**options):
    """A scheduler and its workers, on this machine only."""
    return distributed.LocalCluster(
        **options,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        worker_dashboard_address="127.0.0.1:0",
        silence_logs=60,
    )


@pytest.fixture
def cluster():
    with local_cluster(n_workers=2) as cluster:
        yield cluster


def test_a_cluster_that_loses_a_worker_gives_what_one_machine_does(repo, cluster, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 3_000)
    writer = Writer(1)
    corpus = writer.texts(600, (4, 16, 40))
    rows = table([writer.edited(text, 0.2) for text in corpus[::6]])
    alone = repo.leak(rows, against=table(corpus), exhaustive=False)
    victim, blocks_done = psutil.Process(cluster.workers[0].pid), []

    def kill_midway(_):
        blocks_done.append(True)
        if len(blocks_done) == 3:
            victim.kill()

    @contextmanager
    def listen(title, total):
        yield kill_midway if title.startswith("Searching") else lambda _: None

    token = progress.listener.set(listen)
    try:
        spread = repo.leak(
            rows, against=table(corpus), exhaustive=False, cluster=cluster.scheduler_address
        )
    finally:
        progress.listener.reset(token)
    assert len(blocks_done) > 8
    assert alone.pair_count > 80
    assert spread == alone
    assert spread.pairs.equals(alone.pairs)
    assert spread.nearest.equals(alone.nearest)

    both = table([*rows["text"], *corpus[:60]])
    assert repo.dupes(both, cluster=cluster.scheduler_address).pairs.equals(repo.dupes(both).pairs)


def test_workers_read_and_clean_their_own_shards(repo, cluster, monkeypatch, tmp_path):
    writer = Writer(2)
    corpus = table(writer.texts(90, (16, 40)))
    rows = table([writer.edited(text, 0.1) for text in corpus["text"][::6]])
    (tmp_path / "shards").mkdir()
    for number, shard in enumerate(corpus.iter_slices(30)):
        shard.write_ndjson(f"shards/{number}.jsonl")
    monkeypatch.setattr(shares, "_weight", lambda shard: blocks.BLOCK_BYTES)
    alone = repo.leak(rows, against="shards", clean_corpus="clean")
    expected = {path: path.read_bytes() for path in tmp_path.glob("clean*/*")}
    shutil.rmtree("clean")

    def spread():
        address = cluster.scheduler_address
        return repo.leak(rows, against="shards", clean_corpus="clean", cluster=address)

    # The workers are other processes, which these do not reach.
    with monkeypatch.context() as here:
        here.setattr(shares.Share, "blocks", Mock(side_effect=AssertionError))
        here.setattr(clean_corpus, "copy_less", Mock(side_effect=AssertionError))
        report = spread()
    assert report == alone and report.pairs.equals(alone.pairs)
    assert alone.clean_corpus.removed >= 15
    assert {path: path.read_bytes() for path in tmp_path.glob("clean*/*")} == expected

    monkeypatch.setattr(dask_workers, "_has_all", lambda stamps: False)
    report = spread()
    assert report.pairs.equals(alone.pairs)
    assert any("this machine read it" in warning for warning in report.warnings)


def test_a_slow_transfer_and_a_lost_scheduler(monkeypatch):
    gather, tries = distributed.Client._gather, []

    async def slow_gather(*arguments, **options):
        tries.append(None)
        assert len(tries) < 10
        await asyncio.sleep(0.15)
        return await gather(*arguments, **options)

    monkeypatch.setattr(distributed.Client, "_gather", slow_gather)
    monkeypatch.setattr(dask_workers, "POLL_SECONDS", 0.05)
    monkeypatch.setattr(dask_workers, "CONNECT_SECONDS", 2)
    with (
        local_cluster(n_workers=1, processes=False, protocol="tcp") as cluster,
        dask_workers.cluster(cluster.scheduler_address) as pool,
    ):
        assert pool.start(str.lower, "FOUND")() == "found"
        cluster.close()
        with pytest.raises(LineageError, match="the cluster failed"):
            pool.start(str.lower, "FOUND")()


def test_no_scheduler(repo, monkeypatch):
    monkeypatch.setattr(dask_workers, "CONNECT_SECONDS", 0.3)
    with socket.socket() as own:
        own.bind(("127.0.0.1", 0))
        with pytest.raises(LineageError, match="no Dask scheduler answers"):
            repo.dupes(table(["a"]), cluster=f"tcp://127.0.0.1:{own.getsockname()[1]}")


def test_the_scheduler_needs_the_package_too(monkeypatch):
    monkeypatch.setattr(distributed.Client, "run_on_scheduler", Mock(side_effect=ImportError))
    with (
        local_cluster(n_workers=1, processes=False, protocol="tcp") as cluster,
        pytest.raises(LineageError, match="the scheduler does not have lineage-text"),
        dask_workers.cluster(cluster.scheduler_address),
    ):
        pass


def test_the_extra_is_missing(repo, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(UsageError, match="`cluster` extra"):
        repo.dupes(table(["a"]), cluster="unused")
