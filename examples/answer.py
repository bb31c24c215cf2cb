"""Stands in for the annotators of project.sh: fills in each sheet that is named.

A sheet is named after its annotator, whose labels are taken from round1.csv and round2.csv.
"""

import csv
import sys
from pathlib import Path


def lines_of(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


here = Path(__file__).parent
texts = {line["id"]: line["text"] for line in lines_of(here / "reviews.csv")}
for sheet in map(Path, sys.argv[1:]):
    rounds = ["round1.csv"] if sheet.parent.name == "pilot" else ["round1.csv", "round2.csv"]
    votes = (line for name in rounds for line in lines_of(here / name))
    labels = {texts[vote["id"]]: vote["label"] for vote in votes if vote["annotator"] == sheet.stem}
    lines = [line | {"label": labels[line["text"]]} for line in lines_of(sheet)]
    with sheet.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(lines[0]))
        writer.writeheader()
        writer.writerows(lines)
