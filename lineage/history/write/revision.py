"""Changes to rows' texts, attributes and presence, as the lines that record them."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import polars as pl

from lineage.formats.tables.spool import Packed
from lineage.model.hashing import comparable, content_hashes
from lineage.model.tables import conform
from lineage.model.wide import with_series


@dataclass(frozen=True)
class Revision:
    """A draft's changes to `rows`, a line for each. `old_attributes` aligns with `attributes`."""

    rows: pl.DataFrame
    texts: Callable[[], Iterable[pl.DataFrame | Packed]]
    attributes: pl.DataFrame
    old_attributes: pl.DataFrame


def revision(
    old: pl.DataFrame,
    new: pl.DataFrame,
    old_attributes: pl.DataFrame,
    attributes: pl.DataFrame,
    texts: Callable[[], Iterable[pl.DataFrame | Packed]],
) -> Revision:
    """The difference between two states of the same rows; the four frames are aligned.

    `old` is as `Timeline.rows` gives it. `new` has id, position, text_hash, annotator, guideline
    and reason. A row is absent where its `text_hash` is null. `texts` gives each text that changes.
    """
    keys = attributes.columns[1:]
    was, stays = old["text_hash"].is_not_null(), new["text_hash"].is_not_null()
    text_differs = old["text_hash"].ne_missing(new["text_hash"])
    attributes_differ = any_differs(old_attributes, attributes, keys)
    changed = text_differs | attributes_differ
    rows = new.with_columns(
        change=pl.when(~was)
        .then(pl.lit("added"))
        .when(~stays)
        .then(pl.lit("removed"))
        .otherwise(pl.lit("edited")),
        text_edited=was & stays & text_differs,
        attributes_edited=was & stays & attributes_differ,
    ).filter(changed)
    content_hash = content_hashes(rows["text_hash"], attributes.filter(changed), keys)
    return Revision(
        conform(rows.with_columns(content_hash), "rows"),
        texts,
        attributes.filter(attributes_differ),
        old_attributes.filter(attributes_differ),
    )


def no_revision(attribute_keys: Sequence[str]) -> Revision:
    attributes = conform(pl.DataFrame(), "attributes", attribute_keys)
    return Revision(conform(pl.DataFrame(), "rows"), list, attributes, attributes)


def differs(one: pl.Series, other: pl.Series) -> pl.Series:
    unequal = one.ne_missing(other)
    if not (unequal.any() and one.count() and other.count()):
        return unequal
    where = unequal.arg_true()
    pairs = pl.DataFrame({"one": one[where], "other": other[where]})
    still = pairs.select(comparable(pl.col("one")).ne_missing(comparable(pl.col("other"))))
    return unequal.scatter(where, still.to_series())


def any_differs(one: pl.DataFrame, other: pl.DataFrame, keys: Sequence[str]) -> pl.Series:
    result = pl.repeat(False, one.height, eager=True)
    for key in keys:
        if not (result.all() or one[key].equals(other[key])):
            result |= differs(one[key], other[key])
    return result


def overlaid(
    current: pl.DataFrame, new: pl.DataFrame, applies: Callable[[str], pl.Series]
) -> pl.DataFrame:
    """`current`, with each cell of `new` that differs from it where `applies(key)` is true."""

    def laid_over(key: str) -> pl.Series:
        takes, old = applies(key), current[key]
        return new[key].zip_with(takes & differs(new[key], old) if old.count() else takes, old)

    unequal = (key for key in current.columns[1:] if not new[key].equals(current[key]))
    return with_series(current, map(laid_over, unequal))
