"""Written answers can hold personal details, so erasure and masks reach them."""

import json
from pathlib import Path

import polars as pl
import pytest

import lineage
from tests.support import files_in

SECRET = "Wanjiru"


def holders(*folders):
    """The files that hold the secret, in their bytes or in any cell once decompressed."""

    def contents(data):
        cells = pl.read_parquet(data).to_dicts() if data.startswith(b"PAR1") else ""
        return data.decode("latin-1") + str(cells)

    files = (each for folder in folders for each in files_in(folder).items())
    return [path for path, data in files if SECRET in contents(data)]


def give(repo, *rows, columns="id label", **options):
    return repo.commit(pl.DataFrame(rows, columns.split(), orient="row"), **options)


def test_erasure_reaches_answers_everywhere_and_changes_no_hash(repo, cli):
    repo.init(kind="text", abstain="skip")
    rows = ("1", "one", f"Ask {SECRET}", "x"), ("2", "two", "Ask nobody", "y")
    repo.commit(
        pl.DataFrame(rows, ["id", "text", "label", "topic"], orient="row"), label=["label", "topic"]
    )
    for name, answer in (("a", SECRET), ("b", SECRET), ("c", f"{SECRET}\r\nK."), ("d", "skip")):
        give(repo, ("1", answer), ("2", name), annotator=name)
    give(repo, ("1", f'["{SECRET}", "her"]'), adjudicate=True)
    repo.revert()
    for n in range(17):  # enough for a checkpoint
        give(repo, ("1", f"{SECRET} {n}"))
    cli("branch side")
    cli("switch side")
    give(repo, ("1", f"{SECRET} aside"), annotator="e")
    cli("switch main")
    give(repo, ("2", "Ask anybody"))
    cli("merge side")
    cli("remote add origin remote")
    cli("push origin")
    cli("clone remote clone")
    clone = lineage.open("clone")
    give(clone, ("1", f"{SECRET} unpushed"), annotator="f")
    cli("diff v1")
    places = repo.path, Path("remote"), clone.path
    assert all(holders(each) for each in (*places, repo.path / "cache"))
    hashes = {each.commit: each.dataset_hash for each in repo.log()}

    cli("erase 1 --reason asked --yes")
    assert not holders(repo.path)
    cli("push origin")
    cli("--store clone pull origin")
    cli("--store clone push origin")
    cli("pull origin")
    assert not holders(*places)
    for each in (repo, clone):
        assert each.verify(deep=True).ok
        assert hashes.items() <= {v.commit: v.dataset_hash for v in each.log()}.items()
        assert each.read("v1")["label"].to_list() == ["Ask nobody"]
    story = cli("blame 1").stdout
    assert "erased" in story and "skip" in story and " x" in story
    assert repo.erase(["1"], reason="again").files == 0


def test_verify_notices_an_answer_that_an_erasure_missed(repo, monkeypatch):
    repo.init(kind="text")
    give(repo, ("1", "one", SECRET), ("2", "two", "kept"), columns="id text label")
    with monkeypatch.context() as patch:
        patch.setattr("lineage.history.write.scrubbing._answers", lambda *_: [])
        repo.erase(["1"], reason="asked")
    assert "still holds an erased row" in repo.verify(deep=True).problems[0].problem


def test_pii_finds_details_in_answers_and_in_votes_that_lost(repo, write):
    repo.init(kind="text")
    give(repo, ("1", "one", json.dumps(["Write\nw@example.org"])), columns="id text label")
    give(repo, ("2", "two", "a", "k@example.org"), columns="id text annotator label")
    give(repo, ("2", "nobody"), adjudicate=True)
    found = repo.pii().findings.select("id", "column", "value").rows()
    assert found == [("1", "label", "w@example.org"), ("2", "label", "k@example.org")]
    assert repo.pii(write("new.csv", "id,label\n1,z@example.org\n")).matched_rows == 1


@pytest.mark.parametrize("name", ["m.csv", "m.jsonl", "m.xlsx", "m.parquet"])
@pytest.mark.parametrize("options", [{}, {"snapshot": True}, {"annotator": "ann"}])
def test_a_masked_answer_never_replaces_its_original(repo, name, options):
    answer = "Ask w@example.org, or k@example.org."
    give(repo, ("1", "Who?", answer), ("2", "Why?", "No idea."), columns="id question answer")
    repo.export(name, mask_pii=True)
    other = lineage.open("other")
    other.commit(name)
    assert other.read()["answer"][0] == "Ask [EMAIL], or [EMAIL]."
    assert not repo.commit(name, **options).warnings
    assert repo.read()["answer"][0] == answer


def test_an_edit_around_masks_is_kept_where_they_can_be_put_back(repo):
    answer = "Ask w@example.org, or k@example.org."
    repo.init(task="answer", kind="text")
    give(repo, ("1", "Who?", answer), ("2", "Whom?", answer), columns="id question answer")
    repo.export("m.csv", mask_pii=True)
    edits = ("1", "Write to [EMAIL] or [email]"), ("2", "Ask [EMAIL].")
    assert "Kept the stored answer of 1 row" in give(repo, *edits, columns="id answer").warnings[0]
    assert repo.read()["answer"].to_list() == ["Write to w@example.org or k@example.org", answer]


@pytest.mark.parametrize("columns", [None, ["id", "answers"]])
def test_offsets_follow_the_masks_of_their_passage_and_come_back(repo, write, columns):
    context = "Mail wanjiru.k@example.org in Nairobi, not in Mombasa."

    def located(*words, passage=context):
        return {"text": list(words), "answer_start": [passage.index(each) for each in words]}

    answers = [located("Nairobi"), located("wanjiru.k@example.org", "wanjiru.k")]
    rows = [
        {"id": f"q{n}", "context": context, "question": f"{n}?", "answers": each}
        for n, each in enumerate(answers)
    ]
    repo.commit(write("in.json", json.dumps(rows)))
    repo.export("m.json", mask_pii=True)
    masked = json.loads(Path("m.json").read_text())
    passage = "Mail [EMAIL] in Nairobi, not in Mombasa."
    assert [row["answers"] for row in masked] == [
        located("Nairobi", passage=passage),
        located("[EMAIL]", "[EMAIL]", passage=passage),
    ]
    masked[0]["answers"] = located("Mombasa", passage=passage)
    edited = [{key: row[key] for key in columns or row} for row in masked]
    assert repo.commit(write("m.json", json.dumps(edited))).counts.relabelled == 1
    repo.export("out.json")
    found = [row["answers"] for row in json.loads(Path("out.json").read_text())]
    assert found == [located("Mombasa"), answers[1]]


def test_answers_that_were_taken_for_classes_are_not_kept_in_silence(repo):
    repo.init(kind="class")
    usual = "about the bill"
    labels = [f"Ask {SECRET}@example.org now", usual, usual]
    repo.commit(pl.DataFrame({"id": [*"123"], "text": [*"xyz"], "label": labels}))
    for result in (repo.pii(), repo.export("out.csv", mask_pii=True)):
        assert "The label of 1 row holds an e-mail address" in result.warnings[0]
    assert repo.erase(["2"], reason="asked").warnings == ()
    assert "keeps a label that no other row has" in repo.erase(["1"], reason="asked").warnings[0]
