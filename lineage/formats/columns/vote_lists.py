"""Recognise a column whose cells each hold several votes, where no option names it."""

import re
import shlex
from itertools import chain

import polars as pl

from lineage.errors import InputError, advice, quoted
from lineage.formats.columns import final_labels
from lineage.formats.columns.claims import Claims
from lineage.formats.columns.gathered import Gathered
from lineage.formats.columns.likeness import MOST_CLASSES, known_classes
from lineage.formats.tables import usual_names
from lineage.model import vote_cells
from lineage.model.columns import Task
from lineage.model.label_cells import list_in, with_sorted_keys
from lineage.model.label_hints import declaring_kind
from lineage.model.spellings import folded
from lineage.model.vote_cells import cell_of, object_in

_LOOKED_AT = 200
_SLOT = re.compile(r"label_?[0-9]")
_VOTES = frozenset({"votes", "annotations", "judgments", "judgements", "ratings"})
_PEOPLE = frozenset(
    {"annotators", "workers", "raters", "coders", "judges", "labelers", "labellers"}
)
_WHOSE = (usual_names.VOTERS | _PEOPLE | {"crowd", "individual"}) - {"label"}
# A review's `helpful_votes` are its readers', as in `[2, 2]` for two of two.
_REACTIONS = frozenset({"helpful", "helpfulness", "useful", "up", "down", "total"})
_COUNTS = frozenset({"counter", "count", "counts", "tally", "tallies"})


def find(claims: Claims, labels: list[str], names: str | None) -> Gathered | None:
    """The column that plainly holds votes. `labels` and `names` are those that options gave."""
    own = [column.key for column in claims.known.with_role("label") if column.key in claims.free]
    for key in [*labels, *own, *claims.unknown(claims.free)]:
        is_label = key in (*labels, *own, *chain(*usual_names.LABELS[:3]))
        is_named = _names_votes(key) or (key in usual_names.ANSWER_LISTS and not labels)
        if not (is_label or is_named) or not claims.sample[key].count():
            continue
        found = shape_of(claims, key, names)
        try:
            if _is_plain(claims, found, is_label) and not _are_stored_labels(claims, key):
                return found
        except InputError:
            # Votes with their annotators are votes, though one cell be faulty.
            if found.names not in (None, key) or vote_cells.is_named_vote(_first(claims, key)):
                raise
            continue
        if is_label and found.shape == "vote_counts" and not claims.known.tasks:
            _refuse_objects_of_numbers(claims, key)
    slots = Gathered("votes", tuple(claims.unknown(filter(_SLOT.fullmatch, claims.free))))
    has_outcome = any(map(final_labels.is_outcome, claims.unknown(claims.free)))
    is_plain = len(slots.keys) > 2 and has_outcome and not (labels or names)
    return slots if is_plain and final_labels.follows(claims, slots) else None


def _are_stored_labels(claims: Claims, key: str) -> bool:
    """A store that holds such cells whole goes on doing so."""
    cells, contents = claims.sample[key].drop_nulls(), claims.known.contents
    packed = cells.filter(cells.str.contains(r"^\{|^[^\[].*,")).unique()
    if contents is None or packed.is_empty():
        return False
    spelled = pl.Series([with_sorted_keys(cell) for cell in packed])
    return bool(spelled.is_in(contents.classes(key).implode()).any())


def _refuse_objects_of_numbers(claims: Claims, key: str) -> None:
    if claims.sample[key].str.contains(r": *(?:[2-9]|[1-9][0-9]+) *[,}]").any():
        raise InputError(
            f"{claims.table.name}: {quoted(claims.name(key))} holds objects of numbers, "
            "which may be votes",
            advice(
                "If so, pass {--votes} {own}.",
                "To keep each cell whole as a class, first run {as_classes}.",
                as_classes=declaring_kind(Task(), "class"),
                own=shlex.quote(claims.name(key)),
            ),
        )


