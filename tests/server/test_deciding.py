"""Deciding in Chromium: every kind of label, and only the decision that the person made."""

import json

import pytest

from tests.server import test_browser
from tests.server.stores import table, votes
from tests.server.test_browser import decided, expect, open_review, press, tie

tab, page = test_browser.tab, test_browser.page

# Its offsets in code points, UTF-16 units and bytes all differ, and a parser would drop the CR.
TEXT = "😀 𠮷野\r\nAda met Bob in New York, and Bob left."


def commit(page):
    press(page, "Escape", "c")
    with page.expect_navigation():
        press(page, "Enter")


def committed(page, repo):
    commit(page)
    expect(page.locator("#outcome")).to_contain_text("Committed")
    return decided(repo)


def disagree(repo, kind, one, other, ids="ab", text="words"):
    repo.init(kind=kind)
    repo.commit(table("id text", *((id, text) for id in ids)))
    repo.commit(votes(*((id, *vote) for id in ids for vote in (("ann1", one), ("ann2", other)))))


def spans(*marked, text=TEXT):
    return [
        {"start": (start := text.index(words)), "end": start + len(words), "label": label}
        for words, label in marked
    ]


def centre(locator):
    locator.scroll_into_view_if_needed()
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def drag_over(page, words):
    ends = page.locator(".marking").evaluate(
        """(text, words) => {
          const nodes = document.createTreeWalker(text, NodeFilter.SHOW_TEXT);
          while (!nodes.nextNode().data.includes(words));
          const [range, start] = [new Range(), nodes.currentNode.data.indexOf(words)];
          range.setStart(nodes.currentNode, start);
          range.setEnd(nodes.currentNode, start + words.length);
          text.scrollIntoView();
          const box = range.getBoundingClientRect();
          return [box.left + 1, box.right - 1, box.top + box.height / 2];
        }""",
        words,
    )
    page.mouse.move(ends[0], ends[2])
    page.mouse.down()
    page.mouse.move(ends[1], ends[2])
    page.mouse.up()


def sign_in(page, secret):
    """As another tab would: the page in view stays as it is."""
    origin = page.evaluate("location.origin")
    page.request.post(f"{origin}/login", form={"token": secret}, headers={"Origin": origin})


def test_spans_are_accepted_rejected_and_selected_in_code_points(page, repo):
    one, other = spans(("Ada", "PER"), ("New", "LOC")), spans(("Ada", "PER"), ("Bob", "PER"))
    disagree(repo, "spans", json.dumps(one), json.dumps(other), "a", TEXT)
    open_review(page)
    page.locator(".toggle", has_text="Ada").click()
    press(page, "ArrowDown", "Space")
    drag_over(page, "𠮷野")
    press(page, "Enter")
    expect(page.locator("#choices")).to_contain_text("no type yet")
    page.get_by_role("button", name="2 PER").click()
    press(page, "s")
    page.keyboard.type("new york")
    press(page, "Enter", "1", "s")
    page.keyboard.type("Bob")
    press(page, "ArrowDown", "Enter", "/")
    page.keyboard.type("NAME")
    press(page, "ArrowDown", "Enter", "Enter")
    assert "York" not in page.evaluate("JSON.stringify(localStorage)")
    last = {"start": TEXT.rindex("Bob"), "end": TEXT.rindex("Bob") + 3, "label": "NAME"}
    wanted = [*spans(("𠮷野", "PER"), ("Bob", "PER"), ("New York", "LOC")), last]
    assert json.loads(committed(page, repo)["a"]) == wanted


def test_a_tied_row_starts_from_the_spans_that_everybody_marked(page, repo):
    agreed = spans(("Ada", "PER"))
    disagree(repo, "spans", json.dumps(agreed), json.dumps(agreed + spans(("Bob", "X"))), "a", TEXT)
    open_review(page)
    press(page, "Enter")
    assert json.loads(committed(page, repo)["a"]) == agreed


