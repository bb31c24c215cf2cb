"""Each record is read by the fields that it has, from any file and from a store."""

import json

import polars as pl
import pytest

from lineage import InputError
from lineage.formats.columns.known import Known
from lineage.leakage.inputs import json_lines
from lineage.leakage.inputs.reading import file_input

Q = 'Which "gas" do plants take in,\nwhen the sun is up?'
CHOICES = ["oxygen", "carbon dioxide"]
OTHER = "Tell me something about the history of Lisbon's trams."


def chat(*turns, keys=("role", "content")):
    return [dict(zip(keys, turn, strict=True)) for turn in turns]


ASKED = chat(
    ("system", "Be kind, and be as brief as anybody can possibly be about it."), ("user", Q)
)
# Each with the supporting texts of its question.
SHAPES = [
    ({"text": Q}, []),
    ({"Question": Q, "choices": CHOICES, "answer": 1}, CHOICES),
    ({"question": Q, "choices": {"text": CHOICES, "label": ["A", "B"]}, "answerKey": "B"}, CHOICES),
    ({"question": Q, "options": {"A": CHOICES[0], "B": CHOICES[1]}, "answer": "B"}, CHOICES),
    ({"question": Q, "A": CHOICES[0], "B": CHOICES[1], "answer": "B"}, CHOICES),
    ({"question": {"stem": Q, "choices": [{"text": c, "label": "A"} for c in CHOICES]}}, CHOICES),
    ({"input": Q, "target_scores": {CHOICES[0]: 0, CHOICES[1]: 1}}, CHOICES),
    ({"problem": Q, "solution": "It is CO2.", "level": "Level 1"}, ["It is CO2."]),
    ({"instruction": Q, "input": "", "output": "CO2"}, ["CO2"]),
    ({"prompt": Q, "response": "CO2"}, ["CO2"]),
    ({"prompt": Q, "chosen": "CO2", "rejected": "Neon"}, ["CO2", "Neon"]),
    ({"chosen": ASKED + chat(("assistant", "CO2")), "rejected": ASKED}, ["CO2"]),
    ({"messages": chat(("user", "hi"), ("assistant", "Hello")) + ASKED}, []),
    ({"conversations": chat(("human", Q), ("gpt", "CO2"), keys=("from", "value"))}, ["CO2"]),
    ({"messages": chat(("user", [{"type": "text", "text": Q}]))}, []),
    ({"turns": [Q, "Why?"]}, []),
    ({"frage": Q, "url": "https://example.org/a/long/link/to/some/page"}, []),
]


def read(data, use="corpus", **options):
    return pl.concat(file_input(data, options, Known(), use, ()).batches())


