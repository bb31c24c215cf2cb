"""Exports by the tools themselves, held to the readings that come with them."""

import json
from collections import Counter

import pytest


@pytest.fixture
def take(repo, real_data):
    return lambda *names, **options: repo.commit(
        *(real_data / "exports" / name for name in names), **options
    )


def test_label_studio_spans(take, events):
    result = take("label_studio_spans.json")
    assert (result.rows, result.read[0].columns["id"], result.warnings) == (130, ("id.num",), ())
    assert "2 cancelled answers" in result.notes[1]
    votes = events(where="kind = 'vote' AND task = 'label'")
    assert (len(votes), len({vote[:2] for vote in votes})) == (311, 309)
    assert len({annotator for _, annotator, _ in votes}) == 3
    assert sum(len(json.loads(spans)) for *_, spans in votes) == 2770
    assert len(events(where="kind = 'vote' AND task = 'Category'")) == 311


@pytest.mark.parametrize(
    ("suffix", "ids"),
    [("json", "007 008 011"), ("csv", "007 008 011"), ("min.json", "101 102 105")],
)
def test_label_studio_edge(take, events, suffix, ids):
    first, second, left_empty = ids.split()
    take(f"label_studio_edge.{suffix}")
    assert events("id, task, label") == [
        (first, "stars", "4"),
        (first, "stars", "5"),
        (first, "topic", '["delivery","price"]'),
        (first, "topic", '["price"]'),
        (second, "topic", '["None"]'),
        (left_empty, "topic", "[]"),
    ]


def test_json_min_finds_the_ids_that_it_lost(take):
    take("label_studio_edge.json")
    assert take("label_studio_edge.min.json").version is None
    assert take("label_studio_edge.csv").version is None


def test_prodigy_choices(take, events):
    result = take("prodigy_choices.jsonl")
    assert (result.rows, result.votes) == (317, 699)
    assert "46 rejected" in result.notes[1]
    sets = Counter(label for (label,) in events("label"))
    assert (sets.pop("[]"), len(sets), len(events("DISTINCT annotator"))) == (10, 65, 3)


def test_prodigy_binary(repo, take):
    assert "44 ignored" in take("prodigy_binary.jsonl").notes[1]
    assert Counter(repo.read()["label"]) == {"yes": 261, "no": 525, None: 44}


def test_toloka(take, events):
    result = take("toloka.tsv")
    assert (result.rows, result.votes) == (130, 750)
    assert len(events("DISTINCT annotator", "kind = 'vote'")) == 24
    assert len(events("id", "kind = 'gold'")) == 30


def test_argilla(take, events):
    assert "status" in take("argilla_records.json", dry_run=True).warnings[0]
    assert take("argilla_flat.json").rows == 2
    assert events("id, label") == [("007", "pos")]


def test_mturk(repo, take):
    assert take("mturk.csv").votes == 5
    assert repo.read().select("id", "label").rows() == [("H1", "pos"), ("H2", "neg"), ("H3", None)]


def test_doccano(repo, take, events):
    assert take("doccano_a1.csv", "doccano_a2.csv").rows == 3
    assert repo.read().row(0) == ("11", "Late again… third time", '["delivery","support"]')
    assert events("annotator", "id = '11'") == [("doccano_a1",), ("doccano_a2",)]


def test_raw_quotes(repo, take):
    assert take("raw_quotes.tsv", text=["#1 String", "#2 String"], label="Quality").rows == 3
    assert repo.read()["#1 String"].str.count_matches('"').to_list() == [1, 1, 1]
    assert repo.read()["#2 String"][1] == '"Hi" she said.'


@pytest.mark.parametrize(("name", "label"), [("single", "joy"), ("multi", '["joy","optimism"]')])
def test_sagemaker(repo, take, name, label):
    take(f"sagemaker_{name}.manifest")
    assert repo.read()["label"].to_list() == [label]


def test_scores_that_became_dates(take):
    assert not take("../versions/sick_v1.csv").warnings
    result = take("../versions/sick_v2.csv")
    assert "8,275 cells in 'relatedness'" in result.notes[0]
    assert (result.counts.relabelled, result.counts.text_edited) == (486, 65)


def test_a_wide_sheet_is_its_votes(repo, take, real_data):
    take("../votes/labels20.csv")
    assert (
        take("../votes/labels20_wide.csv", vote_columns=["rina", "sumon", "tania"]).version is None
    )
