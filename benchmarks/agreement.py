"""Time `agreement` and `annotators` on a million votes by 5,000 annotators.

    python -m benchmarks.agreement ROUNDS_FOLDER

The folder holds the `rounds` workload, whose v1.csv gives the floor.
"""

import multiprocessing
import sys
import tempfile
from pathlib import Path

from benchmarks.measure import LINEAGE, floor, run

_COMMANDS = ("agreement", "agreement --ordinal --by batch", "annotators", "annotators --by batch")


def write_votes(path: Path) -> None:
    import polars as pl

    from benchmarks.crowds import crowd

    votes, _ = crowd(rows=200_000, annotators=5000, classes=5)
    votes.with_columns(batch=pl.col("id").str.tail(1)).write_csv(path)


def main(rounds: Path) -> None:
    seconds, _ = floor(rounds / "v1.csv")
    print(f"floor: {seconds:.2f} s")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        writer = multiprocessing.Process(target=write_votes, args=[folder / "votes.csv"])
        writer.start()
        writer.join()
        run([*LINEAGE, "commit", "votes.csv", "--store", folder], folder)
        for command in _COMMANDS:
            done = run([*LINEAGE, *command.split(), "--store", folder])
            print(
                f"{command}: {done.seconds:.1f} s, {done.seconds / seconds:.1f} floors, "
                f"{done.peak_bytes / 1e9:.2f} GB"
            )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
