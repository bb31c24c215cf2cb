from pathlib import Path

import pytest

import lineage

TRAIN = ["The lamp flickers at night", "Our seat is very soft", "A lid arrived cracked"]
TEST = ["Battery lasts for weeks", "Would not buy it again", "Shipping took two months"]


def lines(texts, labels=("pos", "neg", "pos")):
    rows = zip(texts, labels, strict=True)
    return ["id,text,label", *(f"{n},{text},{label}" for n, (text, label) in enumerate(rows))]


@pytest.mark.parametrize("options", [{}, {"annotator": "a"}])
def test_ids_that_start_again_are_refused(repo, commit, options):
    commit(*lines(TRAIN))
    with pytest.raises(lineage.InputError, match=r"(?s)--id-prefix round.*--update-text"):
        commit(*lines(TEST), **options)
    assert commit(*lines(TEST), update_text=True, dry_run=True, **options).counts.text_edited == 3
    commit(*lines(TEST), id_prefix="test", **options)
    assert repo.read()["id"].to_list() == ["0", "1", "2", "test|0", "test|1", "test|2"]
    assert repo.read()["text"].to_list() == TRAIN + TEST


def test_other_questions_on_one_topic_are_no_edits(commit):
    commit(*lines(["What is my card limit?", "How do I top up my card?", "Where is my new card?"]))
    with pytest.raises(lineage.InputError, match="differ as much"):
        commit(
            *lines(["What is my refund status?", "How do I close my account?", "Where is an ATM?"])
        )


def test_a_shared_template_does_not_make_other_rows_edits(commit):
    commit(*lines([f"Is this review of a product positive or not? {text}" for text in TRAIN]))
    rotated = [f"Is this review of a product positive or not? {t}" for t in TRAIN[1:] + TRAIN[:1]]
    with pytest.raises(lineage.InputError, match="differ as much"):
        commit(*lines(rotated))


@pytest.mark.parametrize(
    "edited", [str.upper, lambda text: text[4:], lambda text: text.replace("a", "4") + "!"]
)
def test_every_text_may_be_edited_at_once(commit, edited):
    commit(*lines(TRAIN))
    assert commit(*lines(map(edited, TRAIN))).counts.text_edited == 3


def test_one_text_may_be_rewritten(commit):
    commit(*lines(TRAIN))
    assert commit(*lines([TEST[0], *TRAIN[1:]])).counts.text_edited == 1


@pytest.fixture
def subfolder(commit, monkeypatch):
    commit(*lines(TRAIN))
    Path("sub").mkdir()
    monkeypatch.chdir("sub")


@pytest.mark.parametrize(
    "content",
    ["id,text,label\n7,Win a prize,spam\n8,See you,ham\n", "full_text,target\nGreat film,pos\n"],
)
def test_an_unrelated_file_stays_out_of_a_store_above(subfolder, repo, cli, content):
    Path("other.csv").write_text(content)
    assert "--store ." in cli("commit other.csv", code=1).output
    cli("commit other.csv --store .")
    assert (lineage.open().read().height, repo.read().height) == (content.count("\n") - 1, 3)


@pytest.mark.parametrize(
    "content",
    ["id,text,label\n7,Great film,meh\n", "id,label\n1,neu\n", f"text,label\n{TRAIN[0]},neu\n"],
)
def test_a_round_is_committed_from_a_subfolder(subfolder, content):
    Path("round.csv").write_text(content)
    assert lineage.open().commit("round.csv").version == "v2"
