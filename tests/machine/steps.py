"""The machine's moves. Each is named after the method of `Repository` that it drives."""

import shutil
from pathlib import Path
from typing import NamedTuple

import openpyxl
import polars as pl
import pytest

import lineage
from lineage.store import makers
from tests.machine import checks
from tests.machine.driver import Clone, Given, files
from tests.machine.rounds import ANNOTATORS, IDS, KINDS, NOTES, PREFERENCES, as_file, random_round
from tests.plain_model import sharing
from tests.plain_model.labels import ABSTAIN
from tests.plain_model.stores import Record, Refused, Store, require

BRANCHES = ["main", "try", "other"]
SIDES = ["ours", "theirs"]
STEPS = {}


def step(function):
    STEPS[function.__name__.removesuffix("_")] = function
    return function


def _present(m):
    """The branch's rows, of which there are then at least three."""
    while len(table := m.store.head.table(m.store.erased)) < 3:
        commit(m, "rows")
    return table


def _voters(m):
    """Those whose votes count on the branch, of whom there is then at least one."""
    while True:
        head = m.store.head
        rows = (head.rules.counted(head.live(id)) for id in head.table(m.store.erased))
        if voters := sorted({vote.annotator for votes in rows for vote in votes}):
            return voters
        commit(m, "votes")


# Rows and labels


@step
def commit(m, kind=None):
    if kind is None and m.store.head and m.chance(0.2):
        edited_export(m)
        return
    lines, options = random_round(m, kind or m.rng.choice(KINDS))
    file = as_file(lines)
    done, options = _as_advised(m, file, options)
    if done and not options["confirm"] and m.chance(0.12):
        assert m.run("commit", file, **options).version is None


def _as_advised(m, file, options):
    """A random file may look like an old export, or like other rows. It is meant as it is."""
    draws, before = m.rng.getstate(), files()
    try:
        done = m.run("commit", file, **options)
        if not (advised := m.refusal and _advice(m, file, options, m.refusal)):
            return done, options
    except lineage.LineageError as error:
        if not (advised := _advice(m, file, options, error)):
            raise
    assert files() == before, "a refused command wrote"
    m.rng.setstate(draws)
    return _as_advised(m, file, options | advised)


def _advice(m, file, options, error):
    if not m.store.head or options["snapshot"]:
        return None
    if "would undo" in error.message and not options.get("base"):
        assert _goes_back(m.store.head, file.model)
        return {"base": m.store.head}
    if "--update-text" in (error.hint or "") and not options["update_text"]:
        return {"update_text": True}
    return None


def _goes_back(head, lines):
    """Whether a file has a cell or a vote that the branch once had, and no longer has."""
    tables = [{id: row | {"id": id} for id, row in v.table().items()} for v in head.line]
    votes = {(head.rules.voter(e), e.id, e.label) for e in head.live() if e.kind == "vote"}
    return any(
        value == table[line["id"]].get(column) != tables[-1].get(line["id"], {}).get(column)
        for line in lines
        for column, value in line.items()
        for table in tables
        if value and line["id"] in table
    ) or any(
        (head.rules.aliases.get(x["annotator"], x["annotator"]), x["id"], x["label"]) in votes
        for x in lines
        if "annotator" in x
    )


def edited_export(m):
    """Some version is exported, edited in a few cells, and committed with no base named."""
    _present(m)
    version = m.some_version([v for v in m.store.head.made_of if v.table(m.store.erased)])
    name, blank = f"export{len(m.steps)}.xlsx", m.chance(0.3)
    m.repo.export(name, version.commit, labels=not blank)
    book = openpyxl.load_workbook(name)
    header, *rows = book.active.iter_rows()
    header = [cell.value for cell in header]
    for row in m.rng.sample(rows, min(2, len(rows))):
        column = m.rng.choice(
            [name for name in ("text", "note", "label", "label") if name in header]
        )
        values = {"text": [f"{row[1].value}!"], "note": NOTES, "label": ["pos", "neg"]}
        row[header.index(column)].value = m.rng.choice(values[column])
    book.save(name)
    lines = [dict(zip(header, (cell.value for cell in row), strict=True)) for row in rows]
    options = {"prefer": m.rng.choice(PREFERENCES), "adjudicate": m.chance(0.3)}

    def model(store, lines, **options):
        return store.commit(lines, origin=version, blank=blank, **options)

    m.run("commit", Given(name, lines), **options, model=model)


