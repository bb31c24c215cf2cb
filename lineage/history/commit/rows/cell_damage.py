"""Tell real edits of a stored cell from accidental changes made by a spreadsheet."""

import re
from collections.abc import Iterator

import polars as pl

from lineage.errors import counted, quoted
from lineage.model.spreadsheets import (
    CELL_LIMIT,
    FORMULA,
    KEPT_DIGITS,
    REVIEW_LIMIT,
    is_error,
    unescaped,
)
from lineage.model.wide import by_column, with_series

# Excel writes a carriage return as _x000D_, and Windows doubles one that is written as text.
LINE_END = r"(?:\r|_x000[Dd]_)*\n|\r|_x000[Dd]_"
# No copy that was cut is shorter, even if half of it was line ends that have shrunk.
SHORTEST_CUT = REVIEW_LIMIT // 2

_MONTHS = (
    *("jan|ene|gen", "feb|fév|fev", "mar|mrz|mär|mrt", "apr|avr|abr", "may|mai|mag|mei|maj"),
    *("jun|juin|giu", "jul|juil|lug", "aug|aoû|ago", "sep|set", "oct|okt|ott|out", "nov"),
    "dec|dez|déc|dic",
)
_MONTH = rf"(?:{'|'.join(_MONTHS)})"
_NAMED_MONTH = rf"{_MONTH}\p{{L}}?\.?"
# As a spreadsheet shows a date that it made of something else.
DATE = (
    rf"(?i)^(?:[0-9]{{1,2}}(?:\. ?|[-/ ]){_NAMED_MONTH}(?:[- ][0-9]{{2,4}})?"
    rf"|{_NAMED_MONTH}[-/ ]?[0-9]{{2}}|[0-9]{{1,2}}月[0-9]{{1,2}}日)$"
)
WHOLE_DATE = (
    r"^(?:[0-9]{4}[-/][0-9]{1,2}[-/][0-9]{1,2}|[0-9]{1,2}[-./][0-9]{1,2}[-./](?:[0-9]{2}){1,2})"
    r"(?: 0?0:00(?::00)?)?$"
)
_NUMBER = r"^[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?$"
# A spreadsheet's CSV keeps as few digits of a fraction.
_SHOWN_DIGITS = 9
_LONGEST_VALUE = 40

_given, _stored = pl.col("given"), pl.col("stored")


def without_damage(given: pl.DataFrame, stored: pl.DataFrame) -> pl.DataFrame:
    """`given`, with the stored cell wherever its own is only a damaged copy of that.

    Both have `id` and the same columns of texts or attributes, and are aligned.
    """
    where = dict(_unequal(given, stored))
    new, old = ([frame[key][where[key]] for key in where] for frame in (given, stored))
    mended = by_column(new, _mended, old)
    return with_series(given, (given[c.name].clone().scatter(where[c.name], c) for c in mended))


def _mended(given: pl.Series, stored: pl.Series) -> pl.Series:
    return stored.zip_with(is_damaged(given, stored), _unescaped_edits(given, stored))


def damage_warnings(given: pl.DataFrame, mended: pl.DataFrame, is_meant: bool) -> Iterator[str]:
    """Tell the user of the cells that `without_damage` did not take from `given`.

    If `is_meant`, they are stored all the same.
    """
    for key, unequal in _unequal(given, mended):
        # CRLF has always compared as LF, and is not worth a word.
        new, old = (f[key][unequal].str.replace_all("\r\n", "\n") for f in (given, mended))
        if len(where := unequal.filter(new != old)):
            id, now, was = (quoted(c[where[0]]) for c in (given["id"], given[key], mended[key]))
            damage = f"a spreadsheet's damage to {counted(len(where), 'cell')} in {quoted(key)}"
            if is_meant:
                yield f"This may be {damage}: in row {id}, {was} is now {now}."
            else:
                yield f"Left out {damage}: row {id} has {was}, not {now}."


def _unequal(one: pl.DataFrame, other: pl.DataFrame) -> Iterator[tuple[str, pl.Series]]:
    """Each column in which the two have different values, and where."""
    for key in one.columns:
        if key != "id" and other[key].count() and (is_unequal := one[key] != other[key]).any():
            yield key, is_unequal.arg_true()


