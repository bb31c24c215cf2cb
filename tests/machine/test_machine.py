"""Seeded histories of every writing command, played on stores and on the plain model."""

import inspect
import os

import pytest

import lineage
from lineage.history.read import parts, timeline
from lineage.history.verify import recompute
from lineage.store import blocks, commits
from tests.machine import checks
from tests.machine.driver import Machine
from tests.machine.steps import STEPS
from tests.plain_model.labels import ABSTAIN

USUAL = [*["commit"] * 8, *["merge", "pull", "revert"] * 2, "switch", "push"]
# A seed plays one of these among the usual steps, in this order.
THEMES = [
    "alias withdraw aggregate alias branch withdraw aggregate add_token revoke_token gc verify",
    "split lock tag lock split unlock delete_tag add_guideline add_guideline audit delete_branch",
    "record_check add_model erase init remove_leaked export erase remove_remote clone"
    " assign close_batch",
    "set rm remap set aggregate remap set rm",
]
START = ["commit", "add_remote", "push", "clone"]


def seeds():
    """LINEAGE_TEST_SEEDS is how many to play, or a range such as 17-18."""
    given = os.environ.get("LINEAGE_TEST_SEEDS", str(len(THEMES)))
    return range(*map(int, given.split("-")))


def read_as_if_large(monkeypatch):
    """These commits take 5 to 15 kB, so this mixes the ways in which large stores are read."""
    monkeypatch.setattr(commits, "_LARGE_COMMIT_BYTES", 12_000)
    monkeypatch.setattr(blocks, "_SMALL_COMMIT_BYTES", 12_000)
    monkeypatch.setattr(blocks, "_SIZES", (8, 4, 2))
    monkeypatch.setattr(parts, "_MANY_FILES", 2)
    monkeypatch.setattr(timeline, "_FEW_IDS", 3)


def recompute_once(monkeypatch):
    """Clones share most commits, and `verify` checks each one's bytes before it recomputes."""
    check, problems = recompute._check, {}

    def once(line):
        last = line.commits[-1]
        read = (last.id, *line.erased, *(f.sha256 for c in line.commits for f in c.record.files))
        if read not in problems:
            problems[read] = list(check(line))
        return problems[read]

    monkeypatch.setattr(recompute, "_check", once)


def play(m, seed):
    rng, theme = m.rng, THEMES[seed % len(THEMES)].split()
    if seed >= len(THEMES):
        theme += rng.sample(" ".join(THEMES).split(), 3)
    deck = rng.sample([*USUAL, *[None] * len(theme)], len(USUAL) + len(theme))
    m.run("init", abstain=ABSTAIN)
    for name in START:
        STEPS[name](m)
    m.run("switch", "try", create=True)
    for name in (name or theme.pop(0) for name in deck):
        m.here = rng.choice(m.clones) if m.chance(0.2) else m.here
        m.called.clear()
        STEPS[name](m)
        assert name in m.called
    for clone in m.clones:
        m.here = clone
        m.steps.append(f"{m.here.name}: old versions, and verify")
        checks.past(m.repo, m.store, m.some_version(m.store.versions), m.some_version())
        assert m.repo.verify(deep=True).problems == ()


@pytest.mark.parametrize("seed", seeds())
def test_stores_agree_with_the_model(seed, monkeypatch):
    if seed % 2:
        read_as_if_large(monkeypatch)
    recompute_once(monkeypatch)
    machine = Machine(seed)
    try:
        play(machine, seed)
    except BaseException as error:
        again = f"Seed {seed}; LINEAGE_TEST_SEEDS={seed}-{seed + 1} plays it again. Its steps:"
        error.add_note("\n".join([again, *machine.steps]))
        raise


def test_every_method_that_writes_is_played():
    writing = {
        name
        for name, method in inspect.getmembers(lineage.Repository, inspect.isfunction)
        if "dry_run" in inspect.signature(method).parameters
        or "_write" in inspect.getsource(method)
    }
    writing.remove("import_git")  # it needs a git repository, and has tests of its own
    writing.remove("try_commit")  # it is always a dry run
    played = {*START, *USUAL, *" ".join(THEMES).split()}
    assert played == STEPS.keys() == {name for name in writing if name[0] != "_"} | {"clone"}
