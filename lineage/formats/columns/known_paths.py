"""Follow the paths that a store's columns were read from before, without their options."""

from lineage.formats.columns.known import Known
from lineage.formats.options import ReadOptions
from lineage.formats.tables.paths import with_paths
from lineage.formats.tables.table import Table
from lineage.formats.tables.usual_names import EXPORTED_ID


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
    return with_paths(table, paths, labels)


def _has_our_id(table: Table, known: Known) -> bool:
    if table.layout:
        return EXPORTED_ID in table.columns
    return "id" in table.columns and ("file_id" in table.columns or not known.set_aside("id"))
