"""The store as an annotator reaches it: their own sheets, and answers to them."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

import polars as pl
from fastapi import Depends
from starlette.requests import Request

import lineage
from lineage.errors import LineageError, LockedError, NotFoundError, UsageError, quoted
from lineage.history.records.batches import TICKET_OF_LINE
from lineage.model.kinds.base import canonical_labels
from lineage.model.labels import BadLabelError
from lineage.model.spreadsheets import are_errors
from lineage.quality.assigning.own_sheets import OpenSheet, OwnSheet
from lineage.server.access import Identity
from lineage.server.problems import RefusedError
from lineage.server.settings import settings_of

_log = logging.getLogger("lineage.server")
# The store remembers what these columns held, so they must be ones that no user's file has.
_REASONS, _TIMES = "lineage_reason", "lineage_time"


@dataclass(frozen=True)
class HandedIn(OwnSheet):
    """The answers on the lines in `locked` would change locked rows, and were not recorded."""

    locked: tuple[int, ...]


@dataclass(frozen=True)
class Annotator:
    """Its routes get this in place of a repository, and so can show nothing else.

    `name` is the token's or, where there are no tokens, that of the service's author.
    """

    _store: Path
    who: Identity
    name: str

    def sheets(self) -> list[OwnSheet]:
        return lineage.open(self._store).sheets(self.name)

    def sheet(self, code: str, offset: int = 0, limit: int = 0) -> OpenSheet:
        return lineage.open(self._store).sheet(self.name, code, offset=offset, limit=limit)

    def guideline(self, code: str) -> tuple[str, bytes]:
        """The name and the bytes of the document that a sheet is to follow."""
        sheet, repository = self.sheet(code), lineage.open(self._store)
        if not (sheet.guideline and sheet.has_document):
            raise NotFoundError("this batch has no guideline with a document")
        file = repository.guideline(sheet.guideline).file or sheet.guideline
        return file, repository.guideline_document(sheet.guideline) or b""

    def answer(
        self, code: str, answers: Sequence[tuple[int, str, str | None]], dry_run: bool
    ) -> HandedIn:
        """Commit each line, label and reason as a sheet that comes back, filled in just now."""
        if self.who.access == "read":
            hint = "`lineage token add NAME --annotate` makes one to label."
            raise RefusedError(403, "this token can only read", hint)
        sheet = self.sheet(code)
        for line, label, _ in answers:
            _check(sheet, line, label)
        locked: list[int] = []
        while not dry_run and (more := self._commit(sheet, answers)):
            locked += more
            if not (answers := [each for each in answers if each[0] not in more]):
                hint = "Nothing was recorded. Ask whoever leads the work to unlock them."
                raise RefusedError(423, "these rows are locked", hint)
        now = next(each for each in self.sheets() if each.code == code)
        return HandedIn(**vars(now), locked=tuple(sorted(locked)))

    def _commit(self, sheet: OpenSheet, answers: Sequence[tuple[int, str, str | None]]) -> set[int]:
        """The lines that a lock refuses. If there are any, nothing is recorded."""
        schema = {"line": pl.Int64, "label": pl.String, "reason": pl.String}
        given = pl.DataFrame(answers, schema, orient="row").with_columns(sheet=pl.lit(sheet.code))
        returned = given.unique("line", keep="last", maintain_order=True).select(
            TICKET_OF_LINE.alias("id"),
            pl.col("label").alias(sheet.task),
            pl.col("reason").alias(_REASONS),
            pl.lit(datetime.now(UTC).isoformat()).alias(_TIMES),
        )
        repository = lineage.open(self._store, author=self.name, branch=sheet.branch)
        # What a commit says, in its result or its error, names rows and other people's labels.
        try:
            repository.commit(
                returned,
                label=sheet.task,
                reason_column=_REASONS,
                time_column=_TIMES,
                message=f"Answers to {sheet.batch}",
            )
        except LineageError as error:
            ids = error.ids if isinstance(error, LockedError) else ()
            lines = repository.sheet_lines(self.name, sheet.code, ids)
            if locked := set(lines) & set(given["line"]):
                return locked
            _log.warning("%s's answers to %s: %s", self.name, sheet.batch, error.message)
            hint = "Tell whoever leads the work. The service's own output has the details."
            raise RefusedError(400, "these answers could not be recorded", hint) from None
        return set()


def _check(sheet: OpenSheet, line: int, label: str) -> None:
    given = pl.Series([label.strip()])
    try:
        stored = canonical_labels(given, sheet.as_task())
    except BadLabelError as error:
        raise UsageError(f"line {line}: {error.message}") from None
    # A commit leaves out `#N/A`, and the page would take the answer for handed in.
    is_error = are_errors(given)[0] and stored[0] not in (*sheet.labels, sheet.abstain)
    if stored[0] is None or is_error:
        raise UsageError(f"line {line}: {quoted(label)} is no answer")


async def _annotator(request: Request) -> Annotator:
    settings, who = settings_of(request), request.state.identity
    return Annotator(settings.store, who, who.name or settings.author or "")


Annotating = Annotated[Annotator, Depends(_annotator)]
