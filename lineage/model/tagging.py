"""How a file of tagged tokens was laid out, so that an export can give it back."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, Self

# In IO a run of one bare tag is a span. In `token` each token is one, as with parts of speech.
Scheme = Literal["BIO", "BIOES", "BILOU", "BMES", "IO", "token"]

TOKEN_COLUMNS = ("tokens", "words")
# The attributes that keep what a text and its spans do not say of a sentence.
DOCSTART, COMMENTS, OFFSETS = "docstart", "comment_lines", "token_offsets"


@dataclass(frozen=True)
class Tagging:
    """One task's tags. `columns` are all that have a value for each token, in the file's order.

    `names` are the tags in the order of their numbers, if the file numbers them.
    """

    tokens: str = "tokens"
    tags: str = "ner_tags"
    columns: tuple[str, ...] = ("tokens", "ner_tags")
    scheme: Scheme = "BIO"
    # Whether tags name a class, as B-PER does and B does not.
    typed: bool = True
    names: tuple[str, ...] = ()
    separator: str = "\t"

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        columns, names = tuple(data["columns"]), tuple(data["names"])
        scheme, typed, separator = data["scheme"], data["typed"], data["separator"]
        return cls(data["tokens"], data["tags"], columns, scheme, typed, names, separator)
