"""Recognise the usual shapes of published data: chats, instructions, questions and their like."""

import re
from collections.abc import Collection, Sequence
from itertools import chain
from typing import NamedTuple

import polars as pl

from lineage.formats.columns.claims import Claims
from lineage.formats.columns.likeness import FLAGS
from lineage.formats.tables import usual_names
from lineage.formats.tables.prose import is_prose
from lineage.model.kinds.text import PASSAGES
from lineage.model.structured import turns_of, value_of

_SAMPLED_CELLS = 20
_CHATS = ("messages", "conversations", "conversation", "dialogue", "dialog", "chat", "turns")
_SYSTEM = ("system", "system_prompt")
_QUESTIONS = (
    *("question", "question_stem", "ctx", "query", "prompt"),
    *("sentence", "goal", "startphrase"),
)
_ABOUT = ("context", "passage", "article", "premise")
_CHOICES = ("choices", "options", "endings")
# A column for each choice, such as `option1` or `B`.
_CHOICE = re.compile(r"(?:(option|op|choice|ending|sol|solution|answer|response)_?[0-9a-j]|[a-j])")
_ANSWER_KEYS = (
    *("label", "answerkey", "answer_key", "answer_index", "answer_idx", "answer", "gold"),
    *("cop", "better_response_id"),
)
# Columns that are texts together, and those that are too if they stand beside them.
_TOGETHER = (
    (("instruction", "output"), ("input", "context", *_SYSTEM)),
    (("instruction", "response"), ("input", "context", *_SYSTEM)),
    (("prompt", "canonical_solution"), ()),
    (("system_prompt", "question", "response"), ()),
    (("preferred_output", "non_preferred_output"), ("input",)),
)
# Columns of prose that are judged together, and what such files call their label.
_JUDGED = (
    *((("question", passage), ("answer",)) for passage in (*PASSAGES, "sentence")),
    (("query", "passage"), ()),
    (("question1", "question2"), ("is_duplicate",)),
    (("#1_string", "#2_string"), ("quality",)),
    (("history", "human_ref_a", "human_ref_b"), ("labels",)),
    (("article", "highlights"), ()),
)
_MOST_ANSWERS = 5
_TEXT_NAMES = frozenset(chain(*usual_names.TEXTS, *usual_names.PAIRS, _CHATS))
_WORDS = ("post_tokens", "tokens", "words", "translation", "utterances", "data")


class Shape(NamedTuple):
    """The keys that a shape gives each role. A trainer reads some shapes record by record."""

    texts: Sequence[str]
    id: Sequence[str] = ()
    is_for_training: bool = True


def shape_of(claims: Claims) -> Shape | None:
    """The shape of a dataset's first file, if no column has a sure name for a text."""
    if claims.known.with_role("text") or claims.unknown(usual_names.SURE_TEXTS):
        return None
    if chat := _chat(claims):
        claims.json_text.update(chat)
        return Shape([*claims.unknown(_SYSTEM), *chat])
    if (questions := claims.unknown(_QUESTIONS)) and (choices := _choices(claims)):
        return Shape([*claims.unknown(_ABOUT), questions[0], *choices])
    for needed, others in _TOGETHER:
        if len(claims.unknown(needed)) == len(needed):
            ids = claims.unknown(["task_id"]) if "canonical_solution" in needed else []
            return Shape(claims.unknown([*needed, *others]), ids)
    if claims.unknown(["question"]) and (
        _holds_key(claims, "question", "choices") or _holds_key(claims, "answer", "aliases")
    ):
        return Shape(["question"])
    # A search looks for a question by itself, whatever stands beside it.
    return _judged(claims) if claims.known.contents else None


def label_of(claims: Claims) -> list[str]:
    """The column that labels such texts, in the first file that has labels."""
    if claims.known.with_role("label"):
        return []
    texts = {key for key, column in claims.placed.items() if column.role == "text"}
    listed = texts.intersection(_CHOICES, claims.table.structured) or _choice_columns(texts)
    if listed or ("question" in texts and _holds_key(claims, "question", "choices")):
        return claims.unknown(_ANSWER_KEYS)[:1]
    names = next((labels for judged, labels in _JUDGED if texts == set(judged)), ())
    if claims.unknown(key for key in usual_names.SURE_LABELS if key not in names):
        return []
    return [key for key in claims.unknown(names) if _are_classes(claims, key)]


