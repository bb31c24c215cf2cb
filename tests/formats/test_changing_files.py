"""A file that somebody writes while it is read is refused, since its rows are of no one version."""

import os
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

import lineage
from lineage.formats.files import changes
from lineage.formats.readers import open_table


def rows(word, count=40_000):
    return "id,text,label\n" + "".join(f"{n},{word} text {n},{word}\n" for n in range(count))


def overwrite(path, text):
    with path.open("r+b") as file:
        file.write(text.encode())


@pytest.fixture
def meanwhile(monkeypatch):
    """meanwhile(change) makes the change once the first batch of a CSV file has been read."""
    from lineage.formats import readers

    def arrange(change):
        def interrupted(table):
            batches = within_limits(table)
            yield next(batches)
            change()
            yield from batches

        monkeypatch.setattr(readers, "within_limits", interrupted)

    within_limits = readers.within_limits
    return arrange


@pytest.mark.parametrize(
    "change",
    [
        lambda path: overwrite(path, rows("new")),
        lambda path: path.write_text(rows("new")[:-5000] + '"'),
        lambda path: path.unlink(),
    ],
)
def test_a_file_that_changes_is_not_committed(repo, write, meanwhile, change):
    path = write("rows.csv", rows("old"))
    os.utime(path, (1e9, 1e9))
    meanwhile(lambda: path.exists() and change(path))
    with pytest.raises(lineage.InputError, match=r"rows\.csv changed while it was read"):
        repo.commit(path)
    assert not list(repo.path.glob("*/*"))


def test_a_change_within_one_step_of_a_coarse_clock_is_seen(write):
    path, second = write("rows.csv", rows("old", 3)), int(time.time()) + 1
    os.utime(path, (second, second))
    table, _ = open_table(path, {})
    overwrite(path, rows("new", 3))
    os.utime(path, (second, second))
    with pytest.raises(lineage.InputError, match="changed while"):
        list(table.batches())


@pytest.mark.parametrize("name", ["pos/a.txt", "pos/c.txt"])
def test_a_folder_is_read_as_it_was_at_one_time(write, name):
    for each in ("pos/a.txt", "neg/b.txt"):
        write(f"texts/{each}", "A text.")
    table, _ = open_table("texts", {})
    write("texts/.DS_Store", "hidden")
    batches = table.batches()
    assert next(batches).height == 2
    write(f"texts/{name}", "Another text.")
    with pytest.raises(lineage.InputError, match=f"{name} changed while"):
        list(batches)


def test_new_permissions_are_no_change(write):
    path = write("rows.csv", rows("old", 3))
    table, _ = open_table(path, {})
    path.chmod(0o444)
    assert sum(map(len, table.batches())) == 3


@contextmanager
def paused_writer(path, text, mode="w"):
    if sys.platform != "linux":
        pytest.skip("only Linux tells who has a file open")
    with path.open(mode) as file:
        print(text, file=file, end="", flush=True)
        writer = subprocess.Popen(["cat"], stdin=subprocess.PIPE, stdout=file)
    with writer:
        yield writer


@pytest.mark.parametrize(("mode", "is_whole"), [("w", False), ("r+", True), ("a", True)])
def test_a_file_whose_writer_has_paused_is_not_committed(repo, write, mode, is_whole):
    path = write("rows.csv", "")
    with paused_writer(path, rows("new", 3), mode) as writer:
        if is_whole:
            assert repo.commit(path).rows == 3
        else:
            with pytest.raises(lineage.InputError, match=f"being written, by process {writer.pid}"):
                repo.commit(path)
    assert repo.commit(path).rows == 3


def test_status_names_a_file_that_is_being_written(repo, write):
    repo.commit(path := write("rows.csv", rows("old", 3)))
    with paused_writer(path, rows("new", 2)):
        assert "still being written" in repo.status().files[0].problem


def test_an_open_log_beside_a_corpus_is_left_out_and_an_open_shard_is_refused(repo, write):
    repo.commit(write("rows.csv", rows("old", 3)))
    write("corpus/a.jsonl", line := '{"text": "old text 1"}\n')
    with paused_writer(write("corpus/run.log", ""), "started\n"):
        assert "run.log" in " ".join(repo.leak(against="corpus").warnings)
    refused = pytest.raises(lineage.InputError, match="part-00000 is still being written")
    with paused_writer(write("corpus/part-00000", ""), line), refused:
        repo.leak(against="corpus")


def test_a_share_that_grants_no_lease_costs_one_look_at_the_processes(repo, write, monkeypatch):
    for number in range(30):
        os.utime(write(f"texts/pos/{number}.txt", f"text {number}"), (0, 0))
    with paused_writer(late := write("late.csv", ""), rows("new", 3)):
        os.utime(late, (0, 0))
        monkeypatch.setattr(changes, "_is_open_for_writing", Path.is_file)
        monkeypatch.setattr(time, "time", lambda now=time.time(): now)  # noqa: B008
        changes._open_files.cache_clear()
        assert repo.commit("texts").rows == 30
        with pytest.raises(lineage.InputError, match="still being written"):
            repo.commit(late)
    assert changes._open_files.cache_info().misses == 1
    assert open_table(late, {})
