"""An option has one name, metavar and meaning, on the command line and in Python."""

import inspect
from collections import defaultdict

import click
import pytest

import lineage
from lineage.cli import options
from lineage.formats.options import ReadOptions
from lineage.formats.registry import FORMATS
from tests.cli.tree import LEAVES, options_of

METHODS = {
    "annotators alias": "alias",
    "eval": "evaluate",
    "guideline add": "add_guideline",
    "guideline diff": "diff_guidelines",
    "guideline list": "guidelines",
    "guideline show": "guideline",
    "import-git": "import_git",
    "model add": "add_model",
    "model impact": "impact",
    "model list": "models",
    "model show": "model",
    "remote add": "add_remote",
    "remote list": "remotes",
    "remote remove": "remove_remote",
    "token add": "add_token",
    "token list": "tokens",
    "token revoke": "revoke_token",
}
# docs/python.md gives these, where a keyword is not the option's own name.
KEYWORDS = {
    "diff --id": "ids",
    "diff --id-column": "id",
    "--no-labels": "labels",
    "--with-labels": "labels",
    "--pattern": "patterns",
    "--metric": "metrics",
    "--param": "params",
    "--model": "semantic",
    "--ours": "prefer",
    "--theirs": "prefer",
}
# These say where a result goes, choose another method, or belong to `lineage.open`.
NO_KEYWORD = {
    *("--json", "--output", "--limit", "--fail-above", "--yes", "--store", "--author"),
    *("--delete", "--list", "assign --close", "branch --force", "sql --file", "sql --schema"),
    *("annotators --difficulty", "card --croissant", "graph --format"),
    *("leak --export-clean", "leak --record", "leak --remove", "leak --reason"),
    *("leak --message", "leak --dry-run", "leak --override-lock"),
}
# In these the usual word is about something else: people, a share of rows, a folder of sheets.
OWN_MEANING = {"diff --id", "assign --to", "assign --gold", "assign --output"}


def having(option):
    return {words for words, command in LEAVES.items() if option in options_of(command)}


def test_an_option_takes_the_same_kind_of_value_everywhere():
    forms = defaultdict(set)
    for words, command in LEAVES.items():
        for name, option in options_of(command).items():
            is_choice = isinstance(option.type, click.Choice)
            value = "NAME" if is_choice else option.make_metavar(click.Context(command))
            if f"{words} {name}" not in OWN_MEANING:
                forms[name].add((*option.opts, *option.secondary_opts, option.is_flag or value))
            assert option.help.endswith("."), (words, name)
    assert {name: each for name, each in forms.items() if len(each) > 1} == {}


@pytest.mark.parametrize("words", sorted(LEAVES.keys() - {"serve"}))
def test_an_option_is_a_keyword_of_the_same_name(words):
    method = getattr(lineage if words == "clone" else lineage.Repository, METHODS.get(words, words))
    keywords = set(inspect.signature(method).parameters)
    keywords |= set(ReadOptions.__annotations__) if "reading" in keywords else set()
    keywords |= {"at"} if "source" in keywords else set()
    for name in options_of(LEAVES[words]):
        if not {name, f"{words} {name}"} & NO_KEYWORD:
            usual = KEYWORDS.get(name, name[2:].replace("-", "_"))
            assert KEYWORDS.get(f"{words} {name}", usual) in keywords, name


def test_the_options_that_go_together():
    assert having("--json") == set(LEAVES)
    assert having("--store") == set(LEAVES) - {"clone"}
    signed = having("--message") | {"import-git"}  # whose authors and messages are git's
    assert having("--override-lock") <= signed <= having("--dry-run")
    assert having("--author") == having("--message") | {"serve"}
    # These write no record, which is what holds a message.
    assert having("--dry-run") - signed <= {"branch", "push", "gc", "verify"}
    assert having("--limit") <= having("--output")
    assert having("--where") - {"rm"} <= having("--task")
    assert having("--where") - having("--at") == {"diff", "split", "assign", "set", "rm"}


def test_the_help_names_every_format():
    assert set(options.READ_FORMATS) == set(FORMATS)
    assert set(options.WRITTEN_FORMATS) == set(FORMATS) - {
        "argilla",
        "mturk",
        "toloka",
        "sagemaker",
        "fasttext",
    }
