"""A page shows what its address says, whatever has happened to the store since."""

import json
import re
from urllib.parse import parse_qs, urlsplit

import polars as pl
import pytest

import lineage
from lineage.model.folding import folded, have_words
from lineage.server.pages import wording
from tests.server.stores import table, votes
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


def words_of(page):
    return " ".join(page.text.split())


def test_rows_from_before_a_task_have_no_other_tasks_labels(serve, two_tasks):
    client = serve(two_tasks)
    page = Read(client, "/rows", at="v1", task="topic")
    assert page.rows == ["a", "b"]
    assert not re.search("pos|neg", page.text)
    assert Read(client, "/rows", at="v1", task="topic", label="pos").rows == []
    assert Read(client, "/rows", at="v1", task="topic", status="unlabelled").rows == ["a", "b"]
    two_tasks.remap({"news": "press"}, task="topic")
    assert Read(client, "/rows", at="v2", task="topic", label="news").rows == ["a"]


def test_a_removed_row_has_its_last_text_and_label_until_it_is_erased(serve, repo):
    repo.commit(table("id text note", ("a", "first words", "kept"), ("b", "other", None)))
    repo.commit(votes(("a", "ann1", "pos"), ("a", "ann2", "pos"), ("a", "ann3", "neg")))
    repo.rm("a")
    client = serve(repo)
    assert repo.blame("a").cells == {"text": "first words", "note": "kept"}
    assert "first words" in Read(client, "/diff").text
    assert re.search("first words.*pos voted", words_of(Read(client, "/row", id="a")))
    repo.erase("a", reason="asked")
    assert "first words" not in Read(client, "/row", id="a").text + Read(client, "/diff").text


def test_a_class_of_a_set_has_its_share_of_the_rows(serve, repo):
    rows = table("id text label", ("a", "1", "x|y|z"), ("b", "2", "x|y"), ("c", "3", "x"))
    repo.commit(rows, label_separator="|")
    assert "x 100.0% y 66.7% z 33.3%" in words_of(Read(serve(repo), "/"))


def test_spans_agree_by_their_f1(serve, repo):
    one, two = ('{"start":%d,"end":%d,"label":"PER"}' % ends for ends in ((0, 3), (8, 11)))  # noqa: UP031
    repo.init(kind="spans")
    repo.commit(table("id text", ("a", "Ann met Bob")))
    repo.commit(votes(("a", "ann1", f"[{one}]"), ("a", "ann2", f"[{one},{two}]")))
    assert "annotators is 66.7% in v2" in Read(serve(repo), "/agreement-over-time").text


@pytest.mark.parametrize(
    ("written", "sought"),
    [
        ("\u09b8\u09ae\u09df", "\u09b8\u09ae\u09af\u09bc"),
        ("\u09b8\u09ae\u09af\u09bc", "\u09b8\u09ae\u09df"),
        ("\uff11\uff16個", "16個"),
        ("16個", "\uff11\uff16個"),
        ("don\u2019t", "DON'T"),
        ('"so"', "\u201cso\u201d"),
        ("Straße", "STRASSE"),
        ("cafe\u0301", "café"),
        ("\uff76\uff9e", "ガ"),
    ],
)
def test_a_search_finds_and_marks_a_word_in_any_form(repo, written, sought):
    text = "ﬃ e\u0301 " * 90 + f"{written} and more"
    repo.commit(table("id text", ("a", text), ("b", "plain"), ("c", None)))
    assert [row.id for row in repo.rows(search=f"MORE {sought}").rows] == ["a"]
    assert [part for is_found, part in wording.excerpt(text, sought) if is_found] == [written]


@pytest.fixture
def rounds(repo):
    """Both rows are labelled in v1. `model-a` changes both, and `ann2` changes one again."""
    first = table(
        "id annotator label time", *((id, "ann1", "x", "2025-03-01 10:00Z") for id in "ab")
    )
    repo.commit(table("id text", ("a", "one"), ("b", "two")), first, guideline="g1")
    decide = {"adjudicate": True, "reason": "plain"}
    repo.commit(
        table("id label", ("a", "y"), ("b", "y")), annotator="model-a", guideline="g2", **decide
    )
    repo.commit(table("id label", ("b", "z")), annotator="ann2", guideline="g3", **decide)
    return repo


def link_with(page, words):
    return next(link for link in page.links if words in link)


