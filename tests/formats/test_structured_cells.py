"""JSON values go into a store as cells, and come out as the same values."""

import json
import random

import pandas as pd
import polars as pl
import pyarrow
import pyarrow.parquet
import pytest

import lineage
from lineage.errors import InputError, NotFoundError

CALL = {"id": "c1", "function": {"name": "weather", "arguments": '{"city": "Tromsø"}'}}
CHATS = [
    {"messages": [{"role": "user", "content": 'Say "hi"\n'}, {"role": "assistant", "content": ""}]},
    {
        "system": "Be brief.",
        "messages": [
            {"role": "user", "content": [{"type": "text", "text": "Is it cold?"}]},
            {"role": "assistant", "content": None, "tool_calls": [CALL]},
            {"role": "tool", "tool_call_id": "c1", "content": "-3"},
        ],
        "tools": [{"type": "function", "function": {"name": "weather", "parameters": {}}}],
    },
]


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def exported(repo, tmp_path, **options):
    repo.export(tmp_path / "out.jsonl", **options)
    return [json.loads(line) for line in (tmp_path / "out.jsonl").read_bytes().splitlines()]


def roles(repo):
    return {column.name: column.role for column in repo.show().columns}


def newest_format(tmp_path):
    return json.loads(max(tmp_path.glob(".lineage/manifests/*")).read_text())["format"]


@pytest.mark.parametrize(
    "records",
    [
        CHATS,
        CHATS[:1],
        CHATS * 2,
        [{"system": "", "tools": None} | chat for chat in CHATS],
        [{"instruction": "Add.", "input": given, "output": "2"} for given in ("", "1 1")],
        CHATS[1:],
        [{"conversations": [{"from": "human", "value": "Hello"}], "tools": "[]"}],
        [chat | {"id": n, "year": "2024", "cost": [1, 0.5][n]} for n, chat in enumerate(CHATS)],
        [chat | {"uid": f"00{n}", "category": "ab"[n]} for n, chat in enumerate(CHATS)],
        [chat | {"label": bool(n)} for n, chat in enumerate(CHATS)],
        [{"question": "Two and two?", "choices": ["3", "4"], "answer": 1}],
    ],
)
def test_records_come_back_as_they_went_in(repo, write, tmp_path, records):
    repo.commit(write("chats.jsonl", lines(records)))
    repo.commit(tmp_path / "chats.jsonl")
    assert (len(repo.log()), repo.show().rows) == (1, len(records))
    as_json = [json.dumps(each, sort_keys=True) for each in exported(repo, tmp_path)]
    assert as_json == [json.dumps(each, sort_keys=True) for each in records]


def any_value(chance, depth=0):
    leaves = ["", "a b", "42", "true", "null", "[1]", '"q"', "NaN", "é\r\n", 0, 2**63, 0.5, True]
    size = chance.randrange(3)
    match chance.randrange(4 if depth < 3 else 2):
        case 2:
            return [any_value(chance, depth + 1) for _ in range(size)]
        case 3:
            return {key: any_value(chance, depth + 1) for key in chance.sample("abc", size)}
    return chance.choice([*leaves, None] if depth else leaves[1:])


@pytest.mark.parametrize("format", ["jsonl", "json", "parquet", "csv", "xlsx", "huggingface"])
def test_any_values_survive_an_export_and_its_return(repo, write, tmp_path, format):
    chance = random.Random(format)
    records = [
        {"id": f"r{n}", "text": "t", "any": any_value(chance), "even": [{"k": n, "b": n > 9}]}
        | {"flag": n % 2 == 0, "label": n % 3 == 0}
        for n in range(80)
    ]
    repo.commit(write("in.jsonl", lines(records)))
    assert exported(repo, tmp_path) == records == repo.read().to_dicts()
    assert repo.sql('SELECT "any" FROM dataset')["any"].to_list() == [r["any"] for r in records]
    repo.export(tmp_path / f"back.{format}", format=format)
    repo.commit(tmp_path / f"back.{format}")
    repo.commit(repo.read())
    assert len(repo.log()) == 1
    if format not in ("csv", "xlsx"):
        assert (
            lineage.open(tmp_path / "nowhere").hash(tmp_path / f"back.{format}").dataset_hash
            == repo.hash().dataset_hash
        )


def test_parquet_has_structs_for_even_values_and_json_for_the_rest(repo, write, tmp_path):
    records = [chat | {"tags": [["a"], []][n], "label": not n} for n, chat in enumerate(CHATS)]
    repo.commit(write("in.jsonl", lines(records)))
    repo.export(tmp_path / "out.parquet")
    table = pyarrow.parquet.read_table(tmp_path / "out.parquet")
    assert table["tags"].to_pylist() == [["a"], []]
    assert table["label"].to_pylist() == [True, False]
    assert table["messages"].type == pyarrow.json_()
    assert json.loads(table["messages"][1].as_py()) == CHATS[1]["messages"]


