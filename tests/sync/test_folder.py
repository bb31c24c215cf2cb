import itertools
from dataclasses import replace

import polars as pl
import pytest

import lineage
from lineage.model.records import Record, Stamp
from lineage.store import durable
from lineage.store.store import Store
from tests.support import files_in


def holds(store, text):
    return any(text in str(pl.read_parquet(path).to_dicts()) for path in store.glob("texts/*"))


def test_only_what_is_missing_travels(team, cli, write):
    first, second, shared = team
    write("round.csv", "id,label\n1,neg\n")
    cli("commit round.csv --guideline g2")
    first.add_guideline("g2", write("g2.md", "Be kind."))
    first.switch("private", create=True)
    first.commit(pl.DataFrame({"id": ["3"], "label": ["neg"]}))
    first.tag("unshared")
    first.switch("main")
    before = files_in(shared)
    assert cli.json("push --dry-run")["files"] == 3 and files_in(shared) == before
    pushed = cli.json("push")
    assert (pushed["versions"], pushed["records"], pushed["files"]) == (["v2"], 1, 3)
    assert cli.json("push")["files"] == 0
    assert cli.json("pull --store second --dry-run")["version"] == "v2" and len(second.log()) == 1
    pulled = cli.json("pull --store second")
    assert (pulled["version"], pulled["files"], pulled["counts"]["relabelled"]) == ("v2", 3, 1)
    assert (second.guideline_document("g2"), second.tags()) == (b"Be kind.", [])
    assert cli.json("clone shared third")["commit"] == first.show().commit
    assert lineage.open(shared).verify(deep=True).ok and lineage.open(shared).remotes() == []
    assert [each["name"] for each in cli.json("remote", schema="remotes")] == ["origin"]

    lineage.open(first.path, branch="private").push()
    second.pull()
    assert second.switch("private").commit == second.tags()[0].commit


def test_a_pushed_number_stays_and_the_local_commit_is_told_its_new_one(team, relabel, cli):
    first, second, shared = team
    theirs = relabel(second, "1", "neg")
    second.push()
    ours = relabel(first, "2", "neg")
    first.tag("mine")
    before = files_in(shared)
    assert "lineage pull" in cli("push", code=4).stderr
    assert files_in(shared) == before
    assert f"Your v2 ({ours.commit[:12]}) is now v3" in cli("pull").stdout
    assert [first.show(name).commit for name in ("v2", "v3", "mine")] == [
        theirs.commit,
        ours.commit,
        ours.commit,
    ]
    assert first.hash(first.read("mine")).dataset_hash == ours.dataset_hash
    first.push()
    assert second.pull().fast_forward
    assert first.log() == second.log()


def test_in_a_pull_ours_is_the_local_side(team, relabel, cli):
    first, second, _ = team
    relabel(second, "1", "neg")
    second.push()
    relabel(first, "1", "neu")
    (conflict,) = cli.json("pull", code=4, schema="conflicts")["conflicts"]
    assert (conflict["ours"], conflict["theirs"]) == ("neu", "neg")
    assert cli.json("pull --ours")["counts"]["relabelled"] == 0
    assert first.read()["label"][0] == "neu"


def test_the_loser_of_a_race_overwrites_nothing(team, relabel, monkeypatch):
    first, second, shared = team
    relabel(first, "1", "neg")
    winner = relabel(second, "2", "neg")
    put = durable.put_if_absent

    def overtaken(path, data):
        monkeypatch.setattr(durable, "put_if_absent", put)
        second.push()
        return put(path, data)

    monkeypatch.setattr(durable, "put_if_absent", overtaken)
    with pytest.raises(lineage.ConflictError):
        first.push()
    assert lineage.open(shared).show().commit == winner.commit


def test_an_erasure_travels_and_an_old_clone_cannot_bring_the_text_back(team):
    first, second, shared = team
    second.commit(pl.DataFrame({"id": ["2", "4"], "text": ["Secret street 2", "four"]}))
    first.erase("2", reason="asked")
    first.push()
    assert not holds(shared, "Secret street")
    with pytest.raises(lineage.ConflictError, match="erased"):
        second.push()
    assert second.pull().erased == 1
    second.push()
    first.pull()
    for store in (first.path, second.path, shared):
        assert not holds(store, "Secret street")
        assert lineage.open(store).read()["id"].to_list() == ["1", "3", "4"]
        assert lineage.open(store).verify(deep=True).ok


