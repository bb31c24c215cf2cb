from collections import Counter
from html.parser import HTMLParser

import polars as pl
import pytest
import regex

from lineage.reports.histogram import nearest_histogram
from lineage.reports.leak import dupes_page, leak_page
from lineage.reports.side_by_side import sides


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.classes, self.attributes, self.words = Counter(), Counter(), set(), ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags[tag] += 1
        self.classes[dict(attributes).get("class")] += 1
        self.attributes |= {name for name, _ in attributes}

    def handle_data(self, data):
        self.words += data


def table(*texts, **columns):
    return pl.DataFrame({"id": [f"r{n}" for n in range(len(texts))], "text": texts} | columns)


def test_markup_in_any_cell_stays_text(repo):
    odd = '"><script src=x onload=y></script>'
    rows = pl.DataFrame(
        {
            "id": [odd, "2"],
            "text": [f"{odd} one", f"{odd} two"],
            "label": [odd, "b"],
            "part": [odd, "t"],
        }
    )
    leaks = leak_page(repo.leak(rows, against=rows, bring="part"))
    for page in map(Page, (leaks, dupes_page(repo.dupes(rows, across="part")))):
        assert f"{odd} one" in page.words
        assert not page.tags.keys() & {"script", "link", "img"}
        assert not page.attributes & {"src", "onload"}


@pytest.mark.parametrize(
    ("text", "other"),
    [
        ("আমি বাংলায় গান গাই", "আমি বাংলার গান গাও"),
        ("ক্ষমা করো, ভাই", "ক্ষেমা কর, ভাই"),
        ("we 👩‍👩‍👧 like 👍🏽 🇧🇩🇯🇵", "we 👩‍👩‍👦 like 👍🏿 🇧🇪🇯🇵"),
        ("か\u3099っこいい猫", "かっこいい犬"),
    ],
)
def test_marks_keep_graphemes_whole(text, other):
    for side, whole in zip(sides(text, other), (text, other), strict=True):
        pieces = [g for _, words in side.marks for g in regex.findall(r"\X", words)]
        assert pieces == regex.findall(r"\X", whole)
        assert {kind for kind, _ in side.marks} > {"same"}


@pytest.mark.parametrize("grapheme", ["👩‍👩‍👧", "🇧🇩", "ক্ষি"])
def test_long_texts_are_cut_between_graphemes(grapheme):
    filler = grapheme * 4000
    _, right = sides("a row", f"{filler}a row{filler}", (len(filler), len(filler) + 5))
    left, _ = sides("x" + filler, "y" + filler)
    assert right.marks == [("same", "a row")]
    for shown in (right.before, right.after, "".join(words for _, words in left.marks)):
        assert len(shown) < len(filler)
        assert set(regex.findall(r"\X", shown)) - {"x", "…"} == {grapheme}


def test_the_histogram_counts_every_row_once():
    nearest = pl.DataFrame(
        {
            "distance": [0.0, 0.299, 3 / 10, 0.31, 1.0, None],
            "matched": [True, True, False, False, False, False],
            "approximate": [False, True, False, True, False, True],
        }
    )
    histogram = nearest_histogram(nearest, 0.3)
    assert [(b.low, b.matched, b.unmatched, b.approximate) for b in histogram.bars if b.rows] == [
        (0, 1, 0, 0),
        (0.275, 1, 0, 0),
        (0.3, 0, 1, 1),
        (0.975, 0, 1, 0),
    ]
    assert histogram.unplaced == 1


def test_a_crowded_band_leaves_room_for_the_others(repo):
    rows = table(*["the same old text"] * 30, "a quite different one", label=["a"] * 31)
    corpus = table("the same old text", "a quite different two", label=["a", "b"])
    page = Page(leak_page(repo.leak(rows, against=corpus), limit=4))
    assert page.classes["pair"] == 4
    assert "exact (3 of 30)" in page.words
    assert "a quite different two" in page.words
    assert page.classes["label differs"] == 2


def test_a_contained_row_is_shown_in_its_surroundings(repo):
    row = "how many bolts of fiber does a robe take"
    document = "far " * 500 + "just before " + row.replace("robe", "rope") + " just after"
    html = leak_page(repo.leak(table(row), against=table(document), contained=True))
    assert "<ins>rope</ins>" in html
    assert "just before </span>how many" in html
    assert html.count("far ") < 50


@pytest.mark.parametrize(
    ("exhaustive", "words"), [(True, "was exhaustive"), (False, "measured recall")]
)
def test_a_page_without_pairs_says_how_it_searched(repo, exhaustive, words):
    report = repo.leak(table("one long sentence"), against=table("zzz qqq"), exhaustive=exhaustive)
    page = Page(leak_page(report))
    assert words in page.words
    assert page.classes["pair"] == 0


def test_conflicting_groups_are_listed(repo):
    page = Page(dupes_page(repo.dupes(table("same", "same", "same", "other", label=list("aabc")))))
    assert "a r0, r1" in page.words
    assert "b r2" in page.words