def _choices(claims: Claims) -> list[str]:
    """The list of a question's choices, or else the column of each."""
    if listed := [key for key in claims.unknown(_CHOICES) if key in claims.table.structured]:
        return listed[:1]
    keys = _choice_columns(claims.unknown(claims.free))
    if not keys:
        return []
    cells = pl.concat(claims.sample[key].drop_nulls() for key in keys)
    if cells.n_unique() <= max(_MOST_ANSWERS, len(cells) / 10):
        return []  # marks and votes repeat a few values, and choices do not
    if keys[0].startswith(("option", "choice", "ending", "sol")):
        return keys
    # Under a vaguer name, some column must say which of them is right.
    pick = "(?i)^[a-j]$" if len(keys[0]) == 1 else "(?i)^[0-9a-j]$"
    answers = (claims.sample[key].drop_nulls() for key in claims.unknown(_ANSWER_KEYS))
    return keys if any(len(each) and each.str.contains(pick).all() for each in answers) else []


def _choice_columns(keys: Collection[str]) -> list[str]:
    found = [match for key in keys if (match := _CHOICE.fullmatch(key))]
    return [m[0] for m in found] if len(found) > 1 and len({m[1] for m in found}) == 1 else []


def _holds_key(claims: Claims, key: str, inner: str) -> bool:
    """Whether a column holds objects with this key."""
    pattern = rf'(?i)^\{{.*"{inner}":'
    return key in claims.table.structured and claims.sample[key].str.contains(pattern).any()


def _judged(claims: Claims) -> Shape | None:
    for texts, _ in _JUDGED:
        if len(claims.unknown(texts)) == len(texts) and _are_prose(claims, texts):
            return Shape(texts, is_for_training=False)
    nested = nested_pair(claims.unknown(claims.free))
    return Shape(nested, is_for_training=False) if nested else None


def _are_prose(claims: Claims, keys: Sequence[str]) -> bool:
    return all(is_prose(claims.sample[key].drop_nulls().to_list()) for key in keys)


def _are_classes(claims: Claims, key: str) -> bool:
    """Flags, or a few words that recur. Written answers are for `written_answers` to find."""
    cells = claims.sample[key].drop_nulls().str.to_lowercase()
    return set(cells.unique()) <= FLAGS or cells.n_unique() <= min(_MOST_ANSWERS, len(cells) / 4)


def nested_pair(paths: Collection[str]) -> list[str]:
    """A usual pair of texts inside an object, such as `example.premise`, if no column is a text."""
    if not _TEXT_NAMES.isdisjoint(paths):
        return []
    parents = dict.fromkeys(path.rpartition(".")[0] for path in paths if "." in path)
    pairs = ([f"{each}.{key}" for key in pair] for each in parents for pair in usual_names.PAIRS)
    return next((pair for pair in pairs if all(path in paths for path in pair)), [])


def structured_text(claims: Claims) -> list[str]:
    """A list of words or turns, or an object of translations, in a first file with no text."""
    keys = [] if claims.known.with_role("text") else claims.unknown(_WORDS)
    keys = [key for key in keys if key in claims.table.structured]
    return [key for key in keys if key != "data" or _begins(claims, key, '["')][:1]


def _begins(claims: Claims, key: str, start: str) -> bool:
    return claims.sample[key].str.starts_with(start).any()


def go_together(texts: Collection[str]) -> bool:
    """Whether these are the texts of instructions, or of programming tasks."""
    return any(set(needed) <= set(texts) for needed, _ in _TOGETHER)


def late_texts(claims: Claims) -> list[str]:
    """The texts that a dataset's first files had no need of, such as a system prompt."""
    placed = {key for key, column in claims.placed.items() if column.role == "text"}
    if any(holds_chats(claims, key) for key in placed.intersection(_CHATS)):
        return claims.unknown(_SYSTEM)
    return claims.unknown(
        k for needed, others in _TOGETHER if placed >= set(needed) for k in others
    )


def _chat(claims: Claims) -> list[str]:
    """The column of chats: one of a usual name, or else the only one."""
    if named := [key for key in claims.unknown(_CHATS) if holds_chats(claims, key)]:
        return named[:1]
    if go_together(claims.free) or any(claims.unknown(names) for names in usual_names.TEXTS):
        return []
    keys = claims.unknown(key for key in claims.free if key in claims.table.structured)
    found = [key for key in keys if holds_chats(claims, key)]
    return found if len(found) == 1 else []


def holds_chats(claims: Claims, key: str) -> bool:
    """Lists of messages, also as JSON text. Under a usual name, a list of anything will do."""
    values = map(value_of, claims.sample[key].drop_nulls().head(_SAMPLED_CELLS))
    lists = [value for value in values if isinstance(value, list)]
    if key in _CHATS and key in claims.table.structured:
        return bool(lists)
    return any(lists) and all(turns_of(value) for value in lists if value)
