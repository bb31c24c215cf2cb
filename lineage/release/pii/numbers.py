"""Telling phone and card numbers from the other runs of digits in a text."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import pairwise

import phonenumbers
from phonenumbers import Leniency, ValidationResult

# Seven digits or more, with whatever people write between them.
RUN = r"\(?(?:\+ ?)?\(?[0-9](?:[ .()/-]{0,3}[0-9]){6,}"
# Without a region, only these runs can hold anything.
WITHOUT_REGION = (
    r"\+|(?:[0-9][ -]?){13}|(?:^|[^0-9])0(?:[ .()-]{0,2}[0-9]){9}|[0-9]{3}[ .-][0-9]{4}"
)
# A run that is no number so far, but might be one in some region.
MAY_BE_NATIONAL = r"^\(?[0-9]{2}(?:[ ()-]{0,2}[0-9]){7,11}$"

# Without a region, the shape must do: 0 and nine or ten digits, or North America's groups.
_USUAL_SHAPE = re.compile(
    r"\(?0[1-9](?:[ .()-]{0,2}\d){8,9}"
    r"|(?:1[ .-]?)?(?:\([2-9]\d\d\) ?|[2-9]\d\d[ .-])\d{3}[ .-]\d{4}"
)
_MOST_DIGITS = 19
_MOST_GROUPS = 6
_CARD = re.compile(r"\d{13,19}|\d{4}([ -]{1,3})(\d{4}\1\d{4}\1\d{1,4}(\1\d{3})?|\d{6}\1\d{4,5})")
# The networks' first digits, each with its lengths.
_ISSUED = re.compile(
    r"4(\d{12}|\d{15}|\d{18})|(5[0-8]|2[2-7])\d{14}|3[47]\d{13}|3[0689]\d{12}|(35|6\d)\d{14,17}"
)
_NO_PHONE = re.compile(
    r"""(?<![\d.-]) (\d{4} [-./] \d\d? [-./] \d\d? | \d\d? [-./] \d\d? [-./] (\d\d){1,2}) (?![\d.-])
    | ^\d+ \. \d+$                                   # a decimal
    | ^(1[5-9]|20)\d\d [ /-]+ (1[5-9]|20)\d\d$       # years
    | ^[1-9] (\d{0,2} ([ .]\d{3})* [ .]?000 | \d*00000)$  # a round sum
    | \.\d\.                                         # a version""",
    re.VERBOSE,
)
_PART_OF_MORE_BEFORE = re.compile(r"([A-Za-z_$€£¥₹৳]|(?<!\d)0,)$")
_PART_OF_MORE_AFTER = re.compile(r"(?!(x|ext)\.? ?\d)[A-Za-z_]| ?[%€=]|,\d\d(?!\d)")


def numbers_in(
    run: str, before: str, after: str, regions: Sequence[str]
) -> Iterator[tuple[int, int, str]]:
    """start, end and kind. A run may hold several numbers, or one and then a date."""
    groups = [match.span() for match in re.finditer(r"\d+", run)]
    gaps = [run[end:start] for (_, end), (start, _) in pairwise(groups)]
    parted = [" " in gap or "/" in gap for gap in gaps]
    is_sum = before[-1:].isdigit() or ("+ " in run and before.rstrip()[-1:].isdigit())
    has_plus = "+" in run and not is_sum
    may_start = [has_plus or not _PART_OF_MORE_BEFORE.search(before), *parted]
    may_end = [*parted, not _PART_OF_MORE_AFTER.match(after)]
    first = 0
    while first < len(groups):
        start = run.index("+") if has_plus and not first else groups[first][0]
        if run[start - 1 : start] == "(" and ")" in run[start : start + 8]:
            start -= 1
        lasts = [n for n in _within_reach(groups, first) if may_end[n]] if may_start[first] else []
        readings = {run[start : groups[last][1]]: last for last in reversed(lasts)}
        found = _best(list(readings), regions, run)
        if found:
            yield start, start + len(found[0]), found[1]
        first = readings[found[0]] + 1 if found else first + 1


