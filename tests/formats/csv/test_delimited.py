import csv
import gzip
import io
import random
import subprocess
import sys

import polars as pl
import pyarrow
import pytest

import lineage
from lineage.formats.csv import dialect
from lineage.formats.csv import reader as delimited
from lineage.formats.csv import regular as regular_csv
from lineage.formats.readers import open_table
from lineage.formats.tables import table

CLEAN = 'id,text,label\n007,"Good, ""really""",pos\n8,NA,neg\n'
ROWS = [("007", 'Good, "really"', "pos"), ("8", "NA", "neg")]


@pytest.fixture(scope="module")
def clean_hash(tmp_path_factory):
    table = pl.DataFrame(ROWS, ["id", "text", "label"], orient="row")
    return lineage.open(tmp_path_factory.mktemp("clean")).hash(table).dataset_hash


@pytest.fixture(params=["exact", "fast"])
def either_reader(request, monkeypatch):
    if request.param == "fast":
        monkeypatch.setattr(delimited, "FAST_FROM_BYTES", 0)
        monkeypatch.setattr(regular_csv, "BLOCK_BYTES", 200)


@pytest.mark.usefixtures("either_reader")
class TestBothReaders:
    @pytest.mark.parametrize(
        "content",
        [
            CLEAN,
            "\ufeff" + CLEAN,
            CLEAN.replace("\n", "\r\n"),
            CLEAN.replace("\n", "\r"),
            CLEAN.replace("\n", "\r\n", 1).rstrip(),
            CLEAN.replace("pos\n", "pos\n\n  \n,,\n") + ",,\n\n",
            CLEAN.replace("\n", ",,\n"),
            CLEAN.replace("label\n", "label,\n"),
            'ID ; Text ; LABEL\n007; "Good, ""really"""; pos\n8; NA; neg\n',
            'sep=|\nid|text|label\n007|"Good, ""really"""|pos\n8|NA|neg\n',
            'id\ttext\tlabel\n007\t"Good, ""really"""\tpos\n8\tNA\tneg\n',
            'id\ttext\tlabel\n007\tGood, "really"\tpos\n8\tNA\tneg\n',
            "Round 2, March\n\n" + CLEAN,
            "Labels,,\n,,\n" + CLEAN,
            'Exported by;rina\nRows: "2\n' + CLEAN,
            "Item,,Answer\n" + CLEAN,
            ',id,text,label\n0,007,"Good, ""really""",pos\n1,8,NA,neg\n',
        ],
    )
    def test_files_as_people_save_them(self, repo, write, content, clean_hash):
        assert repo.hash(write("a.csv", content)).dataset_hash == clean_hash

    def test_cells_stay_as_typed(self, cells):
        typed = [
            "yes",
            "no",
            "007",
            "NA",
            "None",
            "1.0",
            "1e5",
            "9007199254740993123",
            "'tis",
            " x ",
        ]
        lines = [f"{n},{n}" for n in range(300)] + [f"{cell},{cell}" for cell in typed]
        read = cells("a.csv", "id,text\n" + "\n".join(lines))
        assert read[300:] == [(302 + n, cell, cell) for n, cell in enumerate(typed)]

    @pytest.mark.parametrize(
        ("tail", "message"),
        [
            ("x,short\n", "line 52: 2 cells where the header has 3"),
            ("x,too,many,cells\n", "line 52: 4 cells where the header has 3"),
            ('x,"never closed,pos\ny,b,neg\n', "line 52: a quote is never closed"),
            ('x,a,"cut of', "line 52: a quote is never closed; the file may be cut off"),
            ('x,"a"b,pos\n', "line 52: a quoted cell is not closed, or goes on"),
            ("x,caf\udce9,pos\n", "line 52: the text is not UTF-8"),
            ("id,text,label\n", "line 52: the header stands here again"),
            (",no id,pos\n", "line 52: the id is empty"),
        ],
    )
    def test_a_broken_file_names_its_line(self, write, refused, tail, message):
        content = "id,text,label\n" + "".join(f"r{n},text,pos\n" for n in range(50)) + tail
        assert f"a.csv, {message}" in refused(
            write("a.csv", content.encode(errors="surrogateescape"))
        )


