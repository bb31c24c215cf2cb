"""Choosing one spelling for each class of a task that does not declare them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import polars as pl

from lineage.model.fractions import are_catalogued
from lineage.model.spellings import label_keys

_name, _key, _count = pl.col("name"), pl.col("key"), pl.col("count")
# Nobody means two classes by two spellings of these.
_USUAL = re.compile(
    r"y|n|t|f|yes|no|ok|na|true|false|pos(itive)?|neg(ative)?|neu(tral)?|spam|ham|other|none"
)
_CODE = re.compile(r"[1-9][0-9]*\.[0-9]*[1-9]0*")
_COMMON_SHARE, _COMMON_COUNT = 0.2, 3


@dataclass
class Spellings:
    """`chosen` maps each name that changes. Each group in `doubtful` may be meant apart."""

    chosen: dict[str, str] = field(default_factory=dict)
    doubtful: list[list[str]] = field(default_factory=list)


def spellings_of(given: pl.DataFrame, stored: pl.DataFrame) -> Spellings:
    """Both have `name` and `count`; `given` has a line for each `source` that uses the name.

    A stored name stays as it is. Others take a stored spelling, or else the commonest.
    """
    found = Spellings()
    if given["name"].is_in(stored["name"].implode()).all():
        return found
    uses = pl.concat([given, stored], how="diagonal_relaxed")
    names = uses.group_by("name").agg(_count.sum(), stored=pl.col("source").is_null().any())
    names = names.with_columns(key=label_keys(names["name"]))
    varying = names.filter(_key.is_duplicated(), (~pl.col("stored")).any().over("key"))
    if varying.is_empty():
        return found
    # Level counts go to the shorter spelling, and then to the lower case.
    ranked = varying.sort(
        "stored", "count", _name.str.len_chars(), "name", descending=[True, True, False, True]
    )
    groups = ranked.group_by("key", maintain_order=True).agg("name", pl.col("stored").sum())
    is_habit = groups["key"].str.contains(r"\pL{3}").sum() > 1
    by_key = uses.join(varying.select("name", "key"), on="name").partition_by("key", as_dict=True)
    padding = _padding_sources(uses)
    among_codes = are_catalogued(names["name"])
    for key, spelled, held in groups.sort("key").iter_rows():
        # In a catalogue every place counts: 250.00 is one of the codes under 250.0.
        are_two_codes = among_codes and len({len(name) for name in spelled if "." in name}) > 1
        if are_two_codes or _may_be_apart(key, spelled, held, by_key[key,], is_habit, padding):
            found.doubtful.append(sorted(spelled))
        is_whole = not held and key in spelled and key.lstrip("-").isdecimal()
        chosen = key if is_whole else spelled[0]
        found.chosen |= {name: chosen for name in spelled[held:] if name != chosen}
    return _with_whole_numbers(found, names)


def _with_whole_numbers(found: Spellings, names: pl.DataFrame) -> Spellings:
    """Where `1.0` becomes `1`, a new `2.0` becomes `2`."""
    if any(old == f"{new}.0" for old, new in found.chosen.items()):
        pointed = names.filter(_key.is_unique(), ~pl.col("stored"), _name == _key + ".0")
        found.chosen |= dict(pointed.select("name", "key").iter_rows())
    return found


def _padding_sources(uses: pl.DataFrame) -> list[str | None]:
    """Those who write every number to the same places, as in 1.10 and 1.20."""
    places = uses.select("source", digits=_name.str.extract(r"^[0-9]+\.([0-9]+)$"))
    digits = pl.col("digits")
    padded = digits.filter(digits.str.ends_with("0")).n_unique() > 1
    habits = places.drop_nulls("digits").group_by("source")
    pads = habits.agg(pads=padded & (digits.str.len_chars().n_unique() == 1))
    return pads.filter("pads")["source"].to_list()


def _may_be_apart(
    key: str,
    spelled: Sequence[str],
    held: int,
    uses: pl.DataFrame,
    is_habit: bool,
    padding: Sequence[str | None],
) -> bool:
    """`held` of the spellings are stored. `is_habit` if several words vary in this task."""
    if all(map(_CODE.fullmatch, spelled)):
        padded = uses.filter(_name != key)["source"]
        is_half = key.endswith(".5") and held < 2
        return not is_half and not all(source in padding for source in padded)
    if len({name.lower() for name in spelled}) == len(spelled):
        return False  # they differ by more than their case
    if _USUAL.fullmatch(key) or key.startswith("{"):
        return False
    # Case carries meaning in symbols, such as MB and mW, and seldom in words.
    styles = (str.lower, str.upper, str.capitalize, str.title)
    is_plain = all(any(style(name) == name for style in styles) for name in spelled)
    is_word = is_plain and bool(re.search(r"[^\W\d_]{3}", key))
    if held:
        return held > 1 and not is_word
    if is_word and is_habit:
        return False
    is_common = (_count >= _COMMON_SHARE * _count.sum().over("source")) & (
        _count >= (_COMMON_COUNT if is_word else 1)
    )
    is_common |= pl.lit(not is_word) & (_count >= 10 * _COMMON_COUNT)
    return bool(uses.filter(is_common)["source"].is_duplicated().any())