def may_be_phone(run: str, before: str, after: str) -> bool:
    """Whether nothing shows a run to be a date, a sum, or a part of something longer."""
    is_part = _PART_OF_MORE_BEFORE.search(before) or _PART_OF_MORE_AFTER.match(after)
    return not (is_part or _NO_PHONE.search(run))


def _within_reach(groups: list[tuple[int, int]], first: int) -> Iterator[int]:
    digits = 0
    for last in range(first, len(groups)):
        digits += groups[last][1] - groups[last][0]
        if digits > _MOST_DIGITS:
            return
        if digits >= 7:
            yield last


def _best(readings: list[str], regions: Sequence[str], run: str) -> tuple[str, str] | None:
    """The longest reading that is a number. With a country code, the right length will do."""
    possible = None
    for text in readings:
        is_alone = text in (run, run.lstrip("("))
        if "+" in text:
            number = _parsed(text)
            if number and phonenumbers.is_valid_number(number):
                return text, "PHONE"
            if number and _has_right_length(number) and not _NO_PHONE.search(text.lstrip("(+ ")):
                possible = possible or (text, "PHONE")
        elif _is_card(text):
            return text, "CARD"
        elif _is_dialled_abroad(text) or _is_national(text, regions, is_alone):
            return text, "PHONE"
    return possible


def _parsed(text: str) -> phonenumbers.PhoneNumber | None:
    try:
        return phonenumbers.parse(text)
    except phonenumbers.NumberParseException:
        return None


def _has_right_length(number: phonenumbers.PhoneNumber) -> bool:
    return phonenumbers.is_possible_number_with_reason(number) == ValidationResult.IS_POSSIBLE


def _is_dialled_abroad(text: str) -> bool:
    """With 00 in the place of +. Ids are padded with zeros too, so it must be long and valid."""
    if not re.fullmatch(r"00[1-9](?:[ .()-]{0,2}\d){10,}", text):
        return False
    number = _parsed(f"+{text[2:]}")
    return number is not None and phonenumbers.is_valid_number(number)


def _is_national(text: str, regions: Sequence[str], alone: bool) -> bool:
    if _NO_PHONE.search(text):
        return False
    # Any list of small numbers holds a valid one, unless it has to be grouped as one too.
    groups = [len(group) for group in re.findall(r"\d+", text)]
    if len(groups) > _MOST_GROUPS or groups.count(1) > 2:
        return False
    if not regions:
        # An ISBN begins or ends with a lone digit.
        return bool(_USUAL_SHAPE.fullmatch(text)) and groups[-1] > 1
    trusted = len(groups) <= (3 if alone else 1) or text.lstrip("(").startswith("0")
    leniency = Leniency.VALID if trusted else Leniency.EXACT_GROUPING
    return any(
        match.raw_string == text
        for region in regions
        if trusted or sum(groups) in _lengths(region)
        for match in phonenumbers.PhoneNumberMatcher(text, region, leniency, max_tries=1)
    )


@cache
def _lengths(region: str) -> set[int]:
    """How many digits its numbers have, with or without the prefix for dialling within it."""
    metadata = phonenumbers.PhoneMetadata.metadata_for_region(region)
    assert metadata is not None and metadata.general_desc is not None
    prefixes = (0, len(metadata.national_prefix or ""), len(str(metadata.country_code)))
    return {length + more for length in metadata.general_desc.possible_length for more in prefixes}


def _is_card(text: str) -> bool:
    if not _CARD.fullmatch(text) or not _ISSUED.fullmatch(digits := re.sub(r"\D", "", text)):
        return False
    doubled = (int(digit) * (1 + place % 2) for place, digit in enumerate(reversed(digits)))
    return sum(each % 10 + each // 10 for each in doubled) % 10 == 0
