"""Time `lineage aggregate` and its fits, beside crowd-kit.

    python -m benchmarks.aggregation ROUNDS [--data FOLDER] [--only PART ...]

ROUNDS is the `rounds` workload, for the floor. The votes are simulated. FOLDER is that of the
public datasets: its crowd/ gives the accuracy tables, and votes/carcinoma.csv the Bayesian fits.
"""

import json
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

import lineage
from benchmarks import measure
from benchmarks.crowds import crowd, drawn
from lineage.quality.aggregation.results import SURE
from lineage.quality.aggregation.settings import METHODS
from lineage.quality.methods import dawid_skene, glad
from lineage.quality.methods.ballots import Ballots

PARTS = ("command", "bayesian", "dawid-skene", "glad", "accuracy")
# A small crowd is drawn from again and again, up to about so many rows with gold.
ROWS_DRAWN, MOST_DRAWS = 2000, 20


def write_votes(path: Path) -> None:
    crowd(200_000, 2_000, 5)[0].sample(fraction=1, shuffle=True, seed=0).write_csv(path)


def commands(floor: float, data: Path | None, parts: list[str]) -> None:
    print("| Votes | Command | Seconds | Floors | Memory | R-hat |\n|---|---|---|---|---|---|")

    def timed(name: str, votes: Path, *variants: str) -> None:
        with tempfile.TemporaryDirectory() as folder:
            measure.lineage(Path(folder), "commit", votes)
            for words in variants:
                command = [*measure.LINEAGE, "aggregate", *words.split(), "--store", folder]
                run = measure.run([*command, "--json"], Path(folder))
                sampling = json.loads(run.output)["sampling"]
                r_hat = f"{sampling['r_hat']:.4f}" if sampling else ""
                print(
                    f"| {name} | `aggregate {words}` | {run.seconds:.1f} "
                    f"| {run.seconds / floor:.1f} | {run.peak_bytes / 1e9:.2f} GB | {r_hat} |",
                    flush=True,
                )

    if "command" in parts:
        with tempfile.TemporaryDirectory() as scratch:
            votes = Path(scratch) / "votes.csv"
            measure.apart(write_votes, votes)
            timed("1,000,000", votes, "-o labels.csv", "--commit")
    if "bayesian" in parts and data is not None:
        variants = (f"--bayesian --method {method}" for method in ("dawid-skene", "glad"))
        timed("carcinoma", data / "votes" / "carcinoma.csv", *variants)


def fits(method: str, votes: pl.DataFrame, truth: pl.DataFrame) -> None:
    """Each tool goes from its own kind of frame to labels, with its default settings."""
    from crowdkit.aggregation import GLAD, DawidSkene

    fit, peer = (glad.fit, GLAD) if method == "glad" else (dawid_skene.fit, DawidSkene)
    votes = votes.sample(fraction=1, shuffle=True, seed=0)
    theirs = votes.rename({"id": "task", "annotator": "worker"}).to_pandas()

    def by_lineage() -> pl.DataFrame:
        ballots = Ballots.of(votes)
        winners = fit(ballots).posteriors.argmax(axis=1)
        return pl.DataFrame({"id": ballots.ids, "label": ballots.classes.gather(winners)})

    def by_peer() -> pl.DataFrame:
        labels = peer().fit_predict(theirs)
        return pl.DataFrame({"id": labels.index.to_list(), "label": labels.to_list()})

    def timed(labels: Callable[[], pl.DataFrame]) -> tuple[float, float]:
        start = time.perf_counter()
        given = labels()
        return time.perf_counter() - start, given.join(
            truth, on=["id", "label"]
        ).height / truth.height

    (ours, accuracy), (peers, peers_accuracy) = timed(by_lineage), timed(by_peer)
    print(
        f"| {method} | {votes.height:,} | {truth['label'].n_unique()} | {ours:.2f} | {peers:.1f} "
        f"| {peers / ours:.0f} | {accuracy:.4f} | {peers_accuracy:.4f} |",
        flush=True,
    )


