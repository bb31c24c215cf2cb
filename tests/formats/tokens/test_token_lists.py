import json
from pathlib import Path

import polars as pl
import pyarrow
import pyarrow.parquet
import pytest

from lineage.errors import InputError

NAMES = ["O", "B-PER", "I-PER", "B-LOC", "I-LOC", "B-ORG"]
TOKENS = [["Ann", "Lee", "left", "New York"], ["Hi", "", "!"], ["Hi", "", "!"]]
NUMBERS = [[1, 2, 0, 3], [0, 0, 0], [1, 0, 0]]
TAGS = [[NAMES[number] for number in row] for row in NUMBERS]
FIRST = '[{"end":7,"label":"PER","start":0},{"end":21,"label":"LOC","start":13}]'


@pytest.fixture
def records(write):
    def records(name="a.jsonl", **columns):
        rows = zip(*columns.values(), strict=True)
        lines = (json.dumps(dict(zip(columns, row, strict=True))) for row in rows)
        return write(name, "\n".join(lines))

    return records


def numbered_parquet():
    feature = {"_type": "Sequence", "feature": {"_type": "ClassLabel", "names": NAMES}}
    about = {"huggingface": json.dumps({"info": {"features": {"ner_tags": feature}}})}
    table = pyarrow.table({"tokens": TOKENS, "ner_tags": NUMBERS}, metadata=about)
    pyarrow.parquet.write_table(table, "a.parquet")
    return "a.parquet"


def test_tags_are_the_same_as_words_and_as_numbers(repo, records):
    repo.commit(records(tokens=TOKENS, ner_tags=TAGS))
    assert repo.read()["label"].to_list()[:2] == [FIRST, "[]"]
    assert not repo.commit(numbered_parquet()).version
    assert not repo.commit(records(words=TOKENS, labels=TAGS)).version
    assert not repo.commit(pl.DataFrame({"tokens": TOKENS, "tags": TAGS})).version
    assert not repo.commit(records(tokens=TOKENS, tags=NUMBERS), tag_names=NAMES).version
    named = {"text": "tokens", "label": "slot"}
    assert not repo.commit(records(tokens=TOKENS, slot=TAGS), **named).version


def test_bare_numbers_need_names(repo, records, cli):
    file = records(tokens=TOKENS, ner_tags=NUMBERS)
    assert "--tag-names" in cli(["commit", file], code=1).output
    with pytest.raises(InputError, match="such as 3 for tags, and only 3"):
        repo.commit(file, tag_names="O,B-PER,I-PER")
    cli(["init", "--labels", ",".join(NAMES)])
    repo.commit(file)
    assert repo.read()["label"][0] == FIRST
    assert not repo.commit(file).version


@pytest.mark.parametrize("format", ["jsonl", "parquet", "huggingface", "conll", "csv"])
def test_any_export_committed_back_changes_nothing(repo, records, format):
    tags, parts = [*TAGS[:2], None], [[7] * len(row) for row in TOKENS]
    repo.commit(records(id=["a", "b", "c"], tokens=TOKENS, pos_tags=parts, ner_tags=tags))
    repo.export(f"out.{format}", format=format)
    assert not repo.commit(f"out.{format}").version


def test_exports_have_what_a_trainer_reads(repo):
    repo.commit(numbered_parquet())
    repo.export("out.jsonl")
    repo.export("out.parquet")
    for rows in (pl.read_ndjson("out.jsonl"), pl.read_parquet("out.parquet")):
        assert rows.columns == ["id", "text", "tokens", "ner_tags"]
        assert (rows["tokens"].to_list(), rows["ner_tags"].to_list()) == (TOKENS, TAGS)
    repo.export("hub", format="huggingface")
    table = pyarrow.ipc.open_stream(next(Path("hub/train").glob("*.arrow")).read_bytes()).read_all()
    assert table["ner_tags"].to_pylist() == NUMBERS
    features = json.loads(table.schema.metadata[b"huggingface"])["info"]["features"]
    assert features["ner_tags"]["feature"]["names"][: len(NAMES)] == NAMES
    repo.export("spans.jsonl", columns=["text", "label"])
    assert pl.read_ndjson("spans.jsonl")["label"][0].to_list() == json.loads(FIRST)


def test_tokens_are_found_in_the_files_own_text(repo, records):
    tokens, tags = [["Hi", ",", "Ann", "!"]], [["O", "O", "B-PER", "O"]]
    repo.commit(records(text=["Hi, Ann!"], tokens=tokens, tags=tags, label=["greeting"]))
    assert repo.read().select("text", "label", "tags").row(0) == (
        "Hi, Ann!",
        "greeting",
        '[{"end":7,"label":"PER","start":4}]',
    )
    repo.export("out.jsonl")
    assert pl.read_ndjson("out.jsonl")["tokens"].to_list() == tokens
    repo.export("out.conll")
    assert not repo.commit("out.conll").version and not repo.commit("out.jsonl").version


def test_masks_reach_the_tokens(repo, records):
    tokens = [["Call", "+44", "20", "7946", "0958", "Ann"]]
    repo.commit(records(tokens=tokens, ner_tags=[[*"OOOOO", "B-PER"]]))
    repo.export("out.conll", mask_pii=True)
    assert Path("out.conll").read_text() == "Call\tO\n[PHONE]\tO\nAnn\tB-PER\n\n"
    assert not repo.commit("out.conll").version


def test_labels_of_a_whole_row_are_not_tags(repo, records):
    repo.commit(records(text=["a b", "c d e"], tokens=[[*"ab"], [*"cde"]], labels=[[*"xy"], ["x"]]))
    assert [task.kind for task in repo.tasks()] == ["set"]


def test_a_missing_tag_is_named(repo, records):
    with pytest.raises(InputError, match="line 2: 3 tokens, but 2 tags"):
        repo.commit(records(tokens=TOKENS, ner_tags=[TAGS[0], ["O", "O"], TAGS[2]]))


def test_a_store_that_holds_the_lists_keeps_them(repo, records):
    file = records(id=[1, 2, 3], tokens=TOKENS, ner_tags=TAGS)
    repo.commit(file, text="tokens", attribute="ner_tags")
    assert not repo.commit(file).version


def test_only_words_become_conll_columns_and_an_empty_sentence_is_no_row(repo, records):
    file = records(tokens=[[], ["Hi", "Ann"]], spaced=[[], [True, False]], tags=[[], ["O", "B-X"]])
    assert "Left out 1 sentence" in repo.commit(file).notes[0]
    repo.export("out.conll")
    assert Path("out.conll").read_text() == "Hi\tO\nAnn\tB-X\n\n"
    assert not repo.commit("out.conll").version
