"""A kind of task and a format that are defined here work like those inside the package."""

import json
import re
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

from lineage import InputError, UsageError
from lineage.formats.registry import FORMATS, Format, Tool, register
from lineage.formats.tables.table import Table, batch_of, keyed, tidy
from lineage.formats.tools.answers import ANNOTATOR, TOOL_ID
from lineage.model.kind_registry import KINDS
from lineage.model.kinds.base import Kind
from lineage.model.labels import BadLabelError


class Range(Kind):
    """A label such as `3-7`. Votes give the part that they all share."""

    plural = "ranges"

    def is_shown_by(self, cells):
        return cells.str.contains(r"^\d+ to \d+$").all()

    def parse(self, cell, task):
        if not (ends := re.fullmatch(r"(\d+) *(?:-|to) *(\d+)", cell)):
            raise BadLabelError(cell, f"{cell!r} is not a range", "Write it like 3-7.")
        return "{}-{}".format(*sorted(map(int, ends.groups())))

    def combined(self, votes):
        ends = pl.col("label").str.split("-").cast(pl.List(pl.Int64))
        shared = votes.group_by("id").agg(low=ends.list.first().max(), high=ends.list.last().min())
        shared = shared.filter(pl.col("low") <= pl.col("high"))
        return shared.select("id", label=pl.format("{}-{}", "low", "high"))


@pytest.fixture
def range_kind(monkeypatch):
    monkeypatch.setitem(KINDS, "range", f"{__name__}:Range")


@pytest.fixture
def ranges(range_kind, repo, commit):
    """v1 gives three rows a range, and v2 has votes on two of them."""
    repo.init(kind="range")
    commit("id,text,label", "a,a child,7 - 03", "b,a pupil,6 to 18", "c,a baby,0-1")
    commit("id,annotator,label", "a,ann,2-6", "a,bob,4 to 9", "b,ann,6-9", "b,bob,12-18")
    return repo


def test_a_new_kind_is_declared_on_the_command_line(range_kind, cli):
    assert "|range]" in cli("init --help").stdout
    assert "(range)" in cli("init --task age --kind range").stdout
    assert "has no list of labels" in cli("init --task age --labels 1-2", code=2).stderr


def test_a_new_kind_is_recognised_in_a_first_file(range_kind, repo, commit):
    commit("id,text,label", "a,a child,3 to 7")
    assert repo.init().kind == "range"


def test_a_new_kind_spells_its_labels_and_refuses_others(ranges, commit, cli):
    exported = cli("export v1 --format jsonl").stdout.splitlines()
    assert [json.loads(line)["label"] for line in exported] == ["3-7", "6-18", "0-1"]
    assert commit("id,label", "c,1 to 0").version is None
    with pytest.raises(InputError, match=r"line 2: 'young' is not a range"):
        commit("id,label", "c,young")


def test_a_new_kind_has_its_own_rule_for_votes(ranges, cli):
    found = cli("sql 'SELECT id, label FROM dataset ORDER BY id' -o -").stdout
    assert found.splitlines()[1:] == ["a,4-6", "b,", "c,0-1"]
    assert "tied" in cli("blame b").stdout
    assert re.search(r"3-7\W+4-6", cli("diff v1 v2").stdout)
    cli("verify --deep")


@pytest.mark.parametrize(
    "command",
    [
        *("log", "show", "blame a", "stats", "card", "agreement", "annotators", "review"),
        *("shortcuts", "dupes", "split --folds 2", "revert v2"),
        *("export -o out.parquet", "export -o out.xlsx", "export --format huggingface -o out"),
        "export --format label-studio --no-labels",
    ],
)
def test_other_commands_serve_a_new_kind(ranges, cli, command):
    cli(command)


@pytest.mark.parametrize(
    "command",
    ["aggregate", "eval guesses.csv", "agreement --ordinal", "export --format label-studio"],
)
def test_a_command_that_cannot_serve_a_new_kind_says_so(ranges, cli, write, command):
    write("guesses.csv", "id,prediction\na,4-6\nc,0-1\n")
    assert "range" in cli(command, code=2).stderr


def test_a_kind_that_is_not_registered_is_not_misread(ranges, commit, monkeypatch):
    monkeypatch.delitem(KINDS, "range")
    with pytest.raises(UsageError, match="there is no kind of task 'range'"):
        commit("id,annotator,label", "c,ann,0-2")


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


def test_a_new_kind_travels_in_a_new_format(range_kind, stanzas, repo, cli, write):
    stanza = "%stanzas\n\nid: a\ntext: a child\nlabel: {}\n"
    repo.commit(write("first.stanzas", stanza.format("3 to 7")))
    cli("commit -", input=stanza.format("9 - 4"))
    assert repo.init().kind == "range"
    assert re.search(r"3-7\W+4-9", cli("diff v1 v2").stdout)
    assert repo.sql("SELECT label FROM dataset").rows() == [("4-9",)]
    assert cli("export v1 --format stanzas").stdout == stanza.format("3-7")