def is_copy(given: pl.DataFrame, stored: pl.DataFrame) -> pl.Series:
    """Whether each line of `given` has the cells of its line in `stored`, whole or damaged."""
    old = [stored[key] for key in given.columns]
    same = by_column(given.get_columns(), lambda a, b: a.eq_missing(b) | is_damaged(a, b), old)
    return pl.select(pl.all_horizontal(same)).to_series()


def is_damaged(given: pl.Series, stored: pl.Series) -> pl.Series:
    """Whether each `given` cell is what a trip through a spreadsheet makes of the `stored` one."""
    pairs = pl.DataFrame({"given": given, "stored": stored})
    new, old = _with_plain_line_ends(_given), _with_plain_line_ends(_stored)
    is_escaped = _stored.str.contains(f"^{FORMULA}") & (new == "'" + old)
    # To some readers, CR before CRLF is a line of its own.
    by_line = _given == _stored.str.replace_all("\r\n?", "\n")
    found = (is_error(_given) & _stored.is_not_null()) | (new == old) | is_escaped | by_line
    damaged = pairs.select(found.fill_null(False)).to_series()
    sizes = given.str.len_bytes(), stored.str.len_bytes()
    is_short = (sizes[0] <= _LONGEST_VALUE) & (sizes[1] <= _LONGEST_VALUE)
    is_long = (sizes[0] >= SHORTEST_CUT) & (sizes[1] >= REVIEW_LIMIT)
    is_date = given.str.contains(DATE) | given.str.contains(WHOLE_DATE)
    for applies, test in ((is_short, _is_retyped), (is_date, _is_made_a_date), (is_long, _is_cut)):
        if len(where := (applies & ~damaged).arg_true()):
            damaged = damaged.scatter(where, test(pairs[where]))
    return damaged


def cut_copies(text: str) -> set[str]:
    """What can be left of a text that is too long for a cell."""
    wholes = {text, re.sub(LINE_END, "\n", text)}
    wholes |= {"'" + each for each in wholes if re.match(FORMULA, each)}
    copies = {each[:limit] for each in wholes for limit in (REVIEW_LIMIT, CELL_LIMIT)}
    for each in wholes:
        units = each[:CELL_LIMIT].encode("utf-16-le")[: 2 * CELL_LIMIT]
        copies |= {units.decode("utf-16-le", half_a_pair) for half_a_pair in ("ignore", "replace")}
    return copies - wholes


def _with_plain_line_ends(cell: pl.Expr) -> pl.Expr:
    return cell.str.replace_all(LINE_END, "\n")


def _unescaped_edits(given: pl.Series, stored: pl.Series) -> pl.Series:
    """Someone who edits a cell of a safe download leaves its apostrophe standing."""
    cell = pl.when(_stored.str.contains(f"^{FORMULA}")).then(unescaped(_given)).otherwise(_given)
    return pl.DataFrame({"given": given, "stored": stored}).select(cell).to_series()


def _is_cut(pairs: pl.DataFrame) -> pl.Series:
    def plain(text: str) -> str:
        return re.sub(LINE_END, "\n", text).rstrip()

    return pl.Series([plain(new) in map(plain, cut_copies(old)) for new, old in pairs.iter_rows()])


def _is_retyped(pairs: pl.DataFrame) -> pl.Series:
    """Whether a spreadsheet took the stored cell for a value, and wrote that in its own way."""
    is_truth = _stored.str.to_uppercase() == _given
    is_truth &= _given.is_in(["TRUE", "FALSE"])
    found = is_truth | _is_same_number() | _is_without_format() | _is_same_clock()
    return pairs.select(found.fill_null(False)).to_series()