def test_two_erasures_of_one_file_both_hold(team):
    first, second, shared = team
    first.erase("2", reason="asked")
    second.erase("3", reason="asked")
    second.push()
    first.pull()
    first.push()
    second.pull()
    for store in (first.path, second.path, shared):
        assert not holds(store, "Secret")
        verified = lineage.open(store).verify(deep=True)
        assert verified.ok and verified.files == len(files_in(store))


def test_an_erasure_reaches_what_an_interrupted_push_left(team):
    first, second, shared = team
    second.commit(pl.DataFrame({"id": ["2"], "text": ["Secret street 2"]}))
    for path in second.path.glob("texts/*"):
        (shared / "texts" / path.name).write_bytes(path.read_bytes())
    first.erase("2", reason="asked")
    first.push()
    assert not holds(shared, "Secret street")


@pytest.mark.parametrize("direction", ["push", "clone"])
def test_an_interrupted_transfer_goes_on_where_it_stopped(repo, commit, monkeypatch, direction):
    commit("id,text,label,note", "1,one,pos,x")
    repo.add_remote("origin", "shared")
    run = repo.push
    if direction == "clone":
        repo.push()
        run = lambda: lineage.clone("shared", "second")  # noqa: E731
    write, written, calls = durable.replace, [], itertools.count()

    def every_third_fails(path, data):
        if next(calls) % 3 == 2:
            raise OSError("the line is down")
        write(path, data)
        written.append(path)

    monkeypatch.setattr(durable, "replace", every_third_fails)
    with pytest.raises(OSError, match="down"):
        run()
    monkeypatch.setattr(
        durable, "replace", lambda path, data: (write(path, data), written.append(path))
    )
    run()
    assert len(written) == len(set(written)) == 5
    assert lineage.open("shared" if direction == "push" else "second").verify(deep=True).ok


def test_a_damaged_file_is_neither_fetched_nor_sent(team, relabel):
    first, second, shared = team
    relabel(first, "1", "neg")
    (path,) = Store(first.path).catalog().commits[-1].paths("labels")
    sound = path.read_bytes()
    path.write_bytes(sound[::-1])
    with pytest.raises(lineage.DamagedStoreError):
        first.push()
    path.write_bytes(sound)
    first.push()
    (shared / "labels" / path.name).write_bytes(sound[::-1])
    with pytest.raises(lineage.RemoteError, match="SHA-256"):
        second.pull()
    assert len(second.log()) == 1 and second.verify().ok


def test_nothing_from_a_remote_reaches_outside_the_store(team, tmp_path, write):
    _, second, shared = team
    outside, catalog = write("second/kept.txt", "kept"), Store(shared).catalog()
    commit = catalog.commits[0].record
    stamp, file = Stamp(commit.time, "x"), replace(commit.files[0], path="../kept.txt")
    erasure = {"ids": [], "reason": None, "rewritten": [], "discarded": ["../kept.txt"]}

    def publish(*records, heads=()):
        name, data = catalog.next_manifest(records, dict(heads))
        (shared / name).write_bytes(data)

    for record in (
        Record.new("check", stamp, {}, (file,)),
        Record.new("commit", stamp, {"depth": "x"}),
        Record.new("erasure", stamp, {}),
        Record.new("lock", stamp, {"locked": True}),
        Record.new("task", stamp, {"name": "x", "kind": "?", "labels": [], "abstain": None}),
        Record.new(
            "tag", Stamp(commit.time.replace(year=9999), "x"), {"name": "t", "commit": None}
        ),
        replace(commit, id="0" * 64),
    ):
        publish(record)
        with pytest.raises(lineage.RemoteError, match="damaged"):
            second.pull()
    redirect = Record.new("remote", stamp, {"name": "origin", "url": "/", "endpoint": None})
    publish(Record.new("erasure", stamp, erasure), redirect, heads={"../x": commit.id})
    second.pull()
    assert outside.read_text() == "kept"
    assert [each.url for each in second.remotes()] == [str(tmp_path / "shared")]
    assert [each.name for each in second.branches()] == ["main", "origin/main"]


