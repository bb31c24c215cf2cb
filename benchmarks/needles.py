"""Time `lineage leak`, with its default options, on questions planted inside documents.

    python -m benchmarks.needles ROUNDS NEEDLES [--short FILE.csv] [--times 10]

NEEDLES is that workload: rows.csv, the folder corpus/ and planted.csv. --short also checks another
file's rows against that corpus, such as thousands of one-line questions. --times gives the corpus
several times over, to show that memory does not grow with it.
"""

import json
import tempfile
from pathlib import Path

from benchmarks import measure
from benchmarks.leaks import pairs_in, share_found


def main() -> None:
    parser = measure.parser(__doc__, repeats=None)
    parser.add_argument("needles", type=Path, help="that workload")
    parser.add_argument("--short", type=Path)
    parser.add_argument("--times", type=int, default=1)
    given = parser.parse_args()
    floor, planted = measure.announced_floor(given), pairs_in(given.needles / "planted.csv")
    rows, corpus = given.needles / "rows.csv", ["--against", given.needles / "corpus"]
    jobs = [("needles", [rows, *corpus], planted)]
    if given.short:
        jobs.append((given.short.name, [given.short, *corpus], set()))
    if given.times > 1:
        jobs.append((f"corpus {given.times} times", [rows, *corpus * given.times], planted))
    print("| Work | Planted found | Other pairs | Own recall | Floors | CPU seconds | Memory |")
    print("|---|" + "--:|" * 6)
    with tempfile.TemporaryDirectory() as scratch:
        target = Path(scratch) / "pairs.csv"
        for name, arguments, expected in jobs:
            run = measure.run([*measure.LINEAGE, "leak", *arguments, "-o", target, "--json"])
            recall = json.loads(run.output)["contained_recall"]
            own = f"{recall['estimate']:.0%}" if recall else "exhaustive"
            others = len(pairs_in(target) - expected)
            print(
                f"| {name} | {share_found(expected, target)} | {others:,} | {own} "
                f"| {run.seconds / floor:.1f} | {run.cpu_seconds:.1f} "
                f"| {run.peak_bytes / 1e9:.2f} GB |",
                flush=True,
            )


if __name__ == "__main__":
    main()
