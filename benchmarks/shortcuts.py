"""Time `shortcuts` on the `rounds` workload, and count its false alarms on noise.

python -m benchmarks.shortcuts ROUNDS [--sets 400]

A set of noise has 400 rows, with three random attributes and texts of random lengths. Its labels
are balanced, 2% rare or Cauchy, and --sets says how many there are of each.
"""

import json
import tempfile

from benchmarks import measure

_ROWS = 400


def false_alarms(sets: int) -> int:
    import numpy as np
    import polars as pl

    import lineage

    random, alarms = np.random.default_rng(0), 0
    with tempfile.TemporaryDirectory() as folder:
        for _ in range(sets):
            rare = (random.permutation(_ROWS) < _ROWS // 50).astype(int)
            for labels in (random.integers(3, size=_ROWS), rare, random.standard_cauchy(_ROWS)):
                texts = ["word " * words for words in random.integers(1, 50, _ROWS)]
                noise = {f"of_{n}": random.integers(n, size=_ROWS) for n in (2, 12, 100)}
                rows = pl.DataFrame({"id": range(_ROWS), "text": texts, "label": labels, **noise})
                alarms += bool(lineage.open(folder).shortcuts(rows).shortcuts)
    return alarms


def main() -> None:
    parser = measure.parser(__doc__, repeats=None)
    parser.add_argument("--sets", type=int, default=400)
    given = parser.parse_args()
    floor = measure.announced_floor(given)
    run = measure.run([*measure.LINEAGE, "shortcuts", given.rounds / "v1.csv", "--json"])
    features = len(json.loads(run.output)["predictors"])
    measure.print_medians([{f"`shortcuts`, {features} features": run}], floor)
    print(f"\n{false_alarms(given.sets)} false alarms in {3 * given.sets:,} sets of noise.")


if __name__ == "__main__":
    main()
