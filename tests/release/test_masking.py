import json
import random
import shutil
from pathlib import Path

import polars as pl
import pytest

import lineage
from lineage.errors import InputError, UsageError
from lineage.history.records.masked_cells import MaskedCell
from lineage.model.kinds.spans import Span
from tests.support import check_schema, files_in

ROWS = {
    "id": ["1", "2", "3", "4"],
    "text": [
        "Café: ring +44 20 7946 0958 a@example.com about ORD-77 in Paris",
        "ring +8801712345678",
        "nothing here",
        "ring +8801812345678",
    ],
    "contact": ["4111111111111111", "5", "6", "7"],
    "label": ["pos", "neg", "pos", "neg"],
}
MASKED = "Café: ring [PHONE] [EMAIL] about [ORDER] in Paris"
MASKING = {"mask_pii": True, "patterns": {"order": "ORD-[0-9]+"}}
ALL = ["text", "contact", "label"]


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    folder = tmp_path_factory.mktemp("masked")
    lineage.open(folder).commit(pl.DataFrame(ROWS))
    lineage.open(folder).export(folder / "masked.csv", columns=ALL, **MASKING)
    return folder


@pytest.fixture
def store(exported, tmp_path, repo):
    shutil.copytree(exported, tmp_path, dirs_exist_ok=True)
    return repo


def cells(repo):
    return repo.read().select("id", "text", pl.col("contact").cast(pl.String)).rows()


ORIGINAL = pl.DataFrame(ROWS).drop("label").rows()


@pytest.mark.parametrize(
    "format",
    ["csv", "tsv", "json", "jsonl", "parquet", "xlsx", "huggingface"],
)
def test_a_masked_table_shows_no_detail_and_changes_nothing(store, format):
    name = f"out.{format}"
    result = store.export(name, format=format, columns=ALL, **MASKING)
    assert result.masked == {"PHONE": 3, "EMAIL": 1, "CARD": 1, "IP_ADDRESS": 0, "ORDER": 1}
    assert store.pii(name, patterns=MASKING["patterns"]).matched_rows == 0
    again = store.commit(name, snapshot=True)
    assert (again.version, again.warnings) == (None, ())


@pytest.mark.parametrize("format", ["label-studio", "prodigy", "doccano"])
def test_tools_get_masked_texts_and_no_attributes(store, format):
    store.export("out", format=format, **MASKING)
    written = Path("out").read_text(encoding="utf-8")
    assert MASKED in written
    assert not any(word in written for word in ("7946", "contact", "example.com"))


def test_the_record_holds_no_detail_and_is_made_once(store, cli):
    before = files_in(store.path)
    arguments = "export -o again.csv --mask-pii --columns text,contact,label"
    assert cli.json(f"{arguments} --pattern 'order=ORD-[0-9]+'")["masked"]["ORDER"] == 1
    assert files_in(store.path) == before
    manifest = (store.path / "manifests/00000002.json").read_text()
    check_schema(json.loads(manifest), "manifest.json")
    assert "ORD-" not in manifest
    assert store.verify(deep=True).problems == ()
    assert store.hash("masked.csv").versions == ()
    assert "Add --mask-pii" in cli("export --region BD", code=2).stderr


@pytest.mark.parametrize(
    "shown",
    [
        MASKED.encode().decode("cp1252"),
        f"  {MASKED.lower()}\n",
        MASKED.replace("[", "").replace("]", ""),
        MASKED.replace("[", "&#91;").replace("]", "&#93;"),
    ],
)
def test_damaged_masks_are_known_with_or_without_ids(store, shown):
    line = {"text": [shown], "annotator": ["ann1"], "label": ["neg"]}
    for ids in ({"id": ["1"]}, {}):
        result = store.commit(pl.DataFrame(ids | line), update_text=True, confirm=True)
        assert (result.votes, result.warnings, cells(store)) == (1, (), ORIGINAL)


@pytest.mark.parametrize("shown", ["Café: ring [PHO", MASKED.replace("Paris", "Rome")])
def test_an_edit_to_a_masked_text_is_left_out_with_a_warning(store, shown):
    result = store.commit(pl.DataFrame({"id": ["1"], "text": [shown]}))
    assert result.version is None
    assert "any edit to it is left out" in result.warnings[0]


def test_honest_edits_are_taken(store):
    texts = [
        ROWS["text"][0] + " [sic] [URL] [PHONE]",
        "ring my phone [removed]",
        "nothing [ORDER] [EMAIL] here",
        "[URL]",
    ]
    result = store.commit(pl.DataFrame({"id": ROWS["id"], "text": texts}))
    assert (result.warnings, store.read()["text"].to_list()) == ((), texts)


def test_built_in_masks_need_no_record(repo, exported):
    repo.commit(pl.DataFrame(ROWS))
    assert repo.commit(exported / "masked.csv", snapshot=True).version is None


def test_rows_edited_or_removed_since_stay_so(store):
    later = pl.DataFrame(ROWS).head(3).with_columns(pl.col("text").replace(ROWS["text"][1], "ring"))
    store.commit(later, snapshot=True)
    result = store.commit("masked.csv")
    assert store.read()["text"].equals(later["text"])
    assert "edited after the masked export" in result.warnings[0]
    assert any("no longer has: '4'" in note for note in result.notes)


