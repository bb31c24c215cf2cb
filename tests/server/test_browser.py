"""The pages in Chromium. A script error or a breach of the security policy fails any test."""

import os
import shutil

import pytest
from playwright import sync_api as playwright

from tests.server.stores import ODD, fill_with_odd_values, table, votes
from tests.support import needs

expect = playwright.expect
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
OFFLINE = ("background-networking", "component-update", "sync", "quic", "gpu")

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def tab():
    """One for all the tests, because a new one costs more than a test does."""
    needs("chromium", CHROMIUM)
    with playwright.sync_playwright() as driver:
        flags = ["--no-first-run", *(f"--disable-{name}" for name in OFFLINE)]
        tab = driver.chromium.launch(executable_path=CHROMIUM, args=flags).new_page()
        tab.on("console", lambda said: said.type == "error" and tab.errors.append(said.text))
        tab.on("pageerror", lambda error: tab.errors.append(str(error)))
        yield tab


@pytest.fixture
def page(tab, serve, repo):
    """`page.refusals` are the statuses of the requests that the test expects to fail."""
    repo.init()
    url, tab.errors, tab.refusals = serve(repo).url, [], []
    tab.visit = lambda address: tab.goto(url + address)
    yield tab
    tab.evaluate("localStorage.clear()")
    tab.context.clear_cookies()
    assert [e for e in tab.errors if not any(f"status of {n}" in e for n in tab.refusals)] == []


def tie(repo, *ids):
    repo.commit(table("id text", *((id, f"private words {n}") for n, id in enumerate(ids))))
    repo.commit(votes(*((id, *vote) for id in ids for vote in (("ann1", "pos"), ("ann2", "neg")))))


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def open_review(page):
    page.visit("/review")
    expect(page.locator("#choices button").first).to_be_attached()


def decided(repo):
    return {row.id: row.label for row in repo.rows(status="adjudicated").rows}


def test_a_batch_is_decided_by_keys_and_survives_a_reload_and_a_colleague(page, repo):
    page.refusals = [409]
    repo.init(labels=["pos", "neg", "neu"])
    tie(repo, "a", "b", "c", "d", "__proto__")
    open_review(page)
    press(page, "r")
    page.keyboard.type("rule 2, just sarcasm")
    press(page, "Enter", "2", "1", "u", "3", "1", "ArrowRight", "1")
    expect(page.locator("#finish")).to_contain_text("Commit 4 decisions")
    assert "private" not in page.evaluate("JSON.stringify([localStorage, sessionStorage])")

    repo.commit(table("id label", ("b", "pos")), adjudicate=True, annotator="ann3", reason="plain")
    page.reload()
    expect(page.locator("#conflicts")).to_contain_text("ann3 decided it in v3")
    expect(page.locator("#finish")).to_be_disabled()
    page.get_by_role("button", name="Drop my decision").click()

    repo.commit(votes(("c", "ann3", "neg")))
    press(page, "c", "Enter")
    page.get_by_role("button", name="Keep my decision").click()
    assert decided(repo) == {"b": "pos"}
    press(page, "c", "Enter")
    expect(page.locator("#outcome")).to_contain_text("Committed 3 decisions as v5")
    assert decided(repo) == {"a": "neg", "b": "pos", "c": "pos", "__proto__": "pos"}
    assert repo.blame("a").labels[0].reason == "rule 2, just sarcasm"
    assert "lineage-review" not in page.evaluate("JSON.stringify(localStorage)")


def test_one_of_many_labels_is_typed_and_goes_to_the_branch_in_view(page, repo):
    repo.init(labels=["pos", "neg", *(f"card_topic_{n}" for n in range(75))])
    tie(repo, "007", ODD)
    open_review(page)
    repo.switch("trial", create=True)
    press(page, "/")
    page.keyboard.type("no such")
    press(page, "Enter", "Escape", "/")
    page.keyboard.type("Topic 6")
    press(page, "ArrowDown", "Enter", "s", "c", "Enter")
    expect(page.get_by_text("Nothing needs a decision")).to_be_visible()
    assert decided(repo) == {}
    repo.switch("main")
    assert decided(repo) == {"007": "card_topic_16", ODD: "neg"}


def test_a_digit_is_its_own_key(page, repo):
    repo.commit(
        votes(*((id, name, label) for id in "ab" for name, label in enumerate(["-1", "0", "1"])))
    )
    open_review(page)
    press(page, "1", "q")
    expect(page.locator("#queue .label")).to_have_text(["1", "-1"])


