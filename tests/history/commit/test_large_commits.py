"""The shortcuts that large commits take change nothing but the time and the memory."""

import errno
import gc
import hashlib
import io
import random
from dataclasses import replace

import polars as pl
import pytest

import lineage
from lineage.formats.csv import regular as regular_csv
from lineage.formats.files import source
from lineage.formats.tables import spool
from lineage.history.commit.plan import cell_history, planning, unchanged
from lineage.history.read import row_parts
from lineage.history.read.timeline import Timeline
from lineage.history.write import outcome, saving
from lineage.model import frames
from lineage.model.id_index import IdIndex
from lineage.store import parquet
from lineage.store.store import Store

QUERIES = (
    "FROM dataset",
    "SELECT id, task, label, status, stale FROM row_status ORDER BY ALL",
    "SELECT version, id, task, kind, label, annotator FROM label_events ORDER BY ALL",
)


def take_every_shortcut(patch):
    patch.setattr(planning, "LARGE_ROWS", 1)
    patch.setattr(unchanged, "_BATCH", 25)
    patch.setattr(outcome, "PART_ROWS", 25)
    patch.setattr(row_parts, "PART_VOTES", 8)
    patch.setattr(cell_history, "PART_ROWS", 25)
    patch.setattr(saving, "_MOST_LINES", 50)
    patch.setattr(frames, "_MANY_IDS", 5)
    patch.setattr(parquet, "LARGE_BYTES", 300)
    patch.setattr(parquet, "PART_BYTES", 600)
    patch.setattr(spool, "MEMORY_BYTES", 2000)
    patch.setattr(source, "_HASHED_AT_ONCE", 100)
    patch.setattr(regular_csv, "BLOCK_BYTES", 400)
    patch.setattr("lineage.formats.csv.reader.FAST_FROM_BYTES", 0)


def history(seed, folder):
    """Whole files that differ a little from the last, and votes that tie rows between them."""
    rng = random.Random(seed)
    cells = {
        "text": lambda: rng.choice([None, *(f"some text, number {n}" for n in range(40))]),
        "source": lambda: rng.choice([None, "web", "7"]),
        "mood": lambda: rng.choice([None, "pos", "neg"]),
        "topic": lambda: rng.choice(["a", "b"]),
    }
    rows = {f"r{n}": {key: new() for key, new in cells.items()} for n in range(60)}
    for step in range(5):
        ids = rng.sample(sorted(rows), len(rows))
        dropped = rng.choice([[], [], ["source"], ["topic"]]) if step else []
        frame = pl.DataFrame([{"id": id, **rows[id]} for id in ids]).drop(dropped)
        frame.write_csv(path := folder / f"{step}.csv")
        labels = [key for key in ("mood", "topic") if key not in dropped]
        yield path, {"label": labels, "snapshot": rng.random() < 0.6, "guideline": f"g{step}"}
        if step == 1:
            votes = [
                (id, f"ann{n}", mood) for id in ids[:5] for n, mood in enumerate(["pos", "neg"])
            ]
            yield pl.DataFrame(votes, ["id", "annotator", "mood"], orient="row"), {}
        for id in ids[:8]:
            key = rng.choice(list(cells))
            rows[id][key] = cells[key]()
        del rows[ids[-1]]
        rows[f"r{rng.randrange(70)}"] = {key: new() for key, new in cells.items()}


def committed(repo, data, options):
    """A random change may go back to an earlier value. Both stores must then refuse alike."""
    try:
        return repo.commit(data, **options)
    except lineage.ConflictError as error:
        return replace(repo.commit(data, **options, base="HEAD"), notes=(str(error),))


@pytest.mark.parametrize("seed", range(2))
def test_a_history_is_the_same_with_every_shortcut_as_with_none(seed, tmp_path, monkeypatch):
    plain, quick = (lineage.open(tmp_path / name, author="lead") for name in ("plain", "quick"))
    for data, options in history(seed, tmp_path):
        expected = committed(plain, data, options)
        with monkeypatch.context() as patch:
            take_every_shortcut(patch)
            result = committed(quick, data, options)
        for name in ("dataset_hash", "rows", "counts", "notes", "warnings"):
            assert getattr(result, name) == getattr(expected, name)
    for query in QUERIES:
        assert quick.sql(query).equals(plain.sql(query))
    assert quick.show("v1").columns == plain.show("v1").columns
    assert quick.verify(deep=True).ok


def test_a_file_that_is_hashed_ahead_has_its_digest_unless_it_changes(tmp_path, monkeypatch):
    monkeypatch.setattr(source, "_HASHED_AT_ONCE", 100)
    (path := tmp_path / "a.csv").write_bytes(data := random.Random(0).randbytes(1234))
    file = source.Source(path).hash_ahead()
    assert file.sha256() == hashlib.sha256(data).hexdigest()
    path.write_bytes(data * 2)
    with pytest.raises(lineage.InputError, match="changed while it was read"):
        file.sha256()


