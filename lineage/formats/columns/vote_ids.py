"""Find the rows' ids in a file with a line for each vote, whose own `id` only numbers the lines."""

from itertools import chain

from lineage.formats.columns.claims import Claims
from lineage.formats.columns.likeness import may_be_text
from lineage.formats.tables import usual_names

_TEXTS = frozenset(chain(*usual_names.TEXTS[:3], *usual_names.PAIRS, *usual_names.EXCHANGES))
# Now and then somebody answers twice.
_NEARLY_ALL = 0.99


def item_id(claims: Claims, voter: str | None) -> str | None:
    """A column such as `item_id`, if the lines that share one show one text to different people."""
    if not voter or claims.sample["id"].is_duplicated().any():
        return None
    keys = claims.unknown(chain(*usual_names.IDS[1:], usual_names.VOTE_IDS))
    if earlier := claims.known.column_names.get("id"):
        return next((key for key in keys if (key,) in earlier and ("id",) not in earlier), None)
    lines = claims.sample
    texts = [key for key in claims.table.columns if keys and _shows_row(claims, key)]
    for key in keys if texts else ():
        items = lines[key].n_unique()
        are_alike = lines.select(key, *texts).n_unique() == items < lines.height
        if are_alike and lines.select(key, voter).n_unique() >= _NEARLY_ALL * lines.height:
            return key
    return None


def _shows_row(claims: Claims, key: str) -> bool:
    if key not in claims.free:
        return key in claims.placed and claims.placed[key].role == "text"
    is_nested = key in claims.table.structured and key not in usual_names.ALL
    return key in _TEXTS or is_nested or may_be_text(key, claims.sample[key])
