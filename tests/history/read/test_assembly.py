import random

import polars as pl
import pytest

from lineage.history.read import assembly
from lineage.history.read.timeline import Timeline
from lineage.model.columns import DEPTH


@pytest.fixture(autouse=True)
def small_steps(monkeypatch):
    monkeypatch.setattr(assembly, "_BATCH_ROWS", 3)
    monkeypatch.setattr(assembly, "_IDS_AT_ONCE", 4)
    monkeypatch.setattr(assembly, "_SHARES", 3)
    monkeypatch.setattr(assembly, "_ROWS_A_SHARE", 15)


@pytest.mark.parametrize("seed", range(20))
def test_rows_come_by_their_last_position_and_then_by_id(seed):
    rng, ids = random.Random(seed), [f"r{number}" for number in range(15)]
    lines = [
        (id, rng.choice([None, *range(10)]), depth)
        for depth in range(1, rng.randint(1, 5))
        for id in rng.sample(ids, rng.randrange(15))
    ]
    schema = {"id": pl.String, "position": pl.Int64, DEPTH: pl.Int32}
    timeline = Timeline(loaded={"rows": pl.DataFrame(lines, schema, orient="row")})
    last = {id: position for id, position, _ in lines}
    expected = [id for _, id in sorted((at, id) for id, at in last.items() if at is not None)]
    for wanted in (ids, [], [id for id, *_ in lines], rng.choices([*ids, "none"], k=9)):
        found = pl.concat(assembly.assembled(timeline, [], True, pl.Series(wanted, dtype=str)))
        assert found["id"].to_list() == [id for id in expected if id in wanted]


@pytest.mark.parametrize("seed", range(3))
def test_each_row_gets_its_own_last_cells(repo, seed):
    rng, expected = random.Random(seed), {}
    for step in range(4):
        rows = [
            {"id": f"r{number}", "text": f"text {number} of step {step}"}
            | {name: rng.choice([None, "x", "y", "z"]) for name in ("note", "one", "two")}
            for number in rng.sample(range(30), 22)
        ]
        rows[0] |= {"note": "x", "one": "x", "two": "y"}
        repo.commit(pl.DataFrame(rows), label=["one", "two"], snapshot=True, update_text=True)
        found = repo.read().select(*rows[0]).rows(named=True)
        expected = {row["id"]: row for row in rows}
        assert {row["id"]: row for row in found} == expected