@step
def revert(m):
    if not m.store.head.parents and m.chance(0.8):
        commit(m)
    _revert(m, m.rng.choice([m.store.head, m.some_version()]), to=m.chance(0.3))
    if m.chance(0.6):
        _revert(m, m.store.head, to=False)


def _revert(m, version, to):
    head = m.store.head
    if m.run("revert", **{"to" if to else "version": version}) and (to or version is head):
        target, now = version if to else head.before, m.store.head
        if target.rules.aliases == now.rules.aliases:
            assert now.table(m.store.erased) == target.table(m.store.erased)


@step
def set_(m):
    id, label = m.rng.choice([*sorted(_present(m)), "none"]), m.rng.choice(["pos", "neg"])
    if m.run("set", id, label):
        assert m.store.head.label(id).label == label


@step
def rm(m):
    m.run("rm", m.rng.choice([*sorted(_present(m)), "none"]))


@step
def remap(m):
    """It is played and undone on a copy, because the other steps know only the first names."""
    _voters(m)
    here, head = m.here, m.store.head
    used = sorted({event.label for event in head.events()} - {None, ABSTAIN})
    if m.chance(0.5) and len(used) > 1:
        names = dict(zip(used, [*used[1:], used[0]], strict=True))
    else:
        names = dict.fromkeys(used[:2], "new")
    shutil.copytree(m.repo.path, "trial/.lineage")
    m.here = Clone("trial", lineage.open("trial"), m.store.copy())
    if m.run("remap", names):
        checks.past(m.repo, m.store, head, m.store.head)
        undone = m.repo.revert(override_lock="checked")
        assert undone.dataset_hash == head.hash() or head.rules.aliases != m.store.aliases
        assert m.repo.verify(deep=True).problems == ()
    m.here = here
    shutil.rmtree("trial")


@step
def withdraw(m):
    name = m.rng.choice([*_voters(m), "a"])
    votes = [v for v in m.store.head.live() if v.annotator == name and v.id in m.store.head.rows]
    if m.run("withdraw", name, reason="random") and votes:
        checks.votes(m.repo, m.store, m.store.head)
        vote = votes[0]
        line = {"id": vote.id, "annotator": name, "label": vote.label}
        m.run("commit", as_file([line | ({"time": vote.time} if vote.time else {})]))


@step
def alias(m):
    one, other = m.rng.sample(ANNOTATORS[:3], 2)
    m.run("alias", {one: None if one in m.store.aliases and m.chance(0.6) else other})


@step
def aggregate(m):
    _voters(m)
    m.run("aggregate", method="majority", commit=True)


@step
def split(m):
    """The sides are taken from a dry run, and the run itself must give the same."""
    table, redo = _present(m), m.chance(0.3)
    options = {"test": 0.5, "threshold": 0, "redo": redo}

    def model(store, override_lock=None, **_):
        try:
            foreseen = m.repo.split(**options, override_lock=override_lock, dry_run=True)
        except lineage.LockedError:
            assert store.named("lock") and not override_lock
            raise Refused("LockedError") from None
        sides = dict(foreseen.assignments["id", "split"].rows())
        assert sides.keys() == {id for id, row in table.items() if redo or not row["split"]}
        assert set(sides.values()) <= {"train", "test"}
        assert len(sides) < len(table) or len(set(sides.values())) == 2
        return store.assign(sides, override_lock)

    m.run("split", **options, model=model)


@step
def erase(m):
    id = m.rng.choice(IDS[:3])
    texts = sorted({v.rows[id]["text"] for v in m.store.versions if id in v.rows})
    if m.run("erase", id, reason="asked"):
        checks.nothing_erased_is_left(m.repo.path, m.store.erased)
        for text in texts[:1]:
            m.run("commit", as_file([{"id": "copy", "text": text, "label": "pos"}]))


class Leak(NamedTuple):
    version: object
    matched: set


def _leak(m):
    _present(m)
    version = m.some_version([v for v in m.store.head.made_of if v.table(m.store.erased)])
    table = version.table(m.store.erased)
    ids = m.rng.sample(sorted(table), min(2, len(table)))
    corpus = pl.DataFrame({"text": [table[id]["text"] for id in ids]})
    report = m.repo.leak(version.commit, against=corpus, threshold=0.01)
    return Given(report, Leak(version, set(ids)))


@step
def remove_leaked(m):
    m.run("remove_leaked", _leak(m))


# Branches and remotes


