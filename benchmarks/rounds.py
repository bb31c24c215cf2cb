"""Time the everyday commands on the `rounds` workload, and print a Markdown table.

python -m benchmarks.rounds FOLDER
"""

import argparse
import json
import shutil
import tempfile
from pathlib import Path

from benchmarks.measure import LINEAGE, Run, floor, folder_bytes, print_medians, run


def once(workload: Path, folder: Path) -> tuple[dict[str, Run], tuple[int, int]]:
    whole, partial = folder / "whole", folder / "partial"
    runs = {}

    def timed(name: str, store: Path, *arguments: object) -> None:
        runs[name] = run([*LINEAGE, *arguments, "--store", store])

    timed("first commit", whole, "commit", workload / "v1.csv")
    first_bytes = folder_bytes(whole)
    shutil.copytree(whole, partial)
    timed("second commit, `--snapshot`", whole, "commit", workload / "v2.csv", "--snapshot")
    timed("commit of `round.csv`", partial, "commit", workload / "round.csv")
    timed("`diff v1 v2`", whole, "diff", "v1", "v2")
    relabelled = (workload / "round.csv").read_text().splitlines()[1:]
    timed("`blame ID`", whole, "blame", relabelled[0].partition(",")[0])
    timed("`sql`, rows by label", whole, "sql", "SELECT label, count(*) FROM dataset GROUP BY 1")
    timed("`export -o v2.parquet`", whole, "export", "-o", folder / "v2.parquet")
    timed("`verify`", whole, "verify")
    timed("`log`", whole, "log")

    for store in (whole, partial):
        log = json.loads(run([*LINEAGE, "log", "--json", "--store", store]).output)
        if log[0]["counts"]["relabelled"] != len(relabelled):
            raise SystemExit(f"wrong result: {log[0]['counts']}")
    return runs, (first_bytes, folder_bytes(whole) - first_bytes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    seconds, floor_bytes = floor(arguments.folder / "v1.csv", arguments.repeats)
    repeats = []
    for _ in range(arguments.repeats):
        with tempfile.TemporaryDirectory() as folder:
            runs, (first, second) = once(arguments.folder.resolve(), Path(folder))
            repeats.append(runs)

    print(f"One floor: {seconds:.2f} s, {floor_bytes / 1e6:.0f} MB.\n")
    print_medians(repeats, seconds)
    print(f"\nThe first version takes {first / 1e6:.0f} MB, {first / floor_bytes:.2f} × the floor.")
    print(f"The second adds {second / 1e6:.2f} MB.")


if __name__ == "__main__":
    main()
