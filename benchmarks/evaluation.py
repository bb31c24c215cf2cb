"""Time `eval` and `stats` on the `rounds` workload's rows, and print a Markdown table.

python -m benchmarks.evaluation FOLDER

Each row gets a fractional label and nine fractional identity columns. The scores, all different,
come in a CSV file in another order than the version's.
"""

import argparse
import json
import statistics
import sys
import tempfile
from pathlib import Path

from benchmarks.measure import LINEAGE, floor, run

IDENTITIES = [f"identity_{number}" for number in range(9)]


def generate(v1_csv: Path, folder: Path) -> float:
    """Writes the dataset and the scores, and returns their AUC by the rank-sum formula."""
    import numpy as np
    import polars as pl

    rows = pl.read_csv(v1_csv, infer_schema=False).select("id", "text")
    random, count = np.random.default_rng(0), rows.height

    def shares(mentioned: float) -> np.ndarray:
        return (random.random(count) < mentioned) * random.integers(1, 7, count) / 6

    target = shares(0.3)
    scores = 1 / (1 + np.exp(2 - 4 * target + random.normal(size=count)))
    identities = {name: shares(0.1) for name in IDENTITIES}
    rows.with_columns(target=target, **identities).write_parquet(folder / "dataset.parquet")
    predictions = rows.select("id", prediction=scores)
    predictions[random.permutation(count)].write_csv(folder / "scores.csv")
    ranks = pl.Series(scores).rank().to_numpy()[target >= 0.5]
    return float((ranks.mean() - (len(ranks) + 1) / 2) / (count - len(ranks)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--generate", type=Path, metavar="FOLDER", help="only write the inputs")
    arguments = parser.parse_args()
    if arguments.generate:
        print(generate(arguments.folder / "v1.csv", arguments.generate))
        return

    seconds, _ = floor(arguments.folder / "v1.csv", arguments.repeats)
    print(f"One floor: {seconds:.2f} s.\n")
    print("| Command | Floors | Seconds | Peak memory |\n|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as name:
        folder, by = Path(name), ("--by", ",".join(IDENTITIES))
        itself = [sys.executable, "-m", "benchmarks.evaluation", arguments.folder]
        auc = float(run([*itself, "--generate", folder]).output)
        run([*LINEAGE, "commit", folder / "dataset.parquet", "--store", folder])
        commands = {
            "`eval`, nine subgroups": ("eval", folder / "scores.csv", *by, "--resamples", 0),
            "`stats`, nine subgroups": ("stats", *by),
        }
        for title, words in commands.items():
            command = [*LINEAGE, *words, "--json", "--store", folder]
            runs = [run(command) for _ in range(arguments.repeats)]
            result = json.loads(runs[0].output)
            wrong_auc = words[0] == "eval" and abs(result["metrics"]["auc"] - auc) > 1e-9
            if wrong_auc or len(result["subgroups"]) != len(IDENTITIES):
                raise SystemExit(f"wrong result: {result}")
            median = statistics.median(each.seconds for each in runs)
            peak = max(each.peak_bytes for each in runs)
            print(f"| {title} | {median / seconds:.2f} | {median:.2f} | {peak / 1e6:,.0f} MB |")


if __name__ == "__main__":
    main()
