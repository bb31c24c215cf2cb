"""Labels and their changes read as words in diff, blame, show and the review sheet."""

import csv
import json
import random
from collections import Counter

import polars as pl
import pytest

from lineage.errors import InputError
from lineage.model.cell_words import cell_changes, cell_in_words
from lineage.model.columns import Task
from lineage.model.kinds.base import kind_of
from lineage.model.kinds.span_counts import span_counts
from lineage.model.kinds.spans import spans_label
from lineage.model.wording import as_text

SPANS, SETS = kind_of("spans"), kind_of("set")
TEXT = "CHINA beat New Zealand in Al Ain , and Japan met Japan ."


def spans(*marked, text=TEXT):
    """spans("CHINA/PER") marks the last place of those words."""
    pairs = [each.split("/") for each in marked]
    return [
        {"start": text.rindex(words), "end": text.rindex(words) + len(words), "label": label}
        for words, label in pairs
    ]


@pytest.fixture
def put(repo, write):
    def put(*rows, **options):
        return repo.commit(write("rows.jsonl", "\n".join(map(json.dumps, rows))), **options)

    return put


@pytest.fixture
def corrected(put):
    put({"id": 1, "text": TEXT, "label": spans("CHINA/PER", "New/LOC", "Zealand/LOC", "met/ORG")})
    put({"id": 1, "text": TEXT, "label": spans("CHINA/LOC", "New Zealand/LOC", "Japan/LOC")})


def test_a_diff_quotes_and_counts_spans(corrected, cli, tmp_path):
    phrases = [
        '"CHINA" PER → LOC',
        'moved "New" LOC, "Zealand" LOC → "New Zealand" LOC',
        'removed "met" ORG',
        'added "Japan" LOC (2nd)',
    ]
    found = cli.json("diff v1 v2")
    assert found["changes"][0]["in_words"] == "; ".join(phrases)
    assert json.loads(found["changes"][0]["new"])[0] == {"start": 0, "end": 5, "label": "LOC"}
    assert "1 added, 1 removed, 1 retyped, 2 moved (now 1)" in cli("diff v1 v2").stdout
    assert "2 moved (now 1)" not in cli("diff v2 v1").stdout
    assert 'added "met" ORG' in cli("diff v2 v1").stdout
    cli("diff v1 v2 -o report.html")
    cli("diff v1 v2 -o changes.csv")
    assert pl.read_csv(tmp_path / "changes.csv")["in_words"].item() == "; ".join(phrases)
    printed = [cli(each).stdout for each in ("diff v1 v2", "blame 1", "show")]
    assert all(phrase in each for phrase in phrases for each in printed[:2])
    assert not any(
        "start&#34;" in each or 'start"' in each
        for each in [*printed, (tmp_path / "report.html").read_text()]
    )
    assert cli.json("show")["tasks"][0]["classes"] == {"LOC": 1}
    assert cli.json("blame 1")["labels"][0]["in_words"].startswith('"CHINA" LOC, "New Zealand" LOC')


def test_two_files_and_a_preview_read_as_versions_do(repo, write):
    old, new = (
        write(
            f"{label}.jsonl", json.dumps({"id": 1, "text": TEXT, "label": spans(f"CHINA/{label}")})
        )
        for label in ("PER", "LOC")
    )
    of_files = repo.diff(old, new)
    repo.commit(old)
    for diff in (of_files, repo.diff(new)):
        assert diff.head()[0].in_words == '"CHINA" PER → LOC'
        assert diff.spans[0].retyped == 1


def test_spans_are_read_on_the_text_that_they_were_given_for(put, repo):
    old, new = "Bob met Ann", "Bill and Bob met Anne"
    put({"id": 1, "text": old, "label": spans("Bob/PER", "Ann/PER", text=old)})
    put({"id": 1, "text": new})
    assert repo.blame(1).labels[0].in_words == '"Bob" PER, "Ann" PER'
    assert repo.review().sheet["current_label"].item() == '"Bob" PER, "Ann" PER'
    put({"id": 1, "text": new, "label": spans("Bill/PER", "Bob/PER", "Anne/PER", text=new)})
    for start in ("v1", "v2"):
        diff = repo.diff(start)
        assert diff.head()[0].in_words == 'added "Bill" PER'
        assert (diff.spans[0].added, diff.spans[0].moved, diff.spans[0].removed) == (1, 0, 0)
    assert repo.blame(1).history[-1].in_words == 'added "Bill" PER'


