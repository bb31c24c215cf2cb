"""How good each annotator is, and how far they agree: the two reports, within the site."""

from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Literal
from unicodedata import normalize

from fastapi import APIRouter
from starlette.responses import HTMLResponse

import lineage
from lineage.model.columns import Task
from lineage.server.pages.embedding import embedded
from lineage.server.pages.frame import Offset, Page
from lineage.server.pages.wording import without_options

if TYPE_CHECKING:
    from lineage.quality.agreement.results import AgreementReport
    from lineage.quality.annotators.results import AnnotatorsReport

router = APIRouter()

View = Literal["each", "agreement", "guidelines"]


@router.get("/annotators")
def annotators(
    page: Page, view: View = "each", search: str = "", offset: Offset = 0, whole: bool = False
) -> HTMLResponse:
    has_votes, report, found = any(version.votes for version in page.versions), None, []
    if whole and has_votes and page.task:
        from lineage.reports.agreement import agreement_page
        from lineage.reports.annotators import annotators_page

        aliases = tuple(page.repository.aliases().items())
        where = (page.repository.path, page.head.name, page.head.commit, page.task, aliases)
        this_page = slice(offset, offset + page.size)
        if view == "each":
            each = _annotators(*where)
            found = _places([one.annotator for one in each.annotators], search)
            report = embedded(annotators_page(each, among=found[this_page]))
        else:
            agreement = _agreement(*where, "guideline" if view == "guidelines" else None)
            found = _places([f"{pair.a} {pair.b}" for pair in agreement.pairs], search)
            report = embedded(agreement_page(agreement, among=found[this_page]))
    return page.show(
        "annotators.html",
        view=view,
        has_votes=has_votes,
        report=report,
        search=search,
        offset=offset,
        total=len(found),
    )


def _places(names: list[str], search: str) -> list[int]:
    """Those of the names that have every word, in any case."""
    words = _folded(search).split()
    return [n for n, name in enumerate(map(_folded, names)) if all(word in name for word in words)]


def _folded(text: str) -> str:
    return normalize("NFKC", text).casefold()


# Neither report holds a text, so an erasure leaves nothing to forget.
@lru_cache(4)
def _annotators(
    store: Path, branch: str, commit: str, task: Task, _aliases: object
) -> "AnnotatorsReport":
    report = lineage.open(store, branch=branch).annotators(commit, task=task.name)
    return replace(report, notes=without_options(report.notes))


@lru_cache(4)
def _agreement(
    store: Path, branch: str, commit: str, task: Task, _aliases: object, by: str | None
) -> "AgreementReport":
    report = lineage.open(store, branch=branch).agreement(commit, task=task.name, by=by)
    return replace(report, notes=without_options(report.notes))
