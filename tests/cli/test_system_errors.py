"""Whatever the system refuses is said with its reason and a way out."""

import errno
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from lineage.store import durable


@pytest.mark.parametrize(
    ("number", "hint"),
    [
        (errno.EACCES, "who owns it"),
        (errno.EROFS, "on a copy"),
        (errno.EMFILE, "ulimit -n"),
        (errno.EIO, "is connected"),
        (errno.ENOSPC, "Make room"),
    ],
)
def test_a_failed_write_names_its_file(cli, commit, monkeypatch, number, hint):
    def fail(_):
        raise OSError(number, os.strerror(number))

    commit("id,label", "1,pos")
    monkeypatch.setattr(durable, "inherit_in_store", fail)
    said = cli("tag first", code=1).stderr
    assert ".lineage" in said and os.strerror(number) in said and hint in said
    assert "TMPDIR" not in said


def test_every_temporary_folder_is_full(cli, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", None)
    monkeypatch.setattr(tempfile, "_candidate_tempdir_list", list)
    assert "TMPDIR" in cli("commit -", code=1, input="id,label\n1,pos\n").stderr


@pytest.mark.skipif(os.name == "nt", reason="needs ulimit")
@pytest.mark.parametrize("name", ["a.xlsx", "a.parquet", "a.csv.gz", "a.jsonl"])
def test_output_without_room(commit, name, monkeypatch):
    monkeypatch.delenv("LINEAGE_DEBUG")
    commit("id,text,label", *(f"{n},{hash(str(n))},pos" for n in range(3000)))
    export = [sys.executable, "-m", "lineage", "export", "-o", name]
    limited = ["sh", "-c", 'ulimit -f 8 && exec "$@"', "sh", *export]
    result = subprocess.run(limited, capture_output=True, text=True, check=False)
    error, hint = result.stderr.splitlines()
    assert result.returncode == 1 and os.strerror(errno.EFBIG) in error and "Make room" in hint
    assert {path.name for path in Path().iterdir()} == {".lineage", "round.csv"}
