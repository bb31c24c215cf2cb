"""Time `lineage leak` with its default options, beside MinHash libraries.

    python -m benchmarks.leaks ROUNDS FOLDER... [--peers rensa:default ...] [--limit 60] [--doubled]

ROUNDS is the `rounds` workload, for the floor. Each FOLDER has rows.csv and corpus.csv. What should
be found is its planted.csv, or else whatever `--exhaustive` finds; lineage is then forced through
its buckets.

A peer indexes all the rows, and is then cut off after --limit seconds of the corpus. Its share of
the pairs is then that of the part it reached, and its time for the whole is projected.
"""

import argparse
import csv
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from benchmarks import measure

PEERS = [f"{peer}:{how}" for peer in ("rensa", "datasketch") for how in ("default", "tuned")]


def pairs_in(path: Path) -> set[tuple[str, str]]:
    with path.open(newline="", encoding="utf-8") as file:
        return {(line["id"], line["corpus_id"]) for line in csv.DictReader(file)}


@dataclass(frozen=True)
class Result:
    """`seconds` are for the whole corpus, and projected if the run `reached` only a share of it."""

    tool: str
    found: str
    seconds: float
    run: measure.Run
    reached: float = 1


def share_found(expected: set[tuple[str, str]], target: Path) -> str:
    return f"{len(expected & pairs_in(target)) / len(expected):.2%}" if expected else "none to find"


def peer_result(
    peer: str, folder: Path, limit: float, expected: set[tuple[str, str]], target: Path
) -> Result:
    script = [sys.executable, "-m", "benchmarks.minhash", *peer.split(":")]
    run = measure.run([*script, folder / "rows.csv", folder / "corpus.csv", target, limit])
    reached, streaming = map(float, run.output.split())
    wanted, passed, total = {corpus_id for _, corpus_id in expected}, set(), 0
    with (folder / "corpus.csv").open(newline="", encoding="utf-8") as file:
        for total, line in enumerate(csv.DictReader(file), 1):
            if total <= reached and line["id"] in wanted:
                passed.add(line["id"])
    found = share_found({pair for pair in expected if pair[1] in passed}, target)
    seconds = run.seconds + streaming * (total / reached - 1)
    return Result(peer.replace(":", ", "), found, seconds, run, reached / total)


def results(folder: Path, arguments: argparse.Namespace, target: Path) -> Iterator[Result]:
    rows, corpus, planted = (folder / f"{name}.csv" for name in ("rows", "corpus", "planted"))
    leak = [*measure.LINEAGE, "leak", rows, "--against", corpus, "-o", target]
    if planted.exists():
        expected = pairs_in(planted)
    else:
        run = measure.run([*leak, "--exhaustive"])
        expected = pairs_in(target)
        yield Result("lineage --exhaustive", share_found(expected, target), run.seconds, run)
        leak.append("--no-exhaustive")
    commands = {"lineage": leak}
    if arguments.doubled:
        commands["lineage, corpus twice"] = [*leak, "--against", corpus]
    for name, command in commands.items():
        run = measure.run(command)
        yield Result(name, share_found(expected, target), run.seconds, run)
    for peer in arguments.peers:
        yield peer_result(peer, folder, arguments.limit, expected, target)


def main() -> None:
    parser = measure.parser(__doc__, repeats=None)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=PEERS, help="default: all")
    parser.add_argument("--limit", type=float, default=60, help="a peer's seconds for the corpus")
    parser.add_argument("--doubled", action="store_true", help="also give the corpus twice")
    arguments = parser.parse_args()
    floor = measure.announced_floor(arguments)
    print("| Work | Tool | Pairs found | Seconds | Floors | CPU seconds | Memory | |")
    print("|---" * 8 + "|")
    with tempfile.TemporaryDirectory() as scratch:
        for folder in arguments.folders:
            for each in results(folder, arguments, Path(scratch) / "pairs.csv"):
                cut = f"cut off after {each.run.seconds:.0f} s, at {each.reached:.1%} of the corpus"
                print(
                    f"| {folder.name} | {each.tool} | {each.found} | {each.seconds:.1f} "
                    f"| {each.seconds / floor:.1f} | {each.run.cpu_seconds:.1f} "
                    f"| {each.run.peak_bytes / 1e9:.2f} GB "
                    f"| {f'{cut}; time projected' if each.reached < 1 else ''} |",
                    flush=True,
                )


if __name__ == "__main__":
    main()