def hint(claims: Claims) -> str | None:
    """For a file that gives no labels, about a column that may hold votes."""
    for key in claims.unknown(filter(_names_votes, claims.free)):
        if key not in _PEOPLE and claims.sample[key].str.contains(r"^[\[{].{2}|\w[,;|] ?\w").any():
            return advice(
                "{name} is read as an attribute. If it holds votes, pass {--votes} {own}.",
                name=quoted(claims.name(key)),
                own=shlex.quote(claims.name(key)),
            )
    return None


def shape_of(claims: Claims, key: str, names: str | None = None) -> Gathered:
    """How to read a column of votes: with whose names, or as counts."""
    cells = claims.sample[key].drop_nulls().head(_LOOKED_AT)
    objects = [each for each in map(object_in, cells) if each]
    if not objects:
        lists = [names] if names else claims.unknown(filter(_names_people, claims.free))
        parallel = (each for each in lists if each != key and _are_parallel(claims, key, each))
        return Gathered("votes", (key,), next(parallel, None))
    if _keys_are_classes(claims, key, objects):
        return Gathered("vote_counts", (key,))
    return Gathered("votes", (key,), key)


def is_packed(cells: pl.Series) -> bool:
    return bool(cells.str.contains(r"^[\[{]|[,;|]").any())


def _names_votes(key: str) -> bool:
    words = usual_names.words_of(key)
    is_of_readers = "votes" in words and words & _REACTIONS
    return not (is_of_readers or words & usual_names.COMMENTS) and (
        _is_sure(key) or key in _PEOPLE or bool(words & _VOTES and "number" not in words)
    )


def _is_sure(key: str) -> bool:
    """`annotator_labels` and `label_counter` can be nothing but votes."""
    words = usual_names.words_of(key)
    is_of_people = words & _WHOSE and words & {"labels", "votes", "answers"}
    return bool(is_of_people or (words & {"label", "vote"} and words & _COUNTS))


def _names_people(key: str) -> bool:
    words = usual_names.words_of(key) - {"id", "ids", "name", "names", "list"}
    return len(words) == 1 and words <= _PEOPLE | {*vote_cells.WHO}


def _are_parallel(claims: Claims, key: str, names: str) -> bool:
    lines = claims.sample.select(key, names).drop_nulls().head(_LOOKED_AT)
    mark = vote_cells.mark_of(lines[key])
    votes, people = ([vote_cells.items_in(cell, mark) for cell in cells] for cells in lines)
    sizes = [(len(one), len(other)) for one, other in zip(votes, people, strict=True)]
    are_lists = lines[names].str.starts_with("[").all()
    # Beside the set `a,b` may stand the one annotator `Sen, Rina`.
    is_one_name = _is_one_annotator(names) and not are_lists and max(chain([0], *sizes)) < 3
    is_one_name &= all(len(set(map(str, each))) == len(each) for each in votes)
    alike = [one for one, other in sizes if one == other and (one > 1 or _names_votes(key))]
    is_list = are_lists or max(alike, default=0) > 1 or not _is_one_annotator(names)
    is_alike = sum(one == other for one, other in sizes) * 2 > len(sizes)
    return bool(alike) and is_alike and is_list and not is_one_name


def _is_one_annotator(key: str) -> bool:
    return key in usual_names.DETAILS["annotator"]


