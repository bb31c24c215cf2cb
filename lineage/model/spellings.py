"""Match different spellings of one class name, as models and spreadsheets write them."""

from collections.abc import Sequence

import polars as pl

from lineage.model import numbers
from lineage.model.label_cells import with_sorted_keys
from lineage.model.spreadsheets import FORMULA

TRUTHS = {"false": "0", "true": "1"}


def folded(labels: pl.Series) -> pl.Series:
    """Equal for labels that differ only in case, in Unicode form, or as `1` and `1.0` do."""
    plain = labels.str.normalize("NFKC").str.to_lowercase()
    return plain.str.replace(r"^(-?[0-9]+)\.0+$", "${1}")


def name_keys(names: pl.Series) -> pl.Series:
    """`folded`, and equal for `atm fee`, `atm_fee` and `atm-fee.` too. A sign is no spelling."""
    plain = folded(names).str.replace(r"(\w)[.,;]$", "${1}")
    return plain.str.replace_all(r"[\s_]+", " ").str.replace_all(r"(\pL)[ -]+(\pL)", "${1} ${2}")


def label_keys(labels: pl.Series) -> pl.Series:
    """Equal for the spellings of one class.

    Beyond `name_keys`, those are `1`, `+1` and `1.000e+00` (but not `01`), and objects whose
    keys are in another order.
    """
    if len(objects := labels.filter(labels.str.starts_with("{")).unique()):
        # Parquet gives an object a null for each key that only others have.
        labels = labels.replace(objects, [with_sorted_keys(each, nulls=False) for each in objects])
    keys = name_keys(labels)
    is_written_out = keys.str.contains(r"^(\+|-?(0|[1-9][0-9]*)?\.)").fill_null(False)
    if is_written_out.any():
        keys = numbers.canonical(keys.set(~is_written_out, None)).fill_null(keys)
    return keys


def alike(names: Sequence[str]) -> list[str]:
    return label_keys(pl.Series(names, dtype=pl.String)).to_list()


def unescaped_labels(cells: pl.Series) -> pl.Series:
    """Without a safe download's apostrophe. A label in quotes, such as `'-1'`, keeps both."""
    return cells.str.replace(rf"(?s)^'({FORMULA}(.*[^'])?)$", "${1}")


def respellings(names: Sequence[str]) -> dict[str, str]:
    """Each name that is `alike` an earlier one, with the first of those."""
    keys = alike(names)
    first = dict(zip(reversed(keys), reversed(names), strict=True))
    return {name: first[key] for name, key in zip(names, keys, strict=True) if name != first[key]}


def classes_meant(names: Sequence[str], classes: Sequence[str]) -> dict[str, str]:
    """The class that each name is, of those that are one. Among two, `true` is `1`."""
    own = dict(zip(alike(classes), classes, strict=True))
    for word, digit in TRUTHS.items():
        if len(classes) <= 2 and (meant := own.get(word) or own.get(digit)):
            own = {word: meant, digit: meant} | own
    return {name: own[key] for name, key in zip(names, alike(names), strict=True) if key in own}
