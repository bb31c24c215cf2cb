"""A store inside a git repository, and one that several users write to."""

import os
import shutil
import stat
import subprocess

import pytest

import lineage
from tests.support import needs

posix = pytest.mark.skipif(os.name == "nt", reason="Windows has no umask")


@pytest.fixture
def git(tmp_path):
    needs("git", shutil.which("git"))
    settings = {"PATH": os.environ["PATH"], "HOME": str(tmp_path), "GIT_CONFIG_NOSYSTEM": "1"}
    start = ["git", "-c", "user.name=t", "-c", "user.email=t@example.org"]
    start += ["-c", "core.autocrlf=true"]
    return lambda *words: subprocess.check_output([*start, *words], env=settings, text=True)


@pytest.mark.parametrize("is_old", [False, True])
def test_git_leaves_a_store_out_and_does_not_change_it(repo, commit, git, is_old):
    commit("id,text,label", "1,one,pos")
    if is_old:
        for path in repo.path.glob(".git*"):
            path.unlink()
        repo.tag("first")
    git("init", "-q"), git("add", "-A")
    assert git("ls-files").split() == ["round.csv"]
    git("add", "-f", ".lineage"), git("commit", "-qm", "all"), git("clone", "-q", ".", "copy")
    assert lineage.open("copy").verify(deep=True).ok


def test_an_old_store_that_git_tracks_stays_whole_there(repo, commit, git):
    commit("id,text,label", "1,one,pos", "2,two,neg")
    for path in repo.path.glob(".git*"):
        path.unlink()
    git("init", "-q"), git("add", "-A")
    assert "git" in repo.erase("2", reason="asked").warnings[0]
    commit("id,text,label", "3,three,pos")
    git("add", "-A"), git("commit", "-qm", "all"), git("clone", "-q", ".", "copy")
    found = lineage.open("copy").verify(deep=True)
    assert found.ok and found.versions == 3


@pytest.mark.parametrize("command", ["gc", "verify --repair"])
def test_upkeep_guards_an_old_store_too(repo, commit, cli, command):
    commit("id,label", "1,pos")
    (repo.path / ".gitignore").unlink()
    cli(command)
    assert (repo.path / ".gitignore").read_text().endswith("\n*\n")


def test_a_users_own_gitignore_stays(repo, commit):
    commit("id,label", "1,pos")
    (repo.path / ".gitignore").write_text("cache/\n")
    commit("id,label", "1,neg")
    assert (repo.path / ".gitignore").read_text() == "cache/\n"


@pytest.fixture
def private_umask():
    before = os.umask(0o077)
    yield
    os.umask(before)


def modes(folder):
    return {(p.is_dir(), stat.S_IMODE(p.stat().st_mode)) for p in (folder, *folder.rglob("*"))}


@posix
@pytest.mark.parametrize(
    ("above", "folders", "files"),
    [
        (0o2770, 0o2770, 0o660),
        (0o777, 0o777, 0o666),
        (0o1770, 0o1770, 0o640),
        # Neither a temporary folder nor a home is a team's.
        (0o1777, 0o700, 0o600),
        (0o755, 0o700, 0o600),
    ],
)
def test_a_remote_takes_a_shared_folders_permissions(
    repo, commit, tmp_path, private_umask, above, folders, files
):
    (share := tmp_path / "share").mkdir()
    share.chmod(above)
    commit("id,text,label", "1,one,pos")
    repo.add_remote("origin", share / "data")
    repo.push()
    assert modes(share / "data") == {(True, folders), (False, files)}
    assert modes(repo.path) == {(True, 0o700), (False, 0o600)}


@posix
def test_a_remotes_own_folder_gives_its_permissions_and_group(
    repo, commit, tmp_path, private_umask
):
    (share := tmp_path / "share").mkdir()
    group = 4321 if os.geteuid() == 0 else max(os.getgroups(), default=os.getegid())
    os.chown(share, -1, group)
    share.chmod(0o750)
    commit("id,text,label", "1,one,pos")
    repo.add_remote("origin", share)
    repo.push()
    assert modes(share) == {(True, 0o750), (False, 0o640)}
    assert {path.stat().st_gid for path in share.rglob("*")} == {group}
