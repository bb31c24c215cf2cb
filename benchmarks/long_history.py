"""Compare whole commands after 1,000 commits with the same after 10, and print a Markdown table.

python -m benchmarks.long_history FOLDER [--rows 10000] [--commits 1000] [--keep STORES]

FOLDER holds the `rounds` workload, whose v1.csv gives the first version. Each later one is a round
of 300 votes. Every fifth is a round of labels instead, with 20 new rows and 10 edited texts.
"""

import shutil
import statistics
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from random import Random

from benchmarks import measure
from benchmarks.measure import LINEAGE, folder_bytes, run

_FEW = 10
_ROUND, _ADDED, _EDITED = 300, 20, 10
_CLASSES = ("pos", "neg", "neu")


def write_round(path: Path, number: int, rows: int) -> None:
    rng = Random(number)
    ids = [f"r{row:08d}" for row in rng.sample(range(rows), _ROUND)]
    if number % 5:
        lines = [f"{id},{rng.choice(_CLASSES)},ann{rng.randrange(12)}" for id in ids]
        path.write_text("\n".join(["id,label,annotator", *lines]))
        return
    written = [*ids[:_EDITED], *(f"n{number}-{row}" for row in range(_ADDED))]
    texts = {id: " ".join(f"w{rng.randrange(5000)}" for _ in range(50)) for id in written}
    lines = [f"{id},{texts.get(id, '')},{rng.choice(_CLASSES)}" for id in {*ids, *texts}]
    path.write_text("\n".join(["id,text,label", *sorted(lines)]))


def grow(store: Path, workload: Path, rows: int, commits: int) -> None:
    """Commit until the store has this many versions."""
    import polars as pl

    import lineage

    repository, file = lineage.open(store), store.with_suffix(".csv")
    if not store.exists():
        repository.commit(pl.read_csv(workload / "v1.csv", n_rows=rows, infer_schema=False))
    for number in range(len(repository.log()) + 1, commits + 1):
        write_round(file, number, rows)
        # Random texts and labels look like another dataset's, or like an outdated copy.
        repository.commit(file, guideline=f"g{1 + number // 100}", update_text=True, base="HEAD")


def once(store: Path, rows: int) -> dict[str, float]:
    """Each command's seconds. The commit goes to a copy, so every repeat finds the same store."""
    commands = {
        "`diff HEAD~1`": ("diff", "HEAD~1"),
        "`diff v1 HEAD`": ("diff", "v1", "HEAD"),
        "`blame ID`": ("blame", "r00000007"),
        "`sql`, rows by label": ("sql", "SELECT label, count(*) FROM dataset GROUP BY 1"),
    }
    seconds = {
        name: run([*LINEAGE, *words, "--store", store]).seconds for name, words in commands.items()
    }
    with tempfile.TemporaryDirectory() as folder:
        copy, file = Path(folder) / "copy", Path(folder) / "round.csv"
        shutil.copytree(store, copy)
        write_round(file, 1, rows)
        return {"`commit`": run([*LINEAGE, "commit", file, "--store", copy]).seconds} | seconds


def compare(folder: Path, workload: Path, rows: int, commits: int, repeats: int) -> None:
    short, long = (folder / f"{rows}-rows-{count}-commits" for count in (_FEW, commits))
    with ProcessPoolExecutor(1) as apart:
        apart.submit(grow, short, workload, rows, _FEW).result()
        apart.submit(grow, long, workload, rows, commits).result()
    pairs = [(once(short, rows), once(long, rows)) for _ in range(repeats)]
    print(
        f"| {rows:,} rows | After {_FEW} commits | After {commits:,} | Ratio |\n|---|--:|--:|--:|"
    )
    for name in pairs[0][0]:
        few, many = (statistics.median(pair[side][name] for pair in pairs) for side in (0, 1))
        print(f"| {name} | {few:.2f} s | {many:.2f} s | {many / few:.2f} |")
    cache, whole = folder_bytes(long / ".lineage" / "cache"), folder_bytes(long)
    print(f"\nThe cache takes {cache / 1e6:.1f} MB of the store's {whole / 1e6:.0f} MB.")


def main() -> None:
    parser = measure.parser(__doc__, repeats=5)
    parser.add_argument("--rows", type=int, default=10_000, help="at most those of v1.csv")
    parser.add_argument("--commits", type=int, default=1000)
    parser.add_argument("--keep", type=Path, help="a folder that keeps the stores for another run")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        stores = given.keep or Path(scratch)
        compare(stores, given.rounds, given.rows, given.commits, given.repeats)


if __name__ == "__main__":
    main()
