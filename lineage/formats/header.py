"""Finding the header of a table that people may have put a title above."""

from collections.abc import Sequence

from lineage.errors import counted, quoted
from lineage.formats import usual_names
from lineage.formats.options import ReadOptions, column_options
from lineage.model.columns import column_key

SEARCHED_ROWS = 20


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
