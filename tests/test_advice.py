"""Hints and notes name options as values, so that each reader can spell them its own way."""

import ast
import copy
import pickle
import re
from pathlib import Path
from string import Formatter

import pytest

import lineage
from lineage.errors import Flag, InputError, advice, passing, spelt

PACKAGE = Path(lineage.__file__).parent
# What `leak`, `dupes` and the pages call, less what only `eval`, an export or `--gold` reaches.
READ_BY_OTHERS = (
    "formats/", "model/", "store/", "history/query/", "history/read/", "history/records/",
    "history/sql/", "history/commit/", "history/write/", "quality/agreement/",
    "quality/annotators/", "quality/trend", "quality/methods/ballots",
)  # fmt: skip
NOT_REACHED = (
    "formats/predictions/", "formats/huggingface/writer", "formats/tools/task_files",
    "history/records/locks", "quality/annotators/gold",
)  # fmt: skip
# These are put into a whole command, which anybody can run.
IN_COMMANDS = {" --task NAME", " --task {}", "--labels", "--labels{}{}", "--kind {}", "--abstain"}


def test_each_reader_gets_what_it_can_follow():
    said = advice("It is cut.", "Pass {--id} {n}", ", or {it}.", n="a", it=Flag("--text"))
    assert said == "It is cut. Pass --id a, or --text."
    assert spelt(said, {"--id": "id=", "--text": "text="}) == "It is cut. Pass id= a, or text=."
    assert spelt(said, {"--id": "--corpus-id"}) == "It is cut. Pass --corpus-id a."
    assert spelt(said, {"--text": "--text"}) == spelt(said, {}) == "It is cut."


def test_advice_inside_advice_keeps_its_options():
    said = advice("No.", "Pass {all}.", all=passing([("--id", "a b"), ("--text", "c")]))
    assert said == "No. Pass --id 'a b' --text c."
    assert spelt(said, {"--id": "-i", "--text": "-t"}) == "No. Pass -i 'a b' -t c."
    assert spelt(said, {"--id": "-i"}) == "No."


@pytest.mark.parametrize("text", ["--text", "a. --text, or --b", "{--text}", "{", ", or it's"])
def test_a_user_s_text_stays_text(text):
    said = advice("{name} needs {--text}.", "{name} is odd.", name=text)
    assert spelt(said, {"--text": "-t"}) == f"{text} needs -t. {text} is odd."
    assert spelt(said, {}) == f"{text} is odd."
    assert spelt(text, {"--text": "-t"}) == text


def test_a_file_named_like_an_option_keeps_its_name(repo, write):
    export = '{"id":1,"text":"lovely shoes","label":["pos"],"Comments":[]}\n'
    report = repo.leak(write("a.csv", "text\nx\n"), against=write("my --text.jsonl", export))
    assert "my --text.jsonl as an export" in " ".join(report.warnings)


@pytest.mark.parametrize("copied", [copy.deepcopy, lambda it: pickle.loads(pickle.dumps(it))])
def test_a_copy_of_an_error_keeps_the_parts(copied):
    error = copied(InputError("no", advice("See {it}.", "Pass {--id}.", it="{x}")))
    assert str(error) == "no\nSee {x}. Pass --id."
    assert spelt(error.hint, {}) == "See {x}."


def is_call(node, pattern):
    return isinstance(node, ast.Call) and re.fullmatch(pattern, getattr(node.func, "id", ""))


def plain_options(node):
    """The strings that name an option as text. An error's message is the same for everybody."""
    children = list(ast.iter_child_nodes(node))
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
        return
    if is_call(node, "Flag|passing"):
        return
    if is_call(node, r"\w+Error") and node.args:
        children.remove(node.args[0])
    if is_call(node, "advice"):
        children = node.keywords
        texts = [part.replace("{--", "{") for each in node.args for part in literals(each)]
    elif isinstance(node, ast.JoinedStr):
        children = [each for each in children if not isinstance(each, ast.Constant)]
        texts = ["".join(v.value if isinstance(v, ast.Constant) else "{}" for v in node.values)]
    else:
        texts = [node.value] if isinstance(node, ast.Constant) and type(node.value) is str else []
    for text in set(texts) - IN_COMMANDS:
        if re.search(r"(?<![\w-])--[a-z{]", re.sub("`lineage [^`]*`", "", text)):
            yield text
    for child in children:
        yield from plain_options(child)


def literals(part):
    match part:
        case ast.Constant(text) | ast.BinOp(ast.Constant(text), ast.Mult()):
            return [text]
        case ast.IfExp(_, one, other):
            return literals(one) + literals(other)
    raise AssertionError(f"a part must be a literal, with values by name: {ast.unparse(part)}")


@pytest.fixture(scope="module")
def modules():
    files = PACKAGE.rglob("*.py")
    return {p.relative_to(PACKAGE).as_posix(): ast.parse(p.read_bytes()) for p in files}


def test_what_others_read_names_no_option_in_plain_text(modules):
    for start in (*READ_BY_OTHERS, *NOT_REACHED):
        assert any(name.startswith(start) for name in modules), start
    assert not [
        (name, text)
        for name, tree in modules.items()
        if name.startswith(READ_BY_OTHERS) and not name.startswith(NOT_REACHED)
        for text in plain_options(tree)
    ]


@pytest.mark.parametrize(
    "source",
    [
        'InputError("no", "Pass --id.")',
        'note = f"Pass --{role}."',
        'note = "Pass {--id}."',
        'advice("Pass {--id} or --text.")',
        'advice("Pass {it}.", it="--id")',
    ],
)
def test_an_option_in_plain_text_is_found(source):
    assert list(plain_options(ast.parse(source)))


def test_all_advice_has_its_values_and_keeps_its_parts(modules):
    for node in (n for name in modules if name != "errors.py" for n in ast.walk(modules[name])):
        if isinstance(node, ast.BinOp | ast.AugAssign | ast.FormattedValue):  # gives a plain `str`
            assert not any(is_call(c, "advice|passing") for c in ast.iter_child_nodes(node))
        if is_call(node, "advice"):
            parts = [part for each in node.args for part in literals(each)]
            fields = {field for part in parts for _, field, _, _ in Formatter().parse(part)}
            values = {field for field in fields if field and not field.startswith("--")}
            assert values == {each.arg for each in node.keywords}, ast.unparse(node)
