"""Cells as ids and labels, which are trimmed."""

from collections.abc import Sequence

import polars as pl


def trimmed(cells: pl.Series) -> pl.Series:
    result = cells.str.strip_chars()
    if result.str.join().str.contains("\r", literal=True).any():
        result = result.str.replace_all("\r+\n", "\n")
    if (is_empty := result == "").any():
        result = result.set(is_empty.fill_null(False), None)
    return (cells if result.equals(cells) else result).alias("cell")


def joined_ids(cells: pl.DataFrame, keys: Sequence[str], prefix: str | None = None) -> pl.Series:
    """A prefix and several id columns are joined by `|`, escaped so that no two ids meet."""
    if len(keys) == 1 and not prefix:
        return trimmed(cells[keys[0]]).alias("id")
    columns = pl.DataFrame({key: trimmed(cells[key]) for key in keys})
    parts = [*([pl.lit(prefix)] if prefix else []), *map(pl.col, keys)]
    escaped = (part.str.replace_all(r"[\\|]", r"\${0}").fill_null("") for part in parts)
    any_given = pl.any_horizontal(pl.all().is_not_null())
    return columns.select(id=pl.when(any_given).then(pl.concat_str(escaped, separator="|")))["id"]
