"""`commit --date`, and dates and hashes as the names of versions."""

from datetime import UTC, date, datetime
from itertools import count

import pytest

import lineage


def test_a_date_is_shown_and_does_not_order_votes(repo, commit, cli):
    commit("id,text,label", "1,one,pos", annotator="ann", date=date(2025, 3, 1))
    commit("id,text,label", "1,one,neg", annotator="ann", date="2020-01-02T03:04+01:00")
    then = datetime(2020, 1, 2, 2, 4, tzinfo=UTC)
    newest = repo.log()[0]
    assert newest.time == then < newest.recorded
    assert {each.time for each in repo.blame("1").history if each.version == "v2"} == {then}
    assert cli.json("diff v1 v2")["changes"][0]["time"] == then.isoformat()
    assert repo.read()["label"].item() == "neg"
    naive = then.replace(tzinfo=None)
    assert repo.sql("SELECT label, labelled_at FROM votes").rows() == [("neg", naive)]
    assert repo.sql("SELECT time FROM commits WHERE number = 2").item() == naive
    assert cli.json("log") and repo.verify(deep=True).ok


@pytest.mark.parametrize("given", ["1/3/2025", "2025-02-30", "9025-01-01", "", "2025-03-01+01:00"])
def test_what_is_no_past_date_is_refused(commit, given):
    with pytest.raises(lineage.UsageError):
        commit("id,label", "1,pos", date=given)


def test_dates_and_hashes_name_versions_in_sql_too(repo, commit):
    days = {"a": "2025-03-01T09:00", "b": "2025-03-01T23:59:30", "c": "2025-03-05"}
    hashes = [
        commit("id,label", f"1,{label}", date=day).dataset_hash for label, day in days.items()
    ]
    assert commit("id,label", "1,b", confirm=True).dataset_hash == hashes[1]
    repo.tag("2025-03-03", "v1")
    names = {"2025-03-01": 2, "2025-03-01 23:58": 1, "2025-03-01T23:59": 2, "2025-03-05": 3}
    names |= {"2025-03-03": 1, "2025-03-04~1": 1, hashes[1]: 2, hashes[2][:10].upper(): 3}
    for name, number in names.items():
        assert repo.show(name).version == f"v{number}"
        assert repo.sql(f"SELECT label FROM dataset_at('{name}')").item() == "abc"[number - 1]
    with pytest.raises(lineage.NotFoundError, match="as old as 2025-02-28"):
        repo.read("2025-02-28")


def test_a_start_that_two_versions_share_names_neither(repo, commit, monkeypatch):
    monkeypatch.setattr("lineage.store.catalog.MIN_ID_PREFIX", 1)
    seen = {}
    for number in count():
        made = commit("id,label", f"{number},pos")
        if (start := made.dataset_hash[0]) in seen:
            break
        seen[made.commit[0]] = made
    with pytest.raises(lineage.UsageError, match="Give more of it"):
        repo.read(start)


def test_a_date_before_the_last_version_draws_a_warning(commit):
    commit("id,text", "1,One", date="2025-03-01")
    assert not commit("id,text", "2,Two", date="2025-03-01").warnings
    assert "dated before v2" in commit("id,text", "3,Three", date="2025-02-01").warnings[0]
