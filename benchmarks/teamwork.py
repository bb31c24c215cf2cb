"""Time pushing, cloning, merging and erasing on the `rounds` workload, and print a Markdown table.

python -m benchmarks.teamwork FOLDER
"""

import argparse
import tempfile
from pathlib import Path

from benchmarks.measure import LINEAGE, Run, floor, print_medians, run


def once(workload: Path, folder: Path) -> dict[str, Run]:
    def lineage(store: str, *arguments: object) -> Run:
        return run([*LINEAGE, *arguments, "--store", store], folder)

    header, *lines = (workload / "round.csv").read_text().splitlines()
    for name, half in (("first", lines[::2]), ("second", lines[1::2])):
        (folder / f"{name}.csv").write_text("\n".join([header, *half]))
    lineage("first", "commit", workload / "v1.csv")
    lineage("first", "remote", "add", "origin", "shared")
    runs = {"first `push`, to a folder": lineage("first", "push")}
    runs["`clone`"] = run([*LINEAGE, "clone", "shared", "second"], folder)
    for name in ("first", "second"):
        lineage(name, "commit", f"{name}.csv")
    lineage("first", "push")
    runs["`pull` that merges two rounds of 5,000"] = lineage("second", "pull")
    row = lines[0].partition(",")[0]
    runs["`erase` of one row"] = lineage("second", "erase", row, "--reason", "asked", "--yes")
    lineage("second", "verify")
    return runs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    seconds, _ = floor(arguments.folder / "v1.csv", arguments.repeats)
    repeats = []
    for _ in range(arguments.repeats):
        with tempfile.TemporaryDirectory() as folder:
            repeats.append(once(arguments.folder.resolve(), Path(folder)))
    print(f"One floor: {seconds:.2f} s.\n")
    print_medians(repeats, seconds)


if __name__ == "__main__":
    main()
