"""A JSON file that is one object, whose keys are ids, splits or columns."""

from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import chain, islice
from statistics import median
from typing import Any, NamedTuple

from lineage.errors import InputError, quoted
from lineage.formats.files.source import Source
from lineage.formats.json.values import JsonFile
from lineage.formats.tables import usual_names
from lineage.formats.tables.splits import SPLIT, split_in
from lineage.model.columns import column_key

Object = dict[str, Any]

_TEXTS = frozenset(chain(*usual_names.TEXTS, *usual_names.PAIRS, *usual_names.EXCHANGES))
_IDS = frozenset(chain(*usual_names.IDS))
_USUAL = usual_names.ALL | _TEXTS
# No record has so many fields without one of a usual name.
_MANY_KEYS = 50
_SAMPLED = 200
_WORDS_OF_A_TEXT = 6


class Keyed(NamedTuple):
    """`only` gives the object again, with just the records of these numbers, from 1."""

    records: list[Object]
    only: Callable[[Collection[int]], Any]


def read_keyed(file: JsonFile) -> Keyed | None:
    """None if the file has several objects, or one of no such shape, which may be a record."""
    if file.source.path.is_dir():
        return None
    first = list(islice(file.objects(careful=True), 2))
    return _keyed(first[0][1], file.source) if len(first) == 1 else None


def _keyed(whole: Object, source: Source) -> Keyed | None:
    if not whole:
        return None
    if by_split := _by_split(whole, source.name):
        return by_split
    if all(isinstance(value, dict) for value in whole.values()):
        return _by_column(whole) or _objects_by_id(whole)
    if source.suffix in (".jsonl", ".ndjson"):
        return None
    return _lists_by_column(whole) or _cells_by_id(whole)


def _by_split(whole: Object, name: str) -> Keyed | None:
    """As {"train": [...], "test": [...]}, perhaps beside a version or the names of the classes."""
    if _has(whole, _USUAL - {"labels"}) or not any(map(split_in, list(whole)[:_MANY_KEYS])):
        return None
    parts = {}
    for key, value in whole.items():
        if isinstance(value, dict) and split_in(key):
            if inner := _by_column(value) or _objects_by_id(value) or _cells_by_id(value):
                parts[key] = inner
        elif isinstance(value, list) and value and (split_in(key) or _holds_records(value)):
            parts[key] = _listed(value, f"{name}, {quoted(key)}")
    fields = {field for key in filter(split_in, parts) for field in parts[key].records[0]}
    # A split may have any name, such as `unsupervised`, but then its records are like the others.
    parts = {k: part for k, part in parts.items() if split_in(k) or {*part.records[0]} <= fields}
    if not parts or (len(parts) == 1 and _are_objects(whole[next(iter(parts))])):
        return None  # one object around the records
    records = [each | {SPLIT: key} for key, part in parts.items() for each in part.records]
    if any(SPLIT in map(column_key, part.records[0]) for part in parts.values()):
        records = [each for part in parts.values() for each in part.records]

    def only(numbers: Collection[int]) -> Object:
        kept, before = dict(whole), 0
        for key, part in parts.items():
            kept[key] = part.only({number - before for number in numbers})
            before += len(part.records)
        return kept

    return Keyed(records, only)


def _listed(items: list[Any], place: str) -> Keyed:
    """A split's items, which are objects, texts, or pairs of a text and its label."""
    lists = [item if isinstance(item, list) else [item] for item in items]
    if _are_objects(items):
        records = items
    elif any(isinstance(item, dict) for item in items) or len(set(map(len, lists))) > 1:
        raise InputError(f"{place}: its records have different shapes", "Make each an object.")
    elif len(lists[0]) > 2:
        raise InputError(
            f"{place}: a record is a list of {len(lists[0])} values, and nothing names them",
            'Make each an object, or a pair such as ["a text", "its label"].',
        )
    else:
        words = [_words(cells) for cells in zip(*lists[:_SAMPLED], strict=True)]
        names = ("label", "text") if len(words) == 2 and words[0] < words[1] else ("text", "label")
        records = [dict(zip(names, cells, strict=False)) for cells in lists]
    return Keyed(records, lambda numbers: _at(items, numbers))