def test_a_rows_page_offers_every_type_and_one_span_replaces_its_rival(page, repo):
    rivals = (json.dumps(spans((words, "LOC"))) for words in ("New", "New York"))
    disagree(repo, "spans", *rivals, "a", TEXT)
    repo.commit(table("id text label", ("b", TEXT, json.dumps(spans(("Ada", "PER"))))))
    assert repo.classes() == ["PER"]
    page.visit("/row?id=a")
    for toggle in page.locator(".toggle").first, page.locator(".toggle").last:
        toggle.click()
    drag_over(page, "Bob")
    press(page, "2", "Enter")
    assert json.loads(committed(page, repo)["a"]) == spans(("Bob", "PER"), ("New York", "LOC"))


def test_the_spans_of_an_edited_text_start_on_their_words(page, repo):
    repo.commit(table("id text label", ("a", TEXT, json.dumps(spans(("New York", "LOC"))))))
    repo.commit(table("id text", ("a", edited := f"Then 🎉 {TEXT}")))
    open_review(page)
    press(page, "Enter")
    assert json.loads(committed(page, repo)["a"]) == spans(("New York", "LOC"), text=edited)


@pytest.mark.parametrize("edited", ["New York", f"Then {TEXT}"])
def test_spans_are_not_kept_on_a_text_that_a_colleague_has_edited(page, repo, edited):
    page.refusals = [409]
    agreed = spans(("New York", "LOC"))
    other = json.dumps(spans(("Bob", "X")) + agreed)
    disagree(repo, "spans", json.dumps(agreed), other, "ab", TEXT)
    open_review(page)
    press(page, "Enter", "Enter")
    repo.commit(table("id text", ("a", edited)))
    repo.commit(table("id source", ("b", "web")))
    commit(page)
    page.get_by_role("button", name="Keep all").click()
    expect(page.locator("#conflicts li")).to_have_count(1)
    expect(page.locator("#conflicts li")).to_contain_text("on the earlier text")
    expect(page.get_by_role("button", name="Keep my decision")).to_be_disabled()
    page.locator("#conflicts li a").click()
    page.get_by_role("button", name="Done").click()
    found = {id: json.loads(label) for id, label in committed(page, repo).items()}
    assert found == {"a": spans(("New York", "LOC"), text=edited), "b": agreed}


def test_a_written_answer_keeps_its_apostrophe(page, repo):
    disagree(repo, "text", "=1", "two")
    open_review(page)
    for answer in "'=1", "'-ing' ends it":
        page.locator("#choices textarea").fill(answer)
        press(page, "Enter")
    assert committed(page, repo) == {"a": "'=1", "b": "'-ing' ends it"}


def test_a_number_is_typed_whole_and_a_bad_one_is_refused_at_once(page, repo):
    disagree(repo, "number", "1", "5", "abcd")
    open_review(page)
    page.keyboard.type("5.1\n-2,5\n1,000\n")
    expect(page.locator("#choices [role=alert]")).to_contain_text("thousands")
    page.get_by_label("A number").fill("1e15")
    press(page, "Enter")
    expect(page.locator("#choices [role=alert]")).to_contain_text("below")
    press(page, "Escape", "s")
    assert committed(page, repo) == {"a": "5.1", "b": "-2.5", "c": "5"}


def test_ten_on_a_scale_is_not_one_and_then_zero(page, repo):
    repo.init(labels=[str(n) for n in range(1, 11)])
    disagree(repo, "ordinal", "1", "5", "abc")
    open_review(page)
    page.keyboard.type("10\n1\n")
    assert committed(page, repo) == {"a": "10", "b": "1"}


@pytest.mark.parametrize(
    ("kind", "one", "other", "typed", "wanted"),
    [
        ("preference", "a", "b", "23", ["b", "tie"]),
        ("ranking", "x > y > z", "y > x > z", "321=\ns", ['["z",["x","y"]]', '["y","x","z"]']),
        ("set", '["x","y"]', '["y","z"]', "3\n2\n", ['["y","z"]', "[]"]),
        ("text", "one", "two", "a cur\nskunk\n", ["a cur", "skunk"]),
        ("text", '["one"]', '["two"]', "a cur\n[1]\n", ['["a cur"]', '["[1]"]']),
    ],
)
def test_every_other_kind_is_decided_by_keys(page, repo, kind, one, other, typed, wanted):
    disagree(repo, kind, one, other)
    open_review(page)
    page.keyboard.type(typed)
    assert committed(page, repo) == dict(zip("ab", wanted, strict=True))


