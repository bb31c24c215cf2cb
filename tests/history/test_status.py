import os
import shlex
import shutil
from pathlib import Path

import lineage
from lineage.history.commit import committing
from tests.support import files_in


def steps(cli):
    return {step["what"]: step["command"] for step in cli.json("status")["steps"]}


def test_an_empty_folder(cli):
    assert steps(cli) == {"No version yet": "lineage commit FILE"}
    assert not Path(".lineage").exists()


def test_open_rows_are_counted_as_sql_counts_them(repo, commit, cli):
    commit("id,text", *(f"{n},text {n}" for n in range(7)))
    commit("id,label", "1,pos", "2,pos", adjudicate=True)
    commit("id,annotator,label", "0,a,pos", "0,b,neg", "1,a,neg", "3,a,pos")
    commit("id,text", "2,text 2!")
    repo.rm("3")
    [task] = cli.json("status")["tasks"]
    assert task == {"task": "label", "tied": 1, "contested": 1, "stale": 1, "unlabelled": 3}
    cli(steps(cli)["1 tied row"].removeprefix("lineage "))


def test_a_changed_file_is_found_from_anywhere_with_its_options(write, cli, monkeypatch, tmp_path):
    path = write("project/in box/ann.txt", "key;says\n1;pos\n2;pos\n")
    monkeypatch.chdir("project")
    cli(
        "commit 'in box/ann.txt' --id key --label says --annotator ann --delimiter ';' --format csv"
    )
    assert steps(cli) == {}
    path.write_text("key;says\n1;neg\n2;pos\n")
    shutil.move(tmp_path / "project", tmp_path / "moved")
    monkeypatch.chdir(tmp_path / "moved" / "in box")
    before = files_in(tmp_path)
    [(what, command)] = steps(cli).items()
    assert what == "ann.txt changed after v1: 1 relabelled, 1 new vote"
    assert files_in(tmp_path) == before
    cli(shlex.split(command)[1:])
    assert steps(cli) == {}
    assert lineage.open().blame("1").labels[0].annotators == ("ann",)


def test_a_batch_is_listed_until_it_is_closed(commit, cli):
    commit("id,text", "1,one", "2,two")
    cli(steps(cli)["2 unlabelled rows"].replace("NAME,NAME", "ann").removeprefix("lineage "))
    assert "The batch batch1 waits for answers: 2 from ann" in steps(cli)
    cli("assign --close batch1")
    assert steps(cli) == {"2 unlabelled rows": "lineage assign --to NAME,NAME -o batch2/"}


def test_a_file_that_cannot_be_read_any_more(write, cli):
    cli(["commit", write("a.csv", "id,text,label\n1,one,pos\n")])
    write("a.csv", 'id,text,label\n1,"one,pos\n')
    [files] = cli.json("status")["files"]
    assert files["problem"]
    Path("a.csv").unlink()
    assert steps(cli) == {}


def test_an_unchanged_file_is_not_read(repo, commit, monkeypatch):
    commit("id,text,label", "1,one,pos")
    os.utime("round.csv")
    monkeypatch.setattr(committing, "take_in", None)
    assert repo.status().steps == ()


def test_no_path_outside_the_project_is_stored(write):
    repo = lineage.open("project")
    repo.commit(write("private/a.csv", "id,text\n1,one\n"))
    assert not any(b"private" in data for data in files_in(repo.path).values())


def test_unpushed_versions_are_counted_without_the_remote(repo, commit, cli):
    commit("id,text,label", "1,one,pos")
    repo.add_remote("origin", "shared")
    repo.push()
    repo.set("1", "neg")
    shutil.rmtree("shared")
    assert steps(cli) == {"1 version not pushed to origin": "lineage push origin"}
