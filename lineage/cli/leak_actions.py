"""What `leak` can do about its findings.

The command is decorated with `acting`, calls `Actions.take(arguments, sources)` before it searches,
and then `run` on what that returned.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any, Self

import click

from lineage.cli import files, options, output, values
from lineage.cli.summaries import print_commit
from lineage.errors import counted
from lineage.history.query.naming import version_or_data
from lineage.store.commits import Commit

if TYPE_CHECKING:
    from lineage.leakage.results import LeakReport
    from lineage.repository import Repository

acting = options.together(
    click.option(
        "--clean-corpus",
        type=values.FOLDER,
        help="Write the corpus again, without the records that match.",
    ),
    click.option(
        "--accepted", type=values.FILE, help="A file of known matches, which do not fail the gate."
    ),
    click.option("--accept", is_flag=True, help="Add this run's matches to the --accepted file."),
    click.option("--export-clean", type=values.FILE, help="Write the rows that did not match."),
    click.option("--record", is_flag=True, help="Keep this check in the store; `show` lists it."),
    click.option("--remove", is_flag=True, help="Commit the removal of the rows that matched."),
    click.option("--reason", metavar="TEXT", help="Why they go. Default: the corpus's name."),
    options.committing,
)


@dataclass(frozen=True)
class Actions:
    sources: Sequence[str]
    export_clean: str | None
    record: bool
    remove: bool
    reason: str | None
    message: str | None
    dry_run: bool
    override_lock: str | None

    @classmethod
    def take(cls, arguments: dict[str, Any], sources: Sequence[str]) -> Self:
        """Move the options of `acting` out of `arguments`, and refuse what cannot be done.

        `sources` are the files or the version to be checked, as they were typed.
        """
        actions = cls(sources, **{f.name: arguments.pop(f.name) for f in fields(cls)[1:]})
        if actions.reason is not None and not actions.remove:
            raise click.UsageError("--reason says why rows are removed: add --remove.")
        if actions.override_lock is not None and not actions.remove:
            raise click.UsageError("--override-lock lets locked rows be removed: add --remove.")
        if actions.message is not None and not (actions.remove or actions.record):
            raise click.UsageError("-m describes what is written: add --record or --remove.")
        if actions.export_clean == "-":
            raise click.UsageError("--export-clean needs a file's name.")
        if actions.export_clean is not None and "-" in sources:
            raise click.UsageError("--export-clean reads the rows twice: save them to a file.")
        if (actions.record or actions.remove) and not all(map(_is_version, sources)):
            raise click.UsageError(
                f"--{'remove' if actions.remove else 'record'} acts on a version, not on a file. "
                "Commit the file first, or use --export-clean."
            )
        if actions.export_clean is not None:
            from lineage.formats.files.targets import is_folder_name

            if len(sources) > 1 and not is_folder_name(actions.export_clean):
                raise click.UsageError("For several files, --export-clean needs a folder's name.")
            if not is_folder_name(actions.export_clean) or all(map(_is_version, sources)):
                files.check_target(actions.export_clean)
        return actions

    def run(
        self, repository: Repository, report: LeakReport, reading: dict[str, Any], quiet: bool
    ) -> dict[str, object]:
        """Act, and return what --json adds: `clean_rows`, `check` and `removal`, null if not asked.

        `quiet` keeps stdout free, for --json or `-o -`.
        """
        say = output.note if quiet else output.line
        clean, check, removal = None, None, None
        if self.export_clean is not None:
            if self.dry_run:
                clean = report.rows - report.matched_rows
            else:
                clean = repository.export_clean(report, self.export_clean, self.sources, **reading)
            wrote = "Would write" if self.dry_run else "Wrote"
            output.note(f"{wrote} {counted(clean, 'clean row')} to {self.export_clean}.")
        if self.record:
            check = repository.record_check(report, message=self.message, dry_run=self.dry_run)
            say(
                f"The check of {check.version} is on record ({check.id[:12]})."
                if check.id
                else f"Would record the check of {check.version}."
            )
        if self.remove:
            removal = repository.remove_leaked(
                report,
                reason=self.reason,
                message=self.message,
                dry_run=self.dry_run,
                override_lock=self.override_lock,
            )
            if quiet:
                output.warnings(removal.warnings)
            else:
                print_commit(removal, repository.path, False, "No change: nothing to remove.")
        return {"clean_rows": clean, "check": check, "removal": removal}


def _is_version(source: str) -> bool:
    catalog = values.catalog_of(click.get_current_context())
    is_glob = set(source) & set("*?[")
    return not is_glob and isinstance(version_or_data(catalog, source), Commit)
