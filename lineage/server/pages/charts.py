"""Where the history's charts put things. Places are percentages, so a chart fits any width."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from lineage.quality.trend import Agreement, Balance, Trend
from lineage.reports.plots import Axis, axis_over

_COLOURS, _MOST_TICKS, _MOST_SPACED = 8, 6, 50
_MOST_GROUPED, _LINE = 8, 1.5


@dataclass(frozen=True)
class ClassBar:
    """One class in every version's column. `name` is None for the rarer classes together."""

    name: str | None
    outline: str
    rows: int
    share: float


@dataclass(frozen=True)
class Point:
    x: float
    y: float
    value: float
    span: tuple[float, float] | None
    figures: Agreement


def ticks(trend: Trend) -> list[tuple[float, str]]:
    count = len(trend.balance)
    stride = -(-count // _MOST_TICKS)
    return [(_middle(n, count), trend.balance[n].version) for n in range(count - 1, -1, -stride)]


def bands(
    balance: Sequence[Balance], declared: Sequence[str], are_sets: bool = False
) -> list[ClassBar]:
    """From the bottom up: in their declared order, or else the commonest first.

    A share is of the labelled rows. Those of sets overlap, so they stand side by side, or in a
    long history are lines.
    """
    ever = Counter[str]()
    for each in balance:
        ever.update(each.classes)
    now = balance[-1].classes
    drawn = sorted(ever, key=lambda name: (-now.get(name, 0), -ever[name], name))[:_COLOURS]
    drawn.sort(key=lambda name: declared.index(name) if name in declared else len(declared))
    names: list[str | None] = [*drawn, *([None] if len(ever) > len(drawn) and not are_sets else [])]
    outlines, width = [""] * len(names), 100 / len(balance)
    bar = min(width * 0.72, 14) if len(balance) <= _MOST_SPACED else width
    for number, each in enumerate(balance):
        total, left, top = each.labelled, (number + 0.5) * width - bar / 2, 100.0
        counts = [each.classes.get(name, 0) for name in drawn]
        counts += [total - sum(counts)] if None in names else []
        for place, rows in enumerate(counts):
            if are_sets and total and len(balance) <= _MOST_GROUPED:
                part, height = width * 0.8 / len(counts), 100 * rows / total
                x = (number + 0.1) * width + place * part
                outlines[place] += f"M{x:.3f} 100h{part * 0.85:.3f}v-{height:.2f}H{x:.3f}z"
            elif are_sets and total:
                top = 100 - 100 * rows / total - _LINE / 2
                outlines[place] += (
                    f"M{number * width:.3f} {top:.2f}h{width:.3f}v{_LINE}h-{width:.3f}z"
                )
            elif rows:
                top -= (height := 100 * rows / total)
                outlines[place] += f"M{left:.3f} {top:.2f}h{bar:.3f}v{height:.2f}h-{bar:.3f}z"
    return [
        ClassBar(name, outline, rows, rows / (total or 1))
        for name, outline, rows in zip(names, outlines, counts, strict=False)
    ]


def points(trend: Trend) -> tuple[Axis, list[Point]]:
    values = (
        (each.span_f1 if each.alpha is None else each.alpha, each) for each in trend.agreement
    )
    measured = [(value, each) for value, each in values if value is not None]
    axis = axis_over((value, *(each.interval or ())) for value, each in measured)
    places = {each.version: number for number, each in enumerate(trend.balance)}

    def down(value: float) -> float:
        return round(100 - axis.at(value), 2)

    return axis, [
        Point(
            _middle(places[each.version], len(places)),
            down(value),
            value,
            each.interval and (down(each.interval[0]), down(each.interval[1])),
            each,
        )
        for value, each in measured
    ]


def _middle(number: int, count: int) -> float:
    return round(100 * (number + 0.5) / count, 2)
