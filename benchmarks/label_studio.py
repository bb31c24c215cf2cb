"""Committing a Label Studio export of 200,000 tasks: at most 4 floors and 2 GB.

    python -m benchmarks.label_studio ROUNDS_FOLDER

The tasks are the first rows of the `rounds` workload, with every field that Label Studio exports.
"""

import argparse
import csv
import json
import random
import statistics
import sys
import tempfile
import uuid
from itertools import islice
from pathlib import Path

from benchmarks.measure import LINEAGE, floor, run

MOST_FLOORS, MOST_BYTES = 4, 2e9


def annotation(rng: random.Random, number: int, task: int, annotator: int, label: str) -> dict:
    time = f"2025-03-{rng.randint(1, 28):02}T{rng.randint(0, 23):02}:05:09.{number % 10**6:06}Z"
    result = {
        "value": {"choices": [label]},
        "id": f"{rng.getrandbits(40):010x}",
        "from_name": "sentiment",
        "to_name": "text",
        "type": "choices",
        "origin": "manual",
    }
    return {
        "id": number,
        "completed_by": annotator,
        "result": [result],
        "was_cancelled": rng.random() < 0.02,
        "ground_truth": False,
        "created_at": time,
        "updated_at": time,
        "draft_created_at": None,
        "lead_time": round(rng.uniform(2, 60), 3),
        "prediction": {},
        "result_count": 1,
        "unique_id": str(uuid.UUID(int=rng.getrandbits(128))),
        "import_id": None,
        "last_action": None,
        "task": task,
        "project": 1,
        "updated_by": annotator,
        "parent_prediction": None,
        "parent_annotation": None,
        "last_created_by": None,
    }


def write_export(v1_csv: Path, target: Path, tasks: int, annotators: int) -> int:
    """Returns the number of votes."""
    rng, votes = random.Random(0), 0
    with v1_csv.open(newline="", encoding="utf-8") as source, target.open("w") as export:
        for number, row in enumerate(islice(csv.DictReader(source), tasks), 1):
            annotations = [
                annotation(rng, number * annotators + n, number, who, label)
                for n, who in enumerate(rng.sample(range(1, 21), annotators))
                for label in [row["label"] if rng.random() < 0.85 else "other"]
            ]
            cancelled = sum(each["was_cancelled"] for each in annotations)
            votes += annotators - cancelled
            task = {
                "id": number,
                "annotations": annotations,
                "file_upload": "0a1b2c3d-reviews.csv",
                "drafts": [],
                "predictions": [],
                "data": {"id": row["id"], "text": row["text"]},
                "meta": {},
                "created_at": "2025-02-28T09:00:00.000000Z",
                "updated_at": annotations[-1]["updated_at"],
                "inner_id": number,
                "total_annotations": annotators - cancelled,
                "cancelled_annotations": cancelled,
                "total_predictions": 0,
                "comment_count": 0,
                "unresolved_comment_count": 0,
                "last_comment_updated_at": None,
                "project": 1,
                "updated_by": 1,
                "comment_authors": [],
            }
            export.write(("," if number > 1 else "[") + json.dumps(task, separators=(",", ":")))
        export.write("]")
    return votes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("rounds", type=Path, help="the folder of the rounds workload")
    parser.add_argument("--tasks", type=int, default=200_000)
    parser.add_argument("--annotators", type=int, default=1, help="annotations a task")
    parser.add_argument("--repeats", type=int, default=3)
    given = parser.parse_args()
    v1_csv = given.rounds.resolve() / "v1.csv"
    with tempfile.TemporaryDirectory() as scratch:
        export = Path(scratch) / "export.json"
        votes = write_export(v1_csv, export, given.tasks, given.annotators)
        megabytes = export.stat().st_size / 1e6
        one_floor, _ = floor(v1_csv, given.repeats)
        runs = [
            run([*LINEAGE, "commit", export, "--store", Path(scratch) / f"store{n}", "--json"])
            for n in range(given.repeats)
        ]
    result = json.loads(runs[0].output)
    if (result["rows"], result["votes"]) != (given.tasks, votes):
        sys.exit(f"expected {given.tasks} rows and {votes} votes, not {result}")
    seconds = statistics.median(each.seconds for each in runs)
    peak = max(each.peak_bytes for each in runs)
    print(f"{given.tasks:,} tasks, {votes:,} votes, {megabytes:.0f} MB; floor {one_floor:.2f} s")
    print(f"commit: {seconds:.2f} s, {seconds / one_floor:.2f} floors (target {MOST_FLOORS})")
    print(f"memory: {peak / 1e9:.2f} GB (target {MOST_BYTES / 1e9:.0f})")


if __name__ == "__main__":
    main()
