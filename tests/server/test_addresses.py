"""A page shows what its address says, whatever has happened to the store since."""

from urllib.parse import parse_qs, urlsplit

import pytest

import lineage
from tests.server.stores import table
from tests.server.test_pages import PAGES, Read


def address_of(page):
    return next(given["data-address"] for _, given in page.tags if "data-address" in given)


def chosen(page):
    return [given["value"] for tag, given in page.tags if tag == "option" and "selected" in given]


@pytest.fixture
def two_tasks(repo):
    """`topic` begins in v2. Both tasks change in v3."""
    repo.commit(table("id text label", ("a", "one", "pos"), ("b", "two", "neg")))
    repo.commit(table("id topic", ("a", "news"), ("b", "sport")), label="topic", task="topic")
    both = table("id label topic", ("a", "neg", "news"), ("b", "neg", "art"))
    repo.commit(both, label=["label", "topic"])
    return repo


def test_a_pull_that_renumbers_versions_moves_no_address(serve, repo, tmp_path):
    repo.commit(table("id text label", ("mine", "one", "pos"), ("theirs", "two", "pos")))
    repo.add_remote("origin", tmp_path / "remote")
    repo.push()
    colleague = lineage.clone(tmp_path / "remote", tmp_path / "colleague", author="other")
    colleague.commit(table("id label", ("theirs", "neg")))
    colleague.push()
    mine = repo.commit(table("id label", ("mine", "neg"))).commit
    client = serve(repo)
    changes, rows = Read(client, "/diff", new="v2"), Read(client, "/rows", label="neg")
    link = next(each for each in Read(client, "/").links if "new=" in each)
    assert chosen(changes)[1] == chosen(rows)[-1] == chosen(Read(client, "/sql"))[0] == mine[:12]

    repo.pull()
    assert Read(client, "/diff", new="v2").rows == ["theirs"]
    for address in (link, address_of(changes), address_of(rows)):
        assert Read(client, address).rows == ["mine"]
    assert "Changes from v1 to v3" in Read(client, link).text


def test_every_link_names_its_branch_and_no_version_by_number(serve, copy_of_reviews):
    client = serve(copy_of_reviews())
    for path in (*PAGES, "/row?id=..&at=v3"):
        page = Read(client, path)
        for link in (address_of(page), *page.links):
            given = parse_qs(urlsplit(link).query)
            assert link.startswith("/static/") or given["branch"] == ["main"], link
            assert all(len(given[name][0]) == 12 for name in given.keys() & {"at", "old", "new"})


def test_a_switch_moves_nobody_and_a_branch_keeps_the_task_that_it_has(serve, two_tasks):
    two_tasks.branch("early", "v1")
    two_tasks.branch("trial", "v2")
    client = serve(two_tasks)
    page = Read(client, "/", task="topic")
    assert {"/?branch=trial&task=topic", "/?branch=early"} <= {*page.links}
    two_tasks.switch("early")
    assert "v3 has 2 rows" in Read(client, address_of(page)).text


def test_changes_names_a_task_only_when_it_counts_that_task_alone(serve, two_tasks):
    client = serve(two_tasks)
    every, one = Read(client, "/diff"), Read(client, "/diff", task="label")
    assert ("Task all" in every.text, every.rows) == (True, ["a", "b"])
    assert ("Task label" in one.text, one.rows) == (True, ["a"])
