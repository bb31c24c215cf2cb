"""A command makes all its writes before it prints, so `| head` loses none of them."""

import io
import os
import shlex
import sys
from contextlib import suppress

import pytest

from lineage.cli.main import lineage as command_line
from tests.support import files_in

LEAK = "leak --against corpus.csv"
# Each command, the files that it writes, and whether it writes to the store.
WRITING = [
    (f"{LEAK} --record", "", True),
    (f"{LEAK} --remove --export-clean clean.csv -o out.html", "clean.csv out.html", True),
    (f"{LEAK} --record --export-clean clean.csv -o -", "clean.csv", True),
    ("export --mask-pii", "", True),
    ("export -o out.csv --json", "out.csv", False),
    ("commit more.csv", "", True),
    ("init --labels pos,neg", "", True),
    ("tag done", "", True),
    ("branch trial", "", True),
    ("switch --create trial", "", True),
    ("revert v2", "", True),
    ("erase 1 --reason asked --yes", "", True),
    ("token add reader", "", True),
    ("remote add origin shared", "", True),
    ("annotators alias a b", "", True),
    ("withdraw --annotator a --reason random -o out.csv", "out.csv", True),
    ("aggregate --method majority --commit -o out.csv", "out.csv", True),
    ("split --test 0.5 -o out.csv", "out.csv", True),
    ("annotators -o - --difficulty rows.csv", "rows.csv", False),
    ("annotators -o out.csv --difficulty -", "out.csv", False),
    ("card -o out.md --json", "out.md", False),
    ("graph -o out.html --json", "out.html", False),
    ("eval more.csv --where \"id = '1'\" -o out.csv", "out.csv", False),
    *(
        (f"{command} -o out.csv", "out.csv", False)
        for command in ("agreement", "diff v1 v2", "dupes", "pii", "review", "stats")
    ),
]


class ClosedPipe(io.FileIO):
    """Notes what was on disk when the first byte was printed."""

    seen = None

    def write(self, data):
        if len(data) and self.seen is None:
            self.seen = written()
        return super().write(data)


def written():
    return {path for path in files_in(".") if "cache" not in path.parts}


@pytest.fixture(autouse=True)
def store(commit, write):
    texts = ("1,the parcel never came", "2,lovely shoes", "3,write to ann@example.org")
    commit("id,text,annotator,label", *(f"{row},a,neg" for row in texts))
    commit("id,annotator,label", "1,b,neg", "2,b,pos", "3,b,neg")
    write("corpus.csv", "text\nThe parcel never came!\n")
    write("more.csv", "id,label\n1,pos\n")


@pytest.fixture
def piped(monkeypatch):
    def run(arguments):
        reading, writing = os.pipe()
        os.close(reading)
        with ClosedPipe(writing, "w") as pipe, monkeypatch.context() as patched:
            stream = io.TextIOWrapper(pipe, encoding="utf-8", write_through=True)
            for name in ("stdout", "stderr"):
                patched.setattr(sys, name, stream)
            with suppress(SystemExit):
                return pipe, command_line(shlex.split(arguments), standalone_mode=False)
            return pipe, 1

    return run


@pytest.mark.parametrize(("arguments", "names", "to_store"), WRITING, ids=lambda x: str(x)[:40])
def test_every_write_is_made_before_the_first_byte_is_printed(piped, arguments, names, to_store):
    before = written()
    pipe, _ = piped(arguments)
    new = written() - before
    assert {path.name for path in new if len(path.parts) == 1} == set(names.split())
    assert any("manifests" in path.parts for path in new) == to_store
    assert pipe.seen == written()


def test_a_check_keeps_its_exit_code(piped):
    assert piped(f"{LEAK} --fail-above 0")[1] == 3
