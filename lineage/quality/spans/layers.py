"""Put spans that overlap in different layers, so that each layer is one sequence of tags."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping
from itertools import count
from typing import TypeVar

import polars as pl

T = TypeVar("T", bound=Hashable)

# Two types are kept apart everywhere if this share of the rarer one's spans overlap the other's.
_OFTEN = 0.1
_SPAN = ["text", "first", "stop", "type"]


def layered(spans: pl.DataFrame) -> pl.DataFrame:
    """Add `layer`, and the `home` layer of its type, to spans with `vote` and `_SPAN`.

    Two spans are kept apart only if one person gave both. Otherwise they are rival answers.
    """
    spans = spans.with_columns(span=pl.struct(_SPAN).rank("dense"))
    pairs = _overlapping(spans)
    sizes = dict(spans["type"].value_counts().iter_rows())
    met = pairs.filter(pl.col("type") != pl.col("type other")).group_by("type", "type other").len()
    often = ((a, b) for a, b, n in met.iter_rows() if n >= _OFTEN * min(sizes[a], sizes[b]))
    homes = _coloured(often, dict.fromkeys(sorted(sizes, key=lambda t: (-sizes[t], t)), 0))
    spans = spans.with_columns(home=pl.col("type").replace_strict(homes, return_dtype=pl.Int64))

    involved = spans.filter(pl.col("span").is_in(pairs["span"].implode()))
    outer_first = involved.sort(pl.col("first") - pl.col("stop"), "span").select("span", "home")
    layers = _coloured(pairs.select("span", "span other").rows(), dict(outer_first.iter_rows()))
    layer = pl.col("span").replace_strict(layers, default=pl.col("home"), return_dtype=pl.Int64)
    return spans.with_columns(layer=layer if layers else "home").drop("span")


def _overlapping(spans: pl.DataFrame) -> pl.DataFrame:
    """The pairs that overlap within a vote, both ways round."""
    spans = spans.select("vote", "span", *_SPAN).sort("vote", "first").with_row_index("n")
    # In this order, the spans that begin inside one are those that follow it, up to some place.
    base = spans["vote"].cast(pl.Int64) * (spans["stop"].to_numpy().max(initial=0) + 1)
    until = (base + spans["first"]).search_sorted(base + spans["stop"], "left")
    later = spans.with_columns(other=pl.int_ranges(pl.col("n") + 1, until, dtype=pl.UInt32))
    later = later.explode("other").drop_nulls("other")
    one, other = later.select("span", "type"), spans[later["other"]].select("span", "type")
    sides = ((one, other), (other, one))
    return pl.concat(a.hstack(b.rename(lambda name: f"{name} other")) for a, b in sides)


def _coloured(pairs: Iterable[tuple[T, T]], lowest: Mapping[T, int]) -> dict[T, int]:
    """In turn, each of `lowest` gets the first number from its own that no partner has."""
    partners, colours = defaultdict[T, set[T]](set), dict[T, int]()
    for one, other in pairs:
        partners[one].add(other)
    for each, least in lowest.items():
        taken = {colours.get(partner) for partner in partners[each]}
        colours[each] = next(number for number in count(least) if number not in taken)
    return colours
