"""Finding the columns that each hold one annotator's votes, where no option names them."""

import shlex
from collections.abc import Sequence
from itertools import combinations, islice

import polars as pl

from lineage.errors import InputError, advice, listed, passing, quoted
from lineage.formats.columns import final_labels
from lineage.formats.columns.claims import Claims
from lineage.formats.columns.likeness import FLAGS, MOST_CLASSES, known_classes
from lineage.formats.tables import usual_names
from lineage.model.spellings import folded

_MOST_COLUMNS = 40
# On fewer rows, agreement says nothing. Above this kappa, two columns answer one question.
_ENOUGH_ROWS, _RELATED = 20, 0.2


def named_voters(claims: Claims, voters: Sequence[str]) -> list[str]:
    """Take `annotator1`, `annotator2` and so on, if they hold labels and not people's names."""
    keys = claims.unknown(filter(usual_names.names_an_annotator, claims.free))
    if not keys:
        return []
    if voters or claims.known.column_names.get("vote_columns"):
        return claims.take(keys)
    return claims.take(keys) if _ever_agree(claims, keys) else []


def voters_beside_label(claims: Claims) -> list[str]:
    """Take `annotator1` and so on in a file with labels, if those are what the votes led to."""
    keys = claims.unknown(filter(usual_names.names_an_annotator, claims.free))
    is_plain = _ever_agree(claims, keys) and published(claims, keys)
    return claims.take(keys) if is_plain else []


def published(claims: Claims, voters: Sequence[str]) -> str | None:
    """The column of final labels. In an export that annotators filled in, `label` is old."""
    known = claims.known
    placed = [k for k, c in claims.placed.items() if c.role == "label" and k not in voters]
    earlier = {keys[0] for keys in known.column_names.get("published", ())}
    old = {column.key for column in known.with_role("label") if column.filled} - earlier
    keys = placed if len(placed) == 1 else [] if placed else final_labels.candidates(claims)
    return final_labels.of_wide_votes(claims, voters, [key for key in keys if key not in old])


def _ever_agree(claims: Claims, keys: Sequence[str]) -> bool:
    pairs = combinations(keys[:_MOST_COLUMNS], 2)
    return any((_answers(claims, one) == _answers(claims, other)).any() for one, other in pairs)


def outcome_notes(claims: Claims) -> list[str]:
    """For a column such as `final_label` that shares no labels with the votes beside it."""
    keys = (
        key
        for key in claims.unknown(claims.free)
        if usual_names.words_of(key) & usual_names.OUTCOMES
    )
    return [
        advice(
            "{name} is not read as labels.",
            "If it settles the votes, commit the file again with {--label} {own} {--adjudicate}.",
            name=quoted(name),
            own=shlex.quote(name),
        )
        for name in map(claims.name, islice(keys, 1))
    ]


def warning_about_voters(claims: Claims, voters: Sequence[str], are_given: bool) -> str | None:
    """A warning about free columns that may hold votes, if they are few or were left out.

    Where they plainly hold answers that would be lost, the file is refused.
    """
    keys = [key for key in claims.unknown(claims.free) if _may_hold_answers(key)][:_MOST_COLUMNS]
    if voters and all(map(usual_names.names_an_annotator, voters)):
        keys = list(filter(usual_names.names_an_annotator, keys))
    values = {key: set(_answers(claims, key).drop_nulls()) for key in keys}
    values = {key: each for key, each in values.items() if 0 < len(each) <= MOST_CLASSES}
    if not values:
        return None
    classes = set(known_classes(claims, next(iter(values))))
    classes = classes.union(*(_answers(claims, key).drop_nulls() for key in voters))
    if voters or claims.known.column_names.get("vote_columns"):
        found = [key for key, each in values.items() if len(each & classes) * 2 >= len(each)]
        found = [key for key in found if not any(_kappa(claims, key, v) == 0 for v in voters[:1])]
        is_plain = not are_given
    else:
        found, is_plain = _related(claims, values, classes)
    if not found:
        return None
    names = [claims.table.columns[key] or key for key in found]
    everyone = ",".join([*(claims.table.columns[key] or key for key in voters), *names])
    warning = f"{listed(names)} may each hold an annotator's labels"
    ways = advice(
        "" if is_plain else "{warning}.",
        "To read them as votes, pass {--vote-columns} {everyone}.",
        "If each is a question of its own, pass {labels}." * (not voters and len(names) > 1),
        "If each is a class, pass {--label-columns} {everyone}."
        * (not voters and all(values[key] <= FLAGS for key in found)),
        "If they are no labels, pass {attributes}." * is_plain,
        warning=warning,
        everyone=shlex.quote(everyone),
        labels=passing(("--label", name) for name in names),
        attributes=passing(("--attribute", name) for name in names),
    )
    if is_plain:
        raise InputError(f"{claims.table.name}: {warning}", ways)
    return ways


def _related(
    claims: Claims, values: dict[str, set[str]], classes: set[str]
) -> tuple[list[str], bool]:
    """The columns that draw on the same few values, and whether these are plainly answers.

    Two countries or two marks agree as well as two people do, so agreement alone proves nothing.
    """
    found, is_plain = set(), False
    for one, other in combinations(values, 2):
        both = values[one] | values[other]
        if len(values[one] & values[other]) * 2 <= len(both) or len(both) == 1:
            continue
        kappa = _kappa(claims, one, other)
        # Small numbers are the store's classes by chance far more often than words.
        if kappa == 0 and (not both <= classes or both <= FLAGS or all(map(str.isdigit, both))):
            continue
        found |= {one, other}
        # Flags such as `toxic` and `obscene` go together too.
        if not both <= FLAGS:
            is_plain |= both <= classes or (
                kappa is not None and _suggest_votes(claims, one, other)
            )
    return [key for key in values if key in found], is_plain


def _suggest_votes(claims: Claims, one: str, other: str) -> bool:
    """Whether a name tells of voters or of their outcome, or there is no text to describe."""
    outcomes = (key for key in claims.free if usual_names.words_of(key) & usual_names.OUTCOMES)
    return (
        any(usual_names.words_of(key) & usual_names.VOTERS for key in (one, other))
        or any(_kappa(claims, one, key) for key in outcomes)
        or not (claims.has("text") or claims.known.with_role("text"))
    )


def _kappa(claims: Claims, one: str, other: str) -> float | None:
    """Cohen's kappa, as 0 if the columns are hardly related, and None if rows are too few."""
    pairs = pl.DataFrame({"a": _answers(claims, one), "b": _answers(claims, other)}).drop_nulls()
    if pairs.height < _ENOUGH_ROWS:
        return None
    a, b = (dict(column.value_counts(normalize=True).iter_rows()) for column in pairs)
    by_chance = sum(share * b.get(label, 0) for label, share in a.items())
    gain = (pairs["a"] == pairs["b"]).sum() / pairs.height - by_chance
    return float(gain / (1 - by_chance)) if gain > _RELATED * (1 - by_chance) else 0


def _answers(claims: Claims, key: str) -> pl.Series:
    return folded(claims.sample[key].replace("NA", None))


def _may_hold_answers(key: str) -> bool:
    is_marked = usual_names.words_of(key) & (
        usual_names.OUTCOMES | usual_names.COMMENTS | usual_names.NO_ANSWERS
    )
    return not (is_marked or key in usual_names.ALL or key in usual_names.VOTE_OWN)
