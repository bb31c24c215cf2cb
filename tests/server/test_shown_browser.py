"""Marked texts and long lists in Chromium, on one store and one service."""

import json

import pytest

import lineage
from lineage.model.kinds.spans import spans_label
from tests.server.stores import table, votes
from tests.server.test_browser import expect, tab  # noqa: F401
from tests.server.test_leak_page import OURS, THEIRS

TEXT = "😀 Ada <b>\r\nwent to New York, שלום & back"
SELECT = """async ([first, last]) => {
  const { selectedWords } = await import("/static/selection.js");
  const text = document.querySelector("[data-text]");
  const walker = document.createTreeWalker(text, NodeFilter.SHOW_TEXT);
  const nodes = [];
  while (walker.nextNode()) nodes.push(walker.currentNode);
  const [from, to] = [first, last].map((word) => nodes.find((node) => node.data.includes(word)));
  const end = to.data.indexOf(last) + last.length;
  getSelection().setBaseAndExtent(from, from.data.indexOf(first), to, end);
  return selectedWords();
}"""


def span(words, label):
    return TEXT.index(words), TEXT.index(words) + len(words), label


@pytest.fixture(scope="module")
def visit(tab, serve_module, tmp_path_factory):  # noqa: F811
    folder = tmp_path_factory.mktemp("shown")
    repo = lineage.open(folder, author="lead")
    repo.commit(table("id text", ("1", TEXT), ("2", OURS)))
    label = spans_label([span("Ada", "PER"), span("New York", "LOC"), span("York, שלום", "ORG")])
    names = [f"annotator-with-a-long-name-{number:02}-of-the-second-team" for number in range(60)]
    repo.commit(votes(*(("1", name, label) for name in names)))
    (folder / "corpus.jsonl").write_text(json.dumps({"text": THEIRS}))
    repo.record_check(repo.leak(against=folder / "corpus.jsonl"))
    url, tab.errors = serve_module(repo).url, []
    yield lambda address: (tab.goto(url + address), tab)[1]
    assert tab.errors == []


def test_a_selection_across_marks_gives_the_stored_offsets(visit):
    page = visit("/row?id=1")
    for first, last in (("Ada", "Ada"), ("went", "York"), ("😀", "back"), ("שלום", "&")):
        start, end = TEXT.index(first), TEXT.index(last) + len(last)
        selected = page.evaluate(SELECT, [first, last])
        assert selected == {"on": "text", "start": start, "end": end, "words": TEXT[start:end]}
    drawn = "(each) => each.map((type) => getComputedStyle(type, '::after').content)"
    types = page.locator("[data-text]").first.locator(".type").evaluate_all(drawn)
    assert types == ['"PER"', '"LOC"', '"ORG"']


def test_long_lists_are_searched_by_whole_names(visit):
    page = visit("/diff")
    page.get_by_label("Find in: By annotator").fill("LONG-name-37")
    lines = page.get_by_role("group", name="By annotator").locator("tr:visible")
    expect(lines).to_have_count(1)
    expect(lines).to_contain_text("-37-")
    page = visit("/annotators")
    page.get_by_role("link", name="Next").click()
    expect(page.locator(".pager")).to_contain_text("51 to 60 of 60")


def test_a_corpus_text_arrives_after_its_page(visit):
    match = visit("/checks").locator(".matches li")
    expect(match.locator("del")).to_have_text("three")
    expect(match.locator("ins")).to_have_text("four")


def test_marked_texts_fit_a_phone(visit, tab):  # noqa: F811
    tab.set_viewport_size({"width": 360, "height": 700})
    for address in ("/row?id=1", "/rows", "/diff", "/checks?whole=1"):
        assert visit(address).evaluate("document.documentElement.scrollWidth") <= 360, address
