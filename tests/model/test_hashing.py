import json
import random

import polars as pl
import pytest

from tests import plain_model
from tests.support import SCHEMAS

VECTORS = json.loads((SCHEMAS / "hash-vectors.json").read_text(encoding="utf-8"))


def commit_rows(repo, rows, shuffle=lambda items: items):
    """`rows` maps ids to their texts, attributes and labels."""
    texts, attributes, labels = (list(each) for each in next(iter(rows.values())))
    lines = [{"id": id} | t | a | b for id, (t, a, b) in rows.items()]
    table = pl.DataFrame(shuffle(lines), schema=dict.fromkeys(shuffle(list(lines[0])), pl.String))
    return repo.commit(table, text=texts, attribute=attributes, label=labels, snapshot=True)


@pytest.mark.parametrize("vector", VECTORS, ids=lambda vector: vector["about"])
def test_vectors(repo, vector):
    rows = {row["id"]: (row["texts"], row["attributes"], row["labels"]) for row in vector["rows"]}
    assert commit_rows(repo, rows).dataset_hash == vector["dataset_hash"]
    stored = pl.read_parquet(next(repo.path.glob("rows/*")))
    for row, line in zip(vector["rows"], stored.to_dicts(), strict=True):
        assert line["text_hash"].hex() == row["text_hash"]
        assert (line["content_hash"] or line["text_hash"]).hex() == row["content_hash"]
        assert plain_model.row_hash(*rows[row["id"]]) == row["row_hash"]


def test_a_hash_depends_on_content_and_not_on_order_or_history(repo):
    rng = random.Random(1)

    def cells(*keys, alphabet='a1: \r\n\0,"é界👍'):
        return {key: "".join(rng.choices(alphabet, k=rng.choice([0, 1, 3, 300]))) for key in keys}

    for _ in range(8):
        rows = {
            f"r{id}": (
                cells("text_a", "text_b"),
                cells("z", "é", "a"),
                cells("mood", "topic", alphabet="xy"),
            )
            for id in rng.sample(range(60), 40)
        }
        result = commit_rows(repo, rows, lambda items: rng.sample(items, len(items)))
        assert result.dataset_hash == plain_model.dataset_hash(rows)
