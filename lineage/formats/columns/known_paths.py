"""Follow the paths that need no option: those read before, and those to a usual pair of texts."""

from collections.abc import Iterator

from lineage.formats.columns.known import Known
from lineage.formats.columns.shapes import nested_pair
from lineage.formats.options import ReadOptions
from lineage.formats.tables.paths import with_paths
from lineage.formats.tables.table import Table
from lineage.formats.tables.usual_names import EXPORTED_ID
from lineage.model.columns import column_key
from lineage.model.structured import value_of


def with_known_paths(table: Table, options: ReadOptions, known: Known) -> Table:
    """A file that has the store's own column, as an export does, needs no path to it."""
    paths, labels = list[str](), list[str]()
    for column in known.columns:
        if column.key not in table.columns and not options.get(column.role):
            earlier = known.column_names.get(f"{column.role}:{column.key}", ())
            found = [column.name, *(key for keys in earlier for key in keys)]
            paths += found
            labels += found if column.role == "label" else ()
    for role, option in (("id", "id"), ("annotator", "annotator_column")):
        if not (options.get(option) or (role == "id" and _has_our_id(table, known))):
            paths += (key for keys in known.column_names.get(role, ()) for key in keys)
    if table.structured and not (table.layout or options.get("text") or known.columns):
        # Each path's column goes right after its parent, so the last is added first.
        paths += reversed(nested_pair([*table.columns, *_first_paths(table)]))
    return with_paths(table, paths, labels)


def _first_paths(table: Table) -> Iterator[str]:
    """The paths to the keys of the first row's objects."""
    row = next((batch.row(0, named=True) for batch in table.batches() if batch.height), {})
    for key, cell in row.items():
        if cell and key in table.structured and isinstance(value := value_of(cell), dict):
            yield from (column_key(f"{key}.{inner}") for inner in value)


def _has_our_id(table: Table, known: Known) -> bool:
    if table.layout:
        return EXPORTED_ID in table.columns
    return "id" in table.columns and ("file_id" in table.columns or not known.set_aside("id"))
