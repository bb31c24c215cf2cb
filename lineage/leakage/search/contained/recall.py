"""Measure what the search inside longer texts finds, by planting edited copies in the corpus."""

import random

import polars as pl

from lineage.leakage.search.comparing.recall import Tally, edited
from lineage.leakage.search.contained.matcher import ContainedMatcher
from lineage.leakage.search.contained.records import Records, plain_records

_COPIES, _FEWEST_COPIES = 400, 30
_SURROUNDINGS = 200
# Aligning is dear on long texts, so they get fewer copies, and the interval says so.
_MOST_CHARACTERS, _LONGEST_COPY = 100_000, 20_000


def contained_recall(matcher: ContainedMatcher, block: Records) -> Tally | None:
    """How many planted copies `matcher` finds, of those that are matches by its rule.

    Each is made from a random row and a random record, and is searched as any record is. An
    exhaustive search needs no measuring.
    """
    if matcher.is_exhaustive:
        return None
    chance, rows, texts, size = random.Random(0), [], [], 0
    for _ in range(_COPIES):
        row, other = chance.randrange(len(matcher.rows)), chance.randrange(len(block))
        if len(matcher.rows.lines["needle"][row]) <= _LONGEST_COPY:
            rows.append(row)
            texts.append(_planted(matcher, row, block.given["document"][other], chance))
            size += len(texts[-1]) - 2 * _SURROUNDINGS
        if size > _MOST_CHARACTERS and len(rows) >= _FEWEST_COPIES:
            break
    records = matcher.records(plain_records(pl.Series(texts, dtype=pl.String)))
    wanted = pl.DataFrame({"row": rows, "other": range(len(rows))}, {"row": int, "other": int})
    missed = wanted.join(pl.concat(matcher.match(records)), on=["row", "other"], how="anti")
    found = wanted.height - missed.height
    known = found + matcher.aligned_in_full(missed, records).height
    return Tally(found, known, known)


def _planted(matcher: ContainedMatcher, row: int, host: str, chance: random.Random) -> str:
    """Part of `host` with the row in it, or else as much of the row as `host` is long."""
    needle, document = matcher.rows.lines["needle", "document"].row(row)
    threshold = matcher.settings.threshold
    if 0 < 1.5 * len(host) < len(document) and chance.random() < 0.5:
        at = chance.randrange(len(document) - len(host))
        return edited(document[at : at + len(host)], threshold, chance).strip()
    at = chance.randint(0, len(host))
    before, after = host[max(0, at - _SURROUNDINGS) : at], host[at : at + _SURROUNDINGS]
    support = (each[:_SURROUNDINGS] for each in matcher.rows.given["support"][row])
    return "\n".join([before, edited(needle, threshold, chance), *support, after]).strip()
