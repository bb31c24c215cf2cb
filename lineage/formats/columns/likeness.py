"""Recognise a renamed text or label column by comparing its cells with the dataset's.

A sure name needs no evidence. For any other the cells are compared with those that the dataset
has, and where they leave two readings the file is refused.
"""

import shlex
from collections.abc import Callable, Sequence
from itertools import chain
from typing import Literal

import polars as pl

from lineage.errors import Flag, InputError, advice, passing, quoted
from lineage.formats.columns.claims import Claims
from lineage.formats.columns.known import Contents
from lineage.formats.tables import usual_names
from lineage.formats.tables.cells import joined_ids, trimmed
from lineage.formats.tables.prose import is_prose
from lineage.model.columns import Role
from lineage.model.hashing import text_hashes
from lineage.model.kinds.base import kind_of
from lineage.model.spellings import folded

Verdict = Literal["yes", "no", "unclear"]

MOST_CLASSES = 30
FLAGS = frozenset({"0", "1", "true", "false", "yes", "no", "y", "n", "t", "f", "x"})
_NEARLY_ALL = 0.95


def text_column(claims: Claims, id_keys: Sequence[str], of_votes: bool) -> list[str]:
    """Take the column that holds the text, if there is one."""
    known = claims.known
    if (contents := known.contents) is None:
        return claims.usual(usual_names.TEXTS[: 3 if known.with_role("text") else None], "text")

    def verdict(key: str) -> Verdict:
        if key == "text" or (of_votes and key in usual_names.SURE_TEXTS):
            return "yes"
        if key not in chain(*usual_names.TEXTS) and not may_be_text(key, claims.sample[key]):
            return "no"
        return _is_text(claims, contents, key, id_keys, of_votes) if id_keys else "yes"

    return _best(claims, usual_names.TEXTS, "text", verdict)


def label_column(
    claims: Claims, id_keys: Sequence[str], of_votes: bool, task: str | None
) -> list[str]:
    """Take the column that holds the labels, if any."""
    is_wanted = of_votes or bool(task)
    known = claims.known
    if (contents := known.contents) is None:
        is_lenient = is_wanted or not any(column.filled for column in known.with_role("label"))
        return claims.usual(usual_names.LABELS[: None if is_lenient else 3], "label")

    def verdict(key: str) -> Verdict:
        if key in usual_names.SURE_LABELS:
            return "yes"
        if key not in chain(*usual_names.LABELS):
            return _has_known_labels(claims, contents, key, is_wanted)
        found = _is_label(claims, contents, key, id_keys)
        return (
            "yes" if is_wanted and len(claims.unknown(chain(*usual_names.LABELS))) == 1 else found
        )

    found = _best(claims, usual_names.LABELS, "label", verdict)
    for key in found if not task else ():
        if key != "label" and _may_be_another_question(claims, contents, key, id_keys, of_votes):
            raise _two_readings(claims, key, "label")
    return found


def refuse_rivals(claims: Claims, role: Role) -> None:
    """A file may have both the store's `label` and the `sentiment` that it was read from."""
    for key, column in claims.placed.items():
        earlier = claims.known.column_names.get(f"{role}:{column.key}", ())
        rivals = claims.unknown(name for names in earlier for name in names)
        for rival in rivals if column.role == role and key == column.key else ():
            if claims.sample[rival].count() and not claims.sample[key].equals(claims.sample[rival]):
                own, other = claims.name(key), claims.name(rival)
                raise InputError(
                    f"{claims.table.name} has both {quoted(own)} and {quoted(other)}, "
                    f"which held the {role}s before, and they differ",
                    advice(
                        "Pass {new}",
                        ", or {old}.",
                        new=passing([(f"--{role}", other), ("--ignore", own)]),
                        old=passing([(f"--{role}", own), ("--ignore", other)]),
                    ),
                )


def _two_readings(claims: Claims, key: str, role: Role) -> InputError:
    name, is_label = claims.table.columns[key] or key, role == "label"
    return InputError(
        f"{claims.table.name}: the column {quoted(name)} may hold the {role}s, or something new",
        advice(
            "If it holds them, pass {role} {own}.",
            "If it answers another question, pass {--label} {own} {--task} {own}." * is_label,
            "If it is an attribute, pass {--attribute} {own}.",
            role=Flag(f"--{role}"),
            own=shlex.quote(name),
        ),
    )