def jsonl(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def parts(rows):
    return [(text, sorted(support)) for text, support in rows.select("text", "support").rows()]


@pytest.mark.parametrize(("record", "support"), SHAPES)
def test_a_shape_reads_alike_in_every_format(write, record, support):
    frame = pl.DataFrame([record, record])
    frame.write_parquet("a.parquet")
    cells = {k: json.dumps(v) if isinstance(v, list | dict) else v for k, v in record.items()}
    pl.DataFrame([cells, cells]).write_csv("a.csv")
    files = [write("a.jsonl", jsonl([record] * 2)), write("a.json", json.dumps([record] * 2))]
    for data in (*files, frame, "a.parquet", "a.csv"):
        rows = read(data, "rows")
        assert parts(rows) == [(Q, sorted(support))] * 2, data
        assert all(part in rows["document"][0] for part in [Q, *support])


def test_one_file_may_mix_all_shapes_and_bring_them_late(write, monkeypatch):
    monkeypatch.setattr(json_lines, "_BYTES_AT_ONCE", 1000)
    records = [{"text": OTHER}] * 120 + [record for record, _ in SHAPES]
    rows = read(write("a.jsonl", jsonl(records)))
    assert parts(rows[120:]) == [(Q, sorted(support)) for _, support in SHAPES]
    assert rows["id"].to_list() == [str(n + 1) for n in range(len(records))]


def test_a_list_that_pandas_printed(write):
    pl.DataFrame({"question": [Q], "choices": [str(CHOICES)]}).write_csv("a.csv")
    assert parts(read("a.csv")) == [(Q, sorted(CHOICES))]


@pytest.mark.parametrize("text", ["[deleted]", "{a} and {b}", '{"name": "x", "open": true}'])
def test_a_text_in_brackets_stays_as_it_is(text):
    assert read(pl.DataFrame({"text": [text]}))["document"][0] == text


def test_which_other_fields_are_searched():
    record = pl.DataFrame({"text": [Q], "notes": [OTHER], "seen": ["2024-01-01 12:00:00 UTC"]})
    assert read(record)["document"][0] == f"{Q}\n{OTHER}"
    assert read(record, "rows")["document"][0] == read(record, text="text")["document"][0] == Q


def test_lines_that_the_quick_decoder_refuses(write):
    lines = b'\xef\xbb\xbf{"text": "a", "x": NaN}\r\n\r\n{}\r\n{"text": "b \\ud83d", "id": 1e3}\r\n'
    assert read(write("a.jsonl", lines))["text", "id"].rows() == [("a", None), ("b ?", "1e3")]
    with pytest.raises(InputError, match="line 201: not valid JSON"):
        read(write("a.jsonl", '{"text": "a"}\n' * 200 + '{"text": "cut'))


def test_chats_in_a_store_are_compared_as_words(repo):
    # As text, which is how a store of format 1 has them.
    spellings = [json.dumps(ASKED), json.dumps(ASKED, indent=8, sort_keys=True)]
    others = [json.dumps(chat(("user", word))) for word in ("yes", "no")]
    repo.commit(pl.DataFrame({"id": list("abcd"), "text": spellings + others}))
    assert repo.dupes().pairs["id", "other_id", "kind"].rows() == [("b", "a", "exact")]
    found = repo.leak(against=pl.DataFrame({"question": [Q]}), contained=True)
    assert found.pairs["id"].to_list() == ["a", "b"]


def test_records_without_text_fail_a_gate_until_they_are_accepted(cli, write):
    write("rows.csv", f"text\n{OTHER}\n")
    write("c.jsonl", jsonl([{"text": Q}, {"blob": 17}, {"messages": []}]))
    gate = "leak rows.csv --against c.jsonl --fail-above 50"
    assert "no text was found in 2 records" in cli(gate, code=3).stderr
    assert cli.json(gate, code=3)["files"][0]["empty_records"] == 2
    cli(f"{gate} --accepted known.csv --accept")
    cli(f"{gate} --accepted known.csv")
    write("c.jsonl", jsonl([{"text": Q}, *[{"blob": 17}] * 3]))
    cli(f"{gate} --accepted known.csv", code=3)


def test_whole_texts_leave_out_choices_and_a_lone_system_prompt(repo, write):
    asked = pl.DataFrame({"question": [Q], "choices": [CHOICES]})
    assert repo.leak(asked, against=pl.DataFrame({"text": [Q]}), contained=False).matched_rows == 1
    records = [{"system": OTHER, "messages": ASKED}]
    records += [{"system": "Be brief.", "prompt": prompt} for prompt in (Q, OTHER)]
    assert repo.dupes(write("a.jsonl", jsonl(records))).pair_count == 0


def test_a_blank_record_does_not_upset_the_clean_rows(repo, write):
    rows = write("a.jsonl", jsonl([{"text": " "}, {"text": Q}, {"prompt": OTHER}]))
    report = repo.leak(rows, against=pl.DataFrame({"text": [Q]}))
    repo.export_clean(report, "clean.jsonl", rows)
    assert pl.read_ndjson("clean.jsonl").to_dicts() == [{"prompt": OTHER}]
