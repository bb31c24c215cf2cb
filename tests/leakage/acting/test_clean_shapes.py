"""Cleaning corpora that are more than a file of records."""

import json
from pathlib import Path

import pytest

SUM = "Natalia sold clips to 48 of her friends in April, and half as many in May. How many in all?"
GOOD = ["The tram climbs slowly through the old town.", "Bread needs flour, water, salt and time."]


@pytest.fixture(autouse=True)
def bench(write):
    write("bench.jsonl", json.dumps({"question": SUM}) + "\n")


def article(*paragraphs):
    return {
        "title": "Trade",
        "paragraphs": [
            {"context": context, "qas": [{"id": q[:9], "question": q, "answers": []} for q in qas]}
            for context, *qas in paragraphs
        ],
    }


@pytest.mark.parametrize(
    ("name", "written"),
    [
        ("a.json", lambda articles: json.dumps({"version": 1.1, "data": articles})),
        ("a.json", lambda articles: json.dumps({"data": articles}, indent=1)),
        ("a.json", json.dumps),
        ("a.jsonl", lambda articles: "\n".join(map(json.dumps, articles))),
    ],
)
def test_squad_loses_its_questions_and_the_passages_that_match(repo, write, name, written):
    leaky = (f"{GOOD[1]} {SUM} {GOOD[0]}", "Who sold clips?", "When did she?")
    given = [article(leaky), article((GOOD[0], "What climbs?", SUM), leaky, (GOOD[1], "Why salt?"))]
    kept = [article((GOOD[0], "What climbs?"), (GOOD[1], "Why salt?"))]
    write(name, written(given))
    assert repo.leak("bench.jsonl", against=name, clean_corpus="clean").clean_corpus.removed == 5
    assert json.loads(Path("clean", name).read_bytes()) == json.loads(written(kept))


@pytest.mark.parametrize("has_splits", [False, True])
def test_a_saved_dataset_loads_without_its_matches(repo, has_splits):
    datasets = pytest.importorskip("datasets")
    rows = {"text": [GOOD[0], SUM, SUM, SUM, GOOD[1], SUM], "label": [0, 1, 1, 1, 1, 0]}
    train = datasets.Dataset.from_dict(rows).cast_column(
        "label", datasets.ClassLabel(names=["no", "yes"])
    )
    if has_splits:
        both = datasets.DatasetDict(train=train, test=train.select([5, 4]))
        both.save_to_disk("saved", num_shards={"train": 3, "test": 1})
    else:
        train.save_to_disk("saved", num_shards=3)
    report = repo.leak("bench.jsonl", against="saved", clean_corpus="clean")
    assert not [each for each in report.warnings if "also holds" in each]
    clean = datasets.load_from_disk("clean")
    if has_splits:
        assert clean["test"].to_dict() == {"text": [GOOD[1]], "label": [1]}
        clean = clean["train"]
    assert (clean.to_dict(), clean.features) == ({"text": GOOD, "label": [0, 1]}, train.features)
    assert not repo.leak("bench.jsonl", against="clean").matched_rows
