import itertools
import os
import shutil

import polars as pl
import pytest

import lineage
from lineage.store import durable
from tests.support import files_in

SECRETS = ["Secret street", "Secret avenue", "secret-note", "secret-reason", "secret-undo"]


def everything_in(store):
    """Each file's bytes, and its cells too where it is a table."""
    for path, data in files_in(store).items():
        yield data.decode("latin-1")
        if path.suffix == ".parquet" and data.endswith(b"PAR1"):
            yield str(pl.read_parquet(data).to_dicts())


def secrets_in(store):
    return {secret for text in everything_in(store) for secret in SECRETS if secret in text}


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    repo = lineage.open(tmp_path_factory.mktemp("erase"), author="lead")

    def commit(columns, *rows, **options):
        repo.commit(pl.DataFrame(rows, columns.split(), orient="row"), **options)

    commit("id text label note", ("1", "one", "pos", "7"))
    commit("id text label note", ("2", SECRETS[0], "pos", SECRETS[2]), ("3", "three", "neg", "8"))
    commit("id annotator label reason", ("2", "a", "neg", SECRETS[3]), ("3", "a", "pos", "kept"))
    commit("id text", ("2", SECRETS[1]))
    commit("id label", ("2", "neu"))
    repo.revert(reason=SECRETS[4])
    corpus = pl.DataFrame({"id": [SECRETS[2], "c"], "text": [SECRETS[1], "three"]})
    repo.record_check(repo.leak(against=corpus))
    return repo.path


@pytest.fixture
def history(repo, template):
    shutil.copytree(template, repo.path)
    return repo


def test_nothing_of_the_row_stays_and_old_versions_verify(history, cli):
    hashes = [version.dataset_hash for version in history.log()]
    cached = history.path / "cache/embeddings/model/part.vectors"
    cached.parent.mkdir(parents=True)
    cached.write_text(SECRETS[0])
    assert secrets_in(history.path) == set(SECRETS)

    result = cli.json("erase 2 --reason 'on request' --yes")
    assert (result["version"], result["versions"]) == ("v7", ["v2", "v3", "v4", "v5", "v6"])
    assert secrets_in(history.path) == set()
    assert [version.dataset_hash for version in history.log()][1:] == hashes
    assert history.verify(deep=True) == lineage.Verification(
        True, True, len(files_in(history.path)), 7, ()
    )
    assert history.read().rows() == [("1", "one", "pos", 7), ("3", "three", "pos", 8)]
    assert history.hash(history.read()).versions == ("v7",)
    assert history.read("v4")["id"].to_list() == ["1", "3"]
    assert history.sql("SELECT id FROM dataset_at('v2')")["id"].to_list() == ["1", "3"]
    assert history.show("v4").erased == 1
    assert history.blame("3").labels[0].reason == "kept"
    assert "(erased)" in cli("blame 2").stdout
    assert (history.log()[0].counts.removed, history.log()[0].message) == (1, "on request")
    (listed,) = cli.json("erase --list", schema="erasures")
    assert (listed["ids"], listed["reason"], listed["author"]) == (["2"], "on request", "lead")


def test_erasing_twice_and_erasing_another_row_of_the_same_files(history):
    history.erase("2", reason="first")
    before = files_in(history.path)
    again = history.erase("2", reason="again")
    assert (again.ids, again.already_erased, files_in(history.path)) == ((), ("2",), before)
    history.erase(3, reason="second")
    assert history.read("v2").rows() == [("1", "one", "pos", "7")]
    assert not any("three" in text for text in everything_in(history.path))
    assert history.verify(deep=True).files == len(files_in(history.path))


@pytest.mark.parametrize(
    ("lines", "options"),
    [
        (["id,text,label", f"2,{SECRETS[0]},pos"], {}),
        (["id,text,label", "1,one,pos", f"2,{SECRETS[1]},pos"], {"snapshot": True}),
        (["text,label", f"{SECRETS[0]},pos"], {}),
        (["id,text", f"99,{SECRETS[1]}"], {}),
        (["id,annotator,label,reason", f"2,b,neg,{SECRETS[3]}", "1,b,neg,"], {}),
    ],
)
def test_an_old_file_does_not_bring_it_back(history, commit, lines, options):
    history.erase("2", reason="on request")
    assert "Left out 1 row" in " ".join(commit(*lines, **options).warnings)
    assert secrets_in(history.path) == set()
    assert history.verify(deep=True).ok


