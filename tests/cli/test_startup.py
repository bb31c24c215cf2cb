"""An everyday command is mostly imports, so each loads only the heavy libraries that it needs."""

import subprocess
import sys

import pytest

HEAVY = {"duckdb", "polars", "pyarrow", "numpy", "pandas", "scipy", "jinja2", "rich.console"}


@pytest.mark.parametrize(
    ("command", "needed"),
    [
        ("--help", set()),
        ("log", set()),
        ("tag", set()),
        ("diff v1 v2", {"duckdb"}),
        ("diff v1 v2 --json", {"duckdb"}),
        ("diff v1 v2 -o changes.csv", {"duckdb", "polars"}),
        ("commit next.csv", {"polars"}),
    ],
)
def test_a_command_loads_only_the_libraries_that_it_needs(commit, write, command, needed):
    commit("id,text,label", "1,good,pos", "2,bad,neg")
    commit("id,label", "1,neg")
    write("next.csv", "id,label\n2,pos\n")
    words = [sys.executable, "-X", "importtime", "-m", "lineage", *command.split()]
    imports = subprocess.run(words, capture_output=True, text=True, check=True).stderr
    loaded = {line.rpartition("|")[2].strip() for line in imports.splitlines()}
    assert "click" in loaded
    assert loaded & HEAVY == needed
