import json

import pytest


def spans(*triples):
    return [dict(zip(("start", "end", "label", "text"), each, strict=False)) for each in triples]


def test_a_set_has_one_spelling(repo, write, write_json):
    rows = [{"id": 1, "label": ["b", "a", "a"]}, {"id": 2, "label": ["c"]}]
    expected = repo.hash(write_json("a.jsonl", rows)).dataset_hash
    for cells, options in [
        (('"[""a"", ""b""]"', "c"), {}),
        (("\"['b', 'a']\"", "['c']"), {}),
        (("b | a", "c"), {"label_separator": "|"}),
    ]:
        path = write("a.csv", "id,label\n1,{}\n2,{}\n".format(*cells))
        assert repo.hash(path, **options).dataset_hash == expected


def test_joined_labels_are_not_taken_for_one(repo, commit, write, refused):
    commit("id,label", "1,a", "2,b", "3,a|b")
    assert commit("id,label", "3,b|a").version is None
    assert "line 2: 'x|y' may be one label or several" in refused(
        write("a.csv", "id,label\n1,x|y\n")
    )
    assert "not a set" in refused(write("a.csv", "id,label\n1,['a' b]\n"))


def test_a_class_takes_one_choice(repo, commit, write_json, refused):
    commit("id,label", "1,pos", "2,[UNK]")
    repo.commit(write_json("a.jsonl", [{"id": 1, "label": ["neg"]}, {"id": 2, "label": []}]))
    assert repo.read()["label"].to_list() == ["neg", "[UNK]"]
    assert "is several labels" in refused(write_json("a.jsonl", [{"id": 1, "label": ["a", "b"]}]))


@pytest.mark.parametrize(
    ("kind", "votes", "result"),
    [
        ("set", [["a", "b"], ["b", "a"], []], ["a", "b"]),
        ("ordinal", [2, 2, 5], 2),
        ("number", [0.1, 0.2, 0.6], 0.3),
        (
            "spans",
            [spans((0, 4, "X"), (5, 7, "Y")), [[5, 7, "Y"], [0, 4, "X"]], []],
            spans((0, 4, "X"), (5, 7, "Y")),
        ),
    ],
)
def test_each_kind_from_votes_to_export(repo, cli, write_json, kind, votes, result):
    repo.init(kind=kind)
    repo.commit(write_json("a.jsonl", [{"id": 1, "text": "Rina is", "label": votes[2]}]))
    lines = [{"id": 1, "annotator": f"a{n}", "label": vote} for n, vote in enumerate(votes)]
    assert repo.commit(write_json("b.jsonl", lines)).counts.relabelled == 1
    assert repo.diff("v1", "v2").counts.relabelled == 1
    assert repo.sql("SELECT count(*) FROM votes").item() == 3
    assert json.loads(cli("export --json").stdout)[0]["label"] == result
    for name in ("a.csv", "a.xlsx", "a.json", "a.parquet"):
        repo.export(name)
        assert repo.hash(name).versions == ("v2",)


def test_spans_are_held_against_the_stored_text(repo, commit, write_json, refused):
    commit("id,text", "1,Rina in Dhaka")
    beyond = write_json("a.jsonl", [{"id": 1, "label": spans((8, 14, "CITY"))}])
    assert "line 1: the span 8 to 14 ends beyond the text, which has 13" in refused(beyond)
    longer = [{"id": 1, "text": "Rina in Dhaka City", "label": spans((8, 18, "CITY"))}]
    assert "beyond the text" in refused(write_json("a.jsonl", longer), annotator="x")
    assert "not a list of spans" in refused(
        write_json("a.jsonl", [{"id": 1, "label": [[3, 3, "X"]]}])
    )
    shifted = write_json("a.jsonl", [{"id": 1, "label": spans((7, 11, "CITY", "Dhaka"))}])
    assert "quotes 'Dhaka' and points at ' Dha'" in refused(shifted)
    assert repo.commit(write_json("a.jsonl", longer), annotator="x", update_text=True).votes == 1


def test_offsets_in_utf16_are_put_right(repo, write_json):
    rows = [{"id": 1, "text": "😀😀 Rina is here", "label": spans((5, 9, "NAME", "Rina"))}]
    assert "put right" in repo.commit(write_json("a.jsonl", rows)).warnings[0]
    assert json.loads(repo.read()["label"][0]) == spans((3, 7, "NAME"))


def test_an_export_with_stale_spans_is_still_its_version(repo, commit, write_json):
    repo.commit(write_json("a.jsonl", [{"id": 1, "text": "Rina is", "label": [[5, 7, "X"]]}]))
    commit("id,text", "1,Rina")
    repo.export("out.csv")
    assert repo.hash("out.csv").versions == ("v2",)
