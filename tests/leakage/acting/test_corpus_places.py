import polars as pl

import lineage
from lineage.model.record_kinds import CHECK

TEXT = "The parcel came three days late and the box was crushed"


def test_another_check_cannot_borrow_a_corpus_outside_the_project(tmp_path):
    """A colleague who lacks the corpus still has its name and hash, from the pushed check."""
    (tmp_path / "project").mkdir()
    repo, corpus = lineage.open(tmp_path / "project", author="lead"), tmp_path / "private.csv"
    repo.commit(pl.DataFrame({"id": "ours", "text": TEXT}))
    pl.DataFrame({"id": ["1", "2"], "text": [TEXT, "Secret"]}).write_csv(corpus)
    own = repo.record_check(repo.leak(against=corpus))
    (record,) = repo._catalog().records(CHECK)
    lines = pl.DataFrame(
        {"id": "ours", "corpus": corpus.name, "corpus_id": "2", "kind": "near", "distance": 0.1}
    )
    other = repo._write(lambda t: t.add(CHECK, record.body, lines), None, False)
    assert repo.matched_texts(repo.check_matches(other.id)).pairs == (None,)
    assert repo.matched_texts(repo.check_matches(own.id)).pairs[0].other_text == TEXT