def _keys_are_classes(claims: Claims, key: str, objects: list[dict[str, object]]) -> bool:
    """Whether objects count each class's votes, as against giving each annotator's."""
    rows = [{k: cell_of(v) for k, v in each.items() if v is not None} for each in objects]
    keys, values = set(chain(*rows)), {value for row in rows for value in row.values()}
    if not all(re.fullmatch(r"[0-9]+(\.[0-9]+)?", value) for value in values):
        return False
    if _are_annotators(keys):
        return False
    finals = (claims.sample[each].drop_nulls() for each in final_labels.candidates(claims))
    classes = set(known_classes(claims, key)).union(*map(folded, finals))
    names = set(folded(pl.Series(sorted(keys), dtype=pl.String)))
    sums = [round(sum(map(float, row.values())), 1) for row in rows]
    if usual_names.words_of(key) & _COUNTS or _are_classes(names):
        return True
    if names & classes and not (values <= classes and len(names - classes) > len(names & classes)):
        return True
    if len(set(sums)) == 1 and sums[0] > 1 and len({str(row) for row in rows}) > 1:
        return True
    is_rating = usual_names.words_of(key) & (_PEOPLE | {"ratings", "scores", "annotations"})
    return not (is_rating or values & classes or values <= {"0", "1"} or len(keys) > MOST_CLASSES)


def _are_annotators(names: set[str]) -> bool:
    pattern = (
        r"(?i)(ann|annotator|rater|coder|worker|judge|user|[awru])[ _.-]?[0-9]+|A[0-9A-Z]{11,}"
    )
    return all(re.fullmatch(pattern, n) or usual_names.names_an_annotator(n.lower()) for n in names)


def _are_classes(names: set[str]) -> bool:
    return sum(map(usual_names.names_a_class, names)) * 2 > len(names)


def _first(claims: Claims, key: str) -> dict[str, object]:
    """The first object in a column, or in its lists."""
    cells = claims.sample[key].drop_nulls()
    cell = next(iter(cells.filter(cells.str.len_bytes() > 2).head(1)), "")
    found = object_in(cell) or next(iter(list_in(cell) or ()), None)
    return found if isinstance(found, dict) else {}


def _is_plain(claims: Claims, found: Gathered, is_label: bool) -> bool:
    key, cells = found.keys[0], claims.sample[found.keys[0]].drop_nulls()
    if not is_packed(cells) and found.names is None:
        return False
    record = _first(claims, key)
    is_record = vote_cells.is_vote(record)
    if record and not is_record and cells.str.starts_with("[").any():
        return False
    votes = found.votes(claims.table, claims.sample)
    named, labels = votes["annotator"].drop_nulls(), votes["cell"]
    if vote_cells.is_named_vote(record):
        return True
    if found.names not in (None, key):
        return True
    if is_record or key in usual_names.ANSWER_LISTS - _VOTES or not _look_like_classes(labels):
        return False
    if found.names:
        is_sure = _is_sure(key) or key in _PEOPLE or _are_annotators(set(named))
        return is_sure or (not is_label and final_labels.follows(claims, found))
    if found.shape == "vote_counts":
        sums = votes["index"].value_counts()["count"]
        is_whole = sums.n_unique() == 1 and len(sums) > 2 and sums[0] > 1
        is_sure = _is_sure(key) or is_whole or _are_classes(set(folded(labels.unique())))
        has_counts = bool((sums > 1).any()) and not (is_label and not _repeat_share(votes))
        return has_counts and (is_sure or (not is_label and final_labels.follows(claims, found)))
    if is_label or key in _PEOPLE or usual_names.words_of(key) & _COUNTS:
        return False
    return _is_sure(key) or _repeat_share(votes) >= 0.3


def is_sure(found: Gathered) -> bool:
    """Whether these are votes even beside a label that answers another question."""
    return found.names is not None or _is_sure(found.keys[0]) or found.keys[0] in _PEOPLE


def _look_like_classes(labels: pl.Series) -> bool:
    """Neither prose, nor measures, nor the tags of tokens."""
    distinct = labels.unique()
    is_few = 0 < len(distinct) <= max(MOST_CLASSES, len(labels) / 10)
    return is_few and not distinct.str.contains(r"^[BI]-|^O$|.{80}").any()


def _repeat_share(votes: pl.DataFrame) -> float:
    """The share of lines on which two votes agree, as a set's members never would."""
    repeats = votes.filter(pl.struct("index", "cell").is_duplicated())
    return repeats["index"].n_unique() / max(1, votes["index"].n_unique())
