"""`import-git`, on repositories that these tests make."""

import hashlib
import os
import subprocess
from datetime import UTC, datetime
from pathlib import Path

import pytest

import lineage
from lineage.history.importing.replaying import Replayer

ROWS = ["1,the first of them,pos", "2,the second of them,neg", "3,the third of them,pos"]


def csv(*rows, header="id,text,label"):
    return "\n".join([header, *rows]) + "\n"


class Git:
    """git("status") runs a command; git.save({path: text or None}) commits, a day later."""

    def __init__(self):
        self.day = 0
        self("init", "-q", "-b", "main")

    def __call__(self, *words, author="Ann"):
        self.day += 1
        env = {
            f"GIT_{role}_{part}": value
            for role, name in (("AUTHOR", author), ("COMMITTER", "Bot"))
            for part, value in (("NAME", name), ("EMAIL", "a@example.org"))
        }
        env["GIT_AUTHOR_DATE"] = f"{1_600_000_000 + 86_400 * self.day} +0200"
        subprocess.run(["git", *words], env=os.environ | env, check=True, capture_output=True)

    def save(self, files, message="Edit", author="Ann"):
        for name, text in ({"d.csv": files} if isinstance(files, str) else files).items():
            Path(name).parent.mkdir(exist_ok=True)
            Path(name).unlink() if text is None else Path(name).write_text(text, "utf-8")
            self("--literal-pathspecs", "add", "--", name)
        self("commit", "-m", message, author=author)
        return datetime.fromtimestamp(1_600_000_000 + 86_400 * self.day, UTC)


@pytest.fixture
def git(monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    return Git()


def labels(repo, at="HEAD"):
    return dict(repo.read(at).select("id", "label").rows())


def test_each_revision_is_a_version_with_its_author_date_and_message(git, repo, cli, write):
    name, message = "a dir/-[é] $(x)*.csv", "Fix <b>%s</b> `x`\n\ncommit 12\nIn full."
    revisions = [
        csv(*ROWS),
        csv("1,the first of them,neg", "3,the third of thÃ©m,pos"),
        csv("1,the first of them,neg", "3,the third of thém,"),
        csv(*ROWS),  # an old state again
        csv("1,quite another,pos", "2,and so is this,neg", "3,this too,pos"),
        csv("7,quite another,pos", "8,and so is this,neg", "9,this too,pos"),
    ]
    times = [git.save({name: text}, message, f"Zoë {n}") for n, text in enumerate(revisions)]
    assert "Would import 6" in cli(["import-git", name, "--dry-run"]).stdout
    assert not repo.path.exists()
    cli.json(["import-git", name])
    for n, (version, text) in enumerate(zip(repo.log()[::-1], revisions, strict=True)):
        assert (version.author, version.time, version.message) == (f"Zoë {n}", times[n], message)
        assert version.dataset_hash == lineage.open("none").hash(write("x.csv", text)).dataset_hash
    entry = repo.blame("2", at="v2").history[-1]
    assert (entry.annotator, entry.reason, entry.time) == ("Zoë 1", "Fix <b>%s</b> `x`", times[1])
    assert repo.verify(deep=True).ok


def test_renames_are_followed_and_what_cannot_be_read_is_named(git, repo):
    records = "".join(
        '{{"id": "{}", "text": "{}", "label": "{}"}}\n'.format(*row.split(",")) for row in ROWS
    )
    git.save({"a.csv": csv(*ROWS[:2]), "other.csv": csv("9,some other rows here,x")})
    git.save({"a.csv": csv('1,"cut off')})
    git.save({"a.csv": None})
    git.save({"a.csv": csv(*ROWS[1:])})
    git.save({"a.csv": None, "data/b.csv": csv(*ROWS[1:])})
    git.save({"data/b.csv": None, "other.csv": None, "c.jsonl": records})
    git.save({"c.tsv": csv(*ROWS[:1]).replace(",", "\t")})
    git.save({"c.jsonl": None})
    done = repo.import_git("c.tsv")
    outcomes = "imported unreadable deleted imported unchanged imported imported"
    assert [each.outcome for each in done.revisions] == outcomes.split()
    assert [each.rows for each in repo.log()] == [1, 3, 2, 2]
    assert done.revisions[1].git_commit[:10] in done.warnings[0] and "a.csv" in done.warnings[0]


def test_a_file_that_replaces_an_unrelated_one_has_no_past(git, repo):
    git.save({"old.csv": csv("9,some other rows here,x")})
    git.save({"old.csv": None, "d.csv": csv(*ROWS)})
    assert repo.import_git("d.csv").versions == ["v1"]


def test_merges_keep_the_credit_of_those_who_did_the_work(git, repo):
    rows = [f"{n},text {n},pos" for n in range(9)]
    git.save(csv(*rows))
    git("switch", "-c", "one")
    git.save(csv("0,text 0,neg", *rows[1:]), "First", "Bo")
    git("switch", "-c", "two", "main")
    git.save(csv(*rows[:-1], "8,text 8,neg"), "Last", "Cy")
    git("switch", "main")
    for branch in ("one", "two"):
        git("merge", "--no-ff", branch, "-m", f"Merge {branch}", author="Lead")
    repo.import_git("d.csv")
    assert [each.author for each in repo.log()] == ["Lead", "Bo", "Ann"]
    (state,) = repo.blame("8").labels
    assert (state.label, state.annotators, state.reason) == ("neg", ("Cy",), "Last")


def test_a_second_run_follows_a_line_that_a_merge_has_moved(git, repo):
    rows = [f"{n},text {n},pos" for n in range(9)]
    git.save(csv(*rows))
    git("branch", "side")
    git.save(csv("0,text 0,neg", *rows[1:]))
    repo.import_git("d.csv")
    git("switch", "side")
    git.save(csv(*rows[:-1], "8,text 8,neg"))
    git("merge", "main", "-m", "Merge")
    (only,) = repo.import_git("d.csv").revisions
    assert only.counts.relabelled == 1 and labels(repo)["0"] == labels(repo)["8"] == "neg"
    git("commit", "--amend", "-m", "Reworded")
    assert not repo.import_git("d.csv").revisions
    git("switch", "main")
    assert not repo.import_git("d.csv").revisions


def test_an_edit_beside_a_rename_keeps_its_credit(git, repo):
    git.save(csv(*ROWS))
    git("switch", "-c", "side")
    git.save(csv("1,the first of them,neg", *ROWS[1:]), "Sarcasm", "Bo")
    git("switch", "main")
    git.save({"d.csv": None, "e.csv": csv(*ROWS)})
    git("merge", "side", "-m", "Merge")
    repo.import_git("e.csv")
    entry = repo.blame("1").history[-1]
    assert (entry.new, entry.annotator, entry.reason) == ("neg", "Bo", "Sarcasm")


def test_a_squashed_history_goes_on_and_one_that_is_behind_is_named(git, repo):
    git.save(csv(ROWS[0]))
    git.save(csv(*ROWS[:2]))
    repo.import_git("d.csv")
    git("switch", "--detach", "HEAD~1")
    behind = repo.import_git("d.csv")
    assert behind.rows == 2 and "differs from the file" in behind.warnings[0]
    git("checkout", "main")
    git("checkout", "--orphan", "squashed")
    git("commit", "-m", "All in one")
    git.save(csv(*ROWS))
    done = repo.import_git("d.csv")
    assert (done.versions, done.earlier, done.rows, done.warnings) == (["v3"], 1, 3, ())


def test_a_hook_can_import_and_a_senseless_date_stops_nothing(git, repo, monkeypatch):
    git.save({"data/d.csv": csv(*ROWS)})
    git("commit", "--amend", "-m", "Dated in milliseconds", "--date", "@1600000000000 +0000")
    monkeypatch.setenv("GIT_DIR", ".git")
    assert repo.import_git("data/d.csv").rows == 3


def test_an_interrupted_import_goes_on(git, repo, monkeypatch):
    for count in (1, 2, 3):
        git.save(csv(*ROWS[:count]))
    commit = Replayer.commit

    def interrupted(self, transaction, **given):
        if len(transaction.catalog.commits) == 2:
            raise KeyboardInterrupt
        return commit(self, transaction, **given)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Replayer, "commit", interrupted)
        repo.import_git("d.csv")
    assert repo.verify(deep=True).ok
    again = repo.import_git("d.csv")
    assert (again.earlier, again.versions) == (2, ["v3"])
    assert repo.import_git("d.csv").revisions == ()


