"""A kind of task that is defined here, outside the package, works like those inside it."""

import json
import re

import polars as pl
import pytest

from lineage import InputError, UsageError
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
    assert "spans|range]" in cli("init --help").stdout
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