def random_csv(rng):
    """Mostly regular records, among which anything may go wrong."""
    width, noise = rng.randint(1, 4), rng.choice([0, 0, 0.02, 0.2])
    pieces = ["a", "bc", " ", "é", "語", ",", '"', "\n", "\r\n", "x", "^", "\ufeff", "\0", "#"]
    ending = rng.choice(["\n", "\r\n"])
    lines = [",".join(f"c{n}" for n in range(width)) + ending]
    for _ in range(rng.randint(0, 40)):
        row = ["".join(rng.choices(pieces, k=rng.randint(0, 4))) for _ in range(width)]
        line = io.StringIO()
        quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
        csv.writer(line, lineterminator=ending, quoting=quoting).writerow(row)
        text = line.getvalue()
        if rng.random() < noise:
            at = rng.randrange(len(text))
            text = (
                text[:at] + rng.choice(['"', ",", "\r", "\n", ""]) + text[at + rng.randint(0, 1) :]
            )
        lines.append(text)
    return "".join(lines).removesuffix(rng.choice(["", ending])), width


def strictly_read(content, width):
    """The records as Python's strict reader gives them, or the line at which they go wrong."""
    reader, rows, line = csv.reader(io.StringIO(content, newline=""), strict=True), [], 1
    try:
        for row in reader:
            if "".join(row).strip():
                if len(row) < width or "".join(row[width:]).strip():
                    return line
                rows.append((line, *(cell or None for cell in row[:width])))
            line = reader.line_num + 1
    except csv.Error:
        return line
    return rows[1:]


def test_the_fast_reader_agrees_with_strict_csv(cells, monkeypatch):
    monkeypatch.setattr(delimited, "FAST_FROM_BYTES", 0)
    parse, taken = regular_csv._parsed, []
    monkeypatch.setattr(regular_csv, "_parsed", lambda *a: taken.append(parse(*a)) or taken[-1])
    for seed in range(250):
        rng = random.Random(seed)
        monkeypatch.setattr(regular_csv, "BLOCK_BYTES", rng.choice([40, 150, 5000]))
        content, width = random_csv(rng)
        expected = strictly_read(content, width)
        if isinstance(expected, int):
            with pytest.raises(lineage.InputError, match=f"line {expected}:"):
                cells("a.csv", content, id="c0", delimiter=",")
        else:
            assert cells("a.csv", content, id="c0", delimiter=",") == expected, seed
    refused = sum(each is None for each in taken)
    assert refused > 30 < (len(taken) - refused) / 3


def test_unquoted_tsv_keeps_every_quote_mark(cells):
    texts = ['"We are open, she said.', 'a 5" nail', '"Hi" she said.', 'That is all," he wrote.']
    content = "id\ttext\n" + "".join(f"{n}\t{text}\n" for n, text in enumerate(texts))
    assert [row[2] for row in cells("a.tsv", content)] == texts


def test_quotes_that_may_be_text_are_asked_about(cells, write, refused):
    content = 'id\ttext\n1\t"Hello"\n'
    assert "line 2" in (message := refused(write("a.tsv", content)))
    assert "--no-quotes" in message
    assert cells("a.tsv", content, quotes=False) == [(2, "1", '"Hello"')]
    assert cells("a.tsv", content, quotes=True) == [(2, "1", "Hello")]


def test_a_row_of_usual_words_is_not_the_header(cells):
    assert cells("a.csv", "nr,sentence,kind\n1,text,something\n2,question,other\n")[0][0] == 2
    assert cells("a.csv", "id,a,b\ntext,label,reason\n") == [(2, "text", "label", "reason")]


def test_a_skipped_title_is_reported(repo, write):
    result = repo.commit(write("a.csv", "পর্ব ২\n\nক্রম,লেখা,মত\n1,ভালো,pos\n"), text="লেখা")
    assert result.rows == 1
    assert "Skipped 1 line above the header" in result.notes[0]


