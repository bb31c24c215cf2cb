"""Acting on a leak check."""

from __future__ import annotations

from typing import TYPE_CHECKING, BinaryIO, Unpack

from lineage.api.base import Base, Data, StrPath
from lineage.errors import UsageError
from lineage.formats.options import ReadOptions, checked

if TYPE_CHECKING:
    from lineage.history.records.checks import Check
    from lineage.leakage.results import LeakReport
    from lineage.model.results import CommitResult


class LeakActions(Base):
    def export_clean(
        self,
        report: LeakReport,
        target: StrPath | BinaryIO,
        source: Data | None = None,
        **reading: Unpack[ReadOptions],
    ) -> int:
        """Write the rows that were checked and did not match, and return how many they are.

        After a check of a file or table, give it again as `source`, with the same reading options.
        """
        from lineage.leakage.acting import clean_rows

        if _of_leak(report).version is None:
            return clean_rows.export_file(report, target, source, checked(reading))
        return clean_rows.export_version(self._catalog(), report, target)

    def remove_leaked(
        self,
        report: LeakReport,
        *,
        reason: str | None = None,
        message: str | None = None,
        dry_run: bool = False,
        override_lock: str | None = None,
    ) -> CommitResult:
        """Commit the removal of the matched rows. The default `reason` names the corpus.

        A row whose text was edited after the checked version is kept, with a warning.
        """
        from lineage.leakage.acting.removal import remove_leaked

        return self._write(
            lambda t: remove_leaked(t, _of_leak(report), reason), message, dry_run, override_lock
        )

    def record_check(
        self, report: LeakReport, *, message: str | None = None, dry_run: bool = False
    ) -> Check:
        """Keep a check of a version in the store, where `show` lists it. It takes no number."""
        from lineage.leakage.acting.checks import record

        return self._write(lambda t: record(t, _of_leak(report)), message, dry_run)


def _of_leak(report: LeakReport) -> LeakReport:
    from lineage.leakage.results import LeakReport

    # Both rows of a duplicate pair are matched, so acting on those would lose every copy.
    if not isinstance(report, LeakReport):
        raise UsageError(f"a {type(report).__name__} is not a leak check", "Pass what `leak` gave.")
    return report
