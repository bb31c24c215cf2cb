"""Every command works on every kind of task, or says in one sentence why not.

The commands, with their examples from `--help`, the kinds and the formats come from the registries.
"""

import csv
import re
import shlex
import shutil
from hashlib import sha256
from itertools import product
from pathlib import Path

import polars as pl
import pytest
from click.testing import CliRunner

from lineage.cli.contents import COMMANDS
from lineage.cli.main import lineage as command_line
from lineage.formats.registry import format_names
from lineage.model.columns import Task
from lineage.model.kind_registry import KINDS
from lineage.model.kinds.base import canonical_labels, class_names, kind_of

# A kind that is not named here gets the first three of all these that it can read.
LABELS = {
    "class": ["pos", "neg", "neu"],
    "ordinal": ["1", "2", "3"],
    "number": ["1.5", "2.25", "4"],
    "set": ['["a"]', '["a","b"]', "[]"],
    "spans": ['[[0,3,"A"]]', '[[0,3,"A"],[4,10,"B"]]', "[]"],
    "ranking": ["a > b > c", "b > a = c", "c > b"],
    "text": ["It came late.", "It came in time.", "Nobody knows"],
}
# In place of an example that needs a terminal, a port, a git repository or an empty folder.
INSTEAD = {
    "init": ["init"],
    "serve": ["serve --help"],
    "import-git": ["import-git --help"],
    "assign": ["assign --to ann8,ann9 --overlap 0.2 --where true -o batch1/"],
    "erase": ["erase r07 --reason asked --yes"],
    "clone": ["clone remote copy"],
    "remote": ["remote"],
    "branch": ["branch other"],
    "model": ["model add other", "model show baseline"],
    "guideline": ["guideline add g3 g2.md"],
}
BESIDES = [
    *("diff v1 v3 -o diff.html", "diff v1 round2.csv", "stats", "agreement", "annotators"),
    "judge ann2 --by lang",
    *("agreement -o agreement.html", "aggregate", "aggregate --method majority", "review"),
    *(
        "export --mask-pii",
        "export --weights",
        "export --soft-labels",
        "shortcuts",
        "split --test 0.3",
        "card",
    ),
    *("eval predictions.csv --by lang --compare predictions.csv", "eval gold.csv --noise 0.1"),
    *(
        f"export --format {name} -o out"
        for name in format_names(lambda each: each.write or each.write_dataset)
    ),
]
NONSENSE = re.compile(r"\b(nan|inf|None)\b|shape: \(")


def labels_for(kind):
    cells = pl.Series([cell for each in LABELS.values() for cell in each])
    return LABELS.get(kind) or cells.filter(kind_of(kind).are_readable(cells, Task()))[:3].to_list()


def set_up(cli, kind):
    """Three versions, with votes under two guidelines, a branch, a remote and a model."""
    labels, rows = labels_for(kind), range(30)

    def write(name, header, lines):
        with Path(name).open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([header.split(), *lines])

    def row(n):
        text = (
            f"The parcel {sha256(bytes([n])).hexdigest()[:30]} {('late', 'early', 'lost')[n % 3]}"
        )
        return (
            f"r{n:02}",
            text,
            labels[n % 3],
            "en" if n % 2 else "de",
            "train" if n % 5 else "test",
        )

    def guesses(slip):
        return [(f"r{n:02}", labels[(n + (n % slip == 0)) % 3]) for n in rows]

    write("train.csv", "id text label lang split", map(row, rows))
    write("corpus.csv", "text", [[row(7)[1]]])
    write("gold.csv", "id label", guesses(29))
    write("round2.csv", "id label", guesses(4))
    write("predictions.csv", "id prediction", guesses(5))
    votes = product(rows, (2, 3, 7))
    write(
        "votes.csv",
        "id annotator label",
        ((*guesses(k)[n][:1], f"ann{k}", guesses(k)[n][1]) for n, k in votes),
    )
    write("few.csv", "id label", guesses(2)[:9])
    Path("g2.md").write_text("Read it twice.")
    for step in (
        *(f"init --kind {kind}", "commit train.csv", "model add baseline"),
        *("commit votes.csv --guideline g1", "commit few.csv --annotator ann3 --guideline g2"),
        *("branch try-g3", "switch try-g3", "commit few.csv --annotator ann4", "switch main"),
        *("export -o train_final_2.csv", "remote add origin remote", "push origin"),
    ):
        cli(step)


def fault_of(command, kind):
    result = CliRunner().invoke(command_line, shlex.split(command))
    if not isinstance(result.exception, SystemExit | None):
        return repr(result.exception)
    if not (errors := re.findall(r"^Error: (.*)", result.stderr, re.MULTILINE)):
        # A check that finds what it looks for has worked.
        works = result.exit_code in (0, 3) and not NONSENSE.search(result.output)
        return None if works else result.output
    # It names the kind that it cannot serve, or the one that it needs. All serve classes.
    kinds = [each for each in KINDS if not each == kind == "class"]
    names = "|".join(f"{kind_of(each).plural}|(kind|a|an) {each}" for each in kinds)
    says_why = re.search(rf"\b({names})\b", errors[0]) and ". " not in errors[0]
    return None if says_why else result.stderr


@pytest.mark.parametrize("kind", KINDS)
def test_every_command_serves_the_kind_or_says_why_not(cli, tmp_path, monkeypatch, kind):
    ready, here = tmp_path / "ready", tmp_path / "here"
    here.mkdir()
    monkeypatch.chdir(here)
    set_up(cli, kind)
    shutil.copytree(here, ready)
    label = labels_for(kind)[0]
    stored = canonical_labels(pl.Series([label]), task := Task(kind=kind))
    old = next(iter(class_names(stored, task)[0]), "none")
    instead = INSTEAD | {"set": [shlex.join(["set", "r07", label])], "remap": [f"remap {old}=9"]}
    examples = (instead.get(name, [f"{name} {each.example}"]) for name, each in COMMANDS.items())
    faults = {}
    for command in [*(command for each in examples for command in each), *BESIDES]:
        faults[command] = fault_of(command, kind)
        monkeypatch.chdir(tmp_path)
        shutil.rmtree(here)
        monkeypatch.chdir(shutil.copytree(ready, here))
    found = [f"lineage {command}: {fault}" for command, fault in faults.items() if fault]
    assert not found, "\n".join(found)
