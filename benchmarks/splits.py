"""Time `lineage split` on 1,000,000 rows, apart from its search for near-duplicates.

    python -m benchmarks.splits ROUNDS [--search]

ROUNDS is the `rounds` workload. With `--threshold 0` a split does everything but that search: it
reads and normalizes the texts, joins equal ones, deals the rows and commits. Reading and joining
texts is also the start of any search for duplicates, and is timed by itself. --search adds a split
with the default threshold.
"""

import sys
from dataclasses import replace
from functools import partial
from pathlib import Path

from benchmarks import measure

_EQUAL_TEXTS = """
from lineage.history.read.timeline import Timeline
from lineage.release.splits.duplicates import find_duplicates
from lineage.store.store import Store
catalog = Store.locate(None).catalog()
find_duplicates(catalog, catalog.commits[-1], Timeline.of(catalog).rows()["id"].sort(), 0)
"""


def once(rounds: Path, search: bool, folder: Path) -> dict[str, measure.Run]:
    def split(*words: object) -> measure.Run:
        run = measure.run([*measure.LINEAGE, "split", "--folds", 5, *words], folder)
        max((folder / ".lineage/manifests").iterdir()).unlink()
        return run

    measure.run([*measure.LINEAGE, "commit", rounds / "v1.csv"], folder)
    equal = measure.run([sys.executable, "-c", _EQUAL_TEXTS], folder)
    whole = split("--threshold", 0)
    return {
        "finding equal texts": equal,
        "`split --threshold 0`": whole,
        "so, beyond the search": replace(whole, seconds=whole.seconds - equal.seconds),
        **({"`split`": split()} if search else {}),
    }


if __name__ == "__main__":
    parser = measure.parser(__doc__)
    parser.add_argument("--search", action="store_true", help="also search for near-duplicates")
    given = parser.parse_args()
    measure.report(given, partial(once, given.rounds, given.search))
