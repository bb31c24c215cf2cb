"""How good each annotator is, and how far they agree: the two reports, within the site."""

from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Literal

from fastapi import APIRouter
from starlette.responses import HTMLResponse

import lineage
from lineage.model.columns import Task
from lineage.server.pages.embedding import Embedded, embedded
from lineage.server.pages.frame import Page
from lineage.server.pages.wording import without_options

router = APIRouter()

View = Literal["each", "agreement", "guidelines"]


@router.get("/annotators")
def annotators(page: Page, view: View = "each", whole: bool = False) -> HTMLResponse:
    has_votes, report = any(version.votes for version in page.versions), None
    if whole and has_votes and page.task:
        aliases = tuple(page.repository.aliases().items())
        where = (page.repository.path, page.head.name, page.head.commit)
        report = _report(*where, page.task, view, aliases)
    return page.show("annotators.html", view=view, has_votes=has_votes, report=report)


@lru_cache(8)
def _report(
    store: Path, branch: str, commit: str, task: Task, view: View, _aliases: object
) -> Embedded:
    """Neither report holds a text, so an erasure leaves nothing to forget."""
    from lineage.reports.agreement import agreement_page
    from lineage.reports.annotators import annotators_page

    repository = lineage.open(store, branch=branch)
    if view == "each":
        each = repository.annotators(commit, task=task.name)
        return embedded(annotators_page(replace(each, notes=without_options(each.notes))))
    by = "guideline" if view == "guidelines" else None
    agreement = repository.agreement(commit, task=task.name, by=by)
    return embedded(agreement_page(replace(agreement, notes=without_options(agreement.notes))))