def test_the_first_version_and_the_first_guideline_have_their_changes(serve, rounds):
    client = serve(rounds)
    assert Read(client, "/diff", new="v1").rows == ["a", "b"]
    assert [(c.change, c.new) for c in rounds.changes("v0", "v3").changes] == [
        ("added", "y"),
        ("added", "z"),
    ]
    for name, rows in (("g1", ["a", "b"]), ("g2", ["a", "b"]), ("g3", ["b"])):
        page = Read(client, link_with(Read(client, "/guidelines", name=name), "guideline="))
        assert (page.rows, page.text.count(f"under {name}")) == (rows, len(rows))


@pytest.mark.parametrize("old", ["v0", "v1"])
@pytest.mark.parametrize(
    "filters", [{}, {"guideline": "g2"}, {"annotator": "ann2"}, {"label": "z"}]
)
def test_a_count_of_rows_is_what_its_link_opens(rounds, old, filters):
    page = rounds.changes(old, **filters)
    for credit in ("guideline", "annotator"):
        assert page.rows_by(credit)
        for name, rows in page.rows_by(credit):
            assert rounds.changes(old, **filters | {credit: name}).total == rows


def test_the_story_says_who_reverted_and_when_a_vote_was_given(serve, rounds):
    lineage.open(rounds.path, author="boss").revert("v3")
    client = serve(rounds)
    assert "model-a2 rows" in Read(client, "/diff", old="v1", new="v3").text
    assert "revert of v3 by boss" in Read(client, "/diff").text
    story = words_of(Read(client, "/row", id="b"))
    assert "revert of v3 by boss" in story
    assert "by ann1 on 2025-03-01 10:00 UTC" in story


def test_every_row_of_a_diff_opens_in_either_direction(serve, two_tasks):
    two_tasks.commit(table("id text", ("late", "three")))
    client = serve(two_tasks)
    back = Read(client, "/diff", old="v4", new="v1", task="topic")
    assert "three" in Read(client, link_with(back, "id=late")).text


def test_annotators_are_not_called_weakest_without_a_measure(serve, repo):
    repo.init(kind="number")
    repo.commit(votes(("a", "ann1", "1.5"), ("a", "ann2", "2.5"), ("b", "ann2", "3.5")))
    text = Read(serve(repo), "/annotators", whole=1).text
    assert "The most votes first" in text
    assert "weakest" not in text


def test_a_search_finds_every_character_as_folding_would():
    characters = [chr(code) for code in range(0x21, 0x3100) if not chr(code).isspace()]
    texts = pl.Series([f"<{each}>" for each in characters])
    plain = [folded(text) for text in texts]
    for word in ("<s>", "<ss>", "<k>", "<'>", '<">', "<é>", "<я>", "<1>", "<.>", "<i"):
        assert have_words(texts, [word]).to_list() == [word in text for text in plain], word


def test_an_added_row_has_the_label_of_the_chosen_task(serve, two_tasks):
    two_tasks.commit(table("id text label topic", ("c", "three", "pos", "art")))
    assert [c.new for c in two_tasks.changes("v3").changes] == ["pos"]
    assert [c.new for c in two_tasks.diff("v3", "v4", task="Topic").head()] == ["art"]
    assert Read(serve(two_tasks), "/diff", task="topic", label="art").rows == ["c"]


def test_a_tied_row_offers_its_spans_where_their_words_now_are(serve, repo):
    repo.init(kind="spans")
    repo.commit(table("id text", ("a", "Ann met Bob")))
    marks = (json.dumps([{"start": 0, "end": 3, "label": name}]) for name in ("PER", "ORG"))
    repo.commit(votes(*(("a", f"ann{n}", label) for n, label in enumerate(marks))))
    repo.commit(table("id text", ("a", "Then Ann met Bob")), update_text=True)
    client = serve(repo)
    for page in (Read(client, "/row", id="a"), Read(client, "/review")):
        (desk,) = (given["data-desk"] for _, given in page.tags if "data-desk" in given)
        assert set(re.findall(r'"(?:start|end)\W+(\d+)', desk)) == {"5", "8"}


@pytest.mark.parametrize(
    "filters",
    [{"search": "TWO"}, {"label": "art"}, {"at": "v1", "status": "unlabelled", "search": "two"}],
)
def test_a_download_has_the_rows_of_its_page(serve, two_tasks, filters):
    client = serve(two_tasks)
    page = Read(client, "/rows", task="topic", **filters)
    two_tasks.rm("b")
    saved = client.get(link_with(page, "format=csv")).content
    assert pl.read_csv(saved)["id"].to_list() == page.rows == ["b"]
