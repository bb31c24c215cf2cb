import polars as pl
import pytest


@pytest.fixture(autouse=True)
def sorted_file(write):
    lines = (f"{n * 37 % 61},some text,{'a' if n < 30 else 'b'},{n % 3}\n" for n in range(60))
    write("rows.csv", "id,text,label,fold\n" + "".join(lines))


def test_a_file_needs_no_store(cli, tmp_path):
    printed = cli("shortcuts rows.csv -o found.csv").stdout
    assert "rows.csv, 60 labelled rows: 1 shortcut (file order)" in printed
    assert "undefined: it is the same in every row" in printed
    assert pl.read_csv("found.csv").filter("shortcut")["feature"].to_list() == ["file order"]
    assert not (tmp_path / ".lineage").exists()


def test_json_of_a_version(cli):
    cli("commit rows.csv")
    report = cli.json('shortcuts --at v1 --where "fold > 0"')
    assert (report["version"], report["rows"], report["baseline_accuracy"]) == ("v1", 40, 0.5)
    assert report["predictors"][0]["feature"] == "file order"


def test_undefined_is_no_clean_bill(cli):
    arguments = "shortcuts rows.csv --where \"label = 'a'\""
    assert "undefined, because every row has the same label" in cli(arguments).stdout
    assert cli.json(arguments)["predictors"] == []


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("rows.csv --ignore label", "has no labels"),
        ("rows.csv --where nonsense", "nonsense"),
        ("gone.csv", "there is no file"),
        ("", "there is no store"),
    ],
)
def test_errors(cli, arguments, message):
    assert message in cli(f"shortcuts {arguments}", code=1).stderr