def test_neither_an_edit_nor_a_revert_brings_it_back(history, commit):
    history.erase("2", reason="on request")
    with pytest.raises(lineage.InputError, match="a text that was erased"):
        commit("id,text", f"1,{SECRETS[0]}")
    with pytest.raises(lineage.UsageError):
        history.revert()
    assert "stay erased" in history.revert(to="v2").warnings[-1]
    assert history.read()["id", "label"].rows() == [("1", "pos"), ("3", "neg")]
    assert history.verify(deep=True).ok


def test_a_removed_row_is_erased_without_a_version_and_its_copies_are_named(repo, commit):
    commit("id,text", "1,same", "2,same")
    commit("id,text", "2,same", snapshot=True)
    result = repo.erase("1", reason="on request")
    assert (result.version, result.versions) == (None, ("v1",))
    assert "'2'" in result.warnings[0]
    assert commit("id,text", "3,same").counts.added == 1


def test_it_asks_first_and_an_unknown_id_stops_it(history, cli):
    before = files_in(history.path)
    cli("erase 2 --reason r", code=1, input="n\n")
    cli("erase 2 --reason r", code=1)
    cli("erase 2 --yes", code=2)
    assert "'9'" in cli("erase 2 9 --reason r --yes", code=1).stderr
    assert cli.json("erase 2 --reason r --dry-run")["files"] > 0
    assert files_in(history.path) == before
    cli("erase 2 --reason r", input="y\n")
    assert secrets_in(history.path) == set()


def test_what_a_killed_writer_left_goes_too(history):
    whole = next(p for p in history.path.glob("texts/*") if "2" in pl.read_parquet(p)["id"])
    shutil.copy(whole, history.path / f"texts/{'a' * 32}.parquet")
    (history.path / f"texts/{'b' * 32}.parquet").write_text(f"PAR1 {SECRETS[0]}")
    history.erase("2", reason="on request")
    assert secrets_in(history.path) == set()


def test_damage_is_not_given_a_new_digest(history):
    path = next(p for p in history.path.glob("texts/*") if "3" in pl.read_parquet(p)["id"])
    path.write_bytes(path.read_bytes().replace(b"three", b"thrEe"))
    with pytest.raises(lineage.DamagedStoreError):
        history.erase("2", reason="on request")


class Killed(BaseException):
    pass


def test_stopped_dead_at_any_step_it_is_all_or_nothing(repo, commit, tmp_path, monkeypatch):
    commit("id,text", "1,one", f"2,{SECRETS[0]}")
    outcomes = []
    for step in itertools.count():
        copy = lineage.open(tmp_path / str(step))
        shutil.copytree(repo.path, copy.path)
        calls = itertools.count()

        def dying(call, calls=calls, step=step):
            def run(*arguments):
                if next(calls) >= step:  # and every later call, so that nothing is tidied
                    raise Killed
                return call(*arguments)

            return run

        with monkeypatch.context() as patched:
            for name in ("fsync", "link", "unlink"):
                patched.setattr(os, name, dying(getattr(os, name)))
            try:
                copy.erase("2", reason="on request")
                break
            except Killed:
                pass
        verified = copy.verify()
        outcomes.append((verified.ok, verified.versions, bool(verified.undeleted)))
        assert len(copy.erasures()) == verified.versions - 1
        copy.erase("2", reason="on request")
        assert secrets_in(copy.path) == set()
    assert set(outcomes) == {(True, 1, False), (False, 2, True), (True, 2, False)}


def test_a_commit_that_an_erasure_overtakes_starts_again(history, commit, monkeypatch):
    put = durable.put_if_absent

    def overtaken(path, data):
        monkeypatch.setattr(durable, "put_if_absent", put)
        history.erase("2", reason="on request")
        return put(path, data)

    monkeypatch.setattr(durable, "put_if_absent", overtaken)
    result = commit("id,text", f"2,{SECRETS[0]}", "4,four")
    assert (result.version, result.counts.added) == ("v8", 1)
    assert secrets_in(history.path) == set()
    assert history.verify(deep=True).ok


def test_a_row_that_an_earlier_erasure_recounted_loses_its_reasons(repo, commit):
    commit("id,annotator,label,reason", "1,a,pos,", f"2,17,pos,{SECRETS[3]}", "2,a,pos,")
    repo.branch("other")
    repo.alias({"17": "a"})
    repo.erase("1", reason="first")
    repo.erase("2", reason="second")
    assert secrets_in(repo.path) == set()
