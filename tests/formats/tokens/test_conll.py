import gzip
import json
import random
from pathlib import Path

import pytest

import lineage
from lineage.errors import InputError, UsageError
from lineage.formats.readers import open_table

WORDS = ['Ann Lee Bo met " Acme Ltd "', "# 1 in Oslo .", "Hello again", "# 1 in Oslo ."]
TAGS = {
    "BIO": "B-PER I-PER B-PER O O B-ORG I-ORG O|O O O B-LOC O|O O|O O O B-ORG O",
    "IOB1": "I-PER I-PER B-PER O O I-ORG I-ORG O|O O O I-LOC O|O O|O O O I-ORG O",
    "BILOU": "B-PER L-PER U-PER O O B-ORG L-ORG O|O O O U-LOC O|O O|O O O U-ORG O",
    "BIOES": "B-PER E-PER S-PER O O B-ORG E-ORG O|O O O S-LOC O|O O|O O O S-ORG O",
}
FOUND = [["Ann Lee PER", "Bo PER", "Acme Ltd ORG"], ["Oslo LOC"], [], ["Oslo ORG"]]


def conll(line="{word} {tag}", scheme="BIO", above=""):
    sentences = []
    for words, tags in zip(WORDS, TAGS[scheme].split("|"), strict=True):
        pairs = enumerate(zip(words.split(), tags.split(), strict=True), 1)
        lines = (line.format(n=n, word=word, tag=tag) + "\n" for n, (word, tag) in pairs)
        sentences.append(above + "".join(lines) + "\n")
    return "".join(sentences)


def entities(repo):
    return [
        [f"{text[s['start'] : s['end']]} {s['label']}" for s in json.loads(label)]
        for text, label in repo.read().select("text", "label").rows()
    ]


SHAPES = {
    "eng.testb": "-DOCSTART- -X- -X- O\n\n" + conll("{word} NN B-NP {tag}"),
    "wnut.tsv": conll("{word}\t{tag}"),
    "no-suffix": conll(scheme="BILOU"),
    "a.csv": conll("{word} NN {tag}", "BIOES"),
    "germeval.tsv": conll("{n}\t{word}\t{tag}\tO", above="#\thttp://a.example\t[2009-10-17]\n"),
    "universal.iob2": conll("{n}\t{word}\t{tag}\t-\tann", above="# sent_id = 1\n# text = O\n"),
    "multi.conll": conll("{word} _ _ {tag}", above="# id 5\tdomain=en\n"),
    "movies.bio": conll("{tag}\t{word}"),
    "nested.txt": conll("{word}\t{tag}\tO"),
}


@pytest.mark.parametrize("name", SHAPES)
def test_columns_go_in_and_come_back_as_they_were(repo, write, name):
    repo.commit(write(name, SHAPES[name]))
    assert repo.read()["text"].to_list() == WORDS
    assert entities(repo) == FOUND
    repo.export("out.conll")
    assert Path("out.conll").read_text() == SHAPES[name]


def test_the_same_sentences_are_the_same_data_however_they_are_written(repo, write):
    files = {f"{scheme}.txt": conll(scheme=scheme) for scheme in TAGS} | {
        "windows.txt": "\ufeff" + conll().replace("\n", "\r\n").rstrip(),
        "packed.txt.gz": gzip.compress(conll().encode()),
        "padded.txt": conll("{word:8} {tag} ").replace("\n\n", "\n\t\n\n"),
        "headed.tsv": "Token\tTag\n" + conll("{word}\t{tag}"),
    }
    assert len({repo.hash(write(*file)).dataset_hash for file in files.items()}) == 1


@pytest.mark.parametrize(
    "content",
    [
        "id\ttext\tlabel\n1\tfine\tO\n2\tbad\tB-grade\n",
        "name\tblood\nAnn\tO\nBo\tB\nCy\tO\n",
        "sentence\tword\ttag\n1\tAnn\tB-PER\n1\tsat\tO\n2\tBo\tB-PER\n",
        "text\tlabel\nshop here\tE-commerce\n\nbuy now\tE-commerce\nturn\tU-turn\nx y\tO\n",
        "id,text\n1,so I\n2,plan B\n3,and I\n",
        "text\tlabel\ngood\tPOS\nbad\tNEG\n\nfine\tPOS\nill\tNEG\nok\tPOS\n\nno\tNEG\nyes\tPOS\n",
        "text\nRoses are red\nSo am I\n\nHere we go\nOff to B\nYou and I\n",
        "\t".join("nabcdefghi") + "\n" + "\t".join("1234567890") + "\n",
    ],
)
def test_an_ordinary_table_is_not_taken_for_columns(write, content):
    table, _ = open_table(write("a.txt", content), {})
    assert "tokens" not in table.columns and not table.taggings


