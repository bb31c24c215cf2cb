"""The figures that are recorded with a model."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from lineage.errors import InputError, UsageError, quoted
from lineage.store.transaction import checked_name


@dataclass(frozen=True)
class Metrics:
    """`dataset_hash` and `ok` are known where `eval` gave the figures."""

    values: Mapping[str, float] = field(default_factory=dict)
    dataset_hash: str | None = None
    ok: bool = True


def metrics_of(*sources: Any) -> Metrics:
    """Each source is a mapping, an evaluation, or the path of a JSON file of either."""
    values: dict[str, float] = {}
    evaluation: Mapping[str, Any] = {}
    for source in (each for each in sources if each is not None):
        given = _read(Path(source)) if isinstance(source, str | Path) else source
        given = given if isinstance(given, Mapping) else getattr(given, "__dict__", None)
        if given is None:
            raise UsageError("metrics are a mapping of numbers, or what `evaluate` returns")
        if isinstance(given.get("metrics"), Mapping):
            evaluation, given = given, given["metrics"]
        for name, value in given.items():
            name, number = checked_name(name, "a metric"), _number(name, value)
            if values.setdefault(name, number) != number:
                raise UsageError(f"the metric {quoted(name)} is given twice, with two values")
    return Metrics(values, evaluation.get("dataset_hash"), evaluation.get("ok") is not False)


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
