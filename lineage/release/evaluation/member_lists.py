"""Predicted sets, rankings and spans, spelled as the version's labels are."""

import json

import polars as pl

from lineage.model.kinds.base import class_names, kind_of
from lineage.model.kinds.spans import spans_in, spans_label
from lineage.release.evaluation.answers import TrueLabels


def respelled(labels: pl.Series, answers: TrueLabels) -> tuple[pl.Series, list[str]]:
    """`labels` with the task's spelling of each member, and all their members."""
    old = labels.unique()
    names = sorted(class_names(old, answers.task).explode().drop_nulls().unique())
    spelling = answers.spelling([name for name in names if name not in answers.classes])
    if not spelling:
        return labels, names

    def own(name: str) -> str:
        return spelling.get(name, name)

    if answers.kind == "sets":
        new = [_set_label({own(name) for name in json.loads(label)}) for label in old]
    elif answers.kind == "rankings":
        new = kind_of(answers.task).renamed(old, spelling).to_list()
    else:
        new = [spans_label(s._replace(label=own(s.label)) for s in spans_in(x)) for x in old]
    return labels.replace(old, new), sorted(set(map(own, names)))


def sets_of(chosen: dict[str, pl.Series]) -> pl.Series:
    """Each row's set, from whether it has each member."""
    parts = (
        pl.when(chosen[name]).then(pl.lit(json.dumps(name, ensure_ascii=False)))
        for name in sorted(chosen)
    )
    return pl.select("[" + pl.concat_str(parts, separator=",", ignore_nulls=True) + "]").to_series()


def _set_label(members: set[str]) -> str:
    return json.dumps(sorted(members), ensure_ascii=False, separators=(",", ":"))
