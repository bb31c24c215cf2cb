"""Recognise columns that each stand for a class, with a mark or with a count of votes."""

import re
import shlex
from collections.abc import Callable, Iterator
from itertools import accumulate, groupby

import polars as pl

from lineage.errors import advice, listed
from lineage.formats.columns import final_labels
from lineage.formats.columns.claims import Claims
from lineage.formats.columns.gathered import Gathered, flags_in, without_affix
from lineage.formats.columns.likeness import known_classes
from lineage.formats.tables import usual_names
from lineage.model.spellings import folded
from lineage.model.wide import by_column

_TOTALS = frozenset({"count", "total", "n", "num", "number", "votes", "annotators", "raters"})
_TOTALS |= {"of", "annotations", "judgments", "workers"}
_FACTS = frozenset({"is", "has", "was", "contains", "num"})
_COUNT = r"^[0-9]{1,3}(\.0)?$"
_MOST_TRIED = 12
# Flags that have nothing to do with each other leave no row blank less often than this.
_BY_CHANCE = 0.1


def counts(claims: Claims) -> Gathered | None:
    """Columns of votes add up, and have the names of classes or lead to the file's label."""
    for run in _runs(claims, _holds_counts):
        for keys in _adding_up(claims, run):
            found = Gathered("vote_counts", keys)
            if _are_named(claims, found) or (
                final_labels.follows(claims, found) and _label_names_a_column(claims, found)
            ):
                return found
        found = Gathered("vote_counts", tuple(k for k in run if "votes" in k.split("_")))
        if len(found.keys) > 1 and _are_named(claims, found):
            return found
    return None


def marks(claims: Claims, of_votes: bool) -> Gathered | None:
    """For a file that has no label column. `of_votes` says that it must have labels."""
    for run in flag_runs(claims):
        found, names = Gathered("label_columns", run), [claims.name(key) for key in run]
        is_prefixed = without_affix(names) != names and not any("num" in key for key in run)
        if is_prefixed or _are_classes(claims, found):
            return found
        if claims.known.with_role("label") or len(run) < 3 or _state_facts(run):
            continue
        if of_votes or (_is_all_there_is(claims, run) and _cover_the_rows(claims, run)):
            return found
    return None


def hint(claims: Claims) -> str | None:
    """For a file that gives no labels, about flags that may be its classes."""
    for run in (run for run in flag_runs(claims) if len(run) > 2 and not _state_facts(run)):
        names = [claims.name(key) for key in run]
        return advice(
            "{names} are read as attributes. If each is a class, pass {--label-columns} {all}.",
            names=listed(names),
            all=shlex.quote(",".join(names)),
        )
    return None


def flag_runs(claims: Claims) -> Iterator[tuple[str, ...]]:
    return _runs(claims, _spelling_of_flags)


def _runs(claims: Claims, sort_of: Callable[[pl.Series], object]) -> Iterator[tuple[str, ...]]:
    """Two or more new columns side by side, whose cells are of one sort."""
    free = {key for key in claims.unknown(claims.free) if _may_be_a_class(key)}
    if len(free) < 2:
        return
    sorts = groupby(claims.table.columns, lambda k: k in free and sort_of(claims.sample[k]))
    yield from (run for sort, keys in sorts if sort and len(run := tuple(keys)) > 1)


def _may_be_a_class(key: str) -> bool:
    is_other = key in usual_names.ALL or final_labels.is_outcome(key) or key.startswith("column_")
    return not (is_other or usual_names.names_an_annotator(key) or _is_total(key))


def _is_total(key: str) -> bool:
    return not any(map(str.isdigit, key)) and usual_names.words_of(key) <= _TOTALS


def _spelling_of_flags(cells: pl.Series) -> str | None:
    given = cells.drop_nulls().unique()
    if given.is_empty() or flags_in(given).has_nulls():
        return None
    return "digits" if given.str.contains("^[01]").all() else "words"


