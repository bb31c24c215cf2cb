"""Share rows out among people, so that their loads and the pairs' overlaps are even."""

from collections import Counter
from collections.abc import Sequence
from heapq import heapify, heapreplace
from itertools import combinations

import polars as pl

Team = tuple[str, ...]


def dealt(rows: pl.DataFrame, overlap: float) -> pl.DataFrame:
    """A line for each id and annotator. `rows` have id, and who is `free` to take each.

    The first rows for which two are free get both.
    """
    has_two = pl.col("free").list.len() > 1
    rows = rows.with_columns(size=1 + (has_two & (has_two.cum_sum() <= round(overlap * len(rows)))))
    groups = rows.group_by("size", "free", maintain_order=True).agg("id")
    # The rows that leave least choice go first, so that the others can even the loads out.
    groups = groups.sort(
        pl.col("free").list.len() - pl.col("size") > 0,
        -pl.col("size"),
        pl.col("free").list.len(),
        maintain_order=True,
    )
    loads, shared, parts = Counter[str](), Counter[Team](), []
    for size, free, ids in groups.iter_rows():
        if size == 1:
            teams = _singles(len(ids), free, loads)
        else:
            teams = _pairs(len(ids), list(combinations(free, 2)), loads, shared)
        parts.append(pl.DataFrame({"id": ids, "annotator": [list(team) for team in teams]}))
    return pl.concat(parts).explode("annotator")


def _singles(rows: int, people: Sequence[str], loads: Counter[str]) -> list[Team]:
    """Each row goes to whoever has least."""
    queue = [(loads[name], place, name) for place, name in enumerate(people)]
    heapify(queue)
    teams: list[Team] = []
    for _ in range(rows):
        load, place, name = queue[0]
        heapreplace(queue, (load + 1, place, name))
        loads[name] += 1
        teams.append((name,))
    return teams


def _pairs(
    rows: int, pairs: Sequence[Team], loads: Counter[str], shared: Counter[Team]
) -> list[Team]:
    """Every pair gets as many, and the rest go to the pairs that share and have least."""
    teams = list(pairs) * (rows // len(pairs))
    shared.update(teams)
    loads.update(name for team in teams for name in team)
    while len(teams) < rows:
        team = min(pairs, key=lambda pair: (shared[pair], sum(loads[name] for name in pair)))
        shared[team] += 1
        loads.update(team)
        teams.append(team)
    return teams
