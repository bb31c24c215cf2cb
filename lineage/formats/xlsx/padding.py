"""Number formats that put zeros before a whole number, as ids and postcodes have."""

import re
from xml.etree.ElementTree import Element

_PART = re.compile(r'"([^"]*)"|\\(.)|([-+/():$ ])|(0)')

# A format such as "ID-"000 as its literal parts, with None for each digit.
Slots = list[str | None]


def padding_styles(styles: Element) -> dict[int, Slots]:
    """By the number of each cell style that has such a format."""
    formats = styles.iterfind("{*}numFmts/{*}numFmt")
    slots = {each.get("numFmtId"): _slots(each.get("formatCode", "")) for each in formats}
    used = (slots.get(style.get("numFmtId"), []) for style in styles.iterfind("{*}cellXfs/{*}xf"))
    return {style: each for style, each in enumerate(used) if each.count(None) > 1}


def _slots(code: str) -> Slots:
    positive = code.partition(";")[0]
    parts = [] if _PART.sub("", positive) else _PART.findall(positive)
    return [None if digit else "".join(text) for *text, digit in parts]


def padded(number: str, slots: Slots) -> str:
    """The first slot also takes the digits for which there is none."""
    others = slots.count(None) - 1
    number = number.zfill(others + 1)
    digits = iter([number[:-others], *number[-others:]])
    return "".join(next(digits) if slot is None else slot for slot in slots)
