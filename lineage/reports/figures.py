"""Statistics as text, the same in the terminal and on a page. What is undefined is empty."""

from collections.abc import Sequence

_Bounds = Sequence[float] | None


def decimal(value: float | None, interval: _Bounds = None, places: int = 3) -> str:
    return _with_interval(value, interval, f"z.{places}f")


def percent(value: float | None, interval: _Bounds = None) -> str:
    return _with_interval(value, interval, "z.1%")


def signed(value: float | None, interval: _Bounds = None) -> str:
    return _with_interval(value, interval, "+z.2f")


def points(value: float | None, interval: _Bounds = None) -> str:
    """A difference of two shares."""
    return _with_interval(value, interval, "+z.0%")


def _with_interval(value: float | None, interval: _Bounds, style: str) -> str:
    if value is None:
        return ""
    bounds = f" ({interval[0]:{style}} to {interval[1]:{style}})" if interval else ""
    return f"{value:{style}}{bounds}"
