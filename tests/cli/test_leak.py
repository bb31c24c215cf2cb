from pathlib import Path

import pytest

LEAK = "leak rows.csv --against corpus.csv"


@pytest.fixture(autouse=True)
def files(write):
    write(
        "rows.csv",
        "id,text,label\n007,the parcel came late,neg\n2,[bold]Great\x1b[0m phone,pos\n"
        "3,nothing alike,pos\n4,quite unrelated,pos\n",
    )
    write("corpus.csv", "text,label\nthe parcel came later,pos\n[bold]Great\x1b[0m phone,pos\n")


def test_summary(cli):
    text = cli(LEAK).stdout
    assert "2 of 4 rows (50.0%) of rows.csv match corpus.csv, in 2 pairs." in text
    assert "The search was exhaustive." in text
    assert "[bold]Great\\x1b[0m phone" in text
    assert not Path(".lineage").exists()


def test_json(cli):
    report = cli.json(f"{LEAK} --limit 1")
    assert (report["rows"], report["matched_rows"], report["recall"]) == (4, 2, None)
    assert [pair["id"] for pair in report["pairs"]] == ["007"]
    assert [band["different_label"] for band in report["bands"]] == [0, 0, 1, 0, 0, 0, 0, 0]
    assert cli.json(f"{LEAK} --no-exhaustive")["recall"]["known"] > 100
    assert "95% interval" in cli(f"{LEAK} --no-exhaustive").stdout


def test_pairs_as_csv(cli):
    assert cli(f"{LEAK} --no-contained -o -").stdout.splitlines() == [
        "id,corpus,corpus_id,kind,distance,label,corpus_label",
        f"007,corpus.csv,1,near,{1 / 21},neg,pos",
        "2,corpus.csv,2,exact,0.0,pos,pos",
    ]
    assert len(cli(f"{LEAK} -o - --threshold 0.01").stdout.splitlines()) == 2


def test_none_is_said_plainly(cli, write):
    write("corpus.csv", "text\nzzz\n")
    assert "0 of 4 rows of rows.csv match" in cli(f"{LEAK} --fail-above 0 -o pairs.csv").stdout
    assert Path("pairs.csv").read_text().startswith("id,corpus,corpus_id")


@pytest.mark.parametrize(("percent", "code"), [("50", 0), ("49.9%", 3), ("0", 3), ("nan", 2)])
def test_fail_above(cli, percent, code):
    cli(f"{LEAK} --fail-above {percent} -o report.html", code)
    assert Path("report.html").exists() == (code != 2)


def test_a_version_and_a_corpus_with_its_own_names(cli, write):
    cli("commit rows.csv")
    write("odd.data", "key;words;grade\nk1;Nothing alike;A\n")
    options = "--corpus-format csv --corpus-id key --corpus-text words --corpus-label grade"
    lines = cli(f"leak --at v1 --against odd.data {options} --bring words -o -").stdout
    assert lines.splitlines()[1] == "3,odd.data,k1,normalized,0.0,pos,A,,,,,Nothing alike"


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        ("leak rows.csv", 2, "--against"),
        ("leak --against corpus.csv", 1, "no store"),
        (f"{LEAK} --corpus-text body", 1, "no column 'body'"),
        (f"{LEAK} --bring prompt", 1, "no column 'prompt'"),
        (f"{LEAK} --threshold 30", 2, "below 1"),
        (f"{LEAK} --top-k 3", 2, "--semantic"),
        (f"{LEAK} -o pairs.doc", 2, "format"),
    ],
)
def test_errors(cli, arguments, code, message):
    assert message in cli(arguments, code).stderr
