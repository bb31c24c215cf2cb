"""Time `lineage import-git` on 200 revisions of a 5 MB file.

    python -m benchmarks.git_history ROUNDS [--revisions 200]

ROUNDS is the `rounds` workload, whose first rows make the file. Each revision relabels 100 rows,
edits the text of 5, removes 5 and adds 10.
"""

import csv
import io
import random
import subprocess
import tempfile
from itertools import islice
from pathlib import Path

from benchmarks import measure

_BYTES = 5_000_000


def make_history(v1: Path, folder: Path, revisions: int) -> None:
    subprocess.run(["git", "init", "-q", "-b", "main", folder], check=True)
    rng = random.Random(0)
    with (
        v1.open(newline="", encoding="utf-8") as file,
        subprocess.Popen(
            ["git", "fast-import", "--quiet"], cwd=folder, stdin=subprocess.PIPE
        ) as git,
    ):
        source, rows, size = csv.DictReader(file), [], 0
        while size < _BYTES:
            rows.append(next(source))
            size += sum(len(cell.encode()) + 1 for cell in rows[-1].values())
        labels = sorted({row["label"] for row in rows})
        for number in range(revisions):
            text = io.StringIO()
            writer = csv.DictWriter(text, source.fieldnames)
            writer.writeheader()
            writer.writerows(rows)
            data, when = text.getvalue().encode(), 1_600_000_000 + number * 86_400
            git.stdin.write(
                f"commit refs/heads/main\ncommitter ann{number % 5} <a@example.org> {when} +0000\n"
                f"data <<END\nRound {number}\nEND\n"
                f"M 644 inline data.csv\ndata {len(data)}\n".encode()
                + data
            )
            for row in rng.sample(rows, 100):
                row["label"] = rng.choice(labels)
            for row in rng.sample(rows, 5):
                row["text"] += " (edited)"
            for _ in range(5):
                rows.pop(rng.randrange(len(rows)))
            rows += islice(source, 10)
    subprocess.run(["git", "reset", "-q", "--hard"], cwd=folder, check=True)


if __name__ == "__main__":
    parser = measure.parser(__doc__, repeats=1)
    parser.add_argument("--revisions", type=int, default=200)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as repository:
        file = Path(repository, "data.csv")
        measure.apart(make_history, given.rounds / "v1.csv", file.parent, given.revisions)
        measure.report(
            given,
            lambda store: {
                name: measure.lineage(store, "import-git", file)
                for name in ("`import-git`", "again, with nothing new")
            },
        )