def _by_column(whole: Object) -> Keyed | None:
    """What pandas writes by default: for each column, its cells by the frame's index."""
    if not _are_objects(whole.values()) or not (index := list(next(iter(whole.values())))):
        return None
    if any(list(cells) != index for cells in whole.values()) or _has(index, _USUAL):
        return None
    if not (_has(whole, _USUAL) or (_are_numbers(index) and not _are_ids(whole))):
        return None
    records = [{name: cells[key] for name, cells in whole.items()} for key in index]
    if not _has(whole, _IDS):
        records = [{"id": key} | each for key, each in zip(index, records, strict=True)]
    return Keyed(records, lambda numbers: {k: _only(v, numbers) for k, v in whole.items()})


def _lists_by_column(whole: Object) -> Keyed | None:
    """As {"text": [...], "label": [...]}."""
    columns = list(whole.values())
    if not all(isinstance(cells, list) and len(cells) == len(columns[0]) for cells in columns):
        return None
    texts = [cells for name, cells in whole.items() if column_key(name) in _TEXTS]
    # One sentence's tokens and tags are such lists too.
    if not texts or not (_has(whole, _IDS) or any(" " in str(cell) for cell in texts[0])):
        return None
    if any(isinstance(cell, list | dict) for cell in texts[0]):
        return None
    records = [dict(zip(whole, cells, strict=True)) for cells in zip(*columns, strict=True)]
    return Keyed(records, lambda numbers: {k: _at(v, numbers) for k, v in whole.items()})


def _objects_by_id(whole: Object) -> Keyed | None:
    objects = list(whole.values())
    if not _are_objects(objects):
        return None
    shared = set.intersection(*(set(each) for each in objects[:_SAMPLED] if each), {*objects[0]})
    if not (shared and (_are_ids(whole) or (len(whole) > 1 and _has(shared, _USUAL)))):
        return None
    own = next((name for name in shared if column_key(name) == "id"), None)
    if list(whole) == list(map(str, range(len(whole)))) and _has(shared, _IDS):
        records = objects  # the keys only count the records
    elif own and all(each.get(own) == key for key, each in whole.items()):
        records = objects
    elif own:
        records = [{"key": key} | each for key, each in whole.items()]
    else:
        records = [{"id": key} | each for key, each in whole.items()]
    return Keyed(records, lambda numbers: _only(whole, numbers))


def _cells_by_id(whole: Object) -> Keyed | None:
    """As {"101": "neg"}, and also texts by their ids, or labels by their texts."""
    keys, cells = list(whole)[:_SAMPLED], list(whole.values())[:_SAMPLED]
    if not keys or any(isinstance(cell, dict) for cell in cells):
        return None
    if len(whole) < _MANY_KEYS and (_has(keys, _USUAL) or any(map(_holds_records, cells))):
        return None
    if _words(keys) >= 3:
        names = ("text", "label")
    elif not _are_ids(whole):
        return None
    elif _words(cells) >= _WORDS_OF_A_TEXT and len(set(map(str, cells))) > len(cells) / 2:
        names = ("id", "text")
    else:
        names = ("id", "label")
    records = [dict(zip(names, pair, strict=True)) for pair in whole.items()]
    return Keyed(records, lambda numbers: _only(whole, numbers))


def _has(names: Iterable[str], usual: Collection[str]) -> bool:
    return any(column_key(name) in usual for name in names)


def _are_numbers(keys: Iterable[str]) -> bool:
    return all(key.isdecimal() for key in keys)


def _are_ids(keys: Collection[str]) -> bool:
    have_digits = all(any(map(str.isdecimal, key)) for key in keys)
    return len(keys) >= _MANY_KEYS or (have_digits and not _has(keys, _USUAL))


def _are_objects(values: Collection[Any]) -> bool:
    return bool(values) and all(isinstance(value, dict) for value in values)


def _holds_records(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], list | dict)


def _words(cells: Sequence[Any]) -> float:
    """About how long the cells are, in words. A script without spaces has two letters to one."""

    def length(cell: str) -> float:
        wide = sum(letter >= "\u0e00" for letter in cell)
        return max(len(cell.split()), wide / 2) + min(len(cell), 99) / 100

    return median(length(cell) if type(cell) is str else 0 for cell in cells)


def _at(items: Iterable[Any], numbers: Collection[int]) -> list[Any]:
    return [item for number, item in enumerate(items, 1) if number in numbers]


def _only(whole: Object, numbers: Collection[int]) -> Object:
    return dict(_at(whole.items(), numbers))
