"""Write a workload of reports made from one form, with other names and numbers.

    python -m benchmarks.reports FOLDER

Their rare grams are just those that differ, and their distances crowd around the threshold.
"""

import csv
import random
import sys
from pathlib import Path

_SYLLABLES = [c + v for c in "bcdfgklmnprstvw" for v in ("a", "e", "i", "o", "u", "an", "er", "ol")]
_SIZES = {"rows": 2_000, "corpus": 10_000}


def report(chance: random.Random) -> str:
    def name() -> str:
        words = ("".join(chance.choices(_SYLLABLES, k=3)) for _ in range(chance.randint(1, 3)))
        return " ".join(words).title()

    def amounts() -> str:
        return " vs ".join(f"{chance.randint(1, 10 ** chance.randint(4, 9)):,}" for _ in "12")

    quarter = chance.choice(["first", "second", "third", "fourth"])
    year = f" Year net {amounts()}, sales {amounts()}." if chance.random() < 0.5 else ""
    return (
        f"{name()} reports {quarter} quarter. Net {amounts()}, sales {amounts()}.{year} "
        f"Chairman {name()} expects a better year."
    )


def main(folder: Path) -> None:
    chance = random.Random(0)
    folder.mkdir(parents=True, exist_ok=True)
    for name, count in _SIZES.items():
        with (folder / f"{name}.csv").open("w", newline="") as file:
            lines = ((f"{name}-{number}", report(chance)) for number in range(count))
            csv.writer(file).writerows([("id", "text"), *lines])


if __name__ == "__main__":
    main(Path(sys.argv[1]))