@step
def branch(m):
    m.run("branch", m.rng.choice(BRANCHES[1:]), m.some_version())


@step
def switch(m):
    name = m.rng.choice([name for name in BRANCHES if name != m.store.in_use])
    m.run("switch", name, create=_is_new(m, name) != m.chance(0.1))


def _is_new(m, branch):
    return not {branch, f"origin/{branch}"} & m.store.heads.keys()


@step
def delete_branch(m):
    m.run("delete_branch", m.rng.choice(BRANCHES), force=m.chance(0.5))


def _settling(m, run):
    """A merge that stops at conflicts is run again, with a filled sheet."""
    sheet = Path("conflicts.csv")
    sheet.unlink(missing_ok=True)
    done = run(prefer=m.rng.choice([None, *SIDES]))
    if sheet.exists():
        lines = pl.read_csv(sheet, infer_schema=False)
        lines = lines.with_columns(keep=pl.Series(m.rng.choices(SIDES, k=lines.height)))
        answers = {(id, column): side for id, column, side in lines["id", "column", "keep"].rows()}
        done = run(settle=Given(lines, answers))
    return done


def _branches_apart(m):
    ours, heads = m.store.head, sorted(m.store.heads.items())
    return [name for name, head in heads if head not in ours.made_of and ours not in head.made_of]


@step
def merge(m):
    """Sometimes the other branch then merges what this one was, and the two meet again."""
    for _ in range(3):
        if not _branches_apart(m):
            commit(m)
        if not _branches_apart(m):
            switch(m)
    ours, here = m.store.head, m.store.in_use
    name = m.rng.choice(_branches_apart(m) or sorted(m.store.heads))
    theirs = m.store.heads[name]
    version = theirs if m.chance(0.8) else m.some_version(theirs.made_of)
    _settling(m, lambda **options: m.run("merge", version, **options))
    if "/" not in name and name != here and m.chance(0.4):
        m.run("switch", name)
        _settling(m, lambda **options: m.run("merge", ours, **options))
        commit(m, "rows")
        _settling(m, lambda **options: m.run("merge", m.store.heads[here], **options))


@step
def push(m):
    if m.store.erased and m.here.name not in m.up_to_date:
        _pull(m)  # an erasure has to go through the remote's files first
        if m.here.name not in m.up_to_date:
            m.called.add("push")
            return
    if not _push(m) and _pull(m):
        _push(m)


def _push(m):
    remote = m.remote.copy()
    if done := m.run("push", model=lambda store: sharing.push(store, remote)):
        m.remote, m.up_to_date = remote, {m.here.name}
        checks.nothing_erased_is_left(Path("shared"), remote.erased)
    return done


@step
def pull(m):
    """A colleague has usually just pushed to this branch."""
    here = m.here
    if m.chance(0.7):
        m.here = m.rng.choice([clone for clone in m.clones if clone is not here])
        if m.store.in_use != (name := here.model.in_use):
            m.run("switch", name, create=_is_new(m, name))
        commit(m)
        push(m)
    m.here = here
    _pull(m)


def _stopped_pull(m):
    before = files()
    m.note("pull")
    with pytest.raises(lineage.ConflictError, match="another row's"):
        m.repo.pull()
    assert files() == before


def _pull(m):
    for id in sorted(sharing.other_rows(m.store, m.remote)):
        _stopped_pull(m)
        m.run("erase", id, reason="asked")
    if sharing.other_rows(m.store, m.remote) or sharing.other_rows(m.remote, m.store):
        _stopped_pull(m)
        return None
    sharing.fetch(m.store, m.remote)
    m.up_to_date.add(m.here.name)
    done = _settling(m, lambda **options: m.run("pull", model=sharing.merge_fetched, **options))
    checks.nothing_erased_is_left(m.repo.path, m.store.erased)
    return done


@step
def clone(m):
    name, before = f"clone{len(m.clones)}", files()
    m.here = Clone(name, lineage.clone("shared", name), Store(has_remote=True))
    m.clones.append(m.here)
    m.note("clone")
    sharing.fetch(m.store, m.remote)
    sharing.merge_fetched(m.store)
    m.check(before)


@step
def add_remote(m):
    m.run("add_remote", "origin", "shared")


@step
def remove_remote(m):
    m.run("remove_remote", "origin")
    m.run("push", model=lambda store: sharing.push(store, m.remote))
    add_remote(m)


# What takes no version number


@step
def init(m):
    m.run("init", labels=m.rng.choice([("pos", "neg"), *[("pos", "neg", "neu")] * 2]))