def test_numbers_keep_their_spelling_and_keys_lose_their_order(repo, write, tmp_path):
    numbers = "[1.10,1e5,-0,1234567890123456789012,1E400]"
    repo.commit(write("a.jsonl", f'{{"text": "t", "m": {{"z": {numbers}, "a": 1}}}}'))
    repo.commit(write("b.jsonl", f'{{"m": {{"a": 1, "z": {numbers}}}, "text": "t"}}'))
    assert len(repo.log()) == 1
    repo.export(tmp_path / "out.jsonl")
    assert f'"m":{{"a":1,"z":{numbers}}}' in (tmp_path / "out.jsonl").read_text()


def test_only_a_structured_column_needs_format_2(repo, write, tmp_path):
    repo.commit(write("a.jsonl", lines([{"id": "1", "text": "t", "note": "a", "label": ["x"]}])))
    assert newest_format(tmp_path) == 1
    repo.commit(write("b.jsonl", lines([{"id": "2", "text": "u", "note": ["b"]}])))
    assert newest_format(tmp_path) == 2
    assert [row["note"] for row in exported(repo, tmp_path)] == ["a", ["b"]]


def test_json_that_is_stored_as_text_stays_text(repo, commit, write, tmp_path):
    commit("id,text,m,ok,label", '1,t,"{""z"":1,""a"":2}",true,true')
    record = {"id": "1", "text": "t", "m": {"z": 1, "a": 2}, "ok": True, "label": True}
    repo.commit(write("a.jsonl", lines([record])))
    assert len(repo.log()) == 1
    repo.commit(write("b.jsonl", lines([record | {"id": "2"}])))
    assert newest_format(tmp_path) == 1
    assert [row["m"] for row in exported(repo, tmp_path)] == ['{"z":1,"a":2}'] * 2


def test_a_string_that_looks_like_json_stays_a_string(repo, write, tmp_path):
    repo.commit(write("a.jsonl", lines([{"id": "1", "text": "t", "m": [1]}])))
    repo.commit(write("b.jsonl", lines([{"id": "2", "text": "u", "m": "[1]"}])))
    assert [row["m"] for row in exported(repo, tmp_path)] == [[1], "[1]"]


def test_chats_as_json_text_in_a_csv_file_are_chats(repo, write, tmp_path):
    pl.DataFrame({"messages": [json.dumps(CHATS[0]["messages"])]}).write_csv(tmp_path / "a.csv")
    repo.commit(tmp_path / "a.csv")
    assert exported(repo, tmp_path) == CHATS[:1]


def test_a_later_system_prompt_is_a_text_too(repo, write, tmp_path):
    for chat in CHATS:
        repo.commit(write("chat.jsonl", lines([chat])))
    assert roles(repo) == {"messages": "text", "system": "text", "tools": "attribute"}
    assert exported(repo, tmp_path) == CHATS


def test_chats_have_ids_where_they_must_be_found_again(repo, write, tmp_path):
    repo.commit(write("chats.jsonl", lines(CHATS)))
    for options in ({"columns": ["id", "messages"]}, {"mask_pii": True}, {"labels": False}):
        assert all("id" in row for row in exported(repo, tmp_path, **options))


def test_pandas_dictionaries_gain_no_keys(repo, tmp_path):
    repo.commit(pd.DataFrame(CHATS))
    assert exported(repo, tmp_path) == CHATS


def test_the_mark_outlasts_other_commands(repo, write, tmp_path):
    chats = [chat | {"id": str(n), "label": True} for n, chat in enumerate(CHATS * 2)]
    repo.commit(write("a.jsonl", lines(chats[:1])))
    repo.add_remote("origin", tmp_path / "remote")
    repo.push()
    other = lineage.clone(tmp_path / "remote", tmp_path / "other")
    other.commit(write("b.jsonl", lines(chats[1:3])))
    other.push()
    repo.commit(write("c.jsonl", lines(chats[3:])))
    repo.pull()
    repo.commit(write("d.jsonl", lines([{"id": "0", "messages": ["x"]}])), snapshot=True)
    repo.revert("HEAD")
    repo.erase(["2"], reason="asked")
    assert repo.verify(deep=True).ok
    assert sorted(exported(repo, tmp_path), key=lambda row: row["id"]) == [*chats[:2], chats[3]]


def test_sql_reaches_into_cells(repo, write):
    records = [chat | {"meta": {"n": n, "from": "web"}} for n, chat in enumerate(CHATS)]
    repo.commit(write("chats.jsonl", lines(records)))
    query = "SELECT messages->>'$[#-1].role' FROM dataset WHERE meta.n > 0"
    query += " AND (meta->>'from') = 'web'"
    assert repo.sql(query).rows() == [("tool",)]
    with pytest.raises(InputError) as refusal:
        repo.sql("FROM dataset WHERE meta.from = 'web'")
    assert "->>" in refusal.value.hint


