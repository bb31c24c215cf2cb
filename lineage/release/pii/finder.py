"""Finding every kind of personal detail in a column of texts."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

import phonenumbers
import polars as pl

from lineage.errors import UsageError, counted, listed, quoted
from lineage.history.records.masked_exports import BUILT_IN
from lineage.release.pii import addresses, numbers
from lineage.release.pii.matches import folded, matches

_FOUND = ["index", "start", "end", "kind"]
_CANDIDATE = ["found", "before", "after"]


class Finder:
    """It also keeps count of what it saw and could not deal with, for `warnings`.

    If `cautious` and no region is named, whatever may be a phone number counts as one.
    """

    def __init__(
        self, regions: Sequence[str], patterns: Mapping[str, str], cautious: bool = False
    ) -> None:
        self._cautious = cautious and not regions
        self.regions = tuple(sorted({_checked_region(region) for region in regions}))
        self._patterns = [(_checked_name(n), _checked_pattern(n, p)) for n, p in patterns.items()]
        self.kinds = tuple(dict.fromkeys([*BUILT_IN, *sorted(n for n, _ in self._patterns)]))
        self._national, self._kept = 0, Counter[str]()

    def find(self, texts: pl.Series) -> pl.DataFrame:
        """index, start, end and kind, in order. Findings that overlap become one."""
        parts = [part.select(_FOUND) for part in self._parts(texts)]
        found = pl.concat(parts).with_columns(rank=pl.col("kind").cast(pl.Enum(self.kinds[::-1])))
        found = found.sort("index", "start", "end", "rank", descending=[False, False, True, False])
        reach = pl.col("end").cum_max().shift().over("index")
        opens = (pl.col("start") >= reach).fill_null(True)
        merged = found.with_columns(number=opens.cum_sum()).group_by("number", maintain_order=True)
        return merged.agg(pl.first("index", "start", "kind"), pl.max("end")).select(_FOUND)

    def check_kept(self, cells: pl.Series) -> None:
        """For ids and classes. Plain digits are what many are, so only unmistakable kinds count."""
        cells = cells.cast(pl.String)
        telling = cells.filter(cells.str.contains(r"[@+]"))
        found = [addresses.emails(telling), _numbers(matches(telling, numbers.RUN), ())]
        self._kept[cells.name] += pl.concat(each["index"] for each in found).n_unique()

    def warnings(self) -> Iterator[str]:
        if self._national:
            yield (
                f"Passed over {counted(self._national, 'run')} of digits that may be phone numbers "
                "without a country code. Name each of their countries, as in --region US,BD."
            )
        for name, rows in (+self._kept).items():
            why = "Ids are never masked or erased" if name == "id" else "Classes are never erased"
            yield (
                f"The {name} of {counted(rows, 'row')} holds an e-mail address or a phone number. "
                f"{why}."
            )

    def _parts(self, texts: pl.Series) -> Iterator[pl.DataFrame]:
        plain = folded(texts)
        runs = matches(plain, numbers.RUN)
        doubtful = runs.filter(pl.col("found").str.contains(numbers.MAY_BE_NATIONAL))
        if not self.regions:
            runs = runs.filter(pl.col("found").str.contains(numbers.WITHOUT_REGION))
        found = _numbers(runs, self.regions)
        doubtful = doubtful.join(found, on=["index", *_CANDIDATE], how="anti")
        if self._cautious:
            lines = doubtful.select(_CANDIDATE).iter_rows()
            may_be = pl.Series([numbers.may_be_phone(*line) for line in lines], dtype=pl.Boolean)
            yield doubtful.filter(may_be).with_columns(kind=pl.lit("PHONE"))
        else:
            self._national += doubtful.height
        yield found
        yield addresses.emails(plain).with_columns(kind=pl.lit("EMAIL"))
        for find in (addresses.ipv4_addresses, addresses.ipv6_addresses):
            yield find(plain).with_columns(kind=pl.lit("IP_ADDRESS"))
        for name, pattern in self._patterns:
            for spelling in (texts,) if plain is texts else (texts, plain):
                yield matches(spelling, pattern).with_columns(kind=pl.lit(name))


def _numbers(runs: pl.DataFrame, regions: Sequence[str]) -> pl.DataFrame:
    distinct = runs.select(_CANDIDATE).unique()
    inside = pl.DataFrame(
        [
            (*candidate, *number)
            for candidate in distinct.iter_rows()
            for number in numbers.numbers_in(candidate[0], candidate[1], candidate[2], regions)
        ],
        distinct.schema | {"from": pl.Int64(), "to": pl.Int64(), "kind": pl.String()},
        orient="row",
    )
    start = pl.col("start")
    return runs.join(inside, on=_CANDIDATE).with_columns(
        start=start + pl.col("from"), end=start + pl.col("to")
    )


def _checked_region(region: str) -> str:
    code = region.strip().upper()
    if code not in phonenumbers.SUPPORTED_REGIONS:
        examples = listed(["US", "GB", "BD", "JP"])
        raise UsageError(
            f"there is no region {quoted(region)}", f"Use a country's two letters: {examples}."
        )
    return code


def _checked_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]{0,39}", name):
        raise UsageError(
            f"{quoted(name)} cannot name a pattern",
            "Use up to 40 ASCII letters, digits and _, as in order=ORD-[0-9]+.",
        )
    return name.upper().replace("-", "_")


def _checked_pattern(name: str, pattern: str) -> str:
    try:
        matches_nothing = pl.Series([""]).str.contains(pattern).item()
    except (pl.exceptions.ComputeError, UnicodeError) as error:
        cause = re.findall(r"error: (.*)", str(error))[-1:] or [str(error)]
        raise UsageError(
            f"the pattern {quoted(name)} cannot be used: {cause[0]}",
            "Patterns have the usual syntax, without look-around and back-references.",
        ) from None
    if matches_nothing:
        raise UsageError(
            f"the pattern {quoted(name)} matches an empty text",
            "Make it need at least one character, with + in place of *.",
        )
    return pattern