@step
def tag(m):
    m.run("tag", m.rng.choice(["t1", "t2"]), m.some_version(), force=m.chance(0.5))


@step
def delete_tag(m):
    m.run("delete_tag", m.rng.choice([*sorted(m.store.named("tag")), "t1"]))


@step
def add_guideline(m):
    Path("rules.md").write_text(text := m.rng.choice(["Be kind.", "Be strict."]))
    m.run("add_guideline", m.rng.choice(["g1", "g4"]), Given("rules.md", text))


@step
def lock(m):
    column, value = m.rng.choice([("split", "test"), *(("note", note) for note in NOTES[1:])])
    m.run("lock", value, column=column)


@step
def unlock(m):
    column, value = m.rng.choice([*sorted(m.store.named("lock")), ("note", "x")])
    m.run("unlock", value, column=column)


@step
def record_check(m):
    m.run("record_check", _leak(m))


@step
def add_model(m):
    """Each has a revision of its own, so none repeats one that is on record."""
    ids = m.rng.sample(sorted(_present(m)), 2)
    options = {"train_ids": ids, "code": f"r{len(m.steps)}", "force": m.chance(0.5)}
    m.run("add_model", "model-a", at=m.store.head, **options)


@step
def audit(m):
    table, head = _present(m), m.store.head
    labelled = [row["label"] for row in table.values() if row["label"]]
    classes = sorted(set(labelled)) or ["pos"]
    chances = pl.DataFrame({"id": list(table), **dict.fromkeys(classes, 1 / len(classes))})

    def model(store, *_, **__):
        require(len(set(labelled)) > 1, "InputError")
        store.records.add(Record("audit", None, None, head))

    if m.run("audit", Given(chances, "chances"), record=True, model=model):
        last = m.repo.card().audits[-1]
        assert (last.version, last.rows) == (f"v{len(head.made_of)}", len(labelled))


@step
def export(m):
    """A masked export is recorded, so that its texts never replace their originals."""
    table = _present(m)

    def model(store, *_, **__):
        store.records.add(Record("masks", None, None, store.head))

    options = {"mask_pii": True, "patterns": {"colon": ":"}, "labels": False}
    m.run("export", "masked.csv", **options, model=model)
    masked = dict(pl.read_csv("masked.csv", infer_schema=False)["id", "text"].rows())
    assert masked.keys() == table.keys() and not any(":" in text for text in masked.values())
    m.run("commit", Given("masked.csv", []))


@step
def assign(m):
    """A batch makes no version, and nor does its sheet while it is blank."""
    _present(m)
    folder = f"out{len(m.steps)}"

    def model(store, *_, **__):
        store.records.add(Record("batch", None, None, store.head))

    if batch := m.run("assign", "reader", folder, where="true", rows=1, model=model):
        assert m.repo.commit(batch.sheets[0].file, dry_run=True).version is None


@step
def close_batch(m):
    assign(m)
    name = m.repo.batches()[-1].name
    m.run("close_batch", name, model=lambda store, _: store.records.add(Record("end", None, None)))
    assert not m.repo.batches()[-1].is_out


@step
def add_token(m):
    if token := m.run("add_token", "ann1", write=m.chance(0.5)):
        assert m.repo.authenticate(token.secret).name == "ann1"


@step
def revoke_token(m):
    m.run("revoke_token", "ann1")


@step
def verify(m):
    """A flipped byte is found, and mended from another copy."""
    before = files()
    shutil.copytree(m.repo.path, "backup")
    path = min(m.repo.path.glob("rows/*"))
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 1
    path.unlink()
    path.write_bytes(data)
    m.note("verify", "backup", repair=True)
    assert not m.repo.verify().ok
    m.repo.verify("backup", repair=True, dry_run=True)
    assert path.read_bytes() == data
    assert m.repo.verify("backup", repair=True).repaired == (f"rows/{path.name}",)
    shutil.rmtree("backup")
    assert files() == before


@step
def gc(m):
    """It takes what a killed writer left, and nothing else."""
    before, stray = files(), m.repo.path / "rows" / f"{makers.new_name(m.repo.path)}.parquet"
    stray.write_bytes(b"half a table")
    m.note("gc")
    assert m.repo.gc(dry_run=True).files == 1 and stray.exists()
    assert m.repo.gc().paths == (f"rows/{stray.name}",) and not stray.exists()
    m.check(before)
