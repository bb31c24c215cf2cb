"""A file that somebody writes while it is read is refused, since its rows are of no one version."""

import os
import subprocess
import sys
import time

import pytest

import lineage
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


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells who has a file open")
@pytest.mark.parametrize(("mode", "is_whole"), [("w", False), ("r+", True), ("a", True)])
def test_a_file_whose_writer_has_paused_is_not_committed(repo, write, mode, is_whole):
    path = write("rows.csv", "")
    with path.open(mode) as file:
        print(rows("new", 3), file=file, end="", flush=True)
        writer = subprocess.Popen(["cat"], stdin=subprocess.PIPE, stdout=file)
    with writer:
        if is_whole:
            assert repo.commit(path).rows == 3
        else:
            with pytest.raises(lineage.InputError, match=f"being written, by process {writer.pid}"):
                repo.commit(path)
    assert repo.commit(path).rows == 3
