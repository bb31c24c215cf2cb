"""What people call the columns of a model's predictions, scores and probabilities."""

import re
from collections.abc import Mapping, Sequence

import polars as pl

from lineage.errors import InputError, listed, quoted
from lineage.formats.columns.claims import Claims
from lineage.formats.tables.table import Table
from lineage.model.columns import column_key
from lineage.model.spellings import classes_meant, folded

PREFIX = "p_"
_WHOSE = r"((y|oof|val|valid|test|model)_)?"
PREDICTION = rf"{_WHOSE}(oof|hat|preds?|predicted|predictions?)(_(label|class|score|target))?"
_PROBABILITY = r"(probs?|probas?|probability)"
SCORE = rf"{_WHOSE}((pred|predicted)_{_PROBABILITY}|{_PROBABILITY}|score)"
# Around a class's name, besides `PREFIX`.
_AFFIXES = (
    *((f"{word}_", "") for word in ("prob", "proba", "probability", "pred", "oof", "score")),
    *(("", f"_{word}") for word in ("prob", "proba", "probability", "pred", "score")),
    *((start, "") for start in ("p", "prob", "class_", "")),
)


def class_columns(claims: Claims, classes: Sequence[str], used: Sequence[str]) -> dict[str, str]:
    """The key of each class that has a free column. Those that are not `used` need none."""
    taken = [key for key in claims.table.columns if key not in claims.free]
    return _class_keys(claims.table, classes, taken) or _affixed(claims, classes, used)


def former_class_columns(
    claims: Claims, classes: Sequence[str], used: Sequence[str], former: Mapping[str, str]
) -> dict[str, str]:
    """`class_columns` of a model that was trained before some classes were remapped, or nothing."""
    found = class_columns(claims, [*classes, *former], ()) if former else {}
    is_whole = {former.get(name, name) for name in found} >= set(used)
    return found if is_whole and found.keys() & former.keys() else {}


def _class_keys(table: Table, classes: Sequence[str], taken: Sequence[str]) -> dict[str, str]:
    """The column of each class that has one.

    Where all of those begin with p_, any other such column is a class that no row has.
    """
    free = [key for key in table.columns if key not in taken]
    classes = list(dict.fromkeys(classes))
    prefixed = _matched(classes, {k: k[len(PREFIX) :] for k in free if k.startswith(PREFIX)})
    bare = _matched(classes, {key: key for key in free})
    if len(bare) > len(prefixed):
        found = {name: key for name, key in prefixed.items() if key not in bare.values()} | bare
    else:
        found = {name: key for name, key in bare.items() if key not in prefixed.values()} | prefixed
    keys = {name: found[name] for name in classes if name in found}
    for key in set(keys.values()):
        if len(sharing := [name for name in keys if keys[name] == key]) > 1:
            raise InputError(
                f"{table.name}: the column {quoted(table.columns[key])} may be for any of the "
                f"labels {listed(sharing)}",
                "Column names do not tell these apart. Give the rows one spelling of the label.",
            )
    if keys and keys == prefixed:
        others = (key for key in free if key.startswith(PREFIX) and key not in keys.values())
        keys = keys | {table.columns[key][len(PREFIX) :].strip(): key for key in others}
    return keys


def _matched(classes: list[str], stems: dict[str, str]) -> dict[str, str]:
    """Each class's key, by its exact stem if there is one, else as `1.0` stands for `1`."""
    wanted = pl.Series([column_key(name) for name in classes], dtype=pl.String)
    exact = {stem: key for key, stem in stems.items()}
    alike = dict(zip(folded(pl.Series(list(exact), dtype=pl.String)), exact.values(), strict=True))
    keys = (exact.get(a) or alike.get(b) for a, b in zip(wanted, folded(wanted), strict=True))
    return {name: key for name, key in zip(classes, keys, strict=True) if key}


def require_classes(table: Table, classes: Sequence[str], keys: dict[str, str]) -> None:
    if missing := [name for name in classes if name not in keys]:
        raise InputError(
            f"{table.name} has no probabilities for the "
            f"{'class' if len(missing) == 1 else 'classes'} {listed(missing)}",
            f"Give each class a column named like {quoted(missing[0])} or "
            f"{quoted(PREFIX + missing[0])}. "
            f"Its columns are {listed(table.columns.values(), most=20)}.",
        )


def _affixed(claims: Claims, classes: Sequence[str], used: Sequence[str]) -> dict[str, str]:
    """Where they are all named alike: prob_0 and prob_1, or toxic_score."""
    free = claims.unknown(claims.free)
    families = [
        {
            key.removeprefix(start).removesuffix(end): key
            for key in free
            if key.startswith(start) and key.endswith(end)
        }
        for start, end in _AFFIXES
    ]
    meant = classes_meant([stem for stems in families for stem in stems], classes)
    own = {column_key(name): name for name in classes}
    meant |= own if len(own) == len(classes) else {}
    for stems in families:
        found = {meant[stem]: key for stem, key in stems.items() if stem in meant}
        strays = set(stems.values()) - set(found.values())
        # pred_0 to pred_4 beside two classes are five folds' predictions.
        is_all = all(re.fullmatch(f"{PREDICTION}|{SCORE}", key) for key in strays)
        if found and is_all and (len(classes) <= 2 or found.keys() >= set(used)):
            return {name: found[name] for name in classes if name in found}
    return {}
