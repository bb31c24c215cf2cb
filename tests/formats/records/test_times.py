from datetime import UTC, datetime, timedelta

import polars as pl
import pytest

from lineage.formats.records.times import parse_times

NOON = datetime(2025, 3, 14, 12)


@pytest.mark.parametrize(
    "cell",
    [
        *("2025031412", "202503141200", "202503141200.0", "20250314120000", "20250314120000000"),
        *("20250314T120000Z", "20250314T130000+0100", "20250314_1200", "20250314-120000"),
        *("20250314 1200", "20250314 12:00", "20250314T120000.000Z"),
        *(str(int(NOON.replace(tzinfo=UTC).timestamp())) + "000" * n for n in range(4)),
    ],
)
def test_a_time_in_digits(cell):
    assert parse_times(pl.Series([cell])).to_list() == [NOON]


@pytest.mark.parametrize("year", [69, 99, 0, 25, 68])
def test_a_year_of_two_digits_is_the_one_that_python_reads(year):
    cells = pl.Series([f"14 Mar {year:02}", f"3/14/{year:02}"])
    assert set(parse_times(cells)) == {datetime.strptime(cells[0], "%d %b %y")}


@pytest.mark.parametrize("cell", ["250314120000", "140320251200", "202513141200", "123456789"])
def test_digits_are_no_time_from_the_last_century(cell):
    assert parse_times(pl.Series([cell])).to_list() == [None]


@pytest.mark.parametrize("cell", ["2205-03-14", "14 Mar 68", "4000000000", "70000"])
def test_a_vote_from_the_future_is_refused(repo, write, refused, cell):
    path = write("a.csv", f"id,label,annotator,time\n1,x,a,2025-03-14\n2,x,a,{cell}\n")
    message = refused(path)
    assert f"line 3: '{cell}'" in message
    assert "in the future" in message
    assert repo.commit(path, ignore="time").votes == 2


def test_the_time_of_day_in_a_zone_far_east_is_not_the_future(commit):
    now = datetime.now(UTC) + timedelta(hours=14)
    assert commit("id,label,annotator,time", f"1,x,a,{now:%Y-%m-%d %H:%M}").votes == 1