@pytest.mark.parametrize(
    ("shown", "cause"),
    [("ring [PHONE]", "that of the rows '2', '4'"), ("so [PHONE]", "its row cannot be found")],
)
def test_without_ids_a_doubtful_masked_text_is_refused(store, shown, cause):
    with pytest.raises(InputError, match=cause):
        store.commit(pl.DataFrame({"text": [shown], "label": ["pos"]}))


def test_an_export_of_another_branch_is_known_too(store):
    store.switch("other", create=True)
    store.commit(pl.DataFrame({"id": ["3"], "text": ["see ORD-1"]}))
    store.switch("main")
    store.commit(pl.DataFrame({"id": ["2"], "label": ["pos"]}))
    store.export("other.csv", "other", **MASKING)
    assert pl.read_csv("other.csv")["text"][2] == "see [ORDER]"
    store.commit("other.csv", base="HEAD")
    assert cells(store) == ORIGINAL


def test_an_erased_row_does_not_come_back_masked(store):
    store.erase(["1", "2", "4"], reason="asked")
    assert store.commit("masked.csv").version is None
    with pytest.raises(InputError, match="was erased"):
        store.commit(pl.DataFrame({"text": [MASKED]}))
    assert store.export("old.csv", "v1").erased == 3


def test_a_tool_s_own_ids_are_matched_by_masked_text(store, write):
    result = {"from_name": "label", "type": "choices", "value": {"choices": ["neg"]}}
    answers = [{"completed_by": 1, "result": [result]}]
    tasks = [{"id": 3, "data": {"text": MASKED}, "annotations": answers}]
    assert store.commit(write("tool.json", json.dumps(tasks))).warnings == ()
    assert (cells(store), store.read()["label"][0]) == (ORIGINAL, "neg")


def spans(text, *words):
    places = [(text.index(word), text.index(word) + len(word)) for word in words]
    return json.dumps([{"start": start, "end": end, "label": "X"} for start, end in places])


def covered(rows):
    text = rows["text"][0]
    return [text[span["start"] : span["end"]] for span in json.loads(rows["names"][0])]


def test_spans_follow_the_masks_out_and_back(store):
    store.init("names", kind="spans")
    store.commit(pl.DataFrame({"id": ["1"], "names": [spans(ROWS["text"][0], "7946", "Paris")]}))
    store.export("out.csv", task="names", **MASKING)
    assert covered(pl.read_csv("out.csv")) == ["[PHONE]", "Paris"]
    assert store.commit("out.csv").version is None

    for shown in (MASKED, "  " + MASKED.encode().decode("cp1252")):
        labels = spans(shown, "ring", "EMAIL", "[ORDER] in")
        result = store.commit(pl.DataFrame({"id": ["1"], "text": [shown], "names": [labels]}))
        assert result.warnings == ()
        assert covered(store.read()) == ["ring", "a@example.com", "ORD-77 in"]

    bare = pl.DataFrame({"id": ["1"], "names": [spans(MASKED, "Paris")]})
    with pytest.raises(InputError, match="come without a text"):
        store.commit(bare)
    with pytest.raises(InputError, match="not what this store exported"):
        store.commit(bare.with_columns(text=pl.lit(MASKED + " too")))
    store.commit(pl.DataFrame({"id": ["1"], "text": ["So. " + ROWS["text"][0]]}))
    with pytest.raises(InputError, match="was edited since"):
        store.commit(bare.with_columns(text=pl.lit(MASKED)))


def test_offsets_carry_over_as_characters_do():
    draw = random.Random(1)
    for _ in range(300):
        cuts = sorted(draw.sample(range(31), 4))
        marks = [(cuts[0], cuts[1], "A"), (draw.choice(cuts[1:3]), cuts[3], "LONGER")]
        cell = MaskedCell("".join(map(chr, range(0x3B1, 0x3B1 + 30))), marks)
        start, end = sorted(draw.sample(range(31), 2))
        wide = [min([start, *(s for s, e, _ in marks if s < start < e)])]
        wide += [max([end, *(e for s, e, _ in marks if s < end < e)])]
        shown = Span(*cell.shown(Span(start, end, "X")))
        assert cell.restored(shown) == (*wide, "X")
        words = cell.original[wide[0] : wide[1]]
        for s, e, kind in marks:
            words = words.replace(cell.original[s:e], f"[{kind}]")
        assert cell.masked[shown.start : shown.end] == words


def test_columns_and_weights(store, cli):
    assert cli("export --columns Label,id").stdout.splitlines()[:2] == ["id,label", "1,pos"]
    assert "no column 'lable'" in cli("export --columns lable", code=1).stderr
    store.export("w.parquet", where="id != '4'", weights=True, columns="label")
    assert pl.read_parquet("w.parquet")["weight"].to_list() == [0.75, 1.5, 0.75]
    cli("export -o w.jsonl --format prodigy --weights --by contact --mask-pii --sample 2")
    assert pl.read_ndjson("w.jsonl")["meta"].to_list() == [{"weight": 1.0}] * 2
    with pytest.raises(UsageError, match="give away"):
        store.export("w.csv", weights=True, labels=False)


def test_with_no_region_what_may_be_a_phone_number_is_masked(tmp_path):
    repo = lineage.open(tmp_path / "other")
    repo.commit(pl.DataFrame({"text": ["ring 9876543210", "on 2025-03-01 12:30, for 250000000"]}))
    assert not repo.export("out.csv", mask_pii=True).warnings
    texts = pl.read_csv("out.csv")["text"].to_list()
    assert texts == ["ring [PHONE]", "on 2025-03-01 12:30, for 250000000"]
    assert repo.commit("out.csv").version is None
