"""Targets that take their input for one value: a time, a label, an address or a text."""

from datetime import UTC, datetime
from pathlib import Path

import polars as pl

from lineage.formats.records.times import parse_times
from lineage.model.columns import Task, TaskKind
from lineage.model.kinds.base import canonical_labels, inferred_kind
from lineage.model.labels import split_labels
from lineage.model.sequences import first_sequence
from lineage.release.pii.finder import Finder
from lineage.sync import remotes

TIMES = (
    *("2025-03-31T14:05:00.5+06:00", "2025-03-31 14:05:00Z", "1743429900", "45747.5", "20250331"),
    *("31/03/2025 14:05\n3/4/25 2:05 PM", "31st Mar 2025", "Mon Mar 31 07:05:00 PDT 2025"),
)
SETS = ('["a", "b"]', "['a', \"b's\"]", "a", "[]", "[0, 1]", '["\\u00e9"]')
SPANS = (
    '[{"start": 0, "end": 4, "label": "ORG", "text": "Acme"}, [5, 6, "X"]]',
    '[{"startOffset": 0, "endOffset": 4, "labels": ["ORG"]}]',
)
NUMBERS = ("+01.50", "1e-3", ".5")
ADDRESSES = ("s3://bucket/prefix http://127.0.0.1:9000", "file:///a/b%20c", "~/shared", "../a")
DETAILS = (
    "Call +44 20 7946 0958 or (202) 555-0143 ext. 7, or ０３-１２３４-５６７８.",
    "ann1@example.org, ann2 [at] example.org, 4111 1111 1111 1111, 192.0.2.1:80, 2001:db8::1",
)


def text_of(data: bytes) -> str:
    return data.decode(errors="ignore")


def times(data: bytes, _: Path) -> None:
    """A time fits Python's `datetime`, and an ISO time is the one that Python reads."""
    cells = text_of(data).split("\n")
    for cell, time in zip(cells, parse_times(pl.Series(cells)).to_list(), strict=True):
        try:
            known = datetime.strptime(cell, "%Y-%m-%dT%H:%M:%S.%f%z").astimezone(UTC)
        except (ValueError, OverflowError):
            continue
        assert time in (None, known.replace(tzinfo=None))


def label(kind: TaskKind, data: bytes, _: Path) -> None:
    """The stored spelling of a label is stored as it is."""
    cells = pl.Series([text_of(data).strip() or "a"])
    inferred_kind(cells), first_sequence(cells), split_labels(cells, "|")
    stored = canonical_labels(cells, Task(kind=kind))
    assert canonical_labels(stored, Task(kind=kind)).equals(stored, check_names=False)


def remote(data: bytes, _: Path) -> None:
    """An address is only described here, and never reached."""
    url, space, endpoint = text_of(data).partition(" ")
    remotes.described("origin", url, endpoint if space else None)


def details(data: bytes, _: Path) -> None:
    """Findings lie inside their text, and do not overlap."""
    text, done = text_of(data), 0
    finder = Finder(["US", "JP"] if len(data) % 2 else [], {})
    for start, end in finder.find(pl.Series([text])).select("start", "end").rows():
        assert done <= start < end <= len(text)
        done = end