def _holds_counts(cells: pl.Series) -> bool:
    if (one := cells.min()) is None or not re.match(_COUNT, str(one)):  # spares most a query
        return False
    return all(re.fullmatch(_COUNT, cell) for cell in set(cells.to_list()) - {None})


def _adding_up(claims: Claims, run: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    """The stretches of a run whose sum is the same on every row, or is the file's total."""
    numbers = [claims.sample[key].cast(pl.Float64) for key in run]
    # Every stretch's sum is the difference of two running sums.
    zeros = pl.zeros(claims.sample.height, eager=True)
    running = list(accumulate(by_column(numbers, lambda c: c.fill_null(0)), initial=zeros))
    is_count = [found.any() for found in by_column(numbers, lambda c: c > 1)]
    varies = [column.n_unique() > 1 for column in numbers]
    totals = [claims.sample[key] for key in claims.table.columns if _is_total(key)]
    totals = [each.cast(pl.Float64, strict=False) for each in totals]
    ends = [(a, b) for a in range(min(len(run), _MOST_TRIED)) for b in range(a + 2, len(run) + 1)]
    for start, end in sorted(ends, key=lambda each: each[0] - each[1])[: _MOST_TRIED**2]:
        if not any(is_count[start:end]):
            continue
        sums = running[end] - running[start]
        is_constant = sums.n_unique() == 1 and any(varies[start:end])
        if is_constant or any((sums == total).all() and total.count() for total in totals):
            yield run[start:end]


def _label_names_a_column(claims: Claims, found: Gathered) -> bool:
    """`likes` and `shares` may add up too, beside a label of 0 or 1 that mostly follows them."""
    return len(found.keys) > 2 or any(
        folded(claims.sample[key]).is_in(found.keys).any()
        for key in final_labels.candidates(claims)
    )


def _are_named(claims: Claims, found: Gathered) -> bool:
    """Named like classes, and contradicted by no label. Percentages add up as well as votes do."""
    sums = claims.sample.select(pl.col(found.keys).cast(pl.Float64)).sum_horizontal()
    is_free = not final_labels.candidates(claims) and not (sums == 100).all()
    return _are_classes(claims, found) and (is_free or final_labels.follows(claims, found))


def _are_classes(claims: Claims, found: Gathered) -> bool:
    """Whether the columns have the names of the store's classes, or mostly of common ones."""
    names = folded(pl.Series(found.classes(claims.table)))
    if len(held := known_classes(claims, found.keys[0])):
        return bool(names.is_in(held.implode()).all())
    common = sum(map(usual_names.names_a_class, names))
    return common > 1 and common * 2 >= len(names) and not _state_facts(found.keys)


def _state_facts(keys: tuple[str, ...]) -> bool:
    """`has_url` describes a row, and `lang_en` beside `lang_de` is one attribute spread out."""
    facts = [k for k in keys if k.split("_")[0] in _FACTS and not usual_names.names_a_class(k)]
    is_spread = len({key.split("_")[0] for key in keys}) == 1 and without_affix(keys) == [*keys]
    return bool(facts) or (is_spread and not all(map(usual_names.names_a_class, keys)))


def _is_all_there_is(claims: Claims, run: tuple[str, ...]) -> bool:
    """Whether the file has little but ids and texts beside these columns."""
    others = [key for key in claims.free if key not in run and key not in usual_names.ALL]
    return len(others) <= 2


def _cover_the_rows(claims: Claims, run: tuple[str, ...]) -> bool:
    """Every row has a mark, beyond chance, and nearly every column is some row's only one."""
    flags = pl.DataFrame([flags_in(claims.sample[key]) for key in run]).drop_nulls()
    sums = flags.sum_horizontal()
    if flags.is_empty() or not (sums > 0).all():
        return False
    blank = float(pl.Series([1 - each for each in flags.mean().row(0)]).product())
    alone = sum(column.any() for column in flags.filter(sums == 1))
    return (1 - blank) ** flags.height < _BY_CHANCE and alone >= 0.8 * len(run)
