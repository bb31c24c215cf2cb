"""The strata of rows that every side should hold in the same proportions."""

import numpy as np
import polars as pl

from lineage.leakage.arrays import Array
from lineage.model.kind_registry import TaskKind
from lineage.model.kinds.base import Kind, kind_of

_QUANTILES = 20
# A rarer combination of labels counts as its rarest member.
_COMMON_SET = 20
# Beyond these, the rarest strata are pooled.
_MOST_STRATA = 5000

_label, _rows = pl.col("label"), pl.col("rows")


def strata_of(labels: pl.Series, name: TaskKind) -> Array:
    """Each row's stratum, from 0. Similar strata have neighbouring numbers; unlabelled is one."""
    kind, rows = kind_of(name), labels.to_frame("label")
    distinct = rows.drop_nulls().group_by("label").agg(rows=pl.len().cast(pl.Int64)).sort("label")
    if distinct.is_empty():
        return np.zeros(len(labels), np.int64)
    if kind.is_list and kind.names_classes:
        distinct = _by_rarest_member(distinct, kind)
    elif kind.is_numeric or _are_measurements(distinct["label"]):
        distinct = _by_quantile(distinct)
    else:
        distinct = distinct.with_columns(stratum=pl.int_range(pl.len()))
    size, stratum = _rows.sum().over("stratum"), pl.col("stratum")
    is_kept = pl.struct(-size, stratum).rank("dense") <= _MOST_STRATA
    distinct = distinct.select(
        "label", stratum=pl.when(is_kept).then(stratum).otherwise(-1).rank("dense").cast(pl.Int64)
    )
    joined = rows.join(distinct, on="label", how="left", maintain_order="left")
    return joined["stratum"].fill_null(0).to_numpy()


def _are_measurements(labels: pl.Series) -> bool:
    """A task of numbers that was never declared as one."""
    numbers = labels.cast(pl.Float64, strict=False)
    return len(labels) > _QUANTILES and not numbers.has_nulls() and bool((numbers % 1 != 0).any())


def _by_quantile(distinct: pl.DataFrame) -> pl.DataFrame:
    ordered = distinct.sort(_label.cast(pl.Float64, strict=False), "label")
    # Twice the middle rank, so that a value that many rows share gets a stratum of its own.
    middle = 2 * _rows.cum_sum() - _rows
    return ordered.with_columns(stratum=middle * _QUANTILES // (2 * _rows.sum()))


def _by_rarest_member(distinct: pl.DataFrame, kind: Kind) -> pl.DataFrame:
    members = kind.class_names(_label).list.unique().list.sort()
    sets = distinct.with_columns(member=members).with_columns(
        whole=pl.col("member").list.join("\0")
    )
    filled = pl.when(pl.col("member").list.len() > 0).then("member").otherwise(pl.lit([""]))
    rarest = (
        sets.with_columns(member=filled, together=_rows.sum().over("whole"))
        .explode("member")
        .sort(_rows.sum().over("member"), "member")
        .unique("label", keep="first")
    )
    whole = pl.when(pl.col("together") >= _COMMON_SET).then("whole").otherwise(pl.lit(""))
    return rarest.select("label", "rows", stratum=pl.struct("member", whole).rank("dense"))
