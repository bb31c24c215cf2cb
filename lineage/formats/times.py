"""The times at which labels were given."""

import polars as pl

_ISO = (
    r"^(?<day>[0-9]{4}-[0-9]{2}-[0-9]{2})"
    r"(?:[T ](?<minute>[0-9]{2}:[0-9]{2})(?<second>:[0-9]{2}(?:\.[0-9]{1,9})?)?"
    r" ?(?:Z|UTC|(?<hours>[+-][0-9]{2}):?(?<minutes>[0-9]{2})?)?)?$"
)


def parse_times(cells: pl.Series) -> pl.Series:
    """ISO 8601 or Unix times, in UTC, which is assumed where no zone is given. Others are null."""
    cell = pl.col("cell").str.strip_chars()
    part = pl.col("parts").struct.field
    iso = pl.concat_str(
        part("day"),
        pl.lit("T"),
        part("minute").fill_null("00:00"),
        part("second").fill_null(":00"),
        part("hours").fill_null("+00"),
        part("minutes").fill_null("00"),
    ).str.to_datetime("%Y-%m-%dT%H:%M:%S%.f%z", time_unit="us", strict=False)
    number = cell.cast(pl.Float64, strict=False)
    microseconds = (
        pl.when(cell.str.contains(r"^[0-9]{9,10}(\.[0-9]+)?$"))
        .then(number * 1e6)
        .when(cell.str.contains(r"^[0-9]{12,13}$"))
        .then(number * 1e3)
    )
    unix = microseconds.round().cast(pl.Int64).cast(pl.Datetime("us"))
    frame = cells.to_frame("cell").with_columns(parts=cell.str.extract_groups(_ISO))
    return frame.select(pl.coalesce(iso.dt.replace_time_zone(None), unix)).to_series()
