"""Break labels into the units that are compared: a class, a set's members, or spans."""

import json
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from scipy.sparse import csr_array, eye_array

from lineage.model.kinds.base import Kind
from lineage.quality.arrays import Codes


@dataclass(frozen=True, eq=False)
class Marks:
    """`of_labels` is a sparse matrix of labels by marks. Mark m is of `classes[class_of[m]]`."""

    of_labels: Any
    class_of: Codes
    classes: list[str]


def marks_of(labels: pl.Series, kind: Kind) -> Marks:
    if not kind.is_list:
        return Marks(eye_array(len(labels), format="csr"), np.arange(len(labels)), labels.to_list())
    lists = [json.loads(label) for label in labels]
    found = [
        (mark["label"], mark["start"], mark["end"], mark.get("on", ""))
        if kind.marks_text
        else (mark,)
        for marks in lists
        for mark in marks
    ]
    numbers = {mark: number for number, mark in enumerate(sorted(set(found)))}
    classes = {name: number for number, name in enumerate(sorted({mark[0] for mark in numbers}))}
    starts = np.cumsum([0, *map(len, lists)])
    cells = (np.ones(len(found)), np.array([numbers[mark] for mark in found], np.intp), starts)
    class_of = np.array([classes[mark[0]] for mark in numbers], np.intp)
    return Marks(csr_array(cells, shape=(len(labels), len(numbers))), class_of, list(classes))
