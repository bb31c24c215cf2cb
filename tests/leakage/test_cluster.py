import socket
import sys
from contextlib import contextmanager

import psutil
import pytest

from lineage import LineageError, UsageError
from lineage.leakage import blocks, workers
from lineage.model import progress
from tests.leakage.plain_search import Writer, table

distributed = pytest.importorskip("distributed")


@pytest.fixture
def cluster():
    """A scheduler and two worker processes, on this machine only."""
    with distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        worker_dashboard_address="127.0.0.1:0",
        silence_logs=60,
    ) as cluster:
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


def test_no_scheduler(repo, monkeypatch):
    monkeypatch.setattr(workers, "CONNECT_SECONDS", 0.3)
    with socket.socket() as own:
        own.bind(("127.0.0.1", 0))
        with pytest.raises(LineageError, match="no Dask scheduler answers"):
            repo.dupes(table(["a"]), cluster=f"tcp://127.0.0.1:{own.getsockname()[1]}")


def test_the_extra_is_missing(repo, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(UsageError, match="`cluster` extra"):
        repo.dupes(table(["a"]), cluster="unused")
