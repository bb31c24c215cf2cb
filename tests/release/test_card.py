import html
import json
import re
from pathlib import Path

import polars as pl
import pytest
from markdown_it import MarkdownIt

import lineage
from lineage.errors import InputError
from lineage.reports.card import render_card

ODD = "a|b *c* <i>[d](e) &amp; `f` \\ _g_ ~~h~~: #1 名"
LINES = "x\n---\n\u2028y"


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    folder = tmp_path_factory.mktemp("card")
    repo = lineage.open(folder)

    def label(ids, labels, **how):
        repo.commit(pl.DataFrame({"id": list(ids), "label": labels}), **how)

    rows = {"id": list("abcdef"), "text": ["NA", "007", "ring a@example.com", "d", "é\n,", "f"]}
    rows |= {"split": ["train"] * 4 + ["test"] * 2, "my score/é": ["1", "2", "3", "4", "5", "6"]}
    repo.commit(pl.DataFrame(rows))
    label("a", [LINES])
    label("bcd", ["no", "no", ODD], annotator="ann1", annotator_kind="person", guideline=ODD)
    label("bcd", ["no", ODD, ODD], annotator="ann2")
    label("de", ["no", "1e3"], annotator=ODD, annotator_kind="model")
    label("c", ["no"], annotator="ann1", adjudicate=True)
    repo.record_check(repo.leak(against=pl.DataFrame({"text": ["007"]})))
    repo.export(folder / "masked.csv", mask_pii=True)
    repo.add_model("m", metrics={"f1": 0.5})
    repo.erase("f", reason="a private reason")
    repo.lock("test")
    return repo


@pytest.fixture(scope="module")
def card(store):
    return store.card(name=ODD, license="cc-by-4.0")


def test_the_facts(store, card):
    (task,) = card.tasks
    assert {each.label: each.rows for each in task.classes} == {"no": 2, ODD: 1, LINES: 1, "1e3": 1}
    assert [tuple(vars(each).values()) for each in task.labellers] == [
        ("ann1", "person", 3, 1),
        ("ann2", "unstated", 3, 0),
        (ODD, "model", 2, 0),
    ]
    assert (task.unattributed, task.machine_labelled, task.statuses["adjudicated"]) == (1, 1, 1)
    assert (task.agreement.raw, task.agreement.voters) == (pytest.approx(2 / 3), "people")
    assert [(p.value, p.rows, p.locked) for p in card.splits] == [("test", 1, 1), ("train", 4, 0)]
    assert (card.checks[0].matched_rows, card.maskings[0].masks["EMAIL"]) == (1, 1)
    assert (card.rows, card.erased, card.erased_in_store) == (5, 0, 1)
    assert "Licence" not in card.open_questions
    assert "Labels without an annotator" in card.open_questions

    first = store.card("v1")
    assert (first.rows, first.erased, first.tasks, first.checks) == (5, 1, (), ())
    assert "no longer hash" in render_card(first)


def test_any_label_or_name_stays_text(card):
    hub = pytest.importorskip("huggingface_hub")
    parsed = hub.DatasetCard(render_card(card))
    assert (parsed.data.pretty_name, parsed.data.license) == (ODD, "cc-by-4.0")
    assert parsed.data.annotations_creators == ["machine-generated", "other"]
    assert set(parsed.data["lineage"]["labels"]["label"]) == {"no", ODD, LINES, "1e3"}
    page = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(parsed.text)
    shown = [html.unescape(text) for text in re.findall(r"<(?:td|h1)>([^<]*)</", page)]
    assert shown.count(ODD) == 5  # the title, a class, a guideline, an annotator and a model
    assert not re.search("<i>|<a |<hr|private reason", page)


def test_every_kind_of_task(repo, cli):
    repo.init("marks", kind="spans")
    repo.init("score", kind="number")
    spans = '[{"start":0,"end":1,"label":"X"}]'
    rows = {"id": ["1", "2"], "text": ["a", "b"], "marks": [spans, "[]"], "score": ["3", "4.5"]}
    for annotator in ("ann1", "ann2"):
        table = pl.DataFrame(rows | {"tags": ['["x"]', '["x","y"]']})
        repo.commit(table, annotator=annotator, label=["marks", "score", "tags"])
    assert [task["kind"] for task in cli.json("card -o README.md")["tasks"]] == [
        *("spans", "number", "set")
    ]
    assert "run from 3 to 4.5" in Path("README.md").read_text(encoding="utf-8")


def test_fractions_are_not_called_classes(repo, commit, cli):
    commit("id,text,target", "1,a,0.0004", "2,b,0.7")
    text = cli("card").stdout
    assert "text-scoring" in text and "multi-class" not in text
    assert "from 0.0004 to 0.7" in text and "class 1 has those of 0.5" in text
    cli("card -o about.jsonld")
    assert json.loads(Path("about.jsonld").read_text(encoding="utf-8"))["@type"] == "sc:Dataset"


def records(path):
    import mlcroissant

    lines = mlcroissant.Dataset(path).records("rows")
    return [tuple(v.decode() if isinstance(v, bytes) else v for v in r.values()) for r in lines]


def test_croissant_yields_the_records_of_the_export(store, cli, monkeypatch, write):
    monkeypatch.setenv("LINEAGE_STORE", str(store.path))
    assert "-o data.parquet" in cli(["card", "--croissant", "-o", "c.json", "--name", ODD]).stderr
    store.export("data.parquet")
    assert records("c.json") == store.read().rows()

    Path("meta").mkdir()
    store.export("my rows.parquet", mask_pii=True, columns=["text", "my score/é"])
    result = cli("card --croissant -o meta/c.json --data 'my rows.parquet'")
    assert "not the whole" in result.stderr
    assert records("meta/c.json") == pl.read_parquet("my rows.parquet").rows()
    for name in ("a.tsv", "a.jsonl"):
        store.export(name, where="id in ('c', 'd', 'e')")
        cli(f"card --croissant -o c.json --data {name}")
        assert records("c.json") == store.read(where="id in ('c', 'd', 'e')").rows()
    with pytest.raises(InputError, match="not an export"):
        store.card(data=write("other.csv", "x,y\n1,2\n"))
