"""Finding a table's header, which may have a title above it or be missing."""

import re
from collections.abc import Sequence

from lineage.errors import InputError, advice, counted, passing, quoted
from lineage.formats.options import ReadOptions, column_options
from lineage.formats.tables import usual_names
from lineage.formats.tables.prose import is_prose, is_sentence
from lineage.formats.tables.table import keyed
from lineage.model.columns import column_key

SEARCHED_ROWS = 20
# How many rows a first row is compared with, to tell whether it is one of them.
COMPARED_ROWS = 500
_FEW_ROWS, _SHOWN_CELLS = 30, 12

_ID = re.compile(r"[\w|-]*[0-9][\w|-]*")
_NUMBER = re.compile(r"[0-9a-f-]{12,}|-?[0-9]+(?:[.,][0-9]+)?")

Rows = Sequence[Sequence[str]]


def expected_names(options: ReadOptions) -> frozenset[str]:
    return usual_names.ALL | {column_key(name) for name in column_options(options)}


def familiarity(row: Sequence[str], expected: frozenset[str]) -> int:
    """How many of the cells are column names that would be understood."""
    return len(expected.intersection(column_key(cell) for cell in row if len(cell) < 200))


def header_index(rows: Sequence[Sequence[str]], expected: frozenset[str]) -> int:
    """Which of a table's first rows, none of them empty, names the columns."""
    known = [familiarity(row, expected) for row in rows]
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    if known[0] >= 2 or column_key(rows[0][0]) == "id":
        return 0
    if "text" in map(column_key, rows[0]) and (filled[0] == max(filled) or len(rows[0]) == 1):
        return 0
    for index in range(1, len(rows)):
        is_wider = filled[index] > max(filled[:index])
        if known[index] > max(1, *known[:index]) and (is_wider or known[index] == filled[index]):
            return index
    # Titles of one cell each, above names that are unusual.
    first_wide = next((index for index, cells in enumerate(filled) if cells > 1), 0)
    is_titled = len(rows[first_wide]) > 2 or known[first_wide] > 0
    only_index_unnamed = not rows[0][0].strip() and len(rows[0]) == 2
    return first_wide if is_titled and not any(known[:first_wide]) and not only_index_unnamed else 0


def title_notes(name: str, rows: Sequence[Sequence[str]]) -> tuple[str, ...]:
    if not rows:
        return ()
    title = next(cell for cell in [*rows[0], "?"] if cell.strip())
    return (f"Skipped {counted(len(rows), 'line')} above the header of {name}: {quoted(title)}.",)


def columns_of(name: str, rows: Rows, options: ReadOptions) -> dict[str, str]:
    """`Table.columns`, from a table's first rows, which begin with its header if it has one.

    Without a header the columns have no names, and their keys are their numbers.
    """
    if options.get("header") is False:
        if len(names := _usual_names(rows)) > 1:
            raise InputError(
                f"{name} has a header, with {quoted(names[0])} and {quoted(names[1])}",
                advice("Read it without {--no-header}, apart from the files that have none."),
            )
        return dict.fromkeys(keyed([str(n) for n in range(1, len(rows[0]) + 1)], name), "")
    if options.get("header") is None and lacks_header(rows, options):
        first = next(filter(str.strip, rows[0]))
        raise InputError(
            f"{name} has no header: its first row, which begins with {quoted(first)}, "
            "is like the rows below it",
            advice(
                "Put a row of names above it.",
                "Or pass {--no-header}, and name columns by number, {how}.",
                "If that row does name the columns, pass {--header}.",
                how=numbered_options(rows),
            ),
        )
    return keyed(rows[0], name)


