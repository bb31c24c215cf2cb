"""JSON files that are one object, keyed by id, by split or by column."""

import json

import pytest

LAMP, SEAT = "The lamp flickers all night long", "The seat is soft and very wide"
NEG, POS = {"text": LAMP, "label": "neg"}, {"text": SEAT, "label": "pos"}
BOTH = [{"id": "7"} | NEG, {"id": "9"} | POS]
SPLITS = [NEG | {"split": "train"}, POS | {"split": "test"}]
SHAPES = [
    ({"7": NEG, "9": POS}, BOTH),
    ({"lamp": NEG, "seat": POS}, [{"id": "lamp"} | NEG, {"id": "seat"} | POS]),
    ({"7": BOTH[0], "9": BOTH[1]}, BOTH),
    ({"0": BOTH[0], "1": BOTH[1]}, BOTH),
    ({"7": LAMP, "9": SEAT}, [{"id": "7", "text": LAMP}, {"id": "9", "text": SEAT}]),
    ({LAMP: "neg", SEAT: "pos"}, [NEG, POS]),
    ({"text": {"7": LAMP, "9": SEAT}, "label": {"7": "neg", "9": "pos"}}, BOTH),
    ({name: {"0": BOTH[0][name], "1": BOTH[1][name]} for name in BOTH[0]}, BOTH),
    ({"text": [LAMP, SEAT], "label": ["neg", "pos"]}, [NEG, POS]),
    ({"version": 2, "labels": ["neg", "pos"], "train": [NEG], "test": [POS]}, SPLITS),
    ({"train": [[LAMP, "neg"]], "test": [[SEAT, "pos"]]}, SPLITS),
    ({"train": [["neg", LAMP]], "test": [["pos", SEAT]]}, SPLITS),
    ({"train": {"7": NEG}, "test": {"9": POS}}, [a | b for a, b in zip(BOTH, SPLITS, strict=True)]),
]


@pytest.mark.parametrize(("whole", "rows"), SHAPES)
def test_the_keys_become_a_column(repo, write, whole, rows):
    repo.commit(write("a.json", json.dumps(whole)))
    read = repo.read()
    assert read.select(*rows[0]).to_dicts() == rows
    assert set(read.columns) == {"id", *rows[0]}


@pytest.mark.parametrize(("whole", "rows"), SHAPES)
def test_a_clean_copy_keeps_the_shape(cli, write, cells, whole, rows):
    source = write("a.json", json.dumps(whole, indent=1))
    write("seen.csv", f"text\n{LAMP}\n")
    for name in ("clean.json", "clean.jsonl"):
        cli(f"leak a.json --against seen.csv --export-clean {name}")
    copy = source.with_name("clean.json").read_text()
    assert isinstance(json.loads(copy), dict)
    assert (LAMP in copy, SEAT in copy) == (False, True)
    assert [row[1:] for row in cells("clean.jsonl")] == [cells("a.json")[1][1:]]


def test_bare_labels_are_a_round(repo, write):
    repo.commit(write("a.json", json.dumps({"7": NEG, "9": POS})))
    assert repo.commit(write("b.json", '{"7": "pos", "9": "pos"}')).counts.relabelled == 1


@pytest.mark.parametrize(
    "record",
    [
        {"sentence1": LAMP, "sentence2": SEAT},
        {"headline": LAMP, "topic": "lamps"},
        {"text": LAMP, "train": [1, 2], "test": [3]},
        {"text": ["EU", "rejects"], "tags": ["B-ORG", "O"], "n": 2},
    ],
)
def test_a_lone_record_stays_one(cells, record):
    assert [len(row) for row in cells("a.json", json.dumps(record))] == [1 + len(record)]


def test_an_id_given_twice_is_refused(write, refused):
    assert "the key '7' twice" in refused(write("a.json", '{"7": "pos", "7": "neg"}'))


def test_each_record_may_stand_on_a_line_of_its_own(repo, write):
    repo.commit(write("a.json", f'{{"7": {json.dumps(NEG)},\n"9": {json.dumps(POS)}}}'))
    assert repo.read().to_dicts() == BOTH
