"""Each record's main text, supporting texts and whole document, from the fields that it has."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import polars as pl

from lineage.leakage.inputs import field_names
from lineage.leakage.inputs.cell_words import Cells, Words, words_in_field
from lineage.leakage.inputs.normalizing import joined_text
from lineage.model.structured import as_typed
from lineage.model.wide import by_column

SUPPORT, TURNS, DOCUMENT, UNTIDIED = "support", "other turns", "document", "untidied text"

# How much of a record is compared. `whole` gives one text, and so does `question`, which leaves out
# any choices. The others take the record apart: `rows` adds the fields whose names say that they
# hold words, and `corpus` any other with prose.
Use = Literal["whole", "question", "rows", "corpus"]

# Three words, or a run in a script that needs no spaces.
_PROSE = r"\pL[^\s]*[ \t]+\S+[ \t]+\S*\pL|[^\x00-\x7f]{8}"
_FEWEST_BYTES = 20
_LETTER, _PLACE = r"^\(?[A-Ja-j][.)]?$", r"^[0-9]$"


@dataclass(frozen=True)
class Fields:
    """Which fields hold the words. A record that has nothing in `texts` is read by its others.

    If the user `named` the texts, only their choices are read beside them. `aside` are the ids
    and the labels.
    """

    texts: Sequence[str]
    use: Use
    named: bool = False
    aside: Collection[str] = ()

    @property
    def gives_one_text(self) -> bool:
        return self.use in ("whole", "question")

    @property
    def lead(self) -> list[str]:
        """Those of `texts` that are joined into the main text."""
        has_choices = field_names.choices_among(self.texts)
        if self.named or self.use == "whole" or (self.use == "question" and not has_choices):
            return list(self.texts)
        beside = field_names.beside_main(self.texts)
        return [key for key in self.texts if key not in beside]

    def wanted(self, keys: Collection[str]) -> list[str]:
        """The fields that are always read, the main ones first."""
        if self.named:
            more = [] if self.gives_one_text else field_names.choices_among(keys)
        else:
            more = field_names.with_words(keys)
        return [key for key in dict.fromkeys([*self.lead, *self.texts, *more]) if key in keys]

    def read(self, cells: Mapping[str, Cells], height: int) -> tuple[pl.DataFrame, dict[str, bool]]:
        """`text`, `SUPPORT`, `TURNS`, `DOCUMENT` and `UNTIDIED`; and if each field gave `text`.

        `TURNS` are a chat's questions other than `text`.
        `UNTIDIED` is the document before it was trimmed and given LF, where that changed it.
        """
        wanted, supporting = self.wanted(cells), field_names.supporting(cells)
        words = {key: words_in_field(cells[key], key, key in supporting) for key in wanted}
        words = {key: each for key, each in words.items() if each.whole.null_count() < height}
        text, main = self._main(words, height)
        lacks_text = text == ""
        if not self.named and (self.use == "corpus" or lacks_text.any()):
            unknown = (key for key in cells if key not in wanted and key not in self.aside)
            words |= _prose(cells, list(unknown), None if self.use == "corpus" else lacks_text)
            text = text.zip_with(~lacks_text, _longest(words, height)) if lacks_text.any() else text
        support = turns = pl.repeat([], height, dtype=pl.List(pl.String), eager=True)
        lead = [key for key in self.lead if key in words]
        is_plain = list(words) == lead and all(each.parts is None for each in words.values())
        if is_plain or self.gives_one_text:
            document = text
            given = words[lead[0]].whole if is_plain and len(lead) == 1 else text
        else:
            given = _document(words, lead)
            document = joined_text(given.to_frame("given"), ["given"])
            support = _support(words, [k for k in supporting if k not in lead], text, support)
            asked = [each.turns.fill_null([]) for each in words.values() if each.turns is not None]
            turns = pl.select(pl.concat_list(turns, *asked).list.unique(maintain_order=True))[:, 0]
        was_tidy = given.str.len_bytes() == document.str.len_bytes()
        untidied = pl.when(~was_tidy).then(given)
        found = pl.DataFrame({"text": text, SUPPORT: support, TURNS: turns, DOCUMENT: document})
        used = main if main and self.gives_one_text else words
        return found.with_columns(untidied.alias(UNTIDIED)), {k: k in (main or used) for k in used}

    def _main(self, words: Mapping[str, Words], height: int) -> tuple[pl.Series, list[str]]:
        is_whole = self.gives_one_text
        cells = pl.DataFrame(
            {k: each.whole if is_whole else each.main for k, each in words.items()}
        )
        replies = [key for key in words if is_whole and field_names.is_reply(key)]
        usual = [
            list(dict.fromkeys([*entry, *replies]))
            for entry in field_names.MAIN
            if not self.named and words.keys() >= set(entry)
        ]
        text, used = pl.repeat("", height, eager=True), []
        for keys in filter(None, [[key for key in self.lead if key in words], *usual]):
            if not (lacking := text == "").any():
                break
            # A system prompt or a reply alone is not what another shape of record asks.
            asking = [key for key in keys if key not in field_names.beside_main(keys)]
            if asking and len(asking) < len(keys) and not self.named:
                lacking &= joined_text(cells, asking) != ""
            before = (text == "").sum()
            text = joined_text(cells, keys).zip_with(lacking, text)
            used += keys if (text == "").sum() < before else []
        return text, used


def _prose(
    cells: Mapping[str, Cells], keys: Sequence[str], among: pl.Series | None
) -> dict[str, Words]:
    """The fields of unknown names, where they hold sentences and not dates, tags or links."""
    found = {}
    # Most are metadata, which is quicker to rule out in one piece than to take apart.
    plain = [each.alias(key) for key in keys if isinstance(each := cells[key], pl.Series)]
    has_prose = {c.name: c.any() for c in by_column(plain, lambda c: c.str.contains(_PROSE))}
    for key in keys:
        if not (has_prose[key] if key in has_prose else _may_hold_prose(cells[key])):
            continue
        words = words_in_field(cells[key], key, is_support=False)
        is_prose = words.whole.str.len_bytes() >= _FEWEST_BYTES
        is_prose &= words.whole.str.contains(_PROSE) & (True if among is None else among)
        if is_prose.any():
            whole, main = pl.select(
                whole=pl.when(is_prose).then(words.whole), main=pl.when(is_prose).then(words.main)
            )
            found[key] = words._replace(whole=whole, main=main)
    return found


def _may_hold_prose(values: Cells) -> bool:
    try:
        return pl.Series([as_typed(values)]).str.contains(_PROSE).any()
    except UnicodeError:
        return True


def _longest(words: Mapping[str, Words], height: int) -> pl.Series:
    """What stands in for a main text, where no name points to one."""
    longest = pl.repeat("", height, eager=True)
    for each in words.values():
        text = joined_text(each.main.to_frame("main"), ["main"])
        is_longer = text.str.len_bytes() > longest.str.len_bytes()
        longest = text.zip_with(is_longer & ~text.str.contains(f"{_LETTER}|{_PLACE}"), longest)
    return longest


def _document(words: Mapping[str, Words], lead: Sequence[str]) -> pl.Series:
    """It begins with the main field as that stands, so a span in that field points into both."""
    cells = pl.DataFrame({key: each.whole for key, each in words.items()})
    parts = [cells[key] for key in words if len(lead) < 2 or key not in lead]
    parts = [joined_text(cells, lead), *parts] if len(lead) > 1 else parts
    filled = (pl.when(part != "").then(part) for part in parts)
    return pl.select(pl.concat_str(filled, separator="\n", ignore_nulls=True)).to_series()


def _support(
    words: Mapping[str, Words], supporting: Sequence[str], text: pl.Series, nothing: pl.Series
) -> pl.Series:
    """An answer that only names one of the choices, by its letter or its place, says nothing."""
    choices, lists = field_names.choices_among(words), []
    for key, each in words.items():
        if each.parts is None and key not in supporting:
            continue
        parts = pl.concat_list(each.whole) if each.parts is None else pl.lit(each.parts)
        part = pl.element().str.strip_chars().str.replace_all("\r\n", "\n", literal=True)
        is_said = part != ""
        if key not in choices:
            is_said &= ~part.str.contains(f"{_LETTER}|{_PLACE}" if choices else _LETTER)
        lists.append(parts.list.eval(part.filter(is_said)).fill_null([]))
    if not lists:
        return nothing
    return pl.select(pl.concat_list(lists).list.set_difference(pl.concat_list(text))).to_series()