@pytest.mark.parametrize(
    ("content", "found"),
    [
        ("New York B-LOC\nis O\nbig O\n\nIt O\nis O\nso O\n", ["New York LOC"]),
        ("New\tB-LOC\nYork City\tI-LOC\nis\tO\n", ["New York City LOC"]),
        ("lung\tB\ncancer\tI\nkills\tO\n\nIt\tO\ndoes\tO\n", ["lung cancer ENTITY"]),
        ("New\tplace-GPE\nYork\tplace-GPE\nis\tO\nso\tO\nbig\tO\n\n" * 3, ["New York place-GPE"]),
        ("Big JJ\nred JJ\n. .\n\n" * 3, ["Big JJ", "red JJ", ". ."]),
        ("北 B-LOC\n京 M-LOC\n市 E-LOC\n  O\n好 O\n", ["北 京 市 LOC"]),
        (
            "# text = Du vin\n1-2\tDu\t_\t_\t_\t_\t_\t_\t_\t_\n"
            "1\tDe\tde\tADP\t_\t_\t3\tcase\t_\t_\n2\tle\tle\tDET\t_\t_\t3\tdet\t_\t_\n"
            "3\tvin\tvin\tNOUN\t_\t_\t0\troot\t_\t_\n",
            ["De ADP", "le DET", "vin NOUN"],
        ),
    ],
)
def test_other_tags_and_tokens(repo, write, content, found):
    repo.commit(write("a.txt", content))
    assert entities(repo)[0] == found
    repo.export("out.bio")
    assert Path("out.bio").read_text().rstrip() == content.rstrip()


@pytest.mark.parametrize(
    ("line", "message"),
    [("again", "line 17: 1 column where"), ("again PER", "line 16: .* the tag 'PER'")],
)
def test_a_faulty_line_is_named(repo, write, line, message):
    with pytest.raises(InputError, match=message):
        repo.commit(write("a.txt", conll().replace("again O", line)))


def test_another_column_can_be_the_label(repo, write):
    repo.commit(write("a.txt", SHAPES["eng.testb"]), label=["chunk_tags", "ner_tags"])
    assert {task.name: task.kind for task in repo.tasks()} == dict.fromkeys(
        ["chunk_tags", "ner_tags"], "spans"
    )
    repo.export("out.conll")
    assert Path("out.conll").read_text() == SHAPES["eng.testb"]


def test_a_correction_of_the_tokens_is_a_change(repo, write):
    repo.commit(write("a.txt", conll()))
    fixed = write("b.txt", conll().replace("again O", "a O\ngain O"))
    assert repo.commit(fixed).counts.added == 1


def test_spans_on_plain_text_come_back_from_their_tokens(repo, write):
    draw, rows = random.Random(3), []
    for number in range(60):
        text = f"{number} " + "".join(draw.choices("abé😀,#  \n", k=30)) + "."
        edges = sorted(draw.sample(range(len(text) + 1), 2 * draw.randrange(4)))
        pairs = zip(edges[::2], edges[1::2], strict=True)
        spans = [[a, b, draw.choice("XY")] for a, b in pairs if text[a:b].strip()]
        rows.append({"id": f"r{number}", "text": text, "label": spans if number else None})
    repo.commit(write("a.jsonl", "\n".join(map(json.dumps, rows))))
    repo.export("out.conll")
    assert not repo.commit("out.conll").version

    apart = lineage.open(Path("apart"))
    apart.commit("out.conll")
    for row, (text, label) in zip(rows, apart.read().select("text", "label").rows(), strict=True):
        marked = [row["text"][a:b] + name for a, b, name in row["label"] or ()]
        found = [text[s["start"] : s["end"]] + s["label"] for s in json.loads(label or "[]")]
        assert ["".join(each.split()) for each in found] == ["".join(m.split()) for m in marked]


