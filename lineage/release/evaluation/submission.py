"""Checking a file's ids, and its folds, against the rows that it is meant to cover."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import polars as pl

from lineage.errors import counted, quoted
from lineage.formats.tables.cells import joined_ids, trimmed
from lineage.history.query.cells import FOLD, SPLIT
from lineage.model.frames import aligned, are_distinct
from lineage.model.spellings import folded
from lineage.release.evaluation.prediction_file import PredictionFile
from lineage.release.evaluation.results import Fault, SubmissionCheck

_EXAMPLES = 10
# A file is meant for a part of the version only if nearly all its rows are in that part.
_NEARLY_ALL = 0.95


@dataclass(frozen=True)
class Scope:
    """`rows` has a version's ids, whether each is `labelled`, and any `SPLIT` and `FOLD`."""

    rows: pl.DataFrame
    erased: frozenset[str] = frozenset()
    where: pl.Series | None = None


@dataclass
class Submission:
    """For each of a version's rows: whether the file has it, the line to score, and its fold."""

    check: SubmissionCheck
    given: pl.Series
    lines: pl.Series
    folds: pl.Series | None
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def checked_submission(
    file: PredictionFile, filled: pl.Series, scope: Scope, first: Submission | None = None
) -> Submission:
    """`filled` tells which lines have a prediction. A second file is held to the first's rows."""
    ids, rows, notes = _in_split(file.ids, scope), scope.rows, []
    lines = ids.to_frame("id").with_row_index("line")
    repeated, unusable = ids.clear(), ~filled
    if not are_distinct(ids):
        repeated = ids.filter(ids.is_duplicated()).unique()
        said = file.cells.select(file.columns.keys).with_columns(ids.alias("the id"))
        differing = said.unique()["the id"]
        unusable |= ids.is_in(differing.filter(differing.is_duplicated()).implode())
        lines = lines.filter(pl.col("id").is_first_distinct())
    line = aligned(rows["id"], lines)["line"]
    given = line.is_not_null()
    about, expected = _expected(scope, given if first is None else first.given)

    unknown = ids.clear()
    if given.sum() < lines.height:
        unknown = lines["id"].filter(~lines["line"].is_in(line.drop_nulls().implode()))
    erased = unknown.is_in(list(scope.erased))
    outside = rows["id"].filter(given & ~expected)
    if erased.any():
        notes.append(f"Left out: {counted(int(erased.sum()), 'prediction')} for erased rows.")
    if scope.where is not None and len(outside):
        notes.append(f"Left out: {counted(len(outside), 'prediction')} outside the condition.")
        outside = outside.clear()
    missing = rows["id"].filter(expected & ~given)
    extra = pl.concat([unknown.filter(~erased), outside])
    empty = rows["id"].filter(expected & ~filled.gather(line).fill_null(True))
    line = line.set(~expected | unusable.gather(line).fill_null(True), None)

    warnings = list(respelled_ids(missing, extra))
    folds = wrong_fold = None
    if file.fold is not None:
        folds = folded(trimmed(file.cells[file.fold])).gather(line)
        if FOLD in rows.columns:
            stated = rows.with_columns(stated=folds).filter(line.is_not_null())
            wrong_fold = _wrong_folds(stated, notes)
        else:
            warnings.append(
                f"{file.table.name} has folds, but the version has none to check them against."
            )
    faults = _fault(missing), _fault(extra), _fault(repeated), _fault(empty)
    ok = not any(each.ids for each in (*faults, wrong_fold) if each)
    check = SubmissionCheck(ok, about, int(expected.sum()), *faults, wrong_fold)
    return Submission(check, given, line, folds, notes, warnings)


def _in_split(ids: pl.Series, scope: Scope) -> pl.Series:
    """Bare ids mean `test|0` and so on, where the condition chooses the rows of that split."""
    if scope.where is None or SPLIT not in scope.rows.columns:
        return ids
    chosen = scope.rows.filter(scope.where)
    splits = chosen[SPLIT].unique()
    if len(splits) != 1 or not chosen["id"].str.starts_with(f"{splits[0]}|").all():
        return ids
    if ids.is_in(chosen["id"].implode()).any():
        return ids
    return joined_ids(ids.to_frame("id"), ["id"], splits[0])


def _fault(ids: pl.Series) -> Fault:
    return Fault(len(ids), tuple(ids.bottom_k(_EXAMPLES).sort()))


def _expected(scope: Scope, given: pl.Series) -> tuple[str, pl.Series]:
    """The rows that meet a condition, else the part of the version that the file is nearest to."""
    if scope.where is not None:
        return "the rows that meet the condition", scope.where
    best, fewest = ("all rows", given | True), (~given).sum()
    for about, part in _parts(scope.rows, given) if fewest and given.any() else ():
        faults = (part != given).sum()
        if faults < fewest and (part & given).sum() >= _NEARLY_ALL * int(given.sum()):
            best, fewest = (about, part), faults
    return best


def _parts(rows: pl.DataFrame, given: pl.Series) -> Iterator[tuple[str, pl.Series]]:
    labelled = rows["labelled"]
    for name in (SPLIT, FOLD):
        if name in rows.columns and len(values := rows[name].filter(given).drop_nulls()):
            commonest = values.mode().sort()[0]
            part = rows[name].eq_missing(commonest)
            yield f"the rows whose {name} is {quoted(commonest)}", part
            yield f"the labelled rows whose {name} is {quoted(commonest)}", part & labelled
    yield "the labelled rows", labelled
    yield "the unlabelled rows", ~labelled
    if FOLD in rows.columns:
        yield "the rows that have a fold", rows[FOLD].is_not_null()


def _wrong_folds(rows: pl.DataFrame, notes: list[str]) -> Fault:
    """Folds may be numbered otherwise, as long as they hold the same rows."""
    rows = rows.select("id", own=folded(trimmed(rows[FOLD])), stated="stated")
    wrong = rows.filter(pl.col("own").ne_missing(pl.col("stated")))
    pairs = rows.select("own", "stated").unique()
    is_one_to_one = all(names.drop_nulls().n_unique() == len(names) for names in pairs)
    if wrong.height and pairs.height > 1 and is_one_to_one:
        notes.append("The file's folds hold the same rows as the committed ones, by other names.")
        return Fault()
    return _fault(wrong["id"])


def respelled_ids(missing: pl.Series, extra: pl.Series) -> Iterator[str]:
    """Programs that take ids for numbers write 007 as 7, and 7 as 7.0."""

    def plain(ids: pl.Series, name: str) -> pl.DataFrame:
        spelled = folded(ids).str.strip_chars_start("0")
        return pl.DataFrame({"plain": spelled, name: ids}).sort(name).unique("plain", keep="first")

    if len(missing) and len(extra):
        pairs = plain(missing, "own").join(plain(extra, "given"), on="plain").sort("own")
        if pairs.height:
            yield (
                f"Ids are text: the file's {quoted(pairs['given'][0])} is not the version's "
                f"{quoted(pairs['own'][0])} ({counted(pairs.height, 'such id')}). "
                "Read and write ids as strings."
            )