@pytest.mark.parametrize("content", ["", "\n \n", "\ufeff", ",,\n"])
@pytest.mark.parametrize("name", ["a.csv", "a.tsv"])
def test_empty_files(write, refused, name, content):
    assert f"{name} is empty" in refused(write(name, content))


def test_other_encodings_need_their_name(repo, write, refused):
    for encoding in ("cp1252", "utf-16"):
        path = write("a.csv", "id,text\n1,café\n".encode(encoding))
        assert "--encoding" in refused(path)
        repo.commit(path, encoding=encoding)
        assert repo.read().rows() == [("1", "café")]


def test_paths_are_not_patterns(repo, write):
    write("label=x/g1.csv", "id,text,label\n1,wrong,neg\n")
    repo.commit(write("label=x/g[1].csv", CLEAN))
    assert repo.read().rows() == ROWS


def test_compressed_files_and_standard_input(repo, cli, write, refused):
    expected = repo.commit(write("a.csv", CLEAN)).dataset_hash
    packed = gzip.compress(CLEAN.encode())
    zstd = pyarrow.compress(CLEAN.encode(), "zstd", asbytes=True)
    assert repo.hash(write("a.csv.gz", packed)).dataset_hash == expected
    assert repo.hash(write("a.csv.zst", zstd)).dataset_hash == expected
    jsonl = cli("export --format jsonl").stdout
    for piped in (CLEAN, packed, jsonl, cli("export --format parquet").stdout_bytes):
        assert expected in cli("hash -", input=piped).stdout
    assert "cut.csv.gz cannot be read" in refused(write("cut.csv.gz", packed[:-12]))
    assert "cut.csv.zst cannot be read" in refused(write("cut.csv.zst", zstd[:-5]))


def test_a_cell_of_ten_megabytes(repo, write):
    text = 'a "long", long\ntext ' * 500_000
    repo.commit(write("a.csv", 'id,text\n1,"' + text.replace('"', '""') + '"\n2,b\n'))
    assert repo.read()["text"].to_list() == [text, "b"]


def test_limits(write, refused, monkeypatch):
    header = ",".join(f"c{n}" for n in range(table.MAX_COLUMNS))
    assert "more than 10,000 columns" in refused(write("a.csv", f"id,{header}\n"))
    for module in (table, dialect):
        monkeypatch.setattr(module, "MAX_CELL_CHARACTERS", 1000)
    long = "x" * 2000
    assert "line 2: a cell is longer" in refused(write("a.csv", f"id,text\n1,{long}\n"))
    assert "line 1: a cell is longer" in refused(write("a.jsonl", f'{{"text": "{long}"}}'))


def test_long_records_come_in_small_batches(write, monkeypatch):
    monkeypatch.setattr(table, "BATCH_CHARACTERS", 1000)
    for name, head, line in (("a.csv", "text\n", "{}\n"), ("a.jsonl", "", '{{"text": "{}"}}\n')):
        opened, _ = open_table(write(name, head + line.format("x" * 500) * 6), {})
        assert [batch.height for batch in opened.batches()] == [2, 2, 2]


def test_a_small_file_needs_no_heavy_import(write):
    script = (
        "import lineage, sys\n"
        "for _ in range(2): lineage.open('.').commit('a.csv', confirm=True)\n"
        "print([name for name in ('numpy', 'pyarrow', 'duckdb') if name in sys.modules])"
    )
    write("a.csv", CLEAN)
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"


def test_a_header_longer_than_a_block_is_no_row(cells, monkeypatch):
    monkeypatch.setattr("lineage.formats.csv.reader.FAST_FROM_BYTES", 0)
    monkeypatch.setattr("lineage.formats.csv.regular.BLOCK_BYTES", 8)
    assert cells("a.csv", "a_long_name\nx\n") == [(2, "x")]


@pytest.mark.parametrize("start", ["xک", "x^", "x\x01", "\ufeff"])
def test_a_row_that_begins_like_a_packed_file_is_a_row(cells, monkeypatch, start):
    monkeypatch.setattr(delimited, "FAST_FROM_BYTES", 0)
    assert cells("a.csv", f"text,label\n{start},pos\n") == [(2, start, "pos")]
