"""An export says how many of its rows have no label, and why."""

import pytest

from lineage.model.results import WithoutLabel


@pytest.fixture(autouse=True)
def store(commit):
    commit("id,text", *(f"{n},text {n}" for n in range(1, 7)))
    commit("id,annotator,label", "1,a,pos", "2,a,pos", "3,a,pos")
    commit("id,annotator,label", "1,b,neg", "2,b,neg", "3,b,pos")


def test_on_the_command_line(cli):
    said = "5 rows have no label: 2 tied, 3 unlabelled."
    printed = cli("export")
    assert said in printed.stderr
    assert len(printed.stdout.splitlines()) == 7
    assert said in cli("export -o out.xlsx").stderr
    assert cli.json("export -o out.csv")["without_label"] == [
        {"task": "label", "tied": 2, "unlabelled": 3}
    ]
    assert "no label" not in cli("export --no-labels").stderr


def test_only_the_exported_rows_and_tasks_count(repo, commit):
    def missing(*version, **options):
        return repo.export("out.csv", *version, **options).without_label

    assert missing("v2") == (WithoutLabel("label", 0, 3),)
    assert missing(where="id IN ('2', '3', '4')") == (WithoutLabel("label", 1, 1),)
    assert missing(where="label = 'pos'") == missing(columns="text") == missing(sample=0) == ()
    commit("id,topic", "1,sport", label="topic", task="topic")
    repo.erase("2", reason="asked")
    assert missing("v4") == (WithoutLabel("label", 1, 3), WithoutLabel("topic", 0, 4))
    assert missing(task="topic") == (WithoutLabel("topic", 0, 4),)
