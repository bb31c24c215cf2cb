"""Exact match and token F1, against the definitions in SQuAD's two evaluation scripts."""

import json
import random
import re
import string

import polars as pl
import pytest


def normalized(answer):
    letters = "".join(each for each in answer.lower() if each not in string.punctuation)
    return " ".join(re.sub(r"\b(a|an|the)\b", " ", letters).split())


def f1(guess, gold, version):
    said, wanted = normalized(guess).split(), normalized(gold).split()
    if version == 2 and not (said and wanted):
        return said == wanted
    shared = sum(min(said.count(token), wanted.count(token)) for token in set(said))
    if not shared:
        return 0
    precision, recall = shared / len(said), shared / len(wanted)
    return 2 * precision * recall / (precision + recall)


def official(golds, guesses, version):
    if version == 2:
        golds = {id: [g for g in each if normalized(g)] or [""] for id, each in golds.items()}
    exact = [any(normalized(guesses[id]) == normalized(g) for g in golds[id]) for id in golds]
    best = [max(f1(guesses[id], gold, version) for gold in golds[id]) for id in golds]
    return {"exact_match": sum(exact) / len(golds), "token_f1": sum(best) / len(golds)}


def commit_answers(repo, golds):
    answers = [{"text": each, "answer_start": [0] * len(each)} for each in golds.values()]
    rows = {"id": list(golds), "question": list(golds), "answers": list(map(json.dumps, answers))}
    repo.commit(pl.DataFrame(rows))


@pytest.mark.parametrize("version", [1, 2])
def test_the_figures_are_squads(repo, cli, write, version):
    rng = random.Random(version)
    words = ["The", "a", "an't", "Denver", "denver,", "1922–26", "U.S.", "é", ".", "NA", "[1]", "7"]

    def phrase(least):
        return " ".join(rng.choices(words, k=rng.randint(least, 3)))

    golds = {f"q{n}": [phrase(1) for _ in range(rng.randint(2 - version, 3))] for n in range(400)}
    guesses = {id: phrase(0) for id in golds}
    commit_answers(repo, golds)
    write("predictions.json", json.dumps(guesses))
    found = cli.json("eval predictions.json")
    assert found["metrics"] == pytest.approx(official(golds, guesses, version))
    assert found["rows"] == 400 and found["intervals"].keys() == found["metrics"].keys()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("p.json", '{"who": "Curie", "when": ""}'),
        ("p.json", '{"who": ["Curie", "Marie"], "when": null}'),
        ("p.csv", "id,answer\nwho,Curie\nwhen,\n"),
        ("p.csv", "id,prediction,score\nwho,Curie,0.3\nwhen,,0.1\n"),
        (
            "p.json",
            '[{"id": "who", "prediction_text": "Curie", "no_answer_probability": 0.0},'
            '{"id": "when", "prediction_text": "", "no_answer_probability": 1.0}]',
        ),
    ],
)
def test_the_usual_files_of_predictions(repo, write, name, content):
    commit_answers(repo, {"who": ["Marie Curie"], "when": []})
    result = repo.evaluate(write(name, content))
    assert result.ok
    assert result.metrics == pytest.approx({"exact_match": 1 / 2, "token_f1": (2 / 3 + 1) / 2})


def test_a_script_without_spaces_is_scored_by_character(repo):
    commit_answers(repo, {"1": ["北京大学"], "2": ["1912年"], "3": ["New York"]})
    table = repo.evaluate({"1": "北京", "2": "1912 年。", "3": "York"}).table.sort("id")
    assert table["exact_match"].to_list() == [0, 1, 0]
    assert table["token_f1"].to_list() == pytest.approx([2 / 3, 1, 2 / 3])


def test_every_counted_vote_is_a_reference_until_someone_decides(repo, commit):
    repo.init(kind="text")
    commit("id,text,annotator,label", "1,q,ann,the Seine", "1,q,bob,Loire", "2,r,ann,Rome")
    assert repo.evaluate({"1": "Seine", "2": "Milan"}).metrics["exact_match"] == 0.5
    commit("id,label", "1,Loire", adjudicate=True)
    assert repo.evaluate({"1": "Seine", "2": "Milan"}).metrics["exact_match"] == 0


def test_xquad(repo, real_data):
    path = real_data / "published/xquad_en.json"
    repo.commit(path)
    rng, golds, guesses = random.Random(0), {}, {}
    for paragraph in (p for a in json.loads(path.read_bytes())["data"] for p in a["paragraphs"]):
        for question in paragraph["qas"]:
            golds[question["id"]] = [each["text"] for each in question["answers"]]
            start = question["answers"][0]["answer_start"]
            end = start + len(golds[question["id"]][0]) + rng.choice([0, 0, -3, 12])
            guesses[question["id"]] = paragraph["context"][start:end]
    assert repo.evaluate(guesses).metrics == pytest.approx(official(golds, guesses, 1))
