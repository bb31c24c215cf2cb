"""Reading most of a version. Filtering a scan by very many ids costs more than reading it all."""

from dataclasses import replace

from lineage.history.timeline import Timeline
from lineage.model.columns import Role, keys_of
from lineage.model.tables import TableName

_ROLES: dict[TableName, Role] = {"texts": "text", "attributes": "attribute"}
_FEW_ROWS = 20_000


def for_many(timeline: Timeline, rows: int, *tables: TableName) -> Timeline:
    """A timeline that is to be asked about so many `rows`, with `tables` in memory if that pays."""
    if rows <= _FEW_ROWS:
        return timeline
    columns = timeline.head.columns
    keys = {table: keys_of(columns, role) for table, role in _ROLES.items()}
    loaded = {table: timeline.lines(table, keys=keys.get(table, ())) for table in tables}
    return replace(timeline, loaded={**timeline.loaded, **loaded})