def lacks_header(rows: Rows, options: ReadOptions) -> bool:
    """Whether some cell of the first row is plainly a value, and none is plainly a name."""
    first = [cell.strip() for cell in rows[0]]
    # pandas numbers the columns that have no names. Above whole numbers, that proves nothing.
    is_numbered = [cell for cell in first if cell] == [str(n) for n in range(sum(map(bool, first)))]
    is_numbered &= not all(cell.strip().isdigit() for row in rows for cell in row)
    if is_numbered or _usual_names(rows):
        return False
    below = _columns([rows[0], *(row for row in rows[1:] if list(row) != list(rows[0]))])
    verdicts = {
        _is_value(cell, column[1:]) for cell, column in zip(first, below, strict=True) if cell
    }
    named = {column_key(name) for name in column_options(options)}
    # Where no label has stood twice yet, a phrase that an option names may well be a text.
    is_too_soon = all(len(set(column)) * 4 > len(column) for column in below)
    if is_too_soon and any(column_key(c[0]) in named and _is_phrase(c) for c in below):
        verdicts.add(True)
    return True in verdicts and False not in verdicts


def numbered_options(rows: Rows) -> str:
    """Advice for a table without a header: its options if the cells settle them, else a row."""
    columns = {n: list(filter(None, cells)) for n, cells in enumerate(_columns(rows), 1)}
    roles = {n: _plain_role(n, cells) for n, cells in columns.items() if cells}
    found = list(roles.values())
    # A few distinct numbers beside a text may as well be its labels.
    is_short = "id" in found and "label" not in found and len(rows) <= _FEW_ROWS
    is_whole = "text" in found or "id" in found
    if is_whole and not is_short and None not in found and len(set(found)) == len(found):
        in_order = sorted(
            roles.items(), key=lambda each: ["id", "text", "label", None].index(each[1])
        )
        return advice("as in {each}", each=passing((f"--{role}", str(n)) for n, role in in_order))
    cells = (f"{n} is {quoted(cell)}" for n, cell in enumerate(rows[0][:_SHOWN_CELLS], 1))
    return advice(
        "with {--id}, {--text} or {--label}.", "In the first row, {cells}", cells=", ".join(cells)
    )


def _plain_role(number: int, cells: Sequence[str]) -> str | None:
    distinct = len(set(cells))
    if distinct < 0.9 * len(cells):
        return None if is_prose(cells) else "label"
    if is_prose(cells) or sum(" " in cell for cell in cells) * 2 > len(cells):
        return "text"
    is_id = number == 1 and distinct == len(cells) and all(map(_ID.fullmatch, cells))
    return "id" if is_id else None


def _columns(rows: Rows) -> list[list[str]]:
    width = len(rows[0])
    return [[row[n].strip() for row in rows if len(row) >= width] for n in range(width)]


def _usual_names(rows: Rows) -> list[str]:
    """Those in the first row. One that stands again below is a value: `question`, `text 1`."""
    others = [row for row in rows[1:] if list(row) != list(rows[0])]
    return [
        column[0]
        for column in _columns([rows[0], *others])
        if column_key(column[0]) in usual_names.ALL
        and (column[0] not in column[1:] or column_key(column[0]) in ("id", "text", "label"))
        and not (_NUMBER.search(column[0]) and _shape(column[0]) in map(_shape, column[1:]))
    ]


def _is_value(cell: str, column: Sequence[str]) -> bool | None:
    """Whether a column's first cell is one of its values or its name, if that can be told."""
    below = [each for each in column if each]
    if cell in below:
        return True
    if not below:
        return True if is_sentence(cell) and not cell.endswith("?") else None
    shapes = {_shape(each) for each in below}
    if all(_NUMBER.search(each) for each in below) and not is_prose(below):
        if _shape(cell) in shapes:
            return True
        if len(shapes) <= 2 and not (_NUMBER.search(cell) or is_sentence(cell)):
            return False if len(below) > 1 or shapes == {"0"} else None
    if is_sentence(cell):
        # Above short answers, it is a survey's question.
        return True if is_prose(below) else False if cell.endswith("?") else None
    return None


def _is_phrase(column: Sequence[str]) -> bool:
    """Whether the first cell has several words, as do those below, and none that names use."""
    words = usual_names.words_of(column[0].lower())
    is_like_name = column[0].istitle() or words & usual_names.ALL
    return len(column) > 1 and all(" " in cell for cell in column[:3]) and not is_like_name


def _shape(cell: str) -> str:
    """Equal for `q7` and `q12`, for any two numbers, and for any two long codes."""
    return _NUMBER.sub("0", cell)