def _best(
    claims: Claims, tiers: Sequence[Sequence[str]], role: Role, verdict: Callable[[str], Verdict]
) -> list[str]:
    """The usual names are tried tier by tier, and then all others."""
    unusual = [
        key for key in claims.free if key not in usual_names.ALL and key not in usual_names.VOTE_OWN
    ]
    unclear: list[str] = []
    for tier in (*tiers, unusual):
        verdicts = {key: verdict(key) for key in claims.unknown(tier)}
        if found := [key for key, each in verdicts.items() if each == "yes"]:
            claims.refuse_several(found, role)
            return claims.take(found)
        unclear += [key for key, each in verdicts.items() if each == "unclear"]
    if unclear:
        raise _two_readings(claims, unclear[0], role)
    return []


def may_be_text(key: str, cells: pl.Series) -> bool:
    """Prose that nearly every row has, and that is no class's long name."""
    filled = cells.drop_nulls()
    return (
        not usual_names.words_of(key) & (usual_names.COMMENTS | {"label"})
        and len(filled) >= 0.9 * len(cells)
        and filled.n_unique() > min(len(filled) / 2, MOST_CLASSES)
        and is_prose(filled.to_list())
    )


def _is_text(
    claims: Claims, contents: Contents, key: str, id_keys: Sequence[str], of_votes: bool
) -> Verdict:
    own = pl.DataFrame({"id": _ids(claims, id_keys), "own": claims.sample[key]}).drop_nulls()
    if (
        of_votes
        and key not in usual_names.TEXTS[2]
        and own.unique().height > 1.2 * own["id"].n_unique()
    ):
        return "no"  # each voter wrote their own
    stored = contents.cells("text", key, own["id"].unique())
    pairs = own.unique("id", keep="first", maintain_order=True).join(
        stored, on="id", maintain_order="left"
    )
    if pairs.is_empty():
        # New rows need a text, but a voter's comment beside a mistyped id is none.
        is_comment = (of_votes and key in usual_names.COMMENTS) or own.is_empty()
        is_comment &= key not in usual_names.SURE_TEXTS
        return "no" if is_comment and claims.known.with_role("text") else "yes"
    # A summary or a cleaned copy resembles its text, so only equal cells are evidence.
    equal = pairs.filter(trimmed(pairs["own"]) == trimmed(pairs["cell"]))
    share = equal["id"].n_unique() / pairs["id"].n_unique()
    is_usual = key in chain(*usual_names.TEXTS)
    if share >= _NEARLY_ALL or (is_usual and share > 0.5):
        return "yes"
    may_be_edited = is_usual and not of_votes and key not in usual_names.COMMENTS
    is_wordy = key in usual_names.SURE_TEXTS or is_prose(own["own"].to_list())
    return "unclear" if may_be_edited and is_wordy else "no"


def _may_be_another_question(
    claims: Claims, contents: Contents, key: str, id_keys: Sequence[str], of_votes: bool
) -> bool:
    """Whether a column would replace labels with what does not look like a correction of them."""
    cells = claims.sample[key]
    # One class says nothing of the others, and spans are never the same twice.
    if len(classes := known_classes(claims, key)) < 2 or cells.str.contains(r"^\[\s*[\[{]").any():
        return False
    own = pl.DataFrame({"id": _rows(claims, contents, id_keys), "own": cells}).drop_nulls()
    pairs = own.join(contents.cells("label", key, own["id"].unique()), on="id")
    agreeing = pairs.filter(folded(pairs["own"]) == folded(pairs["cell"]))["id"].n_unique()
    if agreeing == (labelled := pairs["id"].n_unique()):
        return False
    if not of_votes and key in chain(*usual_names.LABELS[3:]) and agreeing * 2 <= labelled:
        return True
    values = _members(cells).unique()
    joined = values.filter(~values.is_in(classes.implode())).str.extract_all("[^|;,#]+")
    is_foreign = ~joined.list.eval(
        pl.element().str.strip_chars().is_in(classes.implode())
    ).list.all()
    return is_foreign.sum() * 2 >= len(values) > 0


