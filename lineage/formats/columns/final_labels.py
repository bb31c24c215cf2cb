"""Find the column in which a file publishes the label that its votes led to."""

from collections.abc import Callable, Sequence
from itertools import chain

import polars as pl

from lineage.formats.columns.claims import Claims
from lineage.formats.columns.gathered import Gathered, published_labels
from lineage.formats.tables import usual_names
from lineage.model.spellings import folded

_cell, _final = pl.col("cell"), pl.col("final")


def candidates(claims: Claims) -> list[str]:
    """The free columns that are named like a final label, the surest first."""
    known = claims.known
    own = [c.key for c in known.with_role("label") if not known.set_aside(c.key)]
    before = (each for name, each in known.column_names.items() if name.startswith("label:"))
    earlier = chain(*chain(*before))
    keys = [*earlier, *filter(is_outcome, claims.free), *chain(*usual_names.LABELS)]
    return list(dict.fromkeys([*(key for key in own if key in claims.free), *claims.unknown(keys)]))


def is_outcome(key: str) -> bool:
    words = usual_names.words_of(key)
    return bool(words & usual_names.OUTCOMES) and not words & usual_names.NO_ANSWERS


def best(claims: Claims, keys: Sequence[str], votes: Gathered) -> str | None:
    """The first of `keys` that answers the same question as the votes."""
    return _first_related(claims, keys, lambda key: _beside(claims, key, votes))


def follows(claims: Claims, votes: Gathered) -> bool:
    """Whether some label is nearly always the one with most votes, as none would be by chance."""
    for key in candidates(claims):
        lines = _beside(claims, key, votes).with_columns(times=pl.len().over("index", "cell"))
        leaders = lines.filter(pl.col("times") == pl.col("times").max().over("index")).unique()
        clear = leaders.filter(pl.col("index").is_unique())
        if clear.height and (clear["cell"] == clear["final"]).sum() >= 0.6 * clear.height:
            return True
    return False


def of_wide_votes(claims: Claims, voters: Sequence[str], keys: Sequence[str]) -> str | None:
    """As `best`, beside a column for each annotator."""
    if not keys:
        return None
    cells = claims.sample.select(voters).with_row_index()
    votes = cells.unpivot(index="index", value_name="cell").drop_nulls("cell")
    return _first_related(claims, keys, lambda key: _with_final(claims, key, votes, ()))


def _first_related(
    claims: Claims, keys: Sequence[str], lines: Callable[[str], pl.DataFrame]
) -> str | None:
    earlier = claims.known.column_names.get("published", ())
    return next((key for key in keys if (key,) in earlier or _is_related(lines(key))), None)


def _beside(claims: Claims, key: str, votes: Gathered) -> pl.DataFrame:
    lines = votes.votes(claims.table, claims.sample)
    return _with_final(claims, key, lines, votes.classes(claims.table))


def _with_final(
    claims: Claims, key: str, lines: pl.DataFrame, classes: Sequence[str]
) -> pl.DataFrame:
    """The sample's votes, each with its line's `final` label."""
    final = published_labels(claims.sample[key], lines["cell"], classes)
    return lines.select("index", cell=folded(lines["cell"]), final=folded(final)[lines["index"]])


def _is_related(lines: pl.DataFrame) -> bool:
    voted = set(lines["cell"])
    if (lines := lines.drop_nulls("final")).is_empty():
        return True
    finals = set(lines["final"])
    numbers = lines.with_columns(pl.col("cell", "final").cast(pl.Float64, strict=False))
    if numbers["cell"].has_nulls() or numbers["final"].has_nulls():
        # Sets are seldom the same twice.
        return not finals.isdisjoint(voted) or all(cell.startswith("[") for cell in finals | voted)
    # Small numbers are equal by chance, as are a rating from -3 to 1 and a flag that is made of it.
    is_mean = (_final % 1 != 0) & _final.is_between(_cell.min(), _cell.max())
    fits = numbers.group_by("index").agg(fits=((_cell == _final) | is_mean).any())["fits"]
    return finals == voted or fits.sum() * 2 > len(fits)
