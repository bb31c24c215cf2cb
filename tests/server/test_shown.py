"""Rows and labels of every kind, as the pages draw them."""

import random
import re
from html import unescape

import polars as pl
import pytest

from lineage.model.columns import Task
from lineage.model.kinds.span_words import Marked
from lineage.model.kinds.spans import spans_label
from lineage.reports.long_names import told_apart
from lineage.server.pages import marking
from lineage.server.pages.rendering import _templates
from tests.server.stores import table, votes

SPANS = Task("label", "spans")
shown = _templates.get_template("shown.html").module
_NOTATION = {
    r'<mark class="span [^"]*differs">(.*?)</mark>': r"[!\1]",
    r'<mark class="span [^"]*">(.*?)</mark>': r"[\1]",
    r'<span class="type[^>]*data-label="(.*?)"[^>]*>': r"\1",
    r'<bdi class="label differs"[^>]*>': "!",
    r"<(ins|mark)>(.*?)</\1>": r"{\2}",
    r"<(td|dd|li|div|p)\b[^>]*>": " ",
    r"<[^>]*>": "",
    r"\s+": " ",
}


def seen(client, path, **parameters):
    """A page's words, with `[a span]TYPE`, `!` on what differs, and `{new or sought words}`."""
    page = client.get(path, params=parameters).raise_for_status().text.partition("<main")[2]
    for markup, notation in _NOTATION.items():
        page = re.sub(markup, notation, page)
    return unescape(page)


def test_pieces_hold_each_character_under_the_spans_that_cover_it():
    chance = random.Random(1)
    for _ in range(200):
        text = "".join(chance.choices("ab 😀", k=chance.randint(2, 900)))
        starts = chance.choices(range(len(text) - 1), k=chance.randint(0, 12))
        spans = {Marked("", n, min(len(text), n + chance.randint(1, 70)), "X") for n in starts}
        whole = list(marking.pieces(text, spans, [(0, len(text))]))
        assert "".join(piece.words for piece in whole) == text
        assert [set(piece.under) for piece in whole for _ in piece.words] == [
            {span for span in spans if span.start <= n < span.end} for n in range(len(text))
        ]
        wanted = sorted(spans)[::3]
        kept = marking.around(text, [(span.start, span.end) for span in wanted], spans)
        part = list(marking.pieces(text, spans, kept))
        assert {span for piece in part for span in piece.ending} >= set(wanted)
        for span in {span for piece in part for span in piece.under}:
            words = "".join(piece.words for piece in part if span in piece.under)
            assert words == text[span.start : span.end]


def test_marked_words_stay_text():
    html = shown.texts({"text": "<b>\r\nAda"}, (), SPANS, spans_label([(0, 3, '"><i>')]))
    assert "<b>" not in html and "<i>" not in html
    assert "\r\nAda" in unescape(html) and "\r" not in html


def test_each_annotators_spans_are_marked_beside_the_others(repo, serve):
    ada, city, york = (0, 6, "PER"), (10, 18, "LOC"), (14, 18, "ORG")
    repo.commit(table("id text", ("1", "<b>Ada in New York")))
    repo.commit(votes(("1", "ann1", spans_label([ada, city]))))
    repo.commit(votes(*(("1", name, spans_label([ada, york])) for name in ("ann2", "ann3"))))
    client = serve(repo)
    was, now = "[<b>Ada]PER in [!New York]LOC", "[<b>Ada]PER in New [!York]ORG"
    assert f"Was {was} Now {now}" in seen(client, "/diff")
    row = seen(client, "/row", id="1")
    assert f"ann1 {was} ann2 {now} ann3 {now}" in row and '"start"' not in row
    assert "[<b>Ada]PER in New [York]ORG" in seen(client, "/rows")
    assert "[<b>Ada]PER in {New} [York]ORG" in seen(client, "/rows", search="new")


