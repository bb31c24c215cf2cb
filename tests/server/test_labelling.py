"""An annotator labels a batch in Chromium."""

# ruff: noqa: F811

import pytest

from tests.server.stores import ODD, table
from tests.server.test_browser import expect, page, press, tab  # noqa: F401


def hand_out(repo, folder, rows, **options):
    repo.commit(table("id text", *((f"r{n}", f"Parcel {n}") for n in range(rows))))
    repo.assign("ann1", folder / "batch", **options)


def sign_in(page, repo):
    secret = repo.add_token("ann1", annotate=True).secret
    page.refusals = [401]  # the form asks whether its visitor is signed in already
    page.visit("/rows")
    page.get_by_label("Your token").fill(secret)
    press(page, "Enter")
    expect(page.locator("#count")).to_contain_text("0 of")


def in_view(page):
    return page.locator("article:visible")


def answers(repo):
    """Each line's label and remark, as the store has them."""
    sheet = repo.sheet("ann1", repo.sheets("ann1")[0].code)
    return [(line.label, line.reason) for line in sheet.lines]


@pytest.fixture(autouse=True)
def _reloads_are_confirmed(page):
    def accept(dialog):
        dialog.accept()

    page.on("dialog", accept)
    yield
    page.remove_listener("dialog", accept)


def test_answers_are_given_by_keys_survive_a_reload_and_can_be_corrected(
    page, repo, write, tmp_path
):
    repo.init(labels=["pos", "neg"])
    repo.add_guideline("g1", write("g1.md", ODD))
    hand_out(repo, tmp_path, 3)
    sign_in(page, repo)
    expect(page.locator("aside")).to_contain_text(ODD)
    press(page, "r")
    page.keyboard.type("just 1 joke")
    press(page, "Enter", "2", "1")
    page.reload()
    expect(page.locator("#count")).to_have_text("2 of 3 rows answered, 2 not handed in yet")
    expect(in_view(page)).to_contain_text("Row 3")
    assert len(repo.log()) == 1

    # The second key finds no row, and must not change the last one's answer.
    press(page, "1", "2")
    expect(page.locator("#end")).to_contain_text("Every row is answered and handed in")
    assert answers(repo) == [("neg", "just 1 joke"), ("pos", None), ("pos", None)]
    assert len(repo.log()) == 2

    page.reload()
    expect(page.locator("#end")).to_contain_text("Every row is answered")
    press(page, "k", "k")
    expect(page.locator("#control [aria-pressed=true]")).to_contain_text("pos")
    press(page, "2")
    expect(page.locator("#count")).to_have_text("3 of 3 rows answered, all handed in")
    assert [label for label, _ in answers(repo)] == ["neg", "neg", "pos"]
    assert page.evaluate("Object.keys(localStorage).filter(k => k.includes('answer'))") == []


def test_each_page_is_handed_in_and_a_row_that_was_passed_over_comes_last(page, repo, tmp_path):
    repo.init(labels=["pos", "neg"])
    hand_out(repo, tmp_path, 52)
    sign_in(page, repo)
    press(page, "ArrowRight", *"1" * 49)
    expect(in_view(page)).to_contain_text("Row 51")
    assert repo.batches()[0].returned == 49
    press(page, "1", "1")
    expect(in_view(page)).to_contain_text("Row 1 ")
    press(page, "2")
    expect(page.locator("#count")).to_have_text("52 of 52 rows answered, all handed in")
    assert [label for label, _ in answers(repo)] == ["neg", *["pos"] * 51]


def test_answers_outlast_a_revoked_token_and_a_closed_batch(page, repo, tmp_path):
    repo.init(kind="number")
    hand_out(repo, tmp_path, 2)
    sign_in(page, repo)
    press(page, *"5.1", "Enter")
    repo.revoke_token("ann1")
    press(page, "c")
    expect(page.locator("#refusal")).to_contain_text("kept in this browser")
    assert answers(repo) == [(None, None)] * 2
    repo.close_batch("batch")
    page.get_by_text("Sign in again").click()
    page.get_by_label("Your token").fill(repo.add_token("ann1", annotate=True).secret)
    with page.expect_response("**/api/v1/answers*"):
        press(page, "Enter")
    expect(page.locator("main")).to_contain_text("has been closed")
    assert repo.read()["label"].drop_nulls().to_list() == [5.1]


def test_spans_are_marked_from_the_keyboard(page, repo, tmp_path):
    repo.init(kind="spans", labels=["THING"])
    hand_out(repo, tmp_path, 1)
    sign_in(page, repo)
    press(page, "s", *"parcel", "Enter", "1", "Enter")
    expect(page.locator("#count")).to_contain_text("all handed in")
    assert answers(repo) == [('[{"end":6,"label":"THING","start":0}]', None)]


def test_an_answer_to_a_locked_row_waits_and_holds_up_no_other(page, repo, tmp_path):
    repo.init(labels=["pos", "neg"])
    repo.commit(table("id text split", ("a", "one", "test"), ("b", "two", "train")))
    repo.assign("ann1", tmp_path / "batch")
    repo.lock("test")
    sign_in(page, repo)
    expect(page.locator("#locked")).to_be_hidden()
    press(page, "1", "1")
    expect(page.locator("#locked")).to_contain_text("1 answer to locked rows")
    assert repo.read().sort("id")["label"].to_list() == [None, "pos"]
    page.refusals = [401, 423]
    with page.expect_response("**/answers*"):
        page.reload()
    expect(page.locator("#count")).to_have_text("2 of 2 rows answered, 1 not handed in yet")
    repo.unlock("test")
    press(page, "c")
    expect(page.locator("#count")).to_have_text("2 of 2 rows answered, all handed in")
    expect(page.locator("#locked")).to_be_hidden()
    assert repo.read()["label"].to_list() == ["pos", "pos"]
