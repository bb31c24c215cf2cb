"""Dates as users write them: in `commit --date`, and as the name of a version."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta

from lineage.errors import UsageError, quoted

LOCAL_DATE = r"\d{4}-\d\d-\d\d(?:[T ](\d\d:\d\d)(:\d\d)?(\.\d+)?)?"
_ZONE = r"(?:(?<=:\d\d)|(?<=\d{3})) ?(?:Z|[+-][\d:]{2,5})"
# Somewhere it is tomorrow already.
_MOST_AHEAD = timedelta(days=1)


def span_of(text: str) -> tuple[datetime, datetime] | None:
    """The first and last moment of a day, minute or second. Without a zone it is local time."""
    if written := re.fullmatch(f"{LOCAL_DATE}(?:{_ZONE})?", text):
        minute, second, fraction = written.groups()
        seconds = 1e-6 if fraction else 1 if second else 60 if minute else 86_400
        with suppress(ValueError, OverflowError, OSError):
            start = datetime.fromisoformat(text)
            end = start + timedelta(seconds=seconds, microseconds=-1)
            return start.astimezone(UTC), end.astimezone(UTC)
    return None


def past_moment(given: str | date) -> datetime:
    """The moment that a commit is dated with."""
    span = span_of(given.isoformat() if isinstance(given, date) else str(given).strip())
    if span is None:
        raise UsageError(
            f"{quoted(str(given))} is not a date",
            "Write it like 2025-03-01, 2025-03-01T14:30 or 2025-03-01T14:30+01:00.",
        )
    if span[0] > datetime.now(UTC) + _MOST_AHEAD:
        raise UsageError(f"the date {given} has not come yet")
    return span[0]
