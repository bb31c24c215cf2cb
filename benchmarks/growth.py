"""How work grows with a store's attributes, tasks and votes, in CPU seconds and peak memory.

python -m benchmarks.growth
"""

import compileall
import json
import random
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path

from benchmarks.measure import Run, lineage

LABELS = ("pos", "neg", "neutral")
ATTRIBUTES = (200, 2_000)
TASKS = (20, 40)
VOTED_ROWS, VOTES_A_ROW = 300_000, 5


def written(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> Path:
    with path.open("w") as file:
        file.write(",".join(header) + "\n")
        file.writelines(",".join(map(str, row)) + "\n" for row in rows)
    return path


def texts(path: Path, rows: int, columns: Sequence[str], cells: Sequence[object]) -> Path:
    rng = random.Random(0)
    lines = (
        (f"r{n}", f"this is text number {n}", *rng.choices(cells, k=len(columns)))
        for n in range(rows)
    )
    return written(path, ("id", "text", *columns), lines)


def commit_votes(store: Path, rows: int, each: int, team: str) -> Run:
    rng = random.Random(team)
    lines = (
        (f"r{n}", f"{team}{voter}", rng.choice(LABELS))
        for n in range(rows)
        for voter in rng.sample(range(50), each)
    )
    file = written(store.with_suffix(".votes.csv"), ("id", "annotator", "label"), lines)
    done = lineage(store, "commit", file, "--json")
    if json.loads(done.output)["votes"] != rows * each:
        raise SystemExit(f"wrong result: {done.output}")
    return done


def wide(folder: Path, attributes: int) -> tuple[Run, Run]:
    """A round of 400 votes on 500 rows, and its merge with another."""
    store, names = folder / f"wide{attributes}", [f"a{n}" for n in range(attributes)]
    lineage(store, "commit", texts(folder / "wide.csv", 500, names, range(100)))
    lineage(store, "branch", "other")
    voted = commit_votes(store, 200, 2, "ann")
    lineage(store, "switch", "other")
    commit_votes(store, 200, 2, "crowd")
    return voted, lineage(store, "merge", "main")


def card(folder: Path, tasks: int) -> Run:
    store, names = folder / f"tasks{tasks}", [f"t{n}" for n in range(tasks)]
    file = texts(folder / "tasks.csv", 5_000, names, LABELS)
    lineage(store, "commit", file, *(f"--label={name}" for name in names))
    return lineage(store, "card")


def many_votes(folder: Path) -> tuple[Run, Run]:
    """Two files of votes on the same rows. The second is compared with the first."""
    store = folder / "votes"
    lineage(store, "commit", texts(folder / "rows.csv", VOTED_ROWS, (), ()))
    first = commit_votes(store, VOTED_ROWS, VOTES_A_ROW, "crowd")
    return first, commit_votes(store, VOTED_ROWS, VOTES_A_ROW, "team")


def report(work: str, *runs: Run) -> None:
    seconds = " and ".join(f"{each.cpu_seconds:.2f}" for each in runs)
    times = f"{runs[-1].cpu_seconds / runs[0].cpu_seconds:.1f}" if runs[1:] else ""
    print(f"| {work} | {seconds} | {times} | {runs[-1].peak_bytes / 1e6:,.0f} MB |", flush=True)


def main() -> None:
    compileall.compile_dir(Path(__file__).parent.parent / "lineage", quiet=1)
    print("| Work | CPU seconds | Times as long | Peak memory |\n|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as name:
        folder, widths = Path(name), "{:,} and {:,} attributes".format(*ATTRIBUTES)
        rounds, merges = zip(*(wide(folder, count) for count in ATTRIBUTES), strict=True)
        report(f"a round of votes, {widths}", *rounds)
        report(f"a merge, {widths}", *merges)
        report("`card`, {} and {} tasks".format(*TASKS), *(card(folder, count) for count in TASKS))
        first, second = many_votes(folder)
        report(f"commit of {VOTED_ROWS * VOTES_A_ROW:,} votes", first)
        report("as many again, on the same rows", second)


if __name__ == "__main__":
    main()