@pytest.mark.parametrize(
    ("record", "expected"),
    [
        (
            {"instruction": "Add.", "input": "", "output": "2"},
            {"instruction": "text", "input": "text", "output": "text"},
        ),
        (
            {"question": "Q?", "choices": {"text": ["a"], "label": ["A"]}, "answerKey": "A"},
            {"question": "text", "choices": "text", "answerKey": "label"},
        ),
        (
            {"task_id": "T/0", "prompt": "def f():", "canonical_solution": " pass", "test": "f()"},
            {"prompt": "text", "canonical_solution": "text", "test": "attribute"},
        ),
        ({"log": CHATS[0]["messages"], "day": "Mon"}, {"log": "text", "day": "attribute"}),
        # Ordinary files, which have none of those shapes.
        (
            {"text": "Hi", "messages": CHATS[0]["messages"]},
            {"text": "text", "messages": "attribute"},
        ),
        ({"review": "Good", "messages": 3}, {"text": "text", "messages": "attribute"}),
        ({"question": "Why?", "options": "none"}, {"text": "text", "options": "attribute"}),
    ],
)
def test_usual_shapes_need_no_options(repo, write, record, expected):
    repo.commit(write("a.jsonl", lines([record])))
    assert roles(repo) == expected


def nested(label):
    return lines([{"meta": {"Id": 7, "body": {"parts": ["a", "b"]}}, "marks": {"tone": label}}])


def test_options_take_paths_and_the_store_remembers_them(repo, write, tmp_path):
    paths = {"id": "meta.Id", "text": "meta.body.parts[-1]", "label": "marks.tone"}
    repo.commit(write("a.jsonl", nested("pos")), **paths)
    [row] = exported(repo, tmp_path)
    assert (row["id"], row["text"], row["label"], "marks" in row) == ("7", "b", "pos", False)
    repo.commit(tmp_path / "out.jsonl")
    assert len(repo.log()) == 1
    assert repo.diff(write("b.jsonl", nested("neg"))).changes["change"].to_list() == ["relabelled"]


def test_a_path_goes_through_lists_and_yields_to_a_real_column(repo, write):
    record = {"c": [{"text": "x"}, {"text": "y"}], "a": {"b": "inner"}, "a.b": "outer"}
    path = write("a.jsonl", lines([record]))
    with pytest.raises(InputError, match=r"has no column 'c\.txt'"):
        repo.commit(path, text="c.txt")
    repo.commit(path, text="c.text", id="a.b")
    assert repo.read().select("id", "c.text").rows() == [("outer", ["x", "y"])]


def test_a_path_gives_ids_to_a_tools_export(repo, write):
    for name, start in (("ann1", 1), ("ann2", 501)):
        rows = [{"id": start + n, "text": "Thanks.", "metadata": {"id": f"s{n}"}} for n in (0, 1)]
        write(f"{name}.jsonl", lines(row | {"label": ["neu"], "Comments": []} for row in rows))
    repo.commit(["ann1.jsonl", "ann2.jsonl"], id="metadata.id")
    assert repo.sql("SELECT id, count(*) FROM votes GROUP BY id ORDER BY id").rows() == [
        ("s0", 2),
        ("s1", 2),
    ]
    assert repo.read()["metadata"].to_list() == [{"id": "s0"}, {"id": "s1"}]


def test_a_parquet_export_has_no_empty_row_group(repo, write, tmp_path):
    repo.commit(write("chats.jsonl", lines(CHATS)))
    repo.export(tmp_path / "out.parquet")
    assert pyarrow.parquet.read_metadata(tmp_path / "out.parquet").row_group(0).num_rows == 2


def test_chats_that_differ_in_a_space_are_two(repo, write, tmp_path):
    chats = [{"messages": [{"role": "user", "content": text}]} for text in ("ａ b", "a b", "a b ")]
    repo.commit(write("chats.jsonl", lines(chats)))
    assert exported(repo, tmp_path) == chats


def test_rows_are_grouped_by_a_path(repo, write):
    records = [
        {"id": n, "text": "xyzw"[n] * 9, "label": "a", "m": {"by": "pq"[n % 2]}} for n in range(4)
    ]
    repo.commit(write("a.jsonl", lines(records)))
    assert [(each.name, each.rows) for each in repo.stats(by="m.by").subgroups] == [
        ("m.by=p", 2),
        ("m.by=q", 2),
    ]
    repo.split(test=0.5, group_by="m.by")
    assert repo.sql("SELECT DISTINCT m.by, split FROM dataset").height == 2
    with pytest.raises(NotFoundError, match="no row has anything"):
        repo.stats(by="m.from")


def test_an_edit_by_id_adds_no_id_to_the_records(repo, write, tmp_path):
    repo.commit(write("chats.jsonl", lines(CHATS)))
    repo.commit(repo.read().select("id", note=pl.lit("seen")))
    assert exported(repo, tmp_path) == [chat | {"note": "seen"} for chat in CHATS]
    assert all("id" in row for row in exported(repo, tmp_path, columns=["note"]))