def test_spans_are_never_marked_on_a_text_that_they_were_not_given_for(repo, serve):
    repo.commit(table("id text", ("1", "Ada won")))
    repo.commit(votes(("1", "ann1", spans_label([(0, 3, "PER")]))))
    repo.commit(table("id text", ("1", "Now Ada won")))
    client = serve(repo)
    row = seen(client, "/row", id="1")
    assert "ann1 [Ada]PER won" in row and "[Now]" not in row + seen(client, "/rows")
    repo.commit(votes(("1", "ann1", spans_label([(4, 7, "PER"), (8, 11, "ACT")]))))
    changes = seen(client, "/diff", old="v2")
    assert "Was [Ada]PER won Now Now [Ada]PER [!won]ACT" in changes


def test_review_marks_each_vote_on_its_own_text(repo, serve):
    repo.commit(table("id text", ("1", "Ada won")))
    repo.commit(votes(("1", "ann1", spans_label([(0, 3, "PER")]))))
    repo.commit(table("id text", ("1", "Now Ada won")))
    client, earlier = serve(repo), "ann1 [Ada]PER won on an earlier text"
    assert earlier in seen(client, "/review")
    later = {"ann2": "ORG", "ann3": "LOC"}
    repo.commit(votes(*(("1", name, spans_label([(4, 7, t)])) for name, t in later.items())))
    assert f"{earlier} ann2 Now [!Ada]ORG won ann3 Now [!Ada]LOC won" in seen(client, "/review")
    offered = unescape(client.get("/review").text)
    assert r"\"Ada\" PER" in offered and r"\"Now\" PER" not in offered


def test_a_long_text_is_shown_where_its_spans_differ(repo, serve):
    text = "Ada " + "and so on " * 200 + "in Paris"
    ada, paris = (0, 3, "PER"), (len(text) - 5, len(text), "LOC")
    for spans in ([ada], [ada, paris]):
        repo.commit(table("id text label", ("1", text, spans_label(spans))))
    changes = seen(serve(repo), "/diff")
    assert "in Paris Now … " in changes and "in [!Paris]LOC" in changes
    assert changes.count("and so on") < 12


@pytest.mark.parametrize(
    ("kind", "one", "other", "beside", "change"),
    [
        ("set", '["a","b"]', '["a","c"]', "ann1 a !b ann2 a !c", "added {c}removed b"),
        ("text", "a red fox", "a big fox", "ann1 a {red} fox ann2 a big fox", "→ {a big fox}"),
    ],
)
def test_sets_and_answers_show_what_differs(repo, serve, kind, one, other, beside, change):
    repo.init(kind=kind)
    repo.commit(votes(("1", "ann1", one)))
    repo.commit(votes(("1", "ann2", other), ("1", "ann3", other)))
    client = serve(repo)
    assert beside in seen(client, "/row", id="1")
    assert change in seen(client, "/diff")


def test_a_chat_is_turns(repo, serve):
    earlier = [{"role": "assistant", "content": f"Reply {number}"} for number in range(5)]
    for said in ("Hi you", "Hi all"):
        chat = [*earlier, {"role": "user", "content": said}]
        repo.commit(pl.DataFrame({"id": ["1"], "messages": [chat]}))
    client = serve(repo)
    assert "turn 6 (user): Hi you → {Hi all}" in seen(client, "/diff")
    assert "assistant Reply 2 3 of 6 turns" in seen(client, "/rows")
    assert "user Hi {all} 3 of 6 turns" in seen(client, "/rows", search="all")
    assert "assistant Reply 4 user Hi all" in seen(client, "/row", id="1")


def test_the_winner_of_two_answers_is_named(repo, serve):
    repo.init(kind="preference")
    repo.commit(table("id prompt answer_a answer_b label", ("1", "Sum?", "Three", "Four", "b")))
    client = serve(repo)
    for page in (seen(client, "/row", id="1"), seen(client, "/rows")):
        assert "answer_a Three answer_b wins Four" in page


def test_an_edit_reads_as_old_and_then_new(repo, serve):
    around = "The two sentences were given the score {} by those who read them"
    for score in ("4.9", "04.Sep"):
        repo.commit(table("id text", ("short", f"Got {score}"), ("long", around.format(score))))
    changes = seen(serve(repo), "/diff")
    assert "short Got 4.9 → {Got 04.Sep}" in changes and "the score 4.9 → {04.Sep} by" in changes


