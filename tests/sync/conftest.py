import polars as pl
import pytest

import lineage


@pytest.fixture
def relabel():
    return lambda repo, id, label, **options: repo.commit(
        pl.DataFrame({"id": [id], "label": [label]}), **options
    )


@pytest.fixture
def team(repo, commit, tmp_path):
    """Two clones of one store, and the folder that they share."""
    commit("id,text,label", "1,one,pos", "2,Secret street,pos", "3,Secret avenue,pos")
    repo.add_remote("origin", "shared")
    repo.push()
    return repo, lineage.clone("shared", "second"), tmp_path / "shared/.lineage"
