"""Tell by their cells which lists and objects are a new dataset's labels, and which are not."""

import shlex
from itertools import chain

from lineage.errors import advice, quoted
from lineage.formats.columns.claims import Claims
from lineage.formats.columns.likeness import MOST_CLASSES
from lineage.formats.columns.roles import Roles
from lineage.formats.tables.usual_names import LABELS
from lineage.model.kinds.base import kind_of
from lineage.model.sequences import first_sequence

_SPANS = ("spans", "entities")
_SHARES = r'^\{("[^"]*": *[01](\.\d+)?,? *){2,}\}$'
_SPAN_KEYS = ("start(_offset)?", "end(_offset)?", "label")


def set_aside(claims: Claims, roles: Roles) -> list[str]:
    """Take the columns with a label's name that could only make nonsense of classes."""
    keys = [key for key in claims.unknown(chain(*LABELS)) if key in claims.table.structured]
    keys = claims.take(key for key in keys if _holds_no_labels(claims, key))
    roles.notes += [
        advice(
            "{name} holds no single label for a row, and is kept as an attribute.",
            "{--label} takes a path into it, such as {own}.KEY or {own}[0].",
            name=quoted(claims.name(key)),
            own=shlex.quote(claims.name(key)),
        )
        for key in keys
    ]
    return keys


def _holds_no_labels(claims: Claims, key: str) -> bool:
    """Objects that seldom repeat or that hold shares, or a list with an `emotion` for each turn."""
    cells = claims.sample[key].drop_nulls()
    distinct = cells.unique(maintain_order=True)
    if cells.str.starts_with("{").all():
        is_varied = len(distinct) > min(MOST_CLASSES, max(len(cells) / 2, 10))
        are_shares = cells.str.contains(_SHARES).all() and cells.str.contains(r": *0\.").any()
        return (is_varied or are_shares) and not kind_of("text").is_shown_by(distinct)
    return key in chain(*LABELS[3:]) and first_sequence(distinct, len(cells)) is not None


def spans(claims: Claims) -> list[str]:
    """Take a column of labelled offsets into the only text, in a file without other labels."""
    texts = [column for column in claims.placed.values() if column.role == "text"]
    texts = texts or claims.known.with_role("text")
    if claims.unknown(chain(*LABELS)) or len(texts) != 1 or texts[0].structured:
        return []
    return claims.take([key for key in claims.unknown(_SPANS) if _are_spans(claims, key)][:1])


def _are_spans(claims: Claims, key: str) -> bool:
    cells = claims.sample[key].drop_nulls()
    cells = cells.filter(cells != "[]")
    are_triples = cells.str.contains(r"""^\[[\[(]\d+, ?\d+, ?["']""").all()
    are_objects = all(cells.str.contains(rf"""^\[\{{.*["']{k}["']:""").all() for k in _SPAN_KEYS)
    return len(cells) > 0 and (are_triples or are_objects)