def test_work_done_in_the_store_meanwhile_is_kept(git, repo, commit):
    git.save(csv(*ROWS))
    repo.import_git("d.csv")
    commit("id,label", "1,neu")
    repo.erase("3", reason="asked")
    git.save(csv(*ROWS, "4,four,neg"))
    done = repo.import_git("d.csv")
    assert labels(repo) == {"1": "neu", "2": "neg", "4": "neg"}
    assert done.merge == repo.log()[0].version and repo.show(done.versions[0]).counts.added == 1
    git.save(csv("1,the first of them,neg", *ROWS[1:]))
    for _ in range(2):
        with pytest.raises(lineage.MergeConflictError, match="lineage merge from-git"):
            repo.import_git("d.csv")
    repo.merge("from-git", prefer="ours")
    git.save(csv("1,the first of them,neg", *ROWS[1:], "5,five,pos"))
    repo.import_git("d.csv")
    assert labels(repo) == {"1": "neu", "2": "neg", "5": "pos"}
    assert [each.name for each in repo.branches()] == ["main"] and repo.verify(deep=True).ok
    assert "third" not in str([repo.read(each.version).rows() for each in repo.log()])


def test_other_rows_are_never_replaced(git, repo, commit):
    commit("id,text,label", "9,nine,pos")
    git.save(csv(*ROWS))
    with pytest.raises(lineage.ConflictError, match="new store"):
        repo.import_git("d.csv")


def test_options_may_name_columns_that_came_later(git, repo):
    git.save(csv(*ROWS))
    git.save(csv(*(f"{row},a@b.c" for row in ROWS[:2]), header="id,text,verdict,email"))
    with pytest.raises(lineage.InputError, match="no revision of"):
        repo.import_git("d.csv", ignore="emial")
    assert repo.import_git("d.csv", ignore="email", label="verdict").versions == ["v1", "v2"]
    assert "email" not in repo.read().columns and repo.read().height == 2


def test_pointers_and_shallow_clones_are_explained(git, repo, write):
    id = hashlib.sha256(csv(*ROWS).encode()).hexdigest()
    git.save({"big.csv.dvc": "outs:\n- md5: 0\n  path: big.csv\n"})
    git.save(f"version https://git-lfs.github.com/spec/v1\noid sha256:{id}\nsize 90\n")
    for name, cause in {"big.csv": "DVC", "d.csv": "git lfs fetch", "no.csv": "no commit"}.items():
        with pytest.raises(lineage.LineageError, match=cause):
            repo.import_git(name)
    write(f".git/lfs/objects/{id[:2]}/{id[2:4]}/{id}", csv(*ROWS))
    assert repo.import_git("d.csv").rows == 3
    git.save(csv(*ROWS[:1]))
    git("clone", "--depth", "1", Path.cwd().as_uri(), "shallow")
    done = lineage.open("shallow").import_git("shallow/d.csv")
    assert done.versions == ["v1"] and "shallow" in done.warnings[0]
