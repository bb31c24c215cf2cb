"""A kind of record is one entry, which erasure, push, fetch and verify all go by."""

import json
from typing import Literal, TypedDict, get_type_hints

import polars as pl
import pytest

import lineage
from lineage.history.records.record_tables import table_of
from lineage.model.record_kinds import COMMIT, KINDS, RecordKind
from lineage.model.records import Record
from lineage.model.shapes import fits
from lineage.store.store import Store
from lineage.store.transaction import transact
from tests.support import SCHEMAS


class NoteBody(TypedDict):
    name: str


@pytest.fixture
def new_kind(repo, commit, tmp_path):
    commit("id,text,label", "1,one,pos", "2,two,neg")
    repo.add_remote("origin", str(tmp_path / "shared"))
    yield lambda **facts: RecordKind("note", NoteBody, {"notes": "content"}, **facts)
    KINDS.pop("note", None)


def add(repo, kind, words="secret"):
    table = pl.DataFrame({"id": ["1", "2"], "words": [words, "kept"]})
    transact(Store(repo.path), lambda transaction: transaction.add(kind, {"name": "n"}, table))


def notes(repo, kind):
    catalog = Store(repo.path).catalog()
    return [table_of(catalog, record)["words"].to_list() for record in catalog.records(kind)]


def cloned(repo, tmp_path):
    repo.push()
    return lineage.clone(str(tmp_path / "shared"), tmp_path / "clone")


def test_a_new_kind_travels_and_is_erased_on_every_copy(repo, new_kind, tmp_path):
    add(repo, note := new_kind(on_clash="the later holds"))
    clone = cloned(repo, tmp_path)
    assert notes(clone, note) == [["secret", "kept"]]
    add(repo, note, "ours"), add(clone, note, "theirs")
    repo.erase(["1"], reason="asked")
    repo.push()
    assert "Both sides have a note" in clone.pull().warnings[0]
    assert notes(clone, note) == [["kept"]] * 3
    assert repo.verify(deep=True).ok and clone.verify(deep=True).ok


def test_a_new_kind_may_stay_at_home(repo, new_kind, tmp_path):
    add(repo, note := new_kind(travels=False))
    assert notes(cloned(repo, tmp_path), note) == []


def test_a_body_of_another_shape_is_not_written_verified_or_fetched(repo, new_kind, tmp_path):
    store = Store(repo.path)
    transact(store, lambda t: t.publish(Record.new("note", t.stamp, {"name": 7})))
    repo.push()
    assert repo.verify().ok
    note = new_kind()
    assert not repo.verify().ok
    with pytest.raises(lineage.RemoteError, match="not well formed"):
        lineage.clone(str(tmp_path / "shared"), tmp_path / "clone")
    with pytest.raises(TypeError):
        transact(store, lambda transaction: transaction.add(note, {}))


def test_each_kind_has_the_keys_of_its_schema():
    schemas = {path.stem: json.loads(path.read_text()) for path in SCHEMAS.glob("records/*")}
    schemas["task"] = json.loads((SCHEMAS / "common.json").read_text())["$defs"]["task"]
    assert KINDS.keys() == schemas.keys()
    for name in KINDS.keys() - {COMMIT.name}:
        assert KINDS[name].shape.__required_keys__ == set(schemas[name]["required"])
        assert get_type_hints(KINDS[name].shape).keys() <= schemas[name]["properties"].keys()


@pytest.mark.parametrize(
    ("shape", "good", "bad"),
    [
        (NoteBody, {"name": "n", "later": 1}, {}),
        (NoteBody | None, None, []),
        (list[str], ["a"], "a"),
        (list[tuple[str, str | None]], [["a", None]], [["a"]]),
        (dict[str, float], {"a": 1, "b": 0.5}, {"a": "1"}),
        (Literal["read"], "read", "write"),
    ],
)
def test_shapes(shape, good, bad):
    assert fits(good, shape) and not fits(bad, shape)
