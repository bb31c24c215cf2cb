"""Rows and labels of every kind, as the pages draw them."""

import random
from html import unescape

from lineage.model.columns import Task
from lineage.model.kinds.span_words import Marked
from lineage.model.kinds.spans import spans_label
from lineage.server.pages import marking
from lineage.server.pages.rendering import _templates

SPANS = Task("label", "spans")
shown = _templates.get_template("shown.html").module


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
