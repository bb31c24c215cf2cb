"""Detect lists that are not sets of labels: rankings, one-hot vectors and token tags."""

import re
from collections import Counter
from itertools import chain, combinations

import polars as pl

from lineage.model.label_cells import names_in
from lineage.model.labels import BadLabelError
from lineage.model.rankings import places_in

_SAMPLED_LISTS = 5000
_TAG = re.compile(r"O|[BIELSU]-.+")
# Fewer rows than this may all have the same two labels by chance.
_ROWS_OF_ONE_PAIR = 8


def first_sequence(
    cells: pl.Series, rows: int | None = None, is_named_rank: bool = False
) -> str | None:
    """One of these distinct lists, if their order or repeats seem to matter.

    They stand in `rows` rows. `is_named_rank` if their column's name speaks of ranks.
    """
    sample = cells.sort().gather_every(len(cells) // _SAMPLED_LISTS + 1)
    lists = {cell: [str(name).strip() for name in names_in(cell) or [cell]] for cell in sample}
    lists = {cell: names for cell, names in lists.items() if not cell.startswith("[]")}
    altered = [cell for cell, names in lists.items() if names != sorted(set(names))]
    if not altered:
        return None
    is_whole = len(lists) == len(sample)
    given = list(lists.values())
    is_ranking = is_named_rank or (is_whole and _are_rankings(given, rows or len(cells)))
    return altered[0] if is_ranking or _are_tags(given) else None


def are_rankings(cells: pl.Series, rows: int, is_named_rank: bool) -> bool:
    """Whether these distinct cells, lists or `b > a > c`, put the same items in different orders.

    A path such as `Phones > Android` never comes the other way round.
    """
    sample = cells.sort().gather_every(len(cells) // _SAMPLED_LISTS + 1)
    is_typed = ~sample.str.starts_with("[")
    if (is_typed & ~sample.str.contains(">")).sum() * 2 > len(sample):
        return False
    try:
        lists = [list(chain(*places_in(cell))) for cell in sample]
    except BadLabelError:
        return False  # no ranking can hold it, and a class or a set can
    if _are_tags(lists):
        return False
    if is_named_rank:
        return any(len(names) > 1 for names in lists)
    if not is_typed.all():
        return "[]" not in cells and _are_rankings(lists, rows)
    if max(map(len, lists)) < 3:
        return False  # `A>B` beside `B>A` are two classes, as are `en>de` and `de>en`
    pairs = {pair for names in lists for pair in combinations(names, 2)}
    return sum(pair[::-1] in pairs for pair in pairs) * 2 >= len(pairs) > 0


def _are_tags(lists: list[list[str]]) -> bool:
    members = {name for names in lists for name in names}
    lengths = {len(names) for names in lists}
    if members <= {"0", "1", "0.0", "1.0"} and len(lengths) == 1:
        return True
    is_scheme = all(map(_TAG.fullmatch, members)) and any(name[:2] == "B-" for name in members)
    repeats = [surplus for names in lists if (surplus := len(names) - len(set(names)))]
    if is_scheme or not repeats:
        return is_scheme
    # One member typed twice is only a typo.
    are_common = len(repeats) >= len(lists) / 5 and (
        max(repeats) > 1 or len(repeats) > max(1, len(lists) / 2)
    )
    return are_common or any(names.count("O") > 1 or names.count("0") > 2 for names in lists)


def _are_rankings(lists: list[list[str]], rows: int) -> bool:
    """A ranking orders the same items in every row. Lists that choose among more are sets."""
    orders = Counter(frozenset(names) for names in {tuple(names) for names in lists})
    members, most = orders.most_common(1)[0]
    if most < 2 or not all(others <= members for others in orders):
        return False
    if len(orders) == 1:
        return len(members) > 2 or rows >= _ROWS_OF_ONE_PAIR
    # Some rankings are left unfinished.
    return len(members) > 2 and most > 2 and most >= 0.6 * orders.total()