def _is_same_number() -> pl.Expr:
    """`007` as `7`, `4.50` as `4.5`, `7` as `7.0`, or rounded. To add zeros back is a repair."""
    given = _given.str.replace(",", ".", literal=True)
    new, old = (cell.cast(pl.Float64, strict=False) for cell in (given, _stored))

    def digits(cell: pl.Expr) -> pl.Expr:
        return cell.str.replace(r"[eE].*", "").str.replace_all(r"\D", "").str.strip_chars("0")

    shown, whole = digits(given).str.len_bytes().cast(pl.Int64), digits(_stored).str.len_bytes()
    is_shortest = given.str.contains(r"^-?(0|[1-9][0-9]*)(\.[0-9]*[1-9]|\.0)?$")
    is_power = given.str.contains(r"^-?[0-9](\.[0-9]+)?[eE][+-][0-9]{2,3}$")
    is_same = (new == old) & (digits(given) == digits(_stored)) & (is_shortest | is_power)
    last_place = 10.0 ** (old.abs().log10().floor() + 1 - shown)
    error, size = (new - old).abs(), old.abs()
    is_near = (shown > 0) & (error <= last_place * 0.501)
    was_rounded = (
        pl.when(is_power)
        .then(is_near & ~size.is_between(1e-4, 1e11, "left"))
        .when(size >= 10.0**KEPT_DIGITS)
        .then((shown <= KEPT_DIGITS) & (error <= size * 10.0 ** (1 - KEPT_DIGITS)))
        .otherwise(is_near & (old % 1 != 0) & (error <= size.clip(1) * 10.0**-_SHOWN_DIGITS))
    )
    # A comma before three digits may part thousands.
    is_number = _stored.str.contains(_NUMBER) & ~_given.str.contains(r"^-?[1-9][0-9]*,[0-9]{3}$")
    return is_number & (is_same | ((shown < whole) & was_rounded))


def _is_without_format() -> pl.Expr:
    """`1,000` as `1000`, and `12%` as `0.12` or `12.00%`."""
    is_grouped = _stored.str.contains(r"^-?[0-9]{1,3}(,[0-9]{3})+$")
    share, percent, was = (
        cell.cast(pl.Float64, strict=False)
        for cell in (_given, *(c.str.extract("^(.*)%$") for c in (_given, _stored)))
    )
    is_share = (pl.coalesce(share * 100, percent) - was).abs() < 10.0**-_SHOWN_DIGITS
    return (is_grouped & (_stored.str.replace_all(",", "") == _given)) | is_share


def _is_same_clock() -> pl.Expr:
    """`9:30` as `09:30:00` or `09:30:00 AM`."""
    new = pl.coalesce(_given.str.to_time(f, strict=False) for f in ("%T", "%I:%M:%S %p"))
    return new == _stored.str.to_time("%H:%M", strict=False)


def _is_made_a_date(pairs: pl.DataFrame) -> pl.Series:
    """`4.5` or `4-5` as `04. May` or `2025-05-04`, and an ISO date in the spreadsheet's order."""

    def numbers(cell: pl.Expr) -> pl.Expr:
        cell = cell.str.replace(r" 0?0:00(:00)?$", "").str.to_lowercase()
        for number, names in enumerate(_MONTHS, 1):
            cell = cell.str.replace(rf"(?:{names})\p{{L}}*", f" {number} ")
        found = cell.str.extract_all("[0-9]+")
        return found.list.eval(pl.element().cast(pl.Int64, strict=False) % 100).list.sort()

    is_pair = _stored.str.contains(rf"(?i)^(?:[0-9]{{1,2}}[-./]|{_MONTH}[a-z]{{0,2}})[0-9]{{1,2}}$")
    is_iso = r"^[0-9]{4}-[0-9]{2}-[0-9]{2}"
    # An ISO date in place of another is an edit, though it only swaps day and month.
    is_reordered = _stored.str.contains(f"{is_iso}$") & (
        ~_given.str.contains(is_iso) | _given.str.starts_with(_stored)
    )
    parts = pairs.select(numbers(_given), numbers(_stored), may_be=is_pair | is_reordered)
    # The spreadsheet adds at most one number: the year, or the first of the month.
    but_one = (_given.list.head(n).list.concat(_given.list.slice(n + 1)) for n in range(4))
    found = pl.col("may_be") & pl.any_horizontal(each == _stored for each in but_one)
    return parts.select(found.fill_null(False)).to_series()