def rounds_of_votes(seed):
    """Overlapping rounds with and without times or names, corrections, and an old sheet again."""
    rng, ids = random.Random(seed), [f"r{n}" for n in range(12)]
    yield pl.DataFrame({"id": ids, "text": [f"text {id}" for id in ids]}), {}

    def sheet(*more):
        cells = [(id, who, rng.choice("ab")) for id in ids for who in rng.sample("uvwx", 3)]
        return pl.DataFrame(cells, ["id", "annotator", "label"], orient="row").with_columns(more)

    yield (first := sheet()), {}
    yield sheet(), {"confirm": True}
    yield first, {}
    yield pl.DataFrame({"id": ids[:4], "label": "c"}), {}
    yield (dated := sheet(pl.lit("2020-01-02 03:04").alias("labelled_at"))), {}
    yield pl.concat([dated, sheet(pl.lit("2020-01-01 03:04").alias("labelled_at"))]), {}
    yield sheet().pivot("annotator", index="id", values="label"), {"vote_columns": list("uvwx")}
    for _ in range(2):
        votes = [["a", "b", "a"] if n % 2 else rng.choices("ab", k=3) for n in range(len(ids))]
        yield pl.DataFrame({"id": ids, "label": votes}), {"votes": "label"}


def test_votes_are_the_same_in_parts_as_all_at_once(tmp_path, monkeypatch):
    plain, quick = (lineage.open(tmp_path / name, author="lead") for name in ("plain", "quick"))
    notes = []
    for data, options in rounds_of_votes(0):
        expected = committed(plain, data, options)
        with monkeypatch.context() as patch:
            patch.setattr(row_parts, "PART_VOTES", 40)
            patch.setattr(row_parts, "_FEWEST_HELD", 2)
            patch.setattr(cell_history, "PART_ROWS", 7)
            result = committed(quick, data, options)
        for name in ("dataset_hash", "votes", "counts", "notes", "warnings"):
            assert getattr(result, name) == getattr(expected, name)
        notes += result.notes
    for said in ("would undo", "only repeated", "of these", "not overturn", "without a name"):
        assert said in " ".join(notes)
    one, other = (
        Timeline.of(Store(repo.path).catalog()).events(None).select("id", "annotator", "label")
        for repo in (plain, quick)
    )
    assert one.equals(other)


def test_a_snapshot_is_planned_on_the_rows_that_differ(repo, monkeypatch):
    rows = pl.DataFrame({"id": range(20), "text": "a", "label": "pos"})
    repo.commit(rows)
    planned = []
    monkeypatch.setattr(planning, "LARGE_ROWS", 1)
    monkeypatch.setattr(planning, "RowPlan", recording(planning.RowPlan, planned))
    repo.commit(rows.slice(1).with_columns(label=pl.Series(["neg"] + ["pos"] * 18)), snapshot=True)
    assert planned == [(["0", "1"], ["1"])]


def recording(row_plan, planned):
    def record(timeline, base, intake, *others):
        planned.append((sorted(timeline.rows()["id"]), list(intake.rows["id"])))
        return row_plan(timeline, base, intake, *others)

    return record


@pytest.mark.parametrize("kept_bits", [0, 3, 64])
@pytest.mark.parametrize("count", [0, 1, 2, 300])
def test_ids_are_found_however_many_share_a_hash(monkeypatch, kept_bits, count):
    hashed, ones = pl.Series.hash, 2 ** (64 - kept_bits) - 1
    monkeypatch.setattr(pl.Series, "hash", lambda ids: hashed(ids) | ones)
    ids = [f"r{n}" for n in random.Random(count).sample(range(400), count)]
    sought = [None, *(f"r{n % 400}" for n in range(500))]
    places = IdIndex(pl.Series(ids, dtype=pl.String)).places(pl.Series(sought))
    assert places.tolist() == [ids.index(id) if id in ids else count for id in sought]


class FullDisk(io.RawIOBase):
    def writable(self):
        return True

    def seekable(self):
        return True

    def seek(self, *_):
        return 0

    def write(self, _):
        raise OSError(errno.ENOSPC, "No space left on device")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("packs_from", [0, 10**9])
def test_a_full_temporary_folder_is_named(repo, monkeypatch, packs_from):
    monkeypatch.setattr(spool, "MEMORY_BYTES", 0)
    monkeypatch.setattr(parquet, "LARGE_BYTES", packs_from)
    monkeypatch.setattr("tempfile.TemporaryFile", lambda: io.BufferedWriter(FullDisk()))
    with pytest.raises(lineage.LineageError, match=r"(?s)temporary file in .*No space.*TMPDIR"):
        repo.commit(pl.DataFrame({"id": [1], "text": "one"}))
    gc.collect()
    assert not list(repo.path.rglob("*.parquet"))
