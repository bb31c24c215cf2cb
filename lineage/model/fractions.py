"""Decide whether numeric labels are measurements, or classes such as stars and codes."""

from typing import Literal

import polars as pl

from lineage.model import numbers

Reading = Literal["numbers", "classes", "either"]

# A scale has at most this many steps between its whole and half numbers.
_QUARTERS, _STEPS_WITHIN_ONE, _STEPS = 2, 4, 15
_HALF_STEPS = 50
_COMPUTED_PLACES = 4
_WORDS_FOR_NO_ANSWER = 2
# Diagnoses and library shelves are numbered like 401.9, over hundreds of headings.
_CATALOGUED = r"^([0-9]{3}|[A-Z][0-9]{2,3})(\.[0-9]{1,3})?$"
_CATALOGUED_SHARE, _HEADINGS = 0.8, 100


def reading_of(cells: pl.Series, rows: int) -> Reading:
    """What these distinct cells are, which stand in `rows` rows."""
    cells = numbers.with_decimal_point(cells)
    values = cells.cast(pl.Float64, strict=False)
    is_number = values.is_finite().fill_null(False)
    words = cells.filter(~is_number)
    if len(words) > _WORDS_FOR_NO_ANSWER or words.str.contains("[0-9]").any():
        return "classes"
    cells, values = cells.filter(is_number), values.filter(is_number)
    fractions = values.filter(values % 1 != 0).unique()
    fine = int((fractions * 2 % 1 != 0).sum())
    if fractions.is_empty() or are_codes(cells):
        return "classes"
    is_computed = cells.str.contains(rf"\.[0-9]{{{_COMPUTED_PLACES - 1},}}[1-9]").any()
    # Where no label repeats, nothing speaks for a scale but quarters.
    steps = _STEPS_WITHIN_ONE if len(cells) < rows else _QUARTERS
    if (is_computed and fine > 1) or ((values.abs() <= 1).all() and fine > steps):
        return "numbers"
    rarely_repeat = len(cells) > rows / 2
    if not (fine > _STEPS or len(fractions) > _HALF_STEPS or (rarely_repeat and fine > _STEPS / 2)):
        return "classes"
    # Measures that repeat lie side by side. Codes, such as those of diagnoses, lie far apart.
    gaps = values.unique().sort().diff().drop_nulls()
    are_scattered = (values >= 1).all() and (gaps > 1).sum() > len(gaps) / 3
    return "either" if (are_scattered and not rarely_repeat) or are_catalogued(cells) else "numbers"


def are_catalogued(cells: pl.Series) -> bool:
    """Whether these distinct cells have the form of codes such as 401.9 and V58.69."""
    codes = cells.filter(cells.str.contains(_CATALOGUED))
    if len(codes) < _CATALOGUED_SHARE * len(cells) or not codes.str.contains(r"\.").any():
        return False
    headings = codes.str.head(3).cast(pl.Int32, strict=False).sort()
    return bool(codes.str.contains("^[0A-Z]").any() or headings[-1] - headings[0] > _HEADINGS)


def are_codes(cells: pl.Series) -> bool:
    """Whether these distinct cells are written as no measured numbers are."""
    if cells.str.contains(r"^0[0-9]").any():
        return True
    # No program prints 250.00 beside 401.9.
    is_uneven = cells.str.contains(r"\.[0-9]+0$").any() and cells.str.contains(r"\.[0-9]$").any()
    if is_uneven and are_catalogued(cells):
        return True
    # An outline counts from 1 under each heading: 1.1, 1.2, 2.1.
    parts = cells.str.extract_groups(r"^([1-9][0-9]{0,3})\.([1-9][0-9]?)$").struct.unnest()
    outline = parts.drop_nulls().cast(pl.Int32)
    if outline.height < cells.str.contains(".", literal=True).sum():
        return False
    heading, item = pl.col("1"), pl.col("2")
    follows = (item - item.shift(fill_value=0).over(heading)) == 1
    counted = int(outline.sort(heading, item).select(follows.sum()).item())
    has_wholes = outline.height < len(cells)
    return counted >= 0.7 * outline.height and not has_wholes
