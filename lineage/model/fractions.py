"""Telling measured numbers from the stars, half stars and codes that are classes."""

from typing import Literal

import polars as pl

from lineage.model import numbers

Reading = Literal["numbers", "classes", "either"]

# A scale has at most this many steps between its whole and half numbers.
_STEPS_WITHIN_ONE, _STEPS = 4, 15
_HALF_STEPS = 50
_COMPUTED_PLACES = 4
_WORDS_FOR_NO_ANSWER = 2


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
    if fractions.is_empty() or _are_codes(cells):
        return "classes"
    is_computed = cells.str.contains(rf"\.[0-9]{{{_COMPUTED_PLACES - 1},}}[1-9]").any()
    if (is_computed and fine > 1) or ((values.abs() <= 1).all() and fine > _STEPS_WITHIN_ONE):
        return "numbers"
    rarely_repeat = len(cells) > rows / 2
    if not (fine > _STEPS or len(fractions) > _HALF_STEPS or (rarely_repeat and fine > _STEPS / 2)):
        return "classes"
    # Measures that repeat lie side by side. Codes, such as those of diagnoses, lie far apart.
    gaps = values.unique().sort().diff().drop_nulls()
    are_scattered = (values >= 1).all() and (gaps > 1).sum() > len(gaps) / 3
    return "either" if are_scattered and not rarely_repeat else "numbers"


def _are_codes(cells: pl.Series) -> bool:
    if cells.str.contains(r"^0[0-9]").any():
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
