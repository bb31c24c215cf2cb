"""--help, its examples, and what a mistyped command is told."""

import re
import shlex
import subprocess
import sys

import pytest

from lineage.cli.contents import COMMANDS, OTHER_NAMES
from tests.cli.tree import ALL
from tests.support import ROOT


@pytest.fixture
def reached(cli, monkeypatch):
    """Parses a line without doing anything, and gives the command that it would run."""
    runs = []
    for words, command in ALL.items():
        monkeypatch.setattr(command, "callback", lambda run=words, **_: runs.append(run))

    def reached(line):
        cli(shlex.split(line, comments=True))
        return runs[-1]

    return reached


def examples_in(text):
    return re.findall(r"^ *lineage (.*)", text, re.MULTILINE)


def test_the_first_page_has_an_example_of_every_command(cli, reached):
    text = cli("--help").stdout
    assert {reached(line).split()[0] for line in examples_in(text)} == set(COMMANDS)
    assert max(map(len, text.splitlines())) <= 80
    files = ROOT.glob("lineage/cli/commands/[a-z]*.py")
    assert set(COMMANDS) == {path.stem.replace("_", "-") for path in files}


def test_every_command_has_an_example_of_its_own(cli, reached):
    for words in ALL:
        shown = [reached(line) for line in examples_in(cli(f"{words} --help").stdout)]
        assert any(f"{each} ".startswith(f"{words} ") for each in shown), words


def test_the_commands_that_the_manual_does_not_run_still_parse(reached):
    pages = [ROOT / "README.md", *ROOT.glob("docs/*.md")]
    text = "".join(page.read_text(encoding="utf-8") for page in pages).replace("\\\n", "")
    blocks = "".join(re.findall(r"^```sh\n(.*?)^```", text, re.MULTILINE | re.DOTALL))
    lines = [re.split(r" [>|&]", line)[0] for line in examples_in(blocks)]
    assert len([reached(line) for line in lines if "--help" not in line]) > 20


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        ("comit a.csv", "'commit'"),
        ("agrement", "Did you mean 'agreement'?"),
        ("undo", "Did you mean 'revert'?"),
        ("model impakt m", "Did you mean 'impact'?"),
        ("log --limt 2", "'--limit'"),
        ("leak a.csv", "Missing option '--against'.\nFor example: lineage leak --against"),
    ],
)
def test_a_mistake_is_shown_the_way(cli, typed, said):
    assert said in cli(typed, code=2).stderr


def test_only_what_exists_is_suggested():
    assert set(OTHER_NAMES.values()) <= {*COMMANDS, "--help"}
    assert not OTHER_NAMES.keys() & COMMANDS.keys()


def test_no_help_or_completion_waits_for_a_heavy_library():
    modules = [f"lineage.cli.commands.{name.replace('-', '_')}" for name in COMMANDS]
    modules += ["lineage.history.records.guidelines", "lineage.history.records.models"]
    script = f"import sys, {', '.join(modules)}, lineage.sync.remotes; print(*sys.modules)"
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert not {"polars", "duckdb", "pyarrow", "numpy", "rich"} & set(run.stdout.split())
