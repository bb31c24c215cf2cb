"""The times at which labels were given, in the spellings that tools and spreadsheets use."""

from datetime import UTC, datetime, timedelta

import polars as pl

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = (
    "jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    "|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?"
)
# Abbreviations that name several zones, such as CST and IST, are left out.
_ZONE_HOURS = {"z": 0, "utc": 0, "gmt": 0, "pst": -8, "pdt": -7, "mst": -7, "mdt": -6}
_ZONE_HOURS |= {"cdt": -5, "est": -5, "edt": -4, "cet": 1, "cest": 2, "jst": 9}
_CLOCK = (
    r"(?:t|,? +(?:at )?)(?<hour>[0-9]{1,2}):(?<minute>[0-9]{2})"
    r"(?::(?<second>[0-9]{2})(?:[.,](?<fraction>[0-9]{1,9}))?)?\s?(?<half>[ap]m)?"
    rf" ?(?:(?:utc|gmt)?(?<ahead>[+-][0-9]{{2}}):?(?<minutes>[0-9]{{2}})?"
    rf"|(?<zone>{'|'.join(_ZONE_HOURS)}))?"
)
_YEAR = "(?<year>[0-9]{4}|[0-9]{2})"
_DATES = (
    r"^(?<year>[0-9]{4})[-/.年](?<month>[0-9]{1,2})[-/.月](?<day>[0-9]{1,2})日?$",
    r"^(?<year>(?:19|20)[0-9]{2})(?<month>[0-9]{2})(?<day>[0-9]{2})(?:\.0+)?$",
    rf"^(?<day>[0-9]{{1,2}})(?:st|nd|rd|th|\.)?[- ](?<month>{_MONTH})[.,]?[- ]{_YEAR}$",
    rf"^(?<month>{_MONTH})\.? +(?<day>[0-9]{{1,2}})(?:st|nd|rd|th)?,? +{_YEAR}$",
)
_EITHER_WAY = rf"^(?<first>[0-9]{{1,2}})[-/.](?<second>[0-9]{{1,2}})[-/.]{_YEAR}$"
# 202503141200, 20250314T120000Z and the like. The day, the clock, any fraction and the zone.
_COMPACT = (
    r"^((?:19|20)[0-9]{6})[t_ -]?([0-9]{2})([0-9]{2})?(?:([0-9]{2})[.,]?([0-9]{3,9})?)?"
    r"(?:\.0+)?( ?(?:[a-z]+|[+-][0-9:]{2,5}))?$"
)
# As in POSIX, the years 69 to 99 are those of the last century.
_FIRST_OLD_YEAR = 69
_SPREADSHEET_DAYS_TO_1970 = 25_569
_UNIX_2000, _UNIX_2100 = 946_684_800, 4_102_444_800


def parse_times(cells: pl.Series, day_first: bool | None = None) -> pl.Series:
    """Times in UTC, which is assumed where no zone is given.

    What is not a time is null, and so is 03/04/2025 unless `day_first` or another cell settles it.
    """
    times = _iso(cells)
    others = cells.filter(times.is_null()).drop_nulls().unique(maintain_order=True)
    if len(others):
        counted, written = _counted(others), _written(others, day_first)
        # 2025031412 is a date and an hour, for as a count of seconds it has yet to come.
        read = counted.zip_with(counted <= latest_time(), written).fill_null(written)
        read = read.fill_null(counted)
        times = times.fill_null(cells.replace_strict(others, read, default=None))
    # polars holds years that Python cannot.
    return times.set(~times.is_between(datetime.min, datetime.max).fill_null(True), None)


def latest_time() -> datetime:
    """No label can have been given later: now, with room for any zone and a clock that is off."""
    return datetime.now(UTC).replace(tzinfo=None) + timedelta(days=2)


def _iso(cells: pl.Series) -> pl.Series:
    """The spelling of nearly all exports, which needs no pattern to take it apart."""
    cell = (
        pl.col("cell")
        .str.strip_suffix("Z")
        .str.strip_suffix("+00:00")
        .str.replace(" ", "T", literal=True)
    )
    # The parser would take the 14 of 14-03-25 for a year.
    whole = pl.when(cell.str.slice(4, 1) == "-").then(cell)
    time = whole.str.to_datetime("%Y-%m-%dT%H:%M:%S%.f", time_unit="us", strict=False, cache=False)
    return cells.to_frame("cell").select(time).to_series()


