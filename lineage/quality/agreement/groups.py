"""Agreement group by group, and whether it differs."""

import math
from dataclasses import replace
from typing import Literal

import numpy as np
import polars as pl

from lineage.model.frames import among
from lineage.quality.agreement.estimate import MISS
from lineage.quality.agreement.figures import Panel
from lineage.quality.agreement.results import AgreementGroup, Difference


def compared(whole: Panel, values: list[str | None], in_turn: bool) -> list[AgreementGroup]:
    """Each group against the one before it, if they come `in_turn`; else against the largest.

    The votes have a `group`. The differences' intervals hold together, by Bonferroni's rule.
    """
    parts = whole.votes.partition_by("group", as_dict=True)
    panels = {value: replace(whole, votes=parts[value,]) for value in values}
    defined = [value for value, panel in panels.items() if panel.alpha]
    against = dict(zip(defined[1:], defined, strict=False))
    if defined and not in_turn:
        largest = max(defined, key=lambda value: len(panels[value].ids))
        against = {value: largest for value in defined if value != largest}
    groups = []
    for value, panel in panels.items():
        overall = shared = None
        if value in against:
            other, miss = panels[against[value]], MISS / len(against)
            overall = _difference(panel, other, against[value], miss)
            both = among(panel.ids.to_frame("id"), other.ids)["id"]
            if 0 < len(both) < max(len(panel.ids), len(other.ids)):
                new, old = (replace(each, votes=among(each.votes, both)) for each in (panel, other))
                shared = _difference(new, old, against[value], miss)
        figures = vars(panel.figures())
        groups.append(
            AgreementGroup(**figures, value=value, difference=overall, on_shared_rows=shared)
        )
    return groups


def _difference(new: Panel, old: Panel, against: str | None, miss: float) -> Difference | None:
    """The two intervals' arms are added as errors are, allowing for rows that are in both."""
    if new.alpha is None or old.alpha is None:
        return None
    new_bounds, old_bounds = new.alpha.interval(miss), old.alpha.interval(miss)
    if new_bounds is None or old_bounds is None:
        return None
    both = pl.DataFrame({"id": new.ids, "new": new.alpha.influence}).join(
        pl.DataFrame({"id": old.ids, "old": old.alpha.influence}), on="id", maintain_order="left"
    )
    spread = math.sqrt(np.sum(new.alpha.influence**2) * np.sum(old.alpha.influence**2))
    product = float(np.sum(both["new"].to_numpy() * both["old"].to_numpy()))
    correlation = product / spread if spread else 0

    def arm(one: float, other: float) -> float:
        return math.sqrt(max(0, one**2 + other**2 - 2 * correlation * one * other))

    first, second = new.alpha.value, old.alpha.value
    low = first - second - arm(first - new_bounds[0], old_bounds[1] - second)
    high = first - second + arm(new_bounds[1] - first, second - old_bounds[0])
    verdict: Literal["higher", "lower", "unclear"] = (
        "higher" if low > 0 else "lower" if high < 0 else "unclear"
    )
    rows = len(new.ids) + len(old.ids) - both.height
    return Difference(against, rows, first - second, (low, high), verdict)
