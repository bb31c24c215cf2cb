"""Time `lineage leak` with its default options, beside MinHash libraries.

    python -m benchmarks.leaks ROUNDS FOLDER... [--peers rensa:default ...] [--doubled]

ROUNDS is the `rounds` workload, for the floor. Each FOLDER has rows.csv and corpus.csv. What should
be found is its planted.csv, or else whatever `--exhaustive` finds; lineage is then forced through
its buckets.
"""

import argparse
import csv
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks import measure

PEERS = [f"{peer}:{how}" for peer in ("rensa", "datasketch") for how in ("default", "tuned")]


def pairs_in(path: Path) -> set[tuple[str, str]]:
    with path.open(newline="", encoding="utf-8") as file:
        return {(line["id"], line["corpus_id"]) for line in csv.DictReader(file)}


def results(
    folder: Path, peers: list[str], doubled: bool, target: Path
) -> Iterator[tuple[str, float, measure.Run]]:
    """Each tool's name, the share of the pairs that it found, and its run."""
    rows, corpus, planted = (folder / f"{name}.csv" for name in ("rows", "corpus", "planted"))
    leak = [*measure.LINEAGE, "leak", rows, "--against", corpus, "-o", target]
    if planted.exists():
        expected = pairs_in(planted)
    else:
        run = measure.run([*leak, "--exhaustive"])
        expected = pairs_in(target)
        yield "lineage --exhaustive", 1.0, run
        leak.append("--no-exhaustive")
    commands = {"lineage": leak}
    if doubled:
        commands["lineage, corpus twice"] = [*leak, "--against", corpus]
    for peer in peers:
        script = [sys.executable, "-m", "benchmarks.minhash", *peer.split(":")]
        commands[peer.replace(":", ", ")] = [*script, rows, corpus, target]
    for name, command in commands.items():
        run = measure.run(command)
        yield name, len(expected & pairs_in(target)) / len(expected), run


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("rounds", type=Path)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=PEERS, help="default: all")
    parser.add_argument("--doubled", action="store_true", help="also give the corpus twice")
    arguments = parser.parse_args()
    floor, _ = measure.floor(arguments.rounds / "v1.csv")
    print(f"One floor is {floor:.2f} s.\n")
    print("| Work | Tool | Pairs found | Seconds | Floors | Memory |\n|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        for folder in arguments.folders:
            target = Path(scratch) / "pairs.csv"
            for name, found, run in results(folder, arguments.peers, arguments.doubled, target):
                print(
                    f"| {folder.name} | {name} | {found:.2%} | {run.seconds:.1f} "
                    f"| {run.seconds / floor:.1f} | {run.peak_bytes / 1e9:.2f} GB |",
                    flush=True,
                )


if __name__ == "__main__":
    main()
