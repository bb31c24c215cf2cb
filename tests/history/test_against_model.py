"""Random histories, played on a store and on the plain-dict model."""

import os
import random
from collections import Counter

import polars as pl
import pytest

from lineage.store import commits
from tests.plain_model import ABSTAIN, Model

IDS = ["1", "2", "007", "a b", "行", "6", "7", "8"]
TEXTS = ["good", "bad ", "খুব ভালো", 'two\nlines, "quoted"']
LABELS = ["pos", "pos", "neg", "neg", "neu", ABSTAIN, None]
ANNOTATORS = ["a", "b", "c", "bot"]
SEEDS = range(int(os.environ.get("LINEAGE_TEST_SEEDS", 10)))


def random_round(rng, stored):
    kind = rng.choice(["rows", "rows", "labels", "votes", "votes", "votes", "timed", "decisions"])
    kind = kind if stored else "rows"
    options = {"guideline": rng.choice([None, "g1", "g2", "g3"]), "confirm": rng.random() < 0.1}
    with_text = kind == "rows" or rng.random() < 0.3
    options["snapshot"] = with_text and rng.random() < 0.3
    options["adjudicate"] = kind == "decisions"
    pool = IDS if with_text else sorted(stored)
    lines = []
    for id in rng.sample(pool, rng.randint(max(1, len(pool) // 2), len(pool))):
        line = {"id": id}
        if with_text:
            line["text"] = (
                stored[id]["text"] if id in stored and rng.random() < 0.75 else rng.choice(TEXTS)
            )
        if kind == "rows":
            line["note"] = rng.choice(["x", "x", "x", "y", None])
        for _ in range(rng.randint(1, 3) if kind in ("votes", "timed") else 1):
            vote = {"annotator": rng.choice(ANNOTATORS)} if kind in ("votes", "timed") else {}
            vote |= {"time": rng.randint(1, 3)} if kind == "timed" else {}
            lines.append(line | vote | {"label": rng.choice(LABELS)})
    rng.shuffle(lines)
    return lines, options


def as_table(lines):
    rows = [
        line | ({"time": f"2020-01-0{line['time']}"} if "time" in line else {}) for line in lines
    ]
    return pl.DataFrame(rows, schema=dict.fromkeys(rows[0], pl.String))


@pytest.mark.parametrize("seed", SEEDS)
def test_store_agrees_with_model(repo, seed, monkeypatch):
    # These commits take 5 to 15 kB, so this mixes the two ways in which files are scanned.
    monkeypatch.setattr(commits, "_LARGE_COMMIT_BYTES", 10_000)
    rng, model = random.Random(seed), Model()
    repo.init(abstain=ABSTAIN)
    first = [{"id": "1", "text": "good", "label": "pos", "annotator": "bot"}]
    model.commit(first)
    repo.commit(as_table(first), annotator_kind="model")
    for _ in range(14):
        head = len(model.versions) - 1
        if rng.random() < 0.12 and head > 1:
            depth = rng.choice([head - 1, rng.randint(1, head)])
            made = model.revert_to(depth)
            result = repo.revert() if depth == head - 1 else repo.revert(f"v{depth}", to=True)
        else:
            lines, options = random_round(rng, model.versions[-1].rows)
            made = model.commit(lines, **options)
            as_table(lines).write_csv("round.csv")
            result = repo.commit("round.csv", **options)
            if not options["confirm"] and rng.random() < 0.3:
                assert repo.commit("round.csv", **options).version is None
        assert result.version == (f"v{head + 1}" if made else None)
        assert result.dataset_hash == model.versions[-1].hash()
        if made:
            expected = Counter(change[1] for change in model.changes(head, head + 1))
            assert {
                k: n for k, n in vars(result.counts).items() if n and k != "confirmed"
            } == expected

    head = len(model.versions) - 1
    for depth in {head, rng.randint(1, head)}:
        state = model.versions[depth]
        statuses = repo.sql("SELECT id, label, status, stale FROM row_status", at=f"v{depth}")
        assert {id: tuple(rest) for id, *rest in statuses.rows()} == {
            id: state.status(id) for id in state.rows
        }
        rows = repo.read(f"v{depth}")
        assert {row.pop("id"): {"note": None} | row for row in rows.to_dicts()} == state.table()
        assert repo.hash(rows).dataset_hash == state.hash()
    for start, end in [
        (1, head),
        (head - 1 or 1, head),
        *(rng.choices(range(1, head + 1), k=2) for _ in range(2)),
    ]:
        diff = repo.diff(f"v{start}", f"v{end}")
        assert sorted(
            diff.changes["id", "change", "column", "old", "new"].rows(), key=str
        ) == sorted(model.changes(start, end), key=str)
        assert diff.counts.reverted == len(model.reverted(start, end))
        if end == start + 1:
            assert diff.counts == repo.show(f"v{end}").counts
    assert repo.sql(f"FROM changes('v{start}', 'v{end}')").equals(diff.changes)
    assert repo.verify(deep=True).problems == ()
