"""What only `leak` prints: its tables by benchmark and by corpus file, and what it wrote."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from lineage.cli import matches, output
from lineage.errors import counted

if TYPE_CHECKING:
    from lineage.leakage.results import LeakReport

_FILES_SHOWN = 20


def print_findings(report: LeakReport) -> None:
    corpora = report.corpora
    matches.print_summary(report, f"match {corpora[0].name if len(corpora) == 1 else 'a corpus'}")
    if len(report.benchmarks) > 1:
        output.line()
        _print_benchmarks(report)
    if 1 < len(corpora) < len(report.files):
        output.line()
        lines = ((each.name, each.rows, each.matched_rows) for each in corpora)
        output.table(("corpus", "records", "rows matched"), lines)
    if len(report.files) > 1:
        output.line()
        _print_files(report)
    if report.has_accepted and report.matched_rows:
        new = sum(each.new_rows for each in report.benchmarks)
        output.line()
        output.line(
            f"{new:,} of the {counted(report.matched_rows, 'matched row')} "
            f"{'has' if new == 1 else 'have'} a match that is not accepted."
        )


def note_writes(report: LeakReport, given: Mapping[str, Any], dry_run: bool) -> None:
    """`given` are the command's options."""
    if given["accept"]:
        done = "Would add the new matches to" if dry_run else "Every match is now accepted in"
        output.note(f"{done} {given['accepted']}.")
    if clean := report.clean_corpus:
        output.note(
            f"Wrote {counted(clean.kept, 'record')} in {counted(clean.files, 'file')} to "
            f"{clean.folder}, without the {clean.removed:,} that matched. "
            f"{clean.listing} lists those."
        )
    elif given["clean_corpus"]:
        matched = sum(file.matched_records for file in report.files)
        output.note(
            f"Would write {counted(len(report.files), 'file')} to {given['clean_corpus']}, without "
            f"{'at least ' * report.truncated}{counted(matched, 'record')}."
        )


def _print_benchmarks(report: LeakReport) -> None:
    lines = (
        (
            *(each.name, each.rows, each.matched_rows),
            matches.share_of(each.matched_rows, each.rows),
            each.new_rows if report.has_accepted else None,
            each.empty_rows or None,
        )
        for each in report.benchmarks
    )
    output.sparse_table(("benchmark", "rows", "matched", "share", "new", "without text"), lines)


def _print_files(report: LeakReport) -> None:
    files = list(report.files)
    if len(files) > _FILES_SHOWN:
        files.sort(key=lambda file: (-file.matched_records, -file.empty_records))
    lines = (
        (f.name, f.records, f.matched_records, f.matched_rows, f.empty_records or None)
        for f in files[:_FILES_SHOWN]
    )
    header = ("corpus file", "records", "records matched", "rows matched", "without text")
    output.sparse_table(header, lines)
    if (more := len(files) - _FILES_SHOWN) > 0:
        output.line(f"and {counted(more, 'file')} with no more matches: see them with --json")
