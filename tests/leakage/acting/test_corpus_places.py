import shutil

import polars as pl
import pytest

import lineage
from lineage.model.record_kinds import CHECK

TEXT = "The parcel came three days late and the box was crushed"


def texts(repo, check):
    return repo.matched_texts(repo.check_matches(check.id))


@pytest.mark.parametrize("place", ["private.csv", "project/private.csv"])
def test_a_pulled_check_shows_only_what_this_copy_has_found_too(tmp_path, place):
    """A colleague who lacks the corpus still has its name and hash, from the pushed check."""
    (tmp_path / "project").mkdir()
    repo, corpus = lineage.open(tmp_path / "project", author="lead"), tmp_path / place
    repo.commit(pl.DataFrame({"id": "ours", "text": TEXT}))
    pl.DataFrame({"id": ["1", "2"], "text": [TEXT, "Secret"]}).write_csv(corpus)
    own = repo.record_check(repo.leak(against=corpus))
    repo.add_remote("origin", str(tmp_path / "remote"))
    repo.push()
    theirs = lineage.clone(str(tmp_path / "remote"), tmp_path / "theirs", author="colleague")
    (record,) = theirs._catalog().records(CHECK)
    lines = pl.DataFrame(
        {"id": "ours", "corpus": corpus.name, "corpus_id": "2", "kind": "near", "distance": 0.1}
    )
    other = theirs._write(lambda t: t.add(CHECK, record.body, lines), "Look", False)
    theirs.push()
    repo.pull()
    assert repo.record_check(repo.leak(against=corpus), message="Look").id != other.id
    assert texts(repo, other).pairs == (None,)
    assert texts(repo, own).pairs[0].other_text == TEXT

    copy = shutil.copy(corpus, tmp_path / "theirs")
    assert "has run and recorded the check itself" in texts(theirs, own).unread[0]
    assert theirs.record_check(theirs.leak(against=copy)).id == own.id
    moved = lineage.open(shutil.move(tmp_path / "theirs", tmp_path / "moved"))
    assert texts(moved, own).pairs[0].other_text == TEXT