def accuracy(folder: Path, votes_a_row: int | None = None) -> None:
    """With all the votes, or so many drawn from each row's. A tie earns what a draw among the
    leaders would. Every crowd weighs the same, whatever its size."""
    names = sorted(path.name.removesuffix(".gold.csv") for path in folder.glob("*.gold.csv"))
    figures: dict[str, list[Any]] = {method: [] for method in METHODS}
    for name in names:
        votes, gold = (
            pl.read_csv(folder / f"{name}{end}.csv", infer_schema=False) for end in ("", ".gold")
        )
        draws = 1 if votes_a_row is None else min(MOST_DRAWS, -(-ROWS_DRAWN // gold.height))
        scored = [_scored(drawn(votes, votes_a_row, seed), gold) for seed in range(draws)]
        for method, of_crowds in figures.items():
            of_crowds.append(np.mean([each[method] for each in scored], axis=0))
    print(
        f"\n| {votes_a_row or 'All'} votes | {' | '.join(names)} | Mean | Confidence less accuracy "
        "| Without sign | Over 90% | Wrong of those |"
    )
    print("|---" * (len(names) + 6) + "|")
    for method, of_crowds in figures.items():
        right, confidence, sure, wrong = np.array(of_crowds).T
        gaps = 100 * (confidence - right)
        print(
            f"| {method} | {' | '.join(f'{share:.4f}' for share in right)} | {right.mean():.4f} "
            f"| {gaps.mean():+.1f} | {np.abs(gaps).mean():.1f} | {sure.mean():.0%} "
            f"| {wrong.sum() / sure.sum():.1%} |"
        )
        if method == "auto":
            print(f"| confidence less accuracy | {' | '.join(f'{gap:+.1f}' for gap in gaps)} |")


def _scored(votes: pl.DataFrame, gold: pl.DataFrame) -> dict[str, list[float]]:
    """By method: accuracy, mean confidence, and the shares of rows sure, and sure but wrong."""
    scores = {}
    with tempfile.TemporaryDirectory() as scratch:
        store = lineage.open(scratch)
        store.commit(votes)
        for method in METHODS:
            result = store.aggregate(method=method)
            rows = gold.join(result.table.drop("label"), on="id")
            chances = rows.select(f"p_{name}" for name in result.classes).to_numpy()
            leads = chances > chances.max(axis=1, keepdims=True) - 1e-7
            is_gold = rows["label"].to_numpy()[:, None] == np.array(result.classes)
            right = (leads & is_gold).sum(axis=1) / leads.sum(axis=1)
            confidence = rows["confidence"].to_numpy()
            sure = confidence > SURE
            scores[method] = [each.mean() for each in (right, confidence, sure, sure * (1 - right))]
    return scores


def main() -> None:
    parser = measure.parser(__doc__, repeats=None)
    parser.add_argument("--data", type=Path, metavar="FOLDER")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS, help="default: all")
    arguments = parser.parse_args()
    parts = list(arguments.only)
    # First, while this process is small: a child's peak memory is at least its parent's.
    if {"command", "bayesian"} & set(parts):
        commands(measure.announced_floor(arguments), arguments.data, parts)
    if {"dawid-skene", "glad"} & set(parts):
        print(
            "\n| Fit | Votes | Classes | Seconds | crowd-kit's | Times faster | Accuracy "
            "| crowd-kit's |\n|---|---|---|---|---|---|---|---|"
        )
    if "dawid-skene" in parts:
        fits("dawid-skene", *crowd(200_000, 1_000, 2))
        fits("dawid-skene", *crowd(200_000, 2_000, 5))
    if "glad" in parts:
        fits("glad", *crowd(20_000, 200, 2))
    if "accuracy" in parts and arguments.data is not None:
        accuracy(arguments.data / "crowd")
        accuracy(arguments.data / "crowd", votes_a_row=3)


if __name__ == "__main__":
    main()
