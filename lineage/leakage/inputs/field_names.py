"""The names under which benchmarks and training sets keep a record's words."""

import re
from collections.abc import Collection

from lineage.formats.tables.usual_names import PAIRS, TEXTS

# A record's main text is in the first of these that it has. The names of one entry are joined.
MAIN = (
    *PAIRS,
    *((name,) for tier in TEXTS[:3] for name in tier),
    *((name,) for name in ("question", "question_text", "question_stem", "problem", "query")),
    ("instruction", "input"),
    *((name,) for name in ("instruction", "prompt", "input", "inputs", "ctx", "goal", "stem")),
    *((name,) for name in ("messages", "conversations", "conversation", "chat", "turns")),
    *((name,) for name in ("dialogue", "dialog", *TEXTS[3][2:], "chosen")),
)
IN_MAIN = frozenset(name for entry in MAIN for name in entry) - {"chosen"}

_LETTERED = r"(?:[_.-]?(?:[0-9]|[a-j]))"
_CHOICE = re.compile(
    r"choices|options|endings|candidates|answer_choices|incorrect_answers|mc[12]_targets"
    rf"|target_scores|op[a-e]|(?:option|choice|ending|sol|answer|distractor){_LETTERED}"
)
_REPLY = re.compile(rf"chosen|rejected|(?:response|completion|output){_LETTERED}?")
_ANSWER = re.compile(
    r"(?:(?:best|correct|final|gold|reference)_)?answers?|(?:canonical_)?solutions?"
    r"|explanation|rationale|targets|code"
)
# What a question is asked about. It is searched, but stands in many places that are no copy.
_SETTING = re.compile(r"context|passage|article|paragraph|story|system|system_prompt|history")


def choices_among(keys: Collection[str]) -> list[str]:
    """Columns named by a letter are choices only if they run on from A and B."""
    letters = set("abcdefghij") if "a" in keys and "b" in keys else set()
    return [key for key in keys if key in letters or _CHOICE.fullmatch(key)]


def is_reply(key: str) -> bool:
    return _REPLY.fullmatch(key) is not None


def supporting(keys: Collection[str]) -> list[str]:
    """The choices, answers and replies."""
    choices = choices_among(keys)
    return [key for key in keys if key in choices or is_reply(key) or _ANSWER.fullmatch(key)]


def beside_main(keys: Collection[str]) -> list[str]:
    return [*supporting(keys), *filter(_SETTING.fullmatch, keys)]


def with_words(keys: Collection[str]) -> list[str]:
    """Those of `keys` whose names say that they hold words, the main ones first."""
    main = (name for entry in MAIN for name in entry if name in keys)
    return list(dict.fromkeys([*main, *beside_main(keys)]))