def test_an_erased_row_shows_offsets_and_no_words(corrected, repo):
    repo.erase(["1"], reason="asked")
    assert "0–5" in repo.blame(1).history[1].in_words
    assert "CHINA" not in str(repo.blame(1)) + str(repo.diff("v1", "v2").head())


def test_counts_on_columns_agree_with_the_phrases():
    draw, text = random.Random(1), "abcdefghijklmnop"

    def label():
        starts = draw.choices(range(12), k=draw.randrange(5))
        return spans_label((s, s + draw.randint(1, 3), draw.choice("XY")) for s in starts)

    pairs = [pair for pair in ((label(), label()) for _ in range(400)) if pair[0] != pair[1]]
    said = Counter()
    for old, new in pairs:
        for phrase in SPANS.change_in_words(old, new, {"text": text}, {"text": text}):
            way = phrase[0][1].strip() if phrase[0][0] == "quiet" else "retyped"
            said[way] += phrase[1][1].count('"') // 2 if way == "moved" else 1
            said["moved_to"] += phrase[-1][1].count('"') // 2 * (way == "moved")
    counts = span_counts(*map(pl.Series, zip(*pairs, strict=True)))
    assert dict(counts.group_by("change").agg(pl.sum("spans")).rows()) == said
    assert len(said) == 5


def test_any_label_in_words_reads_back_as_itself():
    draw = random.Random(2)
    pieces = [
        "US",
        "USA",
        " ",
        " ",
        '"',
        ", ",
        "\n",
        "東京",
        "\\",
        "(2nd)",
        "é",
        ";",
        "|",
        "[",
        "”",
    ]
    for _ in range(500):
        text = "".join(draw.choices(pieces, k=12))
        bounds = [sorted(draw.sample(range(len(text) + 1), 2)) for _ in range(draw.randrange(4))]
        label = spans_label((*each, draw.choice(["LOC", "a, b", "work (art)"])) for each in bounds)
        names = {"".join(draw.choices(pieces, k=3)).strip() or "x" for _ in bounds}
        for kind, given in ((SPANS, label), (SETS, json.dumps(sorted(names)))):
            cell = kind.from_words(kind.in_words(given, {"text": text}), Task(), {"text": text})
            assert json.loads(kind.spelled(pl.Series([cell]), Task()).item()) == json.loads(given)


