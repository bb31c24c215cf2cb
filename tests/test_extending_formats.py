"""A format that is defined here, outside the package, works like those inside it."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from lineage import UsageError
from lineage.formats.registry import FORMATS, Format, Tool, register
from lineage.formats.tables.table import Table, batch_of, keyed, tidy
from lineage.formats.tools.answers import ANNOTATOR, TOOL_ID


def read_stanzas(source, options):
    """Under the line `%stanzas`, records of `name: cell` lines, parted by empty lines."""
    with source.text() as text:
        stanzas = text.read().removeprefix("%stanzas").strip("\n").split("\n\n")
    records = [dict(line.split(": ", 1) for line in each.splitlines()) for each in stanzas]
    columns = keyed(list(records[0]), source.name)
    rows = [(number, list(record.values())) for number, record in enumerate(records, 1)]
    return Table(source.name, columns, lambda: iter([tidy(batch_of(rows, columns))]), "record")


def write_stanzas(batches, file, details):
    file.write(b"%stanzas\n")
    for batch in batches:
        for row in batch.iter_rows(named=True):
            lines = (f"{name}: {'' if cell is None else cell}\n" for name, cell in row.items())
            file.write(f"\n{''.join(lines)}".encode())


STANZAS = Format("stanzas", [".stanzas"], read_stanzas, write_stanzas, beginnings=(b"%stanzas",))
FIRST = "%stanzas\n\nid: a\ntext: fine\nlabel: pos\n\nid: b\ntext: dull\nlabel: neg\n"
SECOND = FIRST.replace("label: pos", "label: neg")


@pytest.fixture
def stanzas():
    register(STANZAS)
    yield
    del FORMATS["stanzas"]


def test_a_new_format_goes_in_and_out_from_python(stanzas, repo, write):
    repo.commit(write("first.stanzas", FIRST))
    repo.commit(write("second.dat", SECOND), format="stanzas")
    assert repo.diff("v1", "v2").counts.relabelled == 1
    assert repo.sql("SELECT label FROM dataset")["label"].to_list() == ["neg", "neg"]
    repo.export("out.stanzas", "v1")
    assert Path("out.stanzas").read_text() == FIRST


def test_a_new_format_goes_in_and_out_on_the_command_line(stanzas, cli, write):
    write("first.stanzas", FIRST)
    write("second.stanzas", SECOND)
    cli("commit first.stanzas")
    cli("commit -", input=SECOND)
    assert cli.json("diff first.stanzas second.stanzas")["counts"]["relabelled"] == 1
    cli("diff v1 v2 -o changes.stanzas")
    assert "id: a\n" in Path("changes.stanzas").read_text()
    cli("sql 'SELECT count(*) AS n FROM dataset' -o count.stanzas")
    assert Path("count.stanzas").read_text() == "%stanzas\n\nn: 2\n"
    assert cli("export --format stanzas").stdout == SECOND
    assert "stanzas" in cli("export -o out.unknown", code=2).stderr


def test_a_new_format_is_found_in_a_corpus_folder(stanzas, repo, commit, write):
    commit("id,text,label", "a,fine,pos", "b,something else,neg")
    Path("corpus").mkdir()
    write("corpus/part.stanzas", FIRST)
    assert repo.leak(against="corpus").matched_rows == 1


def test_a_format_that_is_not_registered_is_refused(repo, write):
    with pytest.raises(UsageError, match="there is no format 'stanzas'"):
        repo.commit(write("first.stanzas", FIRST), format="stanzas")


def test_a_new_tool_is_known_by_its_fields(repo, write, monkeypatch):
    def read(content, answers):
        answers.titles = {TOOL_ID: "card", ANNOTATOR: "swiper"}
        for line, card in content.objects():
            for who, label in card["swipes"].items():
                given = {"label": answers.choices("label", [label])}
                answers.add(line, card["card"], {"text": card["text"]}, given, who)

    tool = Tool("Swiper", lambda content: content.has("card", "swipes"), read)
    monkeypatch.setitem(FORMATS, "swiper", Format("swiper", tool=tool, plain=False))
    card = {"card": 1, "text": "fine", "swipes": {"ann": "pos", "bob": "pos"}}
    repo.commit(write("cards.jsonl", json.dumps(card)))
    assert repo.sql("SELECT text, label FROM dataset").rows() == [("fine", "pos")]
    assert sorted(repo.sql("FROM votes")["annotator"]) == ["ann", "bob"]


def test_the_registry_imports_no_format():
    code = "import sys, lineage.formats.registry; print(*sys.modules)"
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert not {"polars", "numpy", "duckdb", "pyarrow"} & set(run.stdout.split())