def _is_label(claims: Claims, contents: Contents, key: str, id_keys: Sequence[str]) -> Verdict:
    """For a name that is usual, but not sure."""
    tasks, is_likely = claims.known.tasks.values(), key in usual_names.LABELS[2]
    cells = _members(claims.sample[key])
    if not len(classes := known_classes(claims, key)):
        # A `polarity` of fractions is a program's measure of the text.
        is_measured = key in chain(*usual_names.LABELS[4:]) and _has_fractions(cells)
        return "no" if is_measured else "yes"
    if not len(cells):
        return "yes" if is_likely else "no"
    share = cells.is_in(classes.implode()).sum() / len(cells)
    is_numeric = _are_numbers(cells)
    if is_numeric and any(kind_of(task).is_numeric for task in tasks):
        return "yes" if is_likely else "unclear"
    if is_likely:
        is_apart = not share and cells.n_unique() > 1 and len(classes) > 1
        return "unclear" if is_apart else "yes"
    # Small numbers are equal by chance far more often than words.
    if share == 1 or (share > 0.5 and not is_numeric):
        return "yes"
    is_measure = cells.n_unique() > max(MOST_CLASSES, 2 * len(classes))
    if is_numeric and (is_measure or _has_fractions(cells)) and not _has_fractions(classes):
        return "no"
    if share:
        return "unclear"
    if is_numeric != _are_numbers(classes) or (tasks and all(task.labels for task in tasks)):
        return "no"
    # Other classes may be those of other rows, as in a dataset that is sorted by its labels.
    ids = _ids(claims, id_keys).drop_nulls().unique()
    are_labelled = len(ids) and contents.cells("label", key, ids)["id"].n_unique() * 2 > len(ids)
    return "no" if are_labelled and len(classes) > 1 else "unclear"


def _has_known_labels(claims: Claims, contents: Contents, key: str, is_wanted: bool) -> Verdict:
    """For an unusual name, which only the dataset's own classes can speak for."""
    if usual_names.words_of(key) & usual_names.NO_ANSWERS or not len(
        classes := known_classes(claims, key)
    ):
        return "no"
    cells = _members(claims.sample[key])
    if cells.is_in(classes.implode()).sum() * 2 <= len(cells):
        return "no"
    if is_wanted:
        return "yes"
    if _are_numbers(cells) or set(cells.unique()) <= FLAGS:
        return "no"
    # It may as well hold a model's answers, unless nothing else gives labels.
    return "unclear" if len(contents.classes(key)) else "yes"


def known_classes(claims: Claims, beside: str) -> pl.Series:
    """The labels that are declared or in use, folded."""
    known = claims.known
    declared = [name for task in known.tasks.values() for name in (*task.labels, task.abstain)]
    classes = pl.Series(declared, dtype=pl.String)
    if known.contents:
        classes = pl.concat([classes, known.contents.classes(beside)])
    return _members(classes).unique()


def _members(cells: pl.Series) -> pl.Series:
    """The labels in these cells, folded, with each list taken apart."""
    cells = cells.drop_nulls()
    is_list = cells.str.starts_with("[")
    members = cells.filter(is_list).str.extract_all(r"""[^\[\],"' ][^\[\],"']*""").explode()
    return folded(pl.concat([cells.filter(~is_list), members.drop_nulls()]))


def _ids(claims: Claims, id_keys: Sequence[str]) -> pl.Series:
    if not id_keys:
        return pl.Series("id", [], pl.String)
    return joined_ids(claims.sample, id_keys, claims.id_prefix)


def _rows(claims: Claims, contents: Contents, id_keys: Sequence[str]) -> pl.Series:
    """The row that each line of the sample is about: by its id, or else by its text."""
    if id_keys:
        return _ids(claims, id_keys)
    keys = {key: column.key for key, column in claims.placed.items() if column.role == "text"}
    if not keys:
        return pl.repeat(None, claims.sample.height, dtype=pl.String, eager=True)
    hashes = text_hashes(claims.sample.select(list(keys)).rename(keys), keys.values())
    rows = contents.rows_with(hashes).unique("text_hash")
    lines = hashes.to_frame("text_hash")
    return lines.join(rows, on="text_hash", how="left", maintain_order="left")["id"]


def _are_numbers(cells: pl.Series) -> bool:
    return not cells.cast(pl.Float64, strict=False).has_nulls()


def _has_fractions(cells: pl.Series) -> bool:
    return bool((cells.cast(pl.Float64, strict=False) % 1 != 0).any())
