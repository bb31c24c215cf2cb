"""Score and time `lineage aggregate` on spans, beside a majority by span.

    python -m benchmarks.spans [--data FOLDER] [--rounds ROUNDS]

FOLDER is that of the public datasets: its spans/ adds real crowds to the simulated ones. ROUNDS is
the `rounds` workload, for the floor. The gold never enters the store.
"""

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from benchmarks import measure
from benchmarks.span_crowds import SHAPES, crowd
from lineage.model.columns import Task
from lineage.model.kinds.base import canonical_labels
from lineage.quality.aggregation.results import SURE
from lineage.quality.spans.weighing import spans_of

_SPAN = ["id", "start", "end", "label"]


def crowds(data: Path | None) -> Iterator[tuple[str, pl.DataFrame, pl.DataFrame]]:
    for gold in sorted(data.glob("spans/*.gold.parquet")) if data else ():
        name = gold.name.removesuffix(".gold.parquet")
        yield name, pl.read_parquet(gold), pl.read_parquet(gold.with_name(f"{name}.parquet"))
    for name, shape in SHAPES.items():
        yield name, *crowd(shape)


def found_in(labels: pl.DataFrame) -> pl.DataFrame:
    canonical = canonical_labels(labels["label"], Task(kind="spans"))
    return spans_of(labels.select("id", canonical)).select(_SPAN)


def f1(found: pl.DataFrame, truth: pl.DataFrame) -> float:
    return 200 * found.join(truth, on=_SPAN).height / (found.height + truth.height)


def right_among_sure(table: pl.DataFrame, truth: pl.DataFrame) -> float:
    lists = table["p_spans"].str.json_decode(pl.List(pl.Float64))
    sure = found_in(table).filter(lists.explode().drop_nulls() >= SURE)
    return sure.join(truth, on=_SPAN).height / sure.height


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path)
    parser.add_argument("--rounds", type=Path)
    given = parser.parse_args()
    floor = given.rounds and measure.floor(given.rounds / "v1.csv")[0]
    print("| Crowd | Majority | `auto` | Right over 90% | CPU seconds | Floors |")
    print("|---|--:|--:|--:|--:|--:|")
    for name, rows, votes in crowds(given.data):
        with tempfile.TemporaryDirectory() as temporary:
            folder = Path(temporary)
            file = folder / "rows.parquet"
            for table in (rows.select("id", "text"), votes):
                table.write_parquet(file)
                measure.lineage(folder, "commit", file)
            scores, truth = [], found_in(rows)
            for method in ("majority", "auto"):
                run = measure.lineage(folder, "aggregate", "--method", method, "-o", file)
                scores.append(f"{f1(found_in(pl.read_parquet(file)), truth):.1f}")
            scores.append(f"{right_among_sure(pl.read_parquet(file), truth):.0%}")
        floors = f"{run.seconds / floor:.1f}" if floor else ""
        print(f"| {name} | {' | '.join(scores)} | {run.cpu_seconds:.1f} | {floors} |", flush=True)


if __name__ == "__main__":
    main()
