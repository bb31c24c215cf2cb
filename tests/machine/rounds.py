"""Random files to commit, on so few rows and values that they keep meeting."""

from pathlib import Path

import polars as pl

from tests.machine.driver import Given
from tests.plain_model.labels import ABSTAIN

IDS = ["1", "007", "a b", "行", "5", "6"]
TEXTS = ["good", "bad ", "খুব ভালো", 'two\nlines, "quoted"']
LABELS = ["pos", "pos", "neg", "neg", "neu", ABSTAIN, None]
ANNOTATORS = ["a", "b", "c", "bot"]
NOTES = ["x", "x", "y", "z"]
PREFERENCES = [None, None, "file", "store"]
KINDS = ["rows", "rows", "labels", "votes", "votes", "timed", "bot", "decisions"]


def random_round(m, kind):
    """The lines of a file, and the options to commit it with."""
    rng, stored = m.rng, m.store.head.table(m.store.erased) if m.store.head else {}
    kind = kind if stored else "rows"
    with_text = kind == "rows" or m.chance(0.3)
    options = {
        "guideline": rng.choice([None, "g1", "g2", "g3"]),
        "confirm": m.chance(0.1),
        "snapshot": with_text and m.chance(0.3),
        "adjudicate": kind == "decisions",
        "update_text": with_text and m.chance(0.15),
        "annotator_kind": rng.choice(["model", "model", "person"]) if kind == "bot" else None,
    }
    if stored and kind != "bot" and not options["snapshot"] and m.chance(0.2):
        options |= {"base": m.some_version(), "prefer": rng.choice(PREFERENCES)}
    pool = IDS if with_text else sorted(stored)
    least = len(pool) - 2 if options["snapshot"] or not stored else 1
    lines = []
    for id in rng.sample(pool, rng.randint(least, len(pool))):
        line = {"id": id}
        if with_text:
            keeps = id in stored and m.chance(0.75)
            line["text"] = stored[id]["text"] if keeps else f"{id}: {rng.choice(TEXTS)}"
        if kind == "rows":
            line["note"] = rng.choice([*NOTES, None])
        for _ in range(rng.randint(1, 3) if kind in ("votes", "timed") else 1):
            vote = {"annotator": rng.choice(ANNOTATORS)} if kind in ("votes", "timed") else {}
            vote |= {"annotator": "bot"} if kind == "bot" else {}
            vote |= {"time": rng.randint(1, 3)} if kind == "timed" else {}
            lines.append(line | vote | {"label": rng.choice(LABELS)})
    rng.shuffle(lines)
    return lines, options


def as_file(lines):
    """Each has a name of its own, so that none is an earlier one edited."""
    name = f"round{len(list(Path().glob('round*.csv')))}.csv"
    dated = [x | ({"time": f"2020-01-0{x['time']}"} if "time" in x else {}) for x in lines]
    pl.DataFrame(dated, schema=dict.fromkeys(lines[0], pl.String)).write_csv(name)
    return Given(name, lines)