def _counted(cells: pl.Series) -> pl.Series:
    """Unix time in seconds down to nanoseconds, and a spreadsheet's days, from 2000 to 2100."""
    number = pl.col("cell").cast(pl.Float64, strict=False)
    seconds = ((number - _SPREADSHEET_DAYS_TO_1970) * 86_400).round()
    microseconds = pl.coalesce(
        pl.when(count.is_between(_UNIX_2000 * unit, _UNIX_2100 * unit)).then(count * (1e6 / unit))
        for count, unit in ((seconds, 1.0), *((number, 10.0**power) for power in (0, 3, 6, 9)))
    )
    time = microseconds.round().cast(pl.Int64).cast(pl.Datetime("us"))
    return cells.to_frame("cell").select(time).to_series()


def _written(cells: pl.Series, day_first: bool | None) -> pl.Series:
    text = cells.str.to_lowercase().str.replace(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*,? +", "")
    text = _with_a_plain_clock(text)
    dates = text.str.replace(_CLOCK, "")
    parts = _either_way(dates, day_first)
    for pattern in _DATES:
        found = dates.str.extract_groups(pattern).struct.unnest()
        parts = parts.select(pl.col(name).fill_null(found[name]) for name in parts.columns)
    parts = parts.hstack(text.str.extract_groups(_CLOCK).struct.unnest())

    def number(name: str) -> pl.Expr:
        return pl.col(name).cast(pl.Int64).fill_null(0)

    year, half = pl.col("year"), pl.col("half")
    month = pl.col("month").str.head(3).replace(_MONTHS, [str(n) for n in range(1, 13)])
    century = pl.when(number("year") < _FIRST_OLD_YEAR).then(pl.lit("20")).otherwise(pl.lit("19"))
    hour = pl.when(half.is_null() | (number("hour") > 12)).then(number("hour"))
    local = pl.format(
        "{}-{}-{} {}:{}:{}.{}",
        pl.when(year.str.len_bytes() == 2).then(century + year).otherwise(year),
        month,
        pl.col("day"),
        hour.otherwise(number("hour") % 12 + 12 * (half == "pm").cast(pl.Int64)),
        number("minute"),
        number("second"),
        pl.col("fraction").fill_null("0"),
    ).str.to_datetime("%Y-%m-%d %H:%M:%S%.f", time_unit="us", strict=False)
    sign = pl.when(pl.col("ahead").str.starts_with("-")).then(-1).otherwise(1)
    named = pl.col("zone").replace_strict(_ZONE_HOURS, default=0, return_dtype=pl.Int64)
    ahead = pl.duration(hours=number("ahead") + named, minutes=sign * number("minutes"))
    return parts.select(local - ahead).to_series()


def _with_a_plain_clock(text: pl.Series) -> pl.Series:
    """`202503141200` as `20250314 12:00:00.00`."""
    parts = text.str.extract_groups(_COMPACT).struct.unnest()
    day, hour, *rest, zone = (pl.col(name) for name in parts.columns)
    clock = (part.fill_null("00") for part in rest)
    plain = pl.format("{} {}:{}:{}.{}{}", day, hour, *clock, zone.fill_null(""))
    return parts.select(plain).to_series().fill_null(text)


def _either_way(dates: pl.Series, day_first: bool | None) -> pl.DataFrame:
    """Dates such as 03/04/2025, in the one order that the whole column allows."""
    parts = dates.str.extract_groups(_EITHER_WAY).struct.unnest()
    first, second = parts["first"].cast(pl.Int64), parts["second"].cast(pl.Int64)
    if day_first is None:
        day_first = (first > 12).any()
        if not day_first and not (second > 12).any():
            parts = parts.with_columns(pl.when(first == second).then("year").alias("year"))
    day, month = ("first", "second") if day_first else ("second", "first")
    return parts.select("year", month=month, day=day)
