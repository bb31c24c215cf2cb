"""The SQL page in Chromium: a result stands only under its own query."""

import pytest

from tests.server.stores import table
from tests.server.test_browser import expect, page, tab  # noqa: F401

ENDLESS = "SELECT sum(hash(range)) AS slow FROM range(1000000000000)"


@pytest.fixture
def console(page, repo):  # noqa: F811
    repo.commit(table("id text", ("a", "one")))
    page.visit("/sql")
    return page


def run(console, query):
    console.get_by_label("Query").fill(query)
    console.keyboard.press("Control+Enter")


def test_a_later_query_ends_those_before_it(console):
    # More than may run at once.
    for _ in range(3):
        with console.expect_request("**/api/v1/sql*"):
            run(console, ENDLESS)
    run(console, "SELECT 'last' AS quick")
    expect(console.locator("#result tbody")).to_have_text("last")
    expect(console.locator("#earlier")).to_be_hidden()
    console.keyboard.type(", 2")
    expect(console.locator("#earlier")).to_be_visible()


def test_a_reload_keeps_the_query_and_its_commit(console, repo):
    run(console, query := "SELECT count(*) || ' & #+%' FROM dataset")
    expect(console.locator("#result tbody")).to_have_text("1 & #+%")
    repo.commit(table("id text", ("b", "two")))
    console.reload()
    expect(console.get_by_label("Query")).to_have_value(query)
    expect(console.locator("#result tbody")).to_have_text("1 & #+%")
    console.get_by_label("Query").fill("SELECT unfinished")
    console.reload()
    expect(console.get_by_label("Query")).to_have_value("SELECT unfinished")
    expect(console.locator("#outcome")).to_be_empty()


def test_a_write_is_said_to_be_refused(console):
    console.refusals = [400]
    run(console, "DELETE FROM dataset")
    expect(console.locator("#outcome")).to_contain_text("DELETE was refused, and nothing was")
