import hashlib
import json
import random
import shutil
from dataclasses import replace

import polars as pl
import pytest

import lineage
from lineage.model.records import Record, Stamp
from lineage.store import blocks, commits, digests, makers, manifests
from lineage.store.store import CHECKPOINTS, Store
from tests.store.damage import flipped
from tests.support import ROOT, SCHEMAS, files_in


@pytest.fixture
def history(repo, commit, write):
    repo.add_guideline("g1", write("g1.md", "Be kind."))
    commit("id,text,label,note", "1,one,pos,x", "2,two,neg,y", guideline="g1")
    commit("id,annotator,label", "1,a,neg")
    return repo


def test_a_flipped_or_lost_byte_in_any_file_is_named(history):
    rng = random.Random(0)
    for path, data in files_in(history.path).items():
        places = [
            0,
            len(data) - 1,
            data.find(b'"format": 1') + 10,
            *rng.choices(range(len(data)), k=20),
        ]
        for damaged in [*(flipped(data, place, 2) for place in places), data[:-1], b""]:
            path.write_bytes(damaged)
            assert [history.path / each.file for each in history.verify().problems] == [path]
        path.write_bytes(data)
    assert history.verify(deep=True).ok


def test_every_kind_of_file_is_verified_and_known_to_gc(repo):
    shutil.copytree(min((ROOT / "tests/frozen").iterdir()) / "store", repo.path)
    one_of_each = {path.parent.name: path for path in sorted(repo.path.glob("*/*"))}
    tables = json.loads((SCHEMAS / "tables.json").read_text())
    assert one_of_each.keys() >= {*tables, "documents", "manifests"}
    for folder, path in one_of_each.items():
        data = path.read_bytes()
        path.write_bytes(flipped(data, len(data) // 2))
        assert [repo.path / each.file for each in repo.verify().problems] == [path]
        path.write_bytes(data)
        if folder != "manifests":
            shutil.copy(path, path.with_stem(makers.new_name(repo.path)))
    assert repo.gc().files == len(one_of_each) - 1


def test_a_damaged_checkpoint_is_named_and_repair_deletes_it(cli, repo, commit, monkeypatch):
    monkeypatch.setattr(blocks, "_SIZES", (3,))
    for number in range(3):
        commit("id,text,label", f"{number},text,pos")
    repo.read()
    path, *sound = sorted((repo.path / CHECKPOINTS).iterdir())
    assert sound and not repo.verify().notes
    path.write_bytes(flipped(path.read_bytes(), 50))
    for command in ("verify", "verify --repair --dry-run"):
        assert f"{path.name} is damaged" in cli(command).stderr and path.exists()
    (note,) = cli.json("verify --repair")["notes"]
    assert path.name in note and sorted(path.parent.iterdir()) == sound


@pytest.mark.parametrize("pattern", ["texts/*", "manifests/*2.json"])
def test_a_missing_file_exits_3_and_stops_other_commands(cli, history, pattern):
    path = next(history.path.glob(pattern))
    path.unlink()
    assert f"{path.name} is missing" in cli("verify", code=3).stdout
    assert not cli.json("verify", code=3)["ok"]
    assert path.name in cli("export", code=1).stderr


@pytest.mark.parametrize(
    "command", ["export", "blame 1", "diff v1 v2", "sql 'FROM dataset'", "show"]
)
def test_an_unreadable_table_is_a_message(cli, history, command):
    for path in history.path.glob("labels/*"):
        path.write_bytes(bytes(path.stat().st_size))
    assert "lineage verify --repair" in cli(command, code=1).stderr


@pytest.mark.parametrize("table", ["labels", "texts"])
@pytest.mark.parametrize("command", ["export", "blame 1", "sql 'FROM dataset'", "commit more.csv"])
def test_a_table_that_is_damaged_and_still_readable_is_not_read(
    cli, history, write, table, command
):
    write("more.csv", "id,text,label\n1,uno,pos\n")
    cli(f"{command} --dry-run" if "commit" in command else command)
    for path in history.path.glob(f"{table}/*"):
        path.write_bytes(path.read_bytes().replace(b"Polars", b"Polarz"))
    assert "does not match its SHA-256" in cli(command, code=1).stderr


@pytest.mark.parametrize(
    "command", ["export", "blame 1", "diff v1 v3", "sql 'SELECT text FROM dataset'"]
)
def test_a_bit_that_flips_in_a_large_file_after_it_was_read_is_noticed(
    cli, history, commit, monkeypatch, command
):
    monkeypatch.setattr(digests, "_LARGE_BYTES", 0)
    (path,) = history.path.glob("texts/*")
    commit("id,text", "1,uno")
    read = cli(command).stdout
    assert any((history.path / digests.NOTES).iterdir())
    commits._check_once.cache_clear()
    assert cli(command).stdout == read
    sound = path.read_bytes()
    path.write_bytes(flipped(sound, sound.index(b"one")))
    assert "does not match its SHA-256" in cli(command, code=1).stderr


def test_a_large_file_is_checked_where_no_note_can_be_kept(history, monkeypatch):
    monkeypatch.setattr(digests, "_LARGE_BYTES", 0)
    (history.path / "cache").touch()
    (file,) = Store(history.path).catalog().commits[0].files("texts")
    assert digests.is_sound(history.path, file)
    path = history.path / file.path
    path.write_bytes(flipped(path.read_bytes(), 20))
    assert not digests.is_sound(history.path, file)


@pytest.mark.parametrize(
    "change", [lambda repo: repo.erase("1", reason="asked"), lambda repo: repo.revert()]
)
def test_large_files_of_texts_are_checked_before_they_are_built_on(
    history, commit, monkeypatch, change
):
    monkeypatch.setattr(digests, "_LARGE_BYTES", 0)
    (path,) = history.path.glob("texts/*")
    commit("id,text", "2,deux")
    path.write_bytes(path.read_bytes().replace(b"Polars", b"Polarz"))
    with pytest.raises(lineage.DamagedStoreError, match=path.name):
        change(history)


def test_an_erasure_does_not_pass_over_a_row_that_damage_hides(repo, commit):
    commit("id,text", "alpha,secret", "bravo,open")
    (path,) = repo.path.glob("texts/*")
    path.write_bytes(path.read_bytes().replace(b"alpha", b"alphc"))
    with pytest.raises(lineage.DamagedStoreError, match=path.name):
        repo.erase("alpha", reason="asked")


def test_a_copy_under_another_name_is_a_store_without_its_first_manifest(history, tmp_path):
    shutil.copytree(history.path, copy := tmp_path / "backup")
    (copy / manifests.path_of(1)).unlink()
    assert manifests.path_of(1) in [each.file for each in lineage.open(copy).verify().problems]


def test_an_unexpected_failure_is_traced_to_damage_if_there_is_any(cli, history, monkeypatch):
    monkeypatch.delenv("LINEAGE_DEBUG")
    monkeypatch.setattr(lineage.Repository, "export", lambda *given, **named: 1 / 0)
    assert "This is a bug" in cli("export", code=1).stderr
    path = next(history.path.glob("labels/*"))
    path.write_bytes(flipped(path.read_bytes(), 50))
    said = cli("export", code=1).stderr
    assert path.name in said and "lineage verify --repair" in said and "bug" not in said


def rewrite_last_commit(repo, table, change):
    """Tamper with a table as someone would who also renews the digests."""
    last = Store(repo.path).catalog().manifests[-1]
    (old,) = last.records
    files = list(old.files)
    number, file = next((n, f) for n, f in enumerate(files) if f.table == table)
    path = repo.path / file.path
    pl.read_parquet(path).with_columns(change).write_parquet(path)
    data = path.read_bytes()
    files[number] = replace(file, sha256=hashlib.sha256(data).hexdigest(), bytes=len(data))
    record = Record.new("commit", Stamp(old.time, "x"), old.body, tuple(files))
    sealed = manifests.encode(last.number, last.previous, {"main": record.id}, [record])
    (repo.path / manifests.path_of(last.number)).write_bytes(sealed)


@pytest.mark.parametrize(
    ("table", "column", "blamed"),
    [
        ("texts", "text", "texts/"),
        ("attributes", "note", "attributes/"),
        ("events", "label", "labels/"),
        ("labels", "old_label", "labels/"),
        ("labels", "label", "manifests/"),
    ],
)
def test_deep_finds_content_that_its_hashes_do_not_match(history, commit, table, column, blamed):
    commit("id,text,label,note", "2,TWO,pos,z")
    rewrite_last_commit(history, table, pl.lit("forged").alias(column))
    assert history.verify().ok
    assert any(each.file.startswith(blamed) for each in history.verify(deep=True).problems)


def test_a_resealed_manifest_breaks_the_chain(history):
    first = Store(history.path).catalog().manifests[0].records[0]
    record = Record.new("guideline", Stamp(first.time, "x"), first.body)
    (history.path / manifests.path_of(1)).write_bytes(manifests.encode(1, None, {}, [record]))
    assert history.verify().problems[0].file == manifests.path_of(1)


def test_a_store_from_a_newer_release_is_refused_untouched(cli, history, monkeypatch):
    with monkeypatch.context() as patched:
        patched.setattr(manifests, "format_of", lambda records: 3)
        history.tag("future")
    before = files_in(history.path)
    for command in ("log", "verify", "commit round.csv --confirm"):
        assert "newer release (format 3" in cli(command, code=1).stderr
    assert files_in(history.path) == before


def test_a_manifest_cannot_point_outside_the_store(history):
    last = Store(history.path).catalog().manifests[-1]
    (old,) = last.records
    record = replace(old, files=(replace(old.files[0], path="../round.csv"),))
    data = manifests.encode(last.number, last.previous, last.heads, [record])
    assert json.loads(data)["records"][0]["files"][0]["path"] == "../round.csv"
    (history.path / manifests.path_of(last.number)).write_bytes(data)
    with pytest.raises(lineage.DamagedStoreError):
        history.log()