def test_any_row_is_decided_on_its_own_page_into_the_same_batch(page, repo):
    tie(repo, "a")
    repo.commit(table("id text label", ("b", "never in the queue", "pos"), ("c", "nor", "neg")))
    open_review(page)
    press(page, "2")
    page.visit("/row?id=b")
    press(page, "2")
    page.get_by_text("Decide this row").click()
    expect(page.locator("#finish")).to_contain_text("Commit 1 decision")
    press(page, "1")
    assert committed(page, repo) == {"a": "pos", "b": "neg"}
    expect(page.locator("h1")).to_have_text("Row b")
    page.visit("/row?id=b&at=v3")
    expect(page.locator("#desk")).to_have_count(0)


def test_a_double_click_or_tap_or_a_held_key_decides_one_row(page, repo):
    tie(repo, *"abcdefg")
    open_review(page)
    page.locator("#choices button").first.dblclick()
    # A tap counts no clicks. These carry their own times, which no load on the machine can stretch.
    x, y = centre(page.locator("#choices button").last)
    device, now = page.context.new_cdp_session(page), page.evaluate("Date.now()") / 1000
    for delay in (0, 0.2, 0.9):
        for kind in ("mousePressed", "mouseReleased"):
            tap = {"type": kind, "x": x, "y": y, "button": "left", "clickCount": 1}
            device.send("Input.dispatchMouseEvent", tap | {"timestamp": now + delay})
    for _ in range(3):
        page.keyboard.down("1")
    page.keyboard.up("1")
    expect(page.locator("#queue .label")).to_have_text(["neg", "pos", "pos", "neg"])


def test_a_key_keeps_its_class_as_classes_come_go_and_are_renamed(page, repo):
    tie(repo, "a", "b", "c")
    open_review(page)
    press(page, "2")
    repo.commit(table("id text label", ("x", "new", "angry")))
    page.reload()
    press(page, "2")
    assert committed(page, repo) == {"a": "pos", "b": "pos"}
    repo.remap({"pos": "good"})
    repo.commit(table("id text label", *((f"n{n}", f"t{n}", f"class{n}") for n in range(12))))
    page.reload()
    press(page, "2")
    assert committed(page, repo)["c"] == "good"


def test_undo_goes_back_through_a_reload(page, repo):
    tie(repo, "a", "b", "c")
    open_review(page)
    press(page, "1", "1", "ArrowLeft", "ArrowLeft", "2")
    page.reload()
    press(page, "u")
    expect(page.locator("#queue .label")).to_have_text(["neg", "neg"])
    press(page, "u")
    assert committed(page, repo) == {"a": "neg"}


def test_words_that_the_store_refuses_do_not_stay_in_the_batch(page, repo):
    page.refusals = [400]
    disagree(repo, "text", "one", "two")
    open_review(page)
    page.keyboard.type('fine\n{"answer_start": 3}\n')
    expect(page.locator("#outcome")).to_contain_text("The row 'b'")
    assert committed(page, repo) == {"a": "fine"}


def test_a_batch_goes_in_only_under_the_name_that_made_it(page, repo):
    page.refusals = [401, 403]
    tie(repo, "a", "b")
    open_review(page)
    press(page, "1")
    ann1, ann2 = (repo.add_token(name, write=True).secret for name in ("ann1", "ann2"))
    sign_in(page, ann1)
    press(page, "c", "Enter")
    expect(page.locator("#refusal")).to_contain_text("now signed in as 'ann1'")
    page.reload()
    page.get_by_role("button", name="Add them to my batch").click()

    sign_in(page, ann2)
    press(page, "c", "Enter")
    expect(page.locator("#refusal")).to_contain_text("Sign in as 'ann1' again")
    repo.revoke_token("ann2")
    page.get_by_role("button", name="Commit", exact=True).click()
    expect(page.locator("#refusal")).to_contain_text("revoked. Nothing was committed, and your bat")
    sign_in(page, repo.add_token("ann3", write=True).secret)
    page.reload()
    expect(page.locator("#others")).to_contain_text("1 uncommitted decision by ann1")
    expect(page.locator("#others button")).to_have_count(0)

    sign_in(page, ann1)
    page.reload()
    assert committed(page, repo) == {"a": "neg"}
    assert repo.log()[0].author == "ann1"