def test_a_set_is_typed_and_a_locked_row_is_left_out(page, repo):
    page.refusals = [423]
    repo.init(kind="set")
    repo.commit(table("id text split", ("a", "one", "train"), ("b", "two", "test")))
    repo.commit(votes(*((id, name, f'["{name}"]') for id in "ab" for name in ("news", "sport"))))
    repo.lock("test")
    open_review(page)
    press(page, "/")
    page.keyboard.type("spo")
    press(page, "Enter", "1", "Enter", "1", "Enter", "c", "Enter")
    expect(page.get_by_label("Reason to change locked rows")).to_be_visible()
    page.get_by_role("button", name="Leave out").last.click()
    page.get_by_role("button", name="Commit", exact=True).click()
    expect(page.locator("#outcome")).to_contain_text("Committed 1 decision")
    assert decided(repo) == {"a": '["news","sport"]'}


def test_an_upload_is_previewed_and_then_committed(page, repo, write):
    page.refusals = [400, 409]
    page.visit("/upload")
    page.get_by_label("Choose a file").set_input_files(bad := write("bad.csv", 'id,label\n1,"a\n'))
    expect(page.locator("#outcome .bad")).to_contain_text("ad.csv")
    os.utime(bad, (1e9, 1e9))
    page.get_by_role("button", name="Preview").click()
    expect(page.locator("#outcome .bad")).to_contain_text("Choose it again")

    page.get_by_label("Guideline").fill("g2")
    page.get_by_label("Choose a file").set_input_files(write("round.csv", "id,label\n1,<b>\n"))
    expect(page.locator("#preview")).to_contain_text("would make v1")
    repo.commit(table("id text label", (1, "one", "pos"), (2, "two", "pos")))
    page.get_by_role("button", name="Commit").click()
    expect(page.locator("#lines")).to_contain_text("relabelledpos → <b>")
    assert len(repo.log()) == 1

    repo.commit(table("id label", (1, "neu")))
    page.get_by_role("button", name="Commit").click()
    expect(page.locator("#lines")).to_contain_text("relabelledneu → <b>")
    page.get_by_role("button", name="Commit").click()
    expect(page.locator("#outcome")).to_contain_text("Committed round.csv as v3")
    assert (repo.rows().rows[0].label, repo.log()[0].guidelines) == ("<b>", ("g2",))


def test_a_reader_signs_in_and_can_query_but_not_decide(page, repo):
    page.refusals = [401]
    tie(repo, "a")
    secret = repo.add_token("ann1").secret
    page.visit("/review")
    for token in ("wrong", secret):
        page.get_by_label("Your token").fill(token)
        with page.expect_navigation():
            press(page, "Enter")
    expect(page.get_by_text("can only read")).to_be_visible()
    press(page, "1")
    assert page.evaluate("localStorage.length") == 0

    page.visit("/sql")
    page.get_by_label("Query").fill("SELECT 9007199254740993 AS n, '<b>' || id AS t FROM dataset")
    press(page, "Control+Enter")
    expect(page.locator("#result tbody")).to_have_text("9007199254740993<b>a")
    expect(page.get_by_label("Format")).to_have_value("xlsx")
    page.get_by_label("Format").select_option("csv")
    with page.expect_download() as saving:
        page.get_by_role("button", name="Download").click()
    assert saving.value.path().read_text("utf-8-sig").split() == ["n,t", "9007199254740993,<b>a"]


def test_odd_values_fit_a_phone_and_every_control_has_a_name(page, repo, tmp_path):
    fill_with_odd_values(repo, tmp_path)
    page.set_viewport_size({"width": 380, "height": 700})
    others = ("/diff?old=v1", "/row?id=long", "/rows", "/review", "/guidelines", "/checks")
    for address in ("/", *others, "/upload", "/graph", "/annotators?view=agreement"):
        page.visit(address)
        expect(page.locator("[data-later], #problem")).to_have_count(0)
        assert page.evaluate("document.documentElement.scrollWidth") <= 380, address
        fields = page.locator("input:visible, select:visible")
        assert fields.evaluate_all("all => all.every(field => field.labels.length)"), address
    # The report's own rules and styles have been applied.
    expect(page.locator(".heat .same").first).not_to_have_css(
        "background-color", "rgba(0, 0, 0, 0)"
    )
