"""The views of events say what the label rules say, whatever the history."""

import random
from contextlib import suppress

import polars as pl
import pytest

import lineage
from lineage.history import rules
from lineage.history.read.timeline import Timeline

IDS, NAMES = ["1", "2", "3"], ["ann", "ann2", "bob"]


def vote(repo, dice):
    """So few days that votes often share a time. Without one, a vote has its commit's."""
    cells = {"id": IDS, "annotator": NAMES, dice.choice(["label", "topic"]): ["a", "b", "c"]}
    task = list(cells)[-1]
    if dice.random() < 0.8:
        cells["time"] = ["2025-01-01", "2025-01-02"]
    votes = pl.DataFrame({name: dice.choices(values, k=5) for name, values in cells.items()})
    repo.commit(votes, label=task)


def work(repo, dice):
    vote(repo, dice)
    for step in dice.choices(["vote", "vote", "revert", "withdraw"], k=3):
        if step == "vote":
            vote(repo, dice)
        with suppress(lineage.NotFoundError, lineage.ConflictError):
            if step == "revert":
                repo.revert()
            elif step == "withdraw":
                repo.withdraw(dice.choice(NAMES), reason="careless")


@pytest.mark.parametrize("seed", range(6))
def test_the_views_agree_with_the_rules(repo, seed):
    dice = random.Random(seed)
    repo.commit(pl.DataFrame({"id": IDS, "text": ["one", "two", "three"]}))
    work(repo, dice)
    repo.branch("side")
    for branch in ("main", "side"):
        work(lineage.open(repo.path, branch=branch), dice)
    repo.merge("side")
    if seed % 2:
        repo.alias({"ann2": "ann"})
    catalog = repo._catalog()
    for commit in catalog.versions[2::3] + catalog.versions[-1:]:
        events = Timeline(commit.line).with_aliases(catalog.aliases).events(None)
        votes = rules.live(events).filter(kind="vote")
        latest = [rules.latest_votes(each) for each in votes.partition_by("task")]
        for view, parts in (
            ("label_events WHERE kind = 'vote' AND NOT retracted", [votes]),
            ("votes", latest),
        ):
            found = repo.sql(
                f"SELECT id, task, annotator, label, labelled_at FROM {view}", at=commit.id
            )
            expected = (part.select("id", "task", "voter", "label", "time") for part in parts)
            assert sorted(found.rows()) == sorted(row for part in expected for row in part.rows())