def test_mistakes_are_named(team, cli, write):
    write("other.csv", "id,text\n1,another dataset\n")
    cli("commit other.csv --store other")
    assert "no remote" in cli("push --store other", code=1).stderr
    cli.json("remote add origin shared --store other", schema="remote")
    for command in ("push", "pull"):
        assert "another dataset" in cli(f"{command} --store other", code=4).stderr
    assert "already" in cli("clone second other", code=4).stderr
    assert "no store" in cli("clone nowhere new", code=1).stderr
    assert "mounted" in cli("clone not/mounted new", code=1).stderr
    for url in ("https://example.org/data", "s3://key:secret@bucket/data"):
        cli(f"remote add second {url}", code=2)


def test_a_lock_holds_against_a_clone_that_had_not_seen_it(team, relabel, cli):
    first, second, _ = team
    second.commit(pl.DataFrame({"id": ["1"], "split": ["test"]}))
    second.push()
    first.pull()
    second.lock("test")
    second.push()
    relabel(first, "1", "neg")
    assert "v3 changes 1 row" in cli("push", code=3).stderr
    cli("pull", code=3)
    cli("push", code=3)
    cli("pull --override-lock typo")
    relabel(second, "2", "neg")
    relabel(first, "1", "neu", override_lock="another typo")
    second.push()
    cli("pull")
    cli("push")
    assert [v.lock_override for v in first.log() if v.lock_override] == ["another typo", "typo"]


def test_a_pulled_erasure_reaches_every_branch_and_names_copies(team):
    first, second, _ = team
    second.commit(pl.DataFrame({"id": ["2", "77"], "text": ["Secret road", "Secret street"]}))
    second.branch("private")
    first.switch("cleanup", create=True)
    first.erase("2", reason="asked")
    first.push()
    edited, copied = second.pull().warnings
    assert "'2'" in edited and "'77'" in copied
    for branch in ("main", "private"):
        assert second.hash(second.read(branch)).dataset_hash == second.hash(branch).dataset_hash
    assert second.verify(deep=True).ok


def test_an_emptied_remote_is_neither_filled_afresh_nor_up_to_date(team):
    first, _, shared = team
    shared.rename(shared.parent / "unmounted")
    for transfer in (first.push, first.pull):
        with pytest.raises(lineage.RemoteError, match="mounted"):
            transfer()


def test_a_clone_starts_on_a_branch_that_the_remote_has(repo, commit):
    commit("id,label", "1,pos")
    repo.switch("only", create=True)
    repo.add_remote("origin", "shared")
    repo.push()
    assert lineage.clone("shared", "second").read().rows() == [("1", "pos")]


def test_a_remotes_branch_is_only_read(team, relabel):
    seen = lineage.open(team[0].path, branch="origin/main")
    assert seen.read().height == 3
    for write in (lambda: relabel(seen, "1", "neg"), lambda: seen.merge("main"), seen.push):
        with pytest.raises(lineage.UsageError, match="remote's branch"):
            write()


def test_an_erasure_in_a_table_that_only_an_unpushed_branch_has(team):
    first, second, _ = team
    first.branch("private")
    lineage.open(first.path, branch="private").commit(pl.DataFrame({"id": ["2"], "note": ["x"]}))
    first.erase("2", reason="asked")
    first.push()
    assert second.pull().erased == 1 and second.verify(deep=True).ok


def test_an_erasure_that_loses_the_race_deletes_nothing_of_the_winner(team, monkeypatch):
    first, second, shared = team
    second.commit(pl.DataFrame({"id": ["2"], "text": ["Secret street 2"]}))
    first.erase("2", reason="asked")
    put, puts = durable.put_if_absent, []

    def the_second_waits_for_the_first_to_get_as_far(path, data):
        puts.append((path, data))
        if len(puts) == 1:
            with pytest.raises(lineage.ConflictError):
                first.push()
            return True
        monkeypatch.setattr(durable, "put_if_absent", put)
        return not put(*puts[0])

    monkeypatch.setattr(durable, "put_if_absent", the_second_waits_for_the_first_to_get_as_far)
    second.push()
    assert lineage.open(shared).verify().ok


def test_an_erasure_clears_a_remotes_cache_and_leaves_other_peoples_files(team, write):
    first, _, shared = team
    cached = write(shared / "cache/embeddings/part", "Secret street")
    theirs = [write(store / "notes" / f"{'0' * 32}.txt", "kept") for store in (first.path, shared)]
    first.erase("2", reason="asked")
    first.push()
    assert [path.read_text() for path in theirs] == ["kept"] * 2 and not cached.exists()
