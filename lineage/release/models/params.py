"""The parameters that are recorded with a model."""

import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml

from lineage.errors import InputError, UsageError, quoted
from lineage.store.transaction import checked_name


def params_of(given: Any) -> dict[str, Any]:
    """From a mapping, or the path of a JSON or YAML file of one, or a list of those.

    A later source overrides an earlier, as an option does a file of settings.
    """
    params: dict[str, Any] = {}
    for source in given if isinstance(given, list) else [] if given is None else [given]:
        values = _read(Path(source)) if isinstance(source, str | Path) else source
        if not isinstance(values, Mapping):
            raise UsageError("parameters are a mapping from names to values")
        params |= {checked_name(n, "a parameter"): _as_json(n, v) for n, v in values.items()}
    return params


def _as_json(name: str, value: Any) -> Any:
    """What JSON cannot hold, such as NaN or one of scikit-learn's estimators, is kept as text."""

    def plain(other: Any) -> Any:
        return other.tolist() if hasattr(other, "tolist") else str(other)

    try:
        return json.loads(json.dumps(value, default=plain), parse_constant=str)
    except (TypeError, ValueError, RecursionError):
        raise InputError(f"the parameter {quoted(name)} cannot be written as JSON") from None


def _read(path: Path) -> Mapping[str, Any]:
    hint = 'Give JSON or YAML with a value for each name, such as {"lr": 0.001}.'
    try:
        given = _parsed(path.read_bytes())
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}") from None
    except (yaml.YAMLError, ValueError, RecursionError):
        raise InputError(f"{path} is neither JSON nor YAML", hint) from None
    if not isinstance(given, dict):
        raise InputError(f"{path} holds no parameters", hint)
    return given


def _parsed(data: bytes) -> Any:
    with suppress(ValueError):  # YAML would read JSON's 1e-05 as a text
        return json.loads(data)
    return yaml.safe_load(data)