def test_a_tag_corrected_in_an_export_reaches_its_row(repo, write):
    repo.commit(write("a.jsonl", '{"id": 7, "text": "Hi, Ann!", "label": [[4, 7, "ORG"]]}'))
    repo.export("out.conll")
    assert Path("out.conll").read_text() == "Hi,\tO\nAnn\tB-ORG\n!\tO\n\n"
    repo.commit(write("back.conll", "Hi O\n, O\nAnn B-PER\n! O\n"))
    assert entities(repo) == [["Ann PER"]] and repo.read()["text"].to_list() == ["Hi, Ann!"]


def test_overlapping_spans_have_no_tags(repo, write):
    repo.commit(write("a.txt", conll()))
    repo.commit(write("b.jsonl", '{"text": "Hello again", "label": [[0, 5, "A"], [0, 11, "B"]]}'))
    with pytest.raises(UsageError, match=r"'Hello' A and 'Hello again' B of row .* overlap"):
        repo.export("out.conll")
    assert not Path("out.conll").exists()
    assert "overlap" in repo.export("out.jsonl").warnings[0]
    assert not repo.commit("out.jsonl").version


def test_predicted_tags_are_scored_by_their_spans(repo, write):
    repo.commit(write("a.txt", conll()))
    guess = write("guess.txt", conll(scheme="IOB1").replace("Ltd I-ORG", "Ltd O"))
    assert repo.evaluate(guess).metrics["micro_f1"] == pytest.approx(4 / 5)
    with pytest.raises(InputError, match="more than one column of tags"):
        repo.evaluate(write("both.txt", conll("{word} {tag} O")))


def test_the_published_correction(repo, real_data):
    old, new = (real_data / "published" / f"{n}_test.txt" for n in ("conll2003", "conllpp"))
    assert repo.commit(old).counts.added == 3453
    counts = repo.commit(new).counts
    assert (counts.relabelled, counts.added, counts.attributes_edited) == (186, 0, 0)
    assert round(repo.evaluate(old).metrics["micro_f1"], 4) == 0.9702
    repo.export("out.conll")
    assert Path("out.conll").read_text().rstrip() == new.read_text().rstrip()


def sentences(path, numbers):
    path.write_text("".join(f"Room O\nr{n} B-LOC\n. O\n\n" for n in numbers))
    return path


def order(repo):
    return [int(text.split()[1][1:]) for text in repo.read()["text"]]


@pytest.mark.parametrize("large_rows", [1, 10**6])
def test_corrections_keep_the_order_of_their_file(tmp_path, monkeypatch, large_rows):
    monkeypatch.setattr("lineage.history.commit.plan.planning.LARGE_ROWS", large_rows)
    repo, chance, numbers = lineage.open(tmp_path), random.Random(0), list(range(12))
    repo.commit(sentences(tmp_path / "a.conll", numbers))
    for new in range(100, 150, 10):
        numbers.pop(chance.randrange(len(numbers)))
        at = chance.randrange(len(numbers))
        numbers = [new, *numbers[:at], new + 1, new + 2, *numbers[at:], new + 3]
        repo.commit(sentences(tmp_path / "a.conll", numbers), snapshot=True)
        repo.export(tmp_path / "out.conll")
        assert (tmp_path / "out.conll").read_text() == (tmp_path / "a.conll").read_text()
    assert repo.verify().ok


def test_a_corrected_part_stays_in_place_and_a_new_batch_goes_last(tmp_path):
    repo = lineage.open(tmp_path)
    for numbers in ([0, 1, 2], [3, 4, 5], [0, 1, 2, 6], [7, 1, 8, 9]):
        repo.commit(sentences(tmp_path / "a.conll", numbers))
    assert order(repo) == [0, 1, 2, 6, 3, 4, 5, 7, 8, 9]


def test_a_sentence_without_room_goes_last(tmp_path, monkeypatch):
    monkeypatch.setattr("lineage.history.commit.plan.sentence_order._ROOM", 2)
    repo = lineage.open(tmp_path)
    for numbers in ([0, 1, 2], [0, 3, 1, 4, 5, 2, 6]):
        repo.commit(sentences(tmp_path / "a.conll", numbers))
    assert order(repo) == [0, 3, 1, 2, 6, 4, 5]
