"""A vote cast without sight of a correction is stored, and does not overturn it."""

import json

import polars as pl
import pytest

import lineage
from lineage.history.commit.committing import publish
from lineage.history.read.timeline import Timeline
from lineage.history.write.draft import Draft
from lineage.history.write.outcome import settle
from lineage.store.store import Store
from lineage.store.transaction import transact
from tests.support import check_schema


def vote_before(repo, correction):
    def write(transaction):
        timeline = Timeline.of(transaction.catalog)
        vote = timeline.events(None).filter(kind="vote").head(1)
        vote = vote.with_columns(annotator=pl.lit("c"), predates=pl.lit(correction))
        draft = Draft.of_events(timeline, transaction.catalog.tasks, vote)
        return publish(transaction, timeline, settle(timeline, draft, transaction.stamp))

    return transact(Store(repo.path), write)


def state(repo):
    assert repo.verify(deep=True).ok
    return repo.sql("SELECT label, status, votes FROM row_status WHERE id = '1'").row(0)


def formats(store):
    manifests = [json.loads(path.read_text()) for path in sorted(store.glob("manifests/*"))]
    for manifest in manifests:
        check_schema(manifest, "manifest.json")
    return [manifest["format"] for manifest in manifests]


@pytest.fixture
def correction(commit):
    commit("id,text,annotator,label", "1,one,a,pos", "2,two,a,pos")
    return commit("id,label", "1,neg").commit


def test_it_counts_only_while_the_correction_is_reverted(repo, correction):
    late = vote_before(repo, correction)
    assert state(repo) == ("neg", "set", 0)
    repo.revert(correction)
    assert state(repo) == ("pos", "voted", 2)
    repo.revert()
    repo.revert(late.commit)
    repo.revert()
    assert state(repo) == ("neg", "set", 0)
    assert formats(repo.path) == [1, 1, 2, 1, 1, 1, 1]


def test_it_travels_with_its_format(repo, commit, correction, tmp_path):
    repo.add_remote("origin", "shared")
    repo.push()
    other = lineage.clone("shared", "other")
    other.commit(pl.DataFrame({"id": ["2"], "label": ["neg"]}))
    other.push()
    assert set(formats(tmp_path / "shared/.lineage")) == {1}
    vote_before(repo, correction)
    merge = repo.pull()
    repo.push()
    other.pull()
    assert state(repo) == state(other) == ("neg", "set", 0)
    assert Store(repo.path).catalog().published[merge.commit].body["format"] == 2
    assert formats(tmp_path / "shared/.lineage")[-1] == max(formats(other.path)) == 2


def test_a_lost_manifest_of_either_format_is_rebuilt(repo, correction):
    vote_before(repo, correction)
    repo.add_remote("origin", "shared")
    repo.push()
    for path in sorted(repo.path.glob("manifests/*"))[1:3]:
        sound = path.read_bytes()
        path.unlink()
        assert repo.verify(repair=True).ok
        assert path.read_bytes() == sound
