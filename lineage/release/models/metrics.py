"""The figures that are recorded with a model."""

import json
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lineage.errors import InputError, UsageError, quoted
from lineage.store.transaction import checked_name


@dataclass(frozen=True)
class Metrics:
    """Figures from one source. The other fields are known where `eval` gave them."""

    values: Mapping[str, float]
    dataset_hash: str | None = None
    ok: bool = True
    task: str | None = None
    rows: int | None = None
    rows_hash: str | None = None
    folds: "tuple[Metrics, ...]" = ()


def metrics_of(metrics: Any) -> list[Metrics]:
    """From a mapping, an evaluation, or the path of a JSON file of either, or a list of those."""
    sources = metrics if isinstance(metrics, list) else [metrics]
    given = (_read(Path(each)) if isinstance(each, str | Path) else each for each in sources)
    return [_metrics(each) for each in given if each is not None]


def together(sources: Iterable[Metrics]) -> dict[str, float]:
    values: dict[str, float] = {}
    for source in sources:
        for name, number in source.values.items():
            if values.setdefault(name, number) != number:
                raise UsageError(f"the metric {quoted(name)} is given twice, with two values")
    return values


def _metrics(source: Any) -> Metrics:
    given = source if isinstance(source, Mapping) else getattr(source, "__dict__", None)
    if given is None:
        raise UsageError("metrics are a mapping of numbers, or what `evaluate` returns")
    if not isinstance(given.get("metrics"), Mapping):
        return Metrics(_numbers(given))
    folds = given.get("folds")
    return Metrics(
        _numbers(given["metrics"]),
        given.get("dataset_hash"),
        given.get("ok") is not False,
        given.get("task"),
        given.get("rows"),
        given.get("rows_hash"),
        tuple(map(_metrics, folds)) if given.get("rows_hash") and folds else (),
    )


def _numbers(given: Mapping[str, Any]) -> dict[str, float]:
    return {checked_name(name, "a metric"): _number(name, value) for name, value in given.items()}


def _read(path: Path) -> Mapping[str, Any]:
    hint = 'Give what `lineage eval --json` prints, or an object such as {"accuracy": 0.91}.'
    try:
        given = json.loads(path.read_bytes())
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not JSON: {error}", hint) from None
    if not isinstance(given, dict):
        raise InputError(f"{path} holds no object of metrics", hint)
    return given


def _number(name: str, value: Any) -> float:
    try:
        number = math.nan if isinstance(value, bool) else float(value)
    except (TypeError, ValueError, OverflowError):
        number = math.nan
    if not math.isfinite(number):
        raise InputError(
            f"the metric {quoted(name)} is {quoted(value)}, which is not a finite number",
            "Write it as 0.91, or leave it out.",
        )
    return number
