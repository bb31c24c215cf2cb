"""Seeded histories of written answers, rankings and preferences, beside the plain model."""

import json
import random

import polars as pl
import pytest

from tests.plain_model.hashes import dataset_hash, stand_in
from tests.plain_model.labels import Event, Rules, commonest, mean_rank

LABELS = {
    "text": ["Paris", "paris", "It is\nParis.", "[1, 2]"],
    "ranking": [("a", "b", "c"), ("b", "a", "c"), ("ab", "c"), ("c",), ("a", "bc")],
    "preference": ["a", "b", "tie"],
}


class Version:
    def __init__(self, clock):
        self.clock = clock


def stored(label):
    if not isinstance(label, tuple):
        return label
    places = [list(place) if place[1:] else place for place in label]
    return json.dumps(places, separators=(",", ":"))


@pytest.mark.parametrize("kind", LABELS)
def test_labels_and_hashes_are_the_plain_models(repo, kind):
    rng, ids = random.Random(kind), [str(n) for n in range(60)]
    rules = Rules([], {}, count=mean_rank if kind == "ranking" else commonest)
    texts = {id: {"text": f"Q{id}", "answer_a": "Yes.", "answer_b": "No."} for id in ids}
    repo.init(kind=kind)
    repo.commit(pl.DataFrame([{"id": id} | texts[id] for id in ids]), text=list(texts["0"]))
    events = {id: [] for id in ids}

    def check():
        labels = {id: rules.resolve(own) for id, own in events.items()}
        found = repo.sql("SELECT id, label, status FROM row_status").rows()
        assert sorted(found) == sorted((id, stored(x.label), x.status) for id, x in labels.items())
        hashed = stand_in if kind == "text" else stored
        rows = {id: (texts[id], {}, {"label": hashed(x.label)}) for id, x in labels.items()}
        assert repo.hash().dataset_hash == dataset_hash(rows)

    for clock, name in enumerate(["x", "y", "z", "judge", "w"]):
        given = {id: rng.choice(LABELS[kind]) for id in rng.sample(ids, 45 - 35 * (clock == 3))}
        frame = pl.DataFrame({"id": list(given), "label": list(map(stored, given.values()))})
        repo.commit(frame, annotator=name, adjudicate=name == "judge", confirm=True)
        for id, label in given.items():
            event_kind = "adjudication" if name == "judge" else "vote"
            events[id].append(Event(Version(clock), id, event_kind, label, annotator=name))
        check()
    repo.revert("v3")
    repo.erase(ids[:5], reason="asked")
    events = {id: [e for e in events[id] if e.annotator != "y"] for id in ids[5:]}
    check()
    assert repo.verify(deep=True).ok
