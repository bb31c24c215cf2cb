"""A merge of classes makes labels alike that were not. The oracle never had the old names."""

import json
import random

import polars as pl
import pytest

import lineage

MERGE = {"a": "x", "b": "x"}
LABELS = {
    "set": lambda names: sorted(set(names)),
    "ranking": lambda names: list(dict.fromkeys(names)),
    "spans": lambda names: [
        {"start": 2 * n, "end": 2 * n + 1, "label": c} for n, c in enumerate(names)
    ],
}


@pytest.mark.parametrize("kind", LABELS)
def test_a_merge_gives_the_labels_that_the_new_names_would_have(tmp_path, kind):
    def rows(seed, names):
        rng = random.Random(seed)
        drawn = [rng.sample("abcd", rng.randint(1, 3)) for _ in range(40)]
        cells = [json.dumps(LABELS[kind]([names.get(n, n) for n in own])) for own in drawn]
        ids = [f"{seed}-{n}" for n in range(40)]
        return pl.DataFrame({"id": ids, "text": [f"u v w {id}" for id in ids], "label": cells})

    merged, oracle = lineage.open(tmp_path / "merged"), lineage.open(tmp_path / "oracle")
    for repo in (merged, oracle):
        repo.init(kind=kind)
    before = merged.commit(rows(1, {})).dataset_hash
    assert merged.remap(MERGE).dataset_hash == oracle.commit(rows(1, MERGE)).dataset_hash
    assert merged.commit(rows(2, {})).dataset_hash == oracle.commit(rows(2, MERGE)).dataset_hash
    assert merged.verify(deep=True).ok
    assert merged.revert(to="v1").dataset_hash == before
