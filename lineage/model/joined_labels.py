"""Telling several labels in one cell (`a|b`) from one whose name has a mark (`Travel, leisure`)."""

import polars as pl

from lineage.model.labels import SEPARATORS
from lineage.model.spellings import label_keys

_cell, _parts = pl.col("cell"), pl.col("parts")


def parted(cells: pl.Series, mark: str) -> pl.DataFrame:
    """The cells that `mark` may join: each `cell`, the keys of its `parts`, and their `set`."""
    cells = cells.filter(cells.str.contains(mark, literal=True) & ~cells.str.starts_with("{"))
    pieces = cells.to_frame("cell").with_columns(
        parts=_cell.str.replace(r"(?s)^\[(.*)\]$", "${1}").str.split(mark)
    )
    pieces = pieces.explode("parts").with_columns(_parts.str.strip_chars()).filter(_parts != "")
    pieces = pieces.with_columns(parts=label_keys(pieces["parts"]))
    joined = pieces.group_by("cell").agg("parts").filter(_parts.list.len() > 1).sort("cell")
    return joined.with_columns(set=_parts.list.unique().list.sort().list.join("\0"))


def reordered(joined: pl.DataFrame) -> pl.DataFrame:
    """Those of `parted` that have the same parts as another, in another order."""
    return joined.filter(_parts.list.join("\0").n_unique().over("set") > 1)


def separator_of(cells: pl.Series, known: pl.Series) -> str | None:
    """The mark that joins labels in these distinct cells. `known` are classes already."""
    cells = cells.filter(~cells.str.starts_with("[") & ~cells.is_in(known.implode()))
    for mark in SEPARATORS:
        marked = parted(cells, mark)
        # Nobody joins a label to itself, so `New York, New York` is no sign of joining.
        joined = marked.filter(_parts.list.n_unique() > 1)
        if joined.is_empty() or (mark == "," and _are_decimals(marked)):
            continue
        alone = pl.concat([known, cells.filter(~cells.is_in(marked["cell"].implode()))])
        # In a hierarchy, such as FOOD#PRICE, what follows the mark never comes first.
        leading = pl.concat([label_keys(alone), joined["parts"].list.first()])
        following = joined["parts"].list.slice(1).explode().unique()
        share = following.is_in(leading.implode()).sum() / len(following)
        if share >= 0.5 or reordered(joined).height >= joined.height / 10:
            return mark
    return None


def has_lists(cells: pl.Series) -> bool:
    """Whether cells such as `[a, b]` list labels that others give alone or in another order."""
    is_bracketed = cells.str.starts_with("[") & cells.str.ends_with("]")
    lists = parted(cells.filter(is_bracketed), ",")
    if lists.is_empty():
        return False
    stand_alone = lists["parts"].explode().is_in(label_keys(cells.filter(~is_bracketed)).implode())
    return bool(stand_alone.any() or reordered(lists).height)


def _are_decimals(joined: pl.DataFrame) -> bool:
    """`4,5` is half a star, and `0,125` and `1,000` are numbers."""
    if not joined["cell"].str.contains(r"^-?[0-9]+(,[0-9]+|(,[0-9]{3})+)$").all():
        return False
    last = joined["parts"].list.last()
    are_steps = last.is_in(["0", "5", "25", "50", "75"]).all()
    return bool(are_steps or last.str.contains(r"^0[0-9]|[0-9]{3}").any())
