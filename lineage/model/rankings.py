"""How a ranking is written. It is a list of places, the best first, each with its level items."""

import json
import re
from collections.abc import Iterable

from lineage.errors import quoted
from lineage.model.label_cells import as_json, names_in
from lineage.model.labels import BadLabelError

Places = list[list[str]]
_HOW = 'Write the items once each, the best first: b > a = c, or ["b", ["a", "c"]].'


def places_in(cell: str) -> Places:
    """From a list, or from between `>` and `=`. Failing those, a comma or bar parts the places."""
    given = names_in(cell) if cell.startswith("[") else None
    if given is None:
        if "<" in cell:
            why = f"the ranking {quoted(cell)} does not run from best to worst"
            raise BadLabelError(cell, why, _HOW)
        mark = next((mark for mark in ">|;" if mark in cell), ",")
        given = [place.split("=") for place in cell.split(mark)]
    places = [place if isinstance(place, list) else [place] for place in given]
    items = [item for place in places for item in place]
    if not (items and all(places) and all(isinstance(i, str) and i.strip() for i in items)):
        raise BadLabelError(cell, f"{quoted(cell)} is not a ranking", _HOW)
    return once_each([[item.strip() for item in place] for place in places], cell)


def once_each(places: Places, cell: str) -> Places:
    if len({item for place in places for item in place}) < sum(map(len, places)):
        raise BadLabelError(cell, f"the ranking {quoted(cell)} names an item twice", _HOW)
    return places


def ranking_label(places: Iterable[list[str]]) -> str:
    """The stored spelling, in which only level items have a list of their own."""
    return as_json([place[0] if len(place) == 1 else sorted(place) for place in places if place])


def ranks_in(label: str) -> dict[str, int]:
    """Each item of a stored label, with the number of its place from 0."""
    places = ([place] if isinstance(place, str) else place for place in json.loads(label))
    return {item: rank for rank, place in enumerate(places) for item in place}


def ranking_in_words(label: str) -> str:
    places = places_in(label)
    if any(re.search(r"[<>=,|;]|^\[", item) for place in places for item in place):
        return label
    return " > ".join(map(" = ".join, places))