def test_a_deleted_branch_does_not_take_its_batch_along(page, repo):
    page.refusals = [404, 409]
    tie(repo, "a", "b")
    repo.switch("trial", create=True)
    repo.commit(votes(("b", "ann3", "neu")))
    open_review(page)
    press(page, "1", "1")
    repo.switch("main")
    repo.delete_branch("trial", force=True)
    press(page, "c", "Enter")
    page.get_by_role("link", name="Find it in Review").click()
    expect(page.locator("#others")).to_contain_text("deleted branch trial")
    page.get_by_role("button", name="Add them to my batch").click()
    page.get_by_role("button", name="Keep my decision").click()
    expect(page.locator("#finish")).to_be_enabled()
    assert committed(page, repo) == {"a": "neg", "b": "neg"}


def test_only_real_conflicts_are_raised_and_they_leave_the_dialog_filled(page, repo):
    page.refusals = [409]
    tie(repo, *"abcd")
    for name in ("g1", "g2"):
        repo.commit(table("id text label", (name, name, "pos")), guideline=name)
    open_review(page)
    press(page, "1", "1", "1", "1", "c")
    page.get_by_label("Message").fill("Friday")
    page.get_by_label("Reason for the rows").fill("agreed")
    page.get_by_label("Guideline").select_option("g1")
    repo.commit(table("id label", ("a", "neg"), ("b", "pos")), adjudicate=True, annotator="ann3")
    repo.commit(votes(("c", "ann4", "pos")))
    repo.commit(votes(*((id, "ann5", "x") for id in "abcd")), task="topic")
    page.get_by_role("button", name="Commit", exact=True).click()
    expect(page.locator("#conflicts li")).to_contain_text(["ann3 decided", "ann4 voted"])
    expect(page.locator("#conflicts li")).to_have_count(2)
    assert "ann5" not in page.locator("#conflicts").inner_text()
    page.get_by_role("button", name="Keep all").click()
    expect(page.locator("#finish")).to_be_enabled()
    assert committed(page, repo) == dict.fromkeys("abcd", "neg")
    state = repo.blame("d", task="label").labels[0]
    assert (repo.log()[0].message, state.reason, state.guideline) == ("Friday", "agreed", "g1")


@pytest.mark.parametrize("again", [commit, lambda page: page.reload()])
def test_after_a_lost_answer_my_own_decisions_are_no_conflict(page, repo, again):
    tie(repo, "a", "b", "c")
    open_review(page)
    page.evaluate("""() => {
      const real = fetch;
      fetch = async (...given) => { await real(...given); fetch = real; throw new TypeError(); };
    }""")
    press(page, "1", "2", "c", "Enter")
    expect(page.locator("#refusal")).to_contain_text("Commit it again")
    again(page)
    expect(page.locator("#outcome")).to_contain_text("already has your 2 decisions")
    expect(page.locator("#finish")).to_be_disabled()
    assert (decided(repo), len(repo.log())) == ({"a": "neg", "b": "pos"}, 3)


def test_the_dialog_is_readable_on_a_phone(page, repo):
    tie(repo, "review-2031-04-17-000123456")
    page.set_viewport_size({"width": 360, "height": 640})
    open_review(page)
    page.get_by_label("Reason, if").fill("The second sentence is sarcastic, see rule 4.")
    press(page, "Enter", "1", "c")
    parts = page.locator("dialog, dialog :is(ul, li, bdi, p, button):visible")
    assert parts.evaluate_all("""all => all.every(each => each.scrollWidth <= each.clientWidth + 1
      && each.getBoundingClientRect().right <= 360)""")
    assert page.locator("#batch .reason").bounding_box()["width"] > 180
    page.set_viewport_size({"width": 1280, "height": 720})
