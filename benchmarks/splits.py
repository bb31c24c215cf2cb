"""Time `lineage split` on 1,000,000 rows, apart from its search for near-duplicates.

    python -m benchmarks.splits ROUNDS [--search]

ROUNDS is the `rounds` workload. With `--threshold 0` a split does everything but that search: it
reads and normalizes the texts, joins equal ones, deals the rows and commits. Reading and joining
texts is also the start of any search for duplicates, and is timed by itself. --search adds a split
with the default threshold.
"""

import argparse
import statistics
import sys
import tempfile
from pathlib import Path

from benchmarks import measure

_EQUAL_TEXTS = """
from lineage.history.timeline import Timeline
from lineage.release.splits.duplicates import find_duplicates
from lineage.store.store import Store
catalog = Store.locate(None).catalog()
find_duplicates(catalog, catalog.commits[-1], Timeline.of(catalog).rows()["id"].sort(), 0)
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("rounds", type=Path)
    parser.add_argument("--search", action="store_true", help="also search for near-duplicates")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    source = arguments.rounds.resolve() / "v1.csv"
    floor, _ = measure.floor(source, arguments.repeats)
    print(f"One floor is {floor:.2f} s.\n")
    print("| Work | Floors | Seconds | Peak memory |\n|---|--:|--:|--:|")

    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)

        def lineage(*words: object) -> measure.Run:
            return measure.run([*measure.LINEAGE, *words], folder)

        def split(*words: object) -> measure.Run:
            run = lineage("split", "--folds", 5, *words)
            max((folder / ".lineage/manifests").iterdir()).unlink()
            return run

        def report(name: str, runs: list[measure.Run]) -> float:
            seconds = statistics.median(run.seconds for run in runs)
            peak = max(run.peak_bytes for run in runs) / 1e9
            print(f"| {name} | {seconds / floor:.2f} | {seconds:.2f} | {peak:.2f} GB |", flush=True)
            return seconds

        lineage("commit", source)
        repeats, script = range(arguments.repeats), [sys.executable, "-c", _EQUAL_TEXTS]
        equal = report("finding equal texts", [measure.run(script, folder) for _ in repeats])
        whole = report("`split --threshold 0`", [split("--threshold", 0) for _ in repeats])
        print(f"| so, beyond the search | {(whole - equal) / floor:.2f} | {whole - equal:.2f} | |")
        if arguments.search:
            report("`split`", [split()])


if __name__ == "__main__":
    main()