def decide(cli, tmp_path, decision, code=0):
    cli("review -o queue.csv")
    with (tmp_path / "queue.csv").open(newline="", encoding="utf-8-sig") as file:
        [row] = csv.DictReader(file)
    with (tmp_path / "queue.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([row, (row | {"label": decision}).values()])
    return row, cli("commit queue.csv --adjudicate", code)


@pytest.mark.parametrize(
    ("votes", "shown", "typed", "meant"),
    [
        (
            [spans("CHINA/PER"), spans("Japan/LOC")],
            'a: "CHINA" PER\nb: "Japan" LOC (2nd)',
            '“Al Ain” LOC, "Japan" LOC (2nd)',
            spans("Al Ain/LOC", "Japan/LOC"),
        ),
        ([spans("CHINA/PER"), []], 'a: "CHINA" PER\nb: (no spans)', "(no spans)", []),
        ([["x", "y, z"], ["w"]], 'a: x, "y, z"\nb: w', 'w, "y, z"', ["w", "y, z"]),
        ([["x"], ["w"]], "a: x\nb: w", '["x", "w"]', ["w", "x"]),
    ],
)
def test_a_review_sheet_is_filled_in_words(put, repo, cli, tmp_path, votes, shown, typed, meant):
    put(
        *(
            {"id": 1, "text": TEXT, "annotator": a, "label": v}
            for a, v in zip("ab", votes, strict=True)
        )
    )
    row, _ = decide(cli, tmp_path, typed)
    assert row["votes"] == shown
    assert json.loads(repo.blame(1).labels[0].label) == meant


@pytest.mark.parametrize(("typed", "why"), [('"Japan" LOC', "2 times"), ('"Peru" LOC', "not have")])
def test_words_that_place_no_one_span_are_refused(put, repo, cli, tmp_path, typed, why):
    put(*({"id": 1, "text": TEXT, "annotator": a, "label": spans(f"CHINA/{a}")} for a in "ab"))
    decide(cli, tmp_path, typed, code=1)
    with pytest.raises(InputError, match=f"line 2.*{why}"):
        repo.commit("queue.csv", adjudicate=True)


def test_a_set_reads_as_what_was_added_and_removed(put, cli):
    put({"id": 1, "text": "t", "label": ["joy", "love"]})
    put({"id": 1, "text": "t", "label": ["joy", "pride", "relief"]})
    assert "added pride, relief; removed love" in cli("blame 1").stdout
    assert not any("[" in cli(each).stdout for each in ("diff v1", "blame 1", "show"))


def chat(*said):
    return [{"role": ("user", "assistant")[n % 2], "content": each} for n, each in enumerate(said)]


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        (
            chat("Hi", "It is\nfour."),
            chat("Hi", "It is\nfive."),
            "turn 2 (assistant): It is\n[-four-]{+five+}.",
        ),
        (chat("Hi"), chat("Hi", "Hello"), "turn 2 (assistant): added Hello"),
        (
            [{"role": "system", "content": "Be brief"}, *chat("Hi you")],
            chat("Hi all"),
            "turn 1 (system): removed Be brief; turn 1 (user): Hi [-you-]{+all+}",
        ),
        (chat("Hi"), [chat("Hi")[0] | {"weight": 0}], "turn 1 (user) weight: added 0"),
        ({"c": {"text": ["a", "b"]}}, {"c": {"text": ["a", "d"]}}, "c.text[1]: b → d"),
        ({"n": 1, "ok": True}, {"n": "1"}, 'n: 1 → "1"; ok: removed true'),
        (
            chat("Hi"),
            [
                *chat("Hi"),
                {
                    "role": "assistant",
                    "tool_calls": [{"function": {"name": "f", "arguments": '{"q": "x"}'}}],
                },
            ],
            "turn 2 (assistant): added calls f(q: x)",
        ),
        ([1], [True], "[0]: 1 → true"),
    ],
)
def test_a_structured_change_names_its_turn_or_path(old, new, words):
    assert as_text(cell_changes(json.dumps(old), json.dumps(new))) == words


def test_a_chat_is_shown_as_turns_and_comes_back_from_a_sheet_unchanged(put, repo, cli, tmp_path):
    put({"id": 1, "messages": chat("Hi", "Four")}, text="messages")
    put({"id": 1, "messages": chat("Hi", "Five")})
    assert "turn 2 (assistant): [-Four-]{+Five+}" in cli("diff v1").stdout
    assert "  messages:\n    user: Hi\n    assistant: Five\n" in cli("blame 1").stdout
    put(*({"id": 1, "annotator": a, "label": a} for a in "ab"))
    row, result = decide(cli, tmp_path, "a")
    assert (
        row["messages"]
        == cell_in_words(json.dumps(chat("Hi", "Five")))
        == "user: Hi\nassistant: Five"
    )
    assert not result.stderr
    assert json.loads(repo.blame(1).cells["messages"]) == chat("Hi", "Five")


def test_a_long_attribute_shows_the_words_that_changed(commit, cli):
    head = "the same old words " * 20
    commit("id,text,source", f"1,t,{head}before")
    commit("id,text,source", f"1,t,{head}after")
    assert "words [-before-]{+after+}" in cli("diff v1").stdout


def test_a_copied_answer_keeps_what_its_words_leave_out(put, repo, cli, tmp_path):
    answers = {
        "a": {"text": ["Japan"], "answer_start": [49]},
        "b": {"text": ["CHINA"], "answer_start": [0]},
    }
    put(*({"id": 1, "text": TEXT, "annotator": a, "label": each} for a, each in answers.items()))
    row, _ = decide(cli, tmp_path, "Japan")
    assert row["votes"] == "a: Japan\nb: CHINA"
    assert json.loads(repo.blame(1).labels[0].label) == answers["a"]


def test_the_published_correction_of_conll(real_data, repo):
    diff = repo.diff(*(real_data / f"published/conll{each}_test.txt" for each in ("2003", "pp")))
    [found] = diff.spans
    assert (diff.lines, found.retyped, found.added, found.removed) == (186, 80, 70, 9)
    assert (found.moved, found.moved_to) == (53, 46)
