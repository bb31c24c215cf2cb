"""Build and check the settings of `leak` and `dupes`, before any work is done."""

from typing import Any

from lineage.errors import UsageError
from lineage.formats.options import ReadOptions, checked
from lineage.leakage.results import LeakSettings

DEFAULT_REACH = 0.3
DEFAULT_MODEL = "sentence-transformers/LaBSE"


def reach_of(settings: LeakSettings) -> float:
    """A lower threshold is searched as the default is, so that its pairs are a subset."""
    return max(settings.threshold, DEFAULT_REACH)


def settings_of(
    reading: ReadOptions, semantic: bool | str, cosine: float, top_k: int, **given: Any
) -> LeakSettings:
    """What is None takes its default."""
    if model := DEFAULT_MODEL if semantic is True else semantic:
        given |= {"semantic": model, "cosine": cosine, "top_k": top_k}
    stated = {name: value for name, value in given.items() if value is not None}
    settings = LeakSettings(task=checked(reading).get("task"), **stated)
    check_settings(settings)
    return settings


def check_settings(settings: LeakSettings) -> None:
    if not 1e-6 <= settings.threshold < 1:
        raise UsageError(
            f"the threshold must be above 0 and below 1, not {settings.threshold:g}",
            "It is the share of characters that may differ; 0.3 is the default.",
        )
    if settings.max_pairs < 1:
        raise UsageError(f"--max-pairs must be 1 or more, not {settings.max_pairs}")
    if settings.cosine is not None and not 0 < settings.cosine <= 1:
        raise UsageError(f"the cosine must be above 0 and at most 1, not {settings.cosine:g}")
    if settings.top_k is not None and settings.top_k < 1:
        raise UsageError(
            f"a row cannot have {settings.top_k} nearest neighbours", "Ask for 1 or more."
        )
