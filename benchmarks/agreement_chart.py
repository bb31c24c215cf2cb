"""Time the agreement chart of the History page, on a service that has not drawn it before.

python -m benchmarks.agreement_chart ROUNDS

The store is v1.csv and then sixteen rounds, in each of which three of fifty annotators vote on
25,000 rows: 1,200,000 votes in all.
"""

import tempfile
from pathlib import Path

import httpx

from benchmarks import measure
from benchmarks.service import LABELS, row_id, serving, timed

ROUNDS, ROUND_ROWS, ANNOTATORS, VOTERS = 16, 25_000, 50, 3


def build(workload: Path, store: Path) -> None:
    import numpy as np
    import polars as pl

    import lineage

    store.mkdir(parents=True)
    repository, rng = lineage.open(store, author="lead"), np.random.default_rng(0)
    rows = repository.commit(workload / "v1.csv").rows
    for _ in range(ROUNDS):
        chosen = rng.choice(rows, min(rows, ROUND_ROWS), replace=False).repeat(VOTERS)
        voters = (chosen + rng.integers(ANNOTATORS) + np.arange(len(chosen)) % VOTERS) % ANNOTATORS
        guesses = rng.integers(len(LABELS), size=len(chosen))
        labels = np.where(rng.random(len(chosen)) < 0.7, chosen % len(LABELS), guesses)
        votes = {
            "id": [row_id(each) for each in chosen],
            "annotator": [f"ann{each}" for each in voters],
            "label": [LABELS[each] for each in labels],
        }
        repository.commit(pl.DataFrame(votes))


def main() -> None:
    parser = measure.parser(__doc__, repeats=None)
    parser.add_argument("--keep", type=Path, help="keep the built store here, and reuse it")
    arguments = parser.parse_args()
    unit = measure.announced_floor(arguments)
    with tempfile.TemporaryDirectory() as folder:
        store = arguments.keep or Path(folder) / "store"
        if not store.exists():
            measure.apart(build, arguments.rounds, store)
        print("| Page | Floors |\n|---|--:|")
        with (
            serving(store) as url,
            httpx.Client(base_url=url, timeout=300, trust_env=False) as client,
        ):
            for name, address in (
                ("History", "/"),
                ("its agreement chart", "/agreement-over-time"),
                ("the chart again", "/agreement-over-time"),
            ):
                print(f"| {name} | {timed(client, address) / unit:.2f} |")


if __name__ == "__main__":
    main()
