"""Recognise the usual shapes of data for language models: chats, instructions and questions."""

from collections.abc import Collection
from typing import NamedTuple

from lineage.formats.columns.claims import Claims
from lineage.formats.tables import usual_names
from lineage.model.structured import turns_of, value_of

_SAMPLED_CELLS = 20
_CHATS = ("messages", "conversations", "conversation", "dialogue", "dialog", "chat", "turns")
_SYSTEM = ("system", "system_prompt")
_QUESTIONS = ("question", "question_stem", "ctx", "query", "prompt", "sentence")
_CHOICES = ("choices", "options", "endings")
_ANSWER_KEYS = ("label", "answerkey", "answer_key", "answer_index", "answer_idx", "answer", "gold")
# Columns that are texts together, and those that are too if they stand beside them.
_TOGETHER = (
    (("instruction", "output"), ("input", "context", *_SYSTEM)),
    (("instruction", "response"), ("input", "context", *_SYSTEM)),
    (("prompt", "canonical_solution"), ()),
)


class Shape(NamedTuple):
    """The keys that a shape gives each role."""

    texts: list[str]
    label: list[str]
    id: list[str]


def shape_of(claims: Claims) -> Shape | None:
    """The shape of a dataset's first file, if no column has a sure name for a text."""
    if claims.known.with_role("text") or claims.unknown(usual_names.SURE_TEXTS):
        return None
    if chat := _chat(claims):
        claims.json_text.update(chat)
        return Shape([*claims.unknown(_SYSTEM), *chat], [], [])
    choices = [key for key in claims.unknown(_CHOICES) if key in claims.table.structured]
    if choices and (questions := claims.unknown(_QUESTIONS)):
        texts = [*claims.unknown(["context", "passage", "article"]), questions[0], choices[0]]
        return Shape(texts, claims.unknown(_ANSWER_KEYS)[:1], [])
    for needed, others in _TOGETHER:
        if len(claims.unknown(needed)) == len(needed):
            ids = claims.unknown(["task_id"]) if "canonical_solution" in needed else []
            return Shape(claims.unknown([*needed, *others]), [], ids)
    return None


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
    if any(claims.unknown(names) for names in usual_names.TEXTS):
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
