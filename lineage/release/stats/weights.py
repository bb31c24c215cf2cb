"""Sample weights that balance classes and subgroups."""

from collections.abc import Sequence

import polars as pl

from lineage.errors import UsageError, quoted
from lineage.history.query.cells import cells_in, cells_of
from lineage.history.query.selection import ids_where
from lineage.model.columns import Column, Task
from lineage.model.frames import aligned, is_among
from lineage.model.kinds.base import kind_of
from lineage.model.ordering import in_order
from lineage.release.label_kinds import classes_of, labels_as, misspellings
from lineage.release.subgroups import columns_named, groupings
from lineage.store.catalog import Catalog
from lineage.store.commits import Commit


def balancing_weights(
    catalog: Catalog, commit: Commit, task: Task, by: Sequence[str], ids: pl.Series
) -> pl.DataFrame:
    """`id` and `weight` for each of `ids`, so that every class-by-subgroup cell weighs the same.

    The mean is 1 over the labelled rows; an unlabelled row's weight is null. Subgroups are the
    combinations of the values of `by`, an empty cell being a value. Fractional labels are two
    classes, and fractional identity columns count from 0.5. A row with several identities, or a
    set with several members, is shared equally among them, and having none is a group of its own.
    Other numbers, and spans, have no classes, so only their subgroups are balanced.
    """
    everyone = ids_where(catalog, commit, None)
    labels = cells_in(catalog, commit, everyone, Column(task.name, "label"))
    kind = labels_as(task, labels)
    if kind in ("numbers", "spans", None) and not by:
        raise UsageError(
            f"the task {quoted(task.name)} has {kind or kind_of(task).plural}, "
            "and so no classes to balance",
            "Name the attribute whose subgroups are to be balanced.",
        )
    if kind == "classes":
        labels = labels.replace(
            misspellings(task, in_order(labels.drop_nulls().unique(), task.labels))
        )
    columns = [column for column in columns_named(commit, by) if column.name != task.name]
    grouped = list(groupings(cells_of(catalog, commit, everyone, columns)).values())
    values = {f"value {n}": cells for n, cells in enumerate(grouped) if cells.dtype != pl.Boolean}
    rows = pl.DataFrame({"id": everyone, **values}).with_row_index("row")
    rows = rows.filter(labels.is_not_null(), is_among(ids))

    classes = classes_of(labels, "numbers" if kind == "spans" else kind)
    mentions = [
        cells.arg_true().to_frame("row").with_columns(identity=pl.lit(number))
        for number, cells in enumerate(grouped)
        if cells.dtype == pl.Boolean
    ]
    parts = rows.drop("id").join(classes, on="row", how="left")
    if mentions:
        parts = parts.join(pl.concat(mentions), on="row", how="left")
    cell = [name for name in parts.columns if name != "row"]
    share = pl.col("share")
    weights = (
        parts.with_columns(share=1 / pl.len().over("row"))
        .with_columns(weight=share / share.sum().over(cell))
        .group_by("row")
        .agg(pl.sum("weight"))
        .join(rows.select("row", "id"), on="row")
    )
    # Rounded, so that the order in which shares were added does not show.
    scaled = (pl.col("weight") / pl.mean("weight")).round_sig_figs(9)
    return aligned(ids, weights.select("id", scaled))