def test_long_names_that_differ_are_shown_to_differ():
    chance = random.Random(2)
    for _ in range(50):
        stem = chance.choices(["a", "b", "/", "長", "🇯🇵", "é"], k=80)
        places = chance.sample(range(80), 3)
        names = {
            "".join(chance.choice("XY") if n in places else each for n, each in enumerate(stem))
            for _ in range(8)
        }
        cut = told_apart(names, 28)
        assert len(set(cut.values())) == len(names)
        for name, short in cut.items():
            assert re.fullmatch(short.replace("…", ".+"), name) and len(short) < len(name)


def test_a_page_cuts_ids_where_they_are_alike(repo, serve):
    ids = [f"<corpus>/english/web/part-{n}/documents/first.txt" for n in (17, 28)]
    repo.commit(table("id text", *((id, "words") for id in ids)))
    rows = seen(serve(repo), "/rows")
    assert "<corp…art-17/do…t.txt" in rows and "<corp…art-28/do…t.txt" in rows


def test_every_annotator_can_be_reached(repo, serve):
    names = [f"Ann{number:03}" for number in range(60)]
    repo.commit(votes(*((str(n), name, "ab"[n % 2]) for name in names for n in range(4))))
    client = serve(repo)

    def listed(**parameters):
        page = seen(client, "/annotators", whole=1, **parameters)
        return set(re.findall(r"Ann\d+", page.partition("weakest first")[2]))

    first, second = listed(), listed(offset=50)
    assert (len(first), first | second) == (50, set(names))
    assert listed(search="ann05") == set(names[50:])
    pairs = seen(client, "/annotators", whole=1, view="agreement", search="ann058 ann059")
    assert "(1 of 1,770" in pairs


def test_rows_are_found_by_a_type_of_span(repo, serve):
    person, place = (0, 3, "PER"), (7, 11, "LOC")
    labels = {"both": [person, place], "twice": [person, (7, 11, "PER")], "none": []}
    repo.commit(
        table("id text label", *((i, "Ada in Rome", spans_label(s)) for i, s in labels.items()))
    )
    found = {name: [row.id for row in repo.rows(label=name).rows] for name in ("PER", "LOC", "PE")}
    assert found == {"PER": ["both", "twice"], "LOC": ["both"], "PE": []}
    assert repo.trend().balance[-1].classes == {"PER": 2, "LOC": 1}
    assert '<option value="LOC">' in serve(repo).get("/rows").text


def test_each_type_of_span_has_a_colour_of_its_own(repo, serve):
    names = ("LOC", "MISC", "ORG", "PER")
    label = spans_label((2 * n, 2 * n + 1, name) for n, name in enumerate(names))
    repo.commit(table("id text label", ("1", "a b c d", label)))
    client = serve(repo)
    pages = (client.get(path).text for path in ("/rows", "/row?id=1", "/diff"))
    drawn = {each for page in pages for each in re.findall(r'hue(\d)" data-label="(\w+)', page)}
    assert len(drawn) == len(dict(drawn)) == len(names)


def test_changes_are_found_by_the_type_of_a_span_that_changed(repo):
    odd = 'é "x"'
    person, place = (0, 3, "PER"), (7, 11, odd)

    def commit(**labels):
        lines = ((id, "Ada in Rome", spans_label(spans), "PER") for id, spans in labels.items())
        repo.commit(table("id text label topic", *lines), label=["label", "topic"])

    commit(retyped=[person, place], lost=[person, place])
    commit(retyped=[person, (7, 11, "ORG")], lost=[place], new=[person])
    assert {
        name: {change.id for change in repo.changes("v1", "v2", label=name).changes}
        for name in ("PER", odd, "ORG", "start")
    } == {"PER": {"lost", "new"}, odd: {"retyped"}, "ORG": {"retyped"}, "start": set()}
