"""Written answers can hold personal details, so erasure and masks reach them."""

import json
from pathlib import Path
from zipfile import ZipFile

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
    assert "The label of 1 row holds an e-mail address" in repo.pii().warnings[0]
    assert repo.erase(["2"], reason="asked").warnings == ()
    assert "keeps 1 label that no other row has" in repo.erase(["1"], reason="asked").warnings[0]


CLASSES = [f"Ask {SECRET}@example.org", f"Ask {SECRET}.k@example.org", "4155550132", "No idea"]


def taken_for(repo, kind):
    """The last row has no label, and only a vote that lost names one of the classes."""
    repo.init(kind=kind)
    labels = [*CLASSES, "No idea", "No idea", f"Or {SECRET}@example.com"]
    if kind != "class":
        labels = [json.dumps([each, "other"]) for each in labels]
    repo.commit(pl.DataFrame({"id": [*"12345"], "text": [*"vwxyz"]}))
    repo.commit(pl.DataFrame({"id": [*"1234444"], "annotator": [*"aaaabcd"], "label": labels}))


def words_in_export(path):
    files = [each for each in path.rglob("*") if each.is_file()] if path.is_dir() else [path]
    for file in files:
        if file.suffix == ".xlsx":
            with ZipFile(file) as book:
                yield from (book.read(name).decode() for name in book.namelist())
        elif file.suffix == ".parquet":
            yield pl.read_parquet(file).write_json() + str(pl.read_parquet_metadata(file))
        else:
            yield file.read_bytes().decode(errors="replace")


@pytest.mark.parametrize("kind", ["class", "set", "ranking"])
def test_no_detail_leaves_as_a_class_and_no_mask_comes_back_as_one(repo, kind):
    taken_for(repo, kind)
    before = repo.read()
    exports = [(name, {}) for name in ("m.csv", "m.jsonl", "m.xlsx", "m.parquet")]
    if kind != "ranking":
        exports += [
            ("hub", {"format": "huggingface"}),
            ("soft.csv", {"soft_labels": True}),
            ("tool.json", {"format": "label-studio", "labels": True}),
            ("choices.jsonl", {"format": "prodigy", "labels": False}),
        ]
    for name, options in exports:
        assert "in 4 class names" in repo.export(name, mask_pii=True, **options).warnings[0]
        said = "".join(words_in_export(Path(name)))
        assert "Ask [EMAIL]" in said and SECRET not in said and "4155550132" not in said, name
    for name, _ in exports[:5]:
        repo.commit(name, annotator=name)
        assert repo.read()["label"].equals(before["label"]), name
    assert not any("[EMAIL]" in name for name in repo._catalog().tasks["label"].labels)
    assert not any("[EMAIL]" in str(vote) for vote in repo.sql("SELECT label FROM votes")["label"])


def test_a_masked_class_on_another_row_is_the_only_one_that_fits(repo):
    taken_for(repo, "class")
    assert repo.export("m.csv", mask_pii=True).masked["EMAIL"] == 2
    give(repo, ("4", "[PHONE]"), ("5", "Or [email]"))
    assert repo.read()["label"][3:].to_list() == ["4155550132", f"Or {SECRET}@example.com"]
    with pytest.raises(lineage.InputError, match="which class it stands for"):
        give(repo, ("5", "Ask [EMAIL]"))


@pytest.mark.parametrize("code", ["4155550132", "2.7.11.1", "0101.21.0010", "415-555-0132"])
def test_declared_codes_are_no_personal_details(repo, code):
    repo.init(labels=[code, "other"])
    give(repo, ("1", "one", code), columns="id text label")
    assert not repo.export("m.csv", mask_pii=True).warnings
    assert code in Path("m.csv").read_text()


def test_an_edited_class_with_many_masks_is_refused_without_trying_every_split(repo):
    numbers = ", ".join(f"+1 415 555 01{30 + n}" for n in range(12))
    repo.init(kind="class")
    give(repo, ("1", "one", f"{numbers} thanks"), columns="id text label")
    repo.export("m.csv", mask_pii=True)
    with pytest.raises(lineage.InputError, match="which class it stands for"):
        give(repo, ("1", ", ".join(["[PHONE]"] * 12) + " please"))


@pytest.mark.parametrize("kind", ["class", "set"])
@pytest.mark.parametrize("answer", ["415-555-0132", f"{SECRET} Kamau"])
def test_erasing_the_last_row_of_a_personal_class_says_that_it_stays(repo, kind, answer):
    repo.init(kind=kind)
    labels = [answer, answer, "other"]
    if kind == "set":
        labels = [json.dumps([each, more]) for each, more in zip(labels, "abb", strict=True)]
    repo.commit(pl.DataFrame({"id": [*"123"], "text": [*"xyz"], "label": labels}))
    assert repo.erase(["1"], reason="asked").warnings == ()
    assert "cannot be erased" in repo.erase(["2"], reason="asked").warnings[0]
