"""The manual's commands, queries and Python run, and give what it says."""

import inspect
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import duckdb
import pytest

import lineage
from lineage.cli.contents import COMMANDS
from tests.support import ROOT

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("[des]*/**/*.md")])
TUTORIAL, PROJECT = "docs/tutorial.md", "docs/project.md"
SHOWN_FOLDER = "/home/me/lineage/examples"


def blocks(page, language):
    text = (ROOT / page).read_text(encoding="utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


def commands(page):
    """Each command of a page's console blocks, with the output that is shown under it."""
    sessions = "".join(blocks(page, "console"))
    found = re.findall(r"^\$ lineage (.*)\n((?:(?!\$ ).*\n)*)", sessions, re.MULTILINE)
    assert len(found) == len(re.findall(r"^\$ ", sessions, re.MULTILINE))
    return found


def steady_lines(output):
    """The lines of an output, without what differs from one run to the next."""
    output = output.replace(str(Path.cwd()), SHOWN_FOLDER)
    output = re.sub(r"\b[0-9a-f]{12}\b", "COMMIT", output)
    output = re.sub(r"\d{4}-\d\d-\d\d( \d\d:\d\d)?", "TIME", output)
    return [line.rstrip() for line in output.splitlines()]


def shows(shown, output):
    """Whether `shown` is the whole output, where `...` is any lines or any part of a line."""
    pattern = "".join(
        r"(?:.*\n)*" if line == "..." else ".*".join(map(re.escape, line.split("..."))) + r"\n"
        for line in steady_lines(shown)
    )
    return bool(re.fullmatch(pattern, "".join(f"{line}\n" for line in steady_lines(output))))


def run_console(cli, page):
    """Every command must succeed, and print what the page shows, if it shows anything."""
    for command, shown in commands(page):
        output = cli(command).output
        assert not shown or shows(shown, output), f"lineage {command} prints:\n{output}"


def prose(page):
    text = page.read_text(encoding="utf-8")
    return re.sub(r"^```.*?^```", "", text, flags=re.MULTILINE | re.DOTALL)


def anchors(page):
    """The anchors that GitHub gives to a page's headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def links(page):
    """The file and the anchor of each link that stays in the repository."""
    found = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page))
    return [((page.parent / path).resolve() if path else page, anchor) for path, anchor in found]


@pytest.fixture
def examples(tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path, dirs_exist_ok=True, ignore=lambda *_: [".lineage"])


@pytest.fixture(scope="module")
def first_demo(tmp_path_factory):
    """The demo is run once, and each later test gets a copy of its store."""
    return {"store": tmp_path_factory.mktemp("demo") / ".lineage"}


@pytest.fixture
def demo(cli, examples, first_demo):
    if "output" in first_demo:
        shutil.copytree(first_demo["store"], ".lineage")
    else:
        lines = re.findall(r"^run (.*)", (ROOT / "examples/demo.sh").read_text(), re.MULTILINE)
        first_demo["output"] = [cli(shlex.split(line)).stdout for line in lines]
        shutil.copytree(".lineage", first_demo["store"])
    return first_demo["output"]


def test_readme(cli, examples):
    run_console(cli, "README.md")
    exec(blocks("README.md", "python")[0], {})


def test_the_tutorial_shows_every_line_that_is_printed(cli, examples):
    steps = commands(TUTORIAL)
    assert steps
    for command, shown in steps:
        assert steady_lines(cli(command).output) == steady_lines(shown)


def test_the_project_runs_as_its_page_and_its_demo_say(cli, examples):
    sessions = "".join(blocks(PROJECT, "console"))
    steps = re.findall(r"^\$ (\w+) (.*)\n((?:(?!\$ ).*\n)*)", sessions, re.MULTILINE)
    script = (ROOT / "examples/project.sh").read_text(encoding="utf-8")
    assert re.findall(r"^(?:run|python) (.*)", script, re.MULTILINE) == [s[1] for s in steps]
    for program, arguments, shown in steps:
        if program == "python":
            subprocess.run([sys.executable, *shlex.split(arguments)], check=True)
            continue
        output = cli(arguments).output
        assert not shown or shows(shown, output), f"lineage {arguments} prints:\n{output}"


@pytest.mark.parametrize(
    "page",
    [
        page
        for page in sorted(f"docs/{path.name}" for path in ROOT.glob("docs/*.md"))
        if blocks(page, "console") and page not in (TUTORIAL, PROJECT)
    ],
)
def test_commands_that_build_on_the_demo(cli, demo, page):
    run_console(cli, page)


def test_the_demo_and_the_python_that_builds_on_it(cli, demo):
    assert "sound" in demo[-1]
    for page in ("docs/sql.md", "docs/python.md"):
        exec(blocks(page, "python")[0], {})


def test_ten_queries(repo, demo):
    answers = [repo.sql(query).rows() for query in blocks("docs/sql.md", "sql")]
    assert [len(answer) for answer in answers] == [4, 9, 4, 1, 2, 5, 3, 3, 14, 1]
    assert answers[0] == [("neg", 6, 10), ("neu", 4, 8), ("pos", 13, 6), (None, 1, 0)]


def test_the_store_can_be_read_without_lineage(repo, demo, commit):
    commit("id,text,label", "r01,edited,", "r02,kept,neg", "r99,new,pos", snapshot=True)
    rows = (
        duckdb.connect().sql(blocks("schemas/README.md", "sql")[0].strip().rstrip(";")).fetchall()
    )
    assert (
        rows
        == repo.read().rows()
        == [("r01", "edited", None), ("r02", "kept", "neg"), ("r99", "new", "pos")]
    )


def test_every_command_and_method_is_documented():
    listed = (ROOT / "docs/commands.md").read_text(encoding="utf-8")
    assert [name for name in COMMANDS if f"`{name}" not in listed] == []
    python = (ROOT / "docs/python.md").read_text(encoding="utf-8")
    methods = [name for name, _ in inspect.getmembers(lineage.Repository, inspect.isfunction)]
    assert [name for name in methods if name[0] != "_" and f"`{name}(" not in python] == []
    assert all(getattr(lineage, name) for name in lineage.__all__)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    broken = [
        f"{target.name}#{anchor}"
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert broken == []


def test_the_readme_lists_every_page():
    table = prose(ROOT / "README.md").partition("## Manual")[2]
    assert [
        page.name for page in ROOT.glob("docs/*.md") if f"(docs/{page.name})" not in table
    ] == []
