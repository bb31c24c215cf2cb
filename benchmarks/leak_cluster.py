"""What the coordinator of `leak --cluster --clean-corpus` does, as the corpus grows.

    python -m benchmarks.leak_cluster ROWS.csv SHARDS/ [--shards 1 2 4 8] [--workers 2]

The corpus is the first so many files of SHARDS. The workers are processes on this machine, and the
coordinator is a fresh process, whose own CPU time and reading are counted. Linux only.
"""

import argparse
import tempfile
import time
from pathlib import Path

import distributed
import psutil

import lineage
from benchmarks import measure


def coordinate(rows: Path, corpus: Path, clean: Path, address: str) -> tuple[float, int, int]:
    """Its CPU seconds, the bytes that it read from files, and the records that were removed."""
    before = time.process_time(), psutil.Process().io_counters().read_chars
    report = lineage.open(clean.parent).leak(
        rows, against=corpus, clean_corpus=clean, cluster=address
    )
    read = psutil.Process().io_counters().read_chars - before[1]
    return time.process_time() - before[0], read, report.clean_corpus.removed


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("rows", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--shards", type=int, nargs="+", default=[2, 4, 8])
    parser.add_argument("--workers", type=int, default=2)
    given = parser.parse_args()
    print("| Corpus | Removed | Coordinator reads | Coordinator's CPU | Workers' CPU |")
    print("|--:|--:|--:|--:|--:|")
    with distributed.LocalCluster(
        n_workers=given.workers,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        memory_limit=None,
    ) as cluster:
        workers = [psutil.Process(nanny.pid) for nanny in cluster.workers.values()]

        def worked() -> float:
            return sum(sum(worker.cpu_times()[:2]) for worker in workers)

        for count in given.shards:
            with tempfile.TemporaryDirectory() as name:
                corpus, clean = Path(name, "corpus"), Path(name, "clean")
                corpus.mkdir()
                for path in sorted(given.folder.iterdir())[:count]:
                    (corpus / path.name).symlink_to(path.resolve())
                before, address = worked(), cluster.scheduler_address
                seconds, read, removed = measure.apart(
                    coordinate, given.rows, corpus, clean, address
                )
                print(
                    f"| {measure.folder_bytes(corpus) / 1e6:,.0f} MB | {removed:,} | "
                    f"{read / 1e6:.0f} MB | {seconds:.1f} s | {worked() - before:.1f} s |",
                    flush=True,
                )


if __name__ == "__main__":
    main()
