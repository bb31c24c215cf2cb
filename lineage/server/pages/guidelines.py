"""Guidelines, their documents, and how two of them differ."""

from fastapi import APIRouter
from starlette.responses import HTMLResponse, Response

from lineage.errors import NotFoundError, quoted
from lineage.history.query.change_pages import BEFORE_ALL
from lineage.history.records.guidelines import as_text
from lineage.model.word_marks import word_marks
from lineage.server.pages.frame import AnyPage, Frame, Page
from lineage.server.pages.rendering import download

router = APIRouter()

_LONGEST_SHOWN = 500_000


@router.get("/guidelines")
def guidelines(page: Page, name: str = "", against: str = "") -> HTMLResponse:
    every = page.repository.guidelines()
    in_use = [each for each in every if each.rank] or every
    chosen = page.repository.guideline(name) if name else next(reversed(in_use), None)
    document = page.repository.guideline_document(chosen.name) if chosen else None
    is_short = document is not None and len(document) <= _LONGEST_SHOWN
    text = as_text(document) if is_short else None
    marks = None
    if against and text is not None:
        other = page.repository.guideline_document(against) or b""
        if other and len(other) <= _LONGEST_SHOWN and (old := as_text(other)) is not None:
            marks = word_marks(old.replace("\r\n", "\n"), text.replace("\r\n", "\n"))
    return page.show(
        "guidelines.html",
        every=every,
        chosen=chosen,
        text=text,
        against=against,
        marks=marks,
        changes=chosen and _changes_under(page, chosen.name),
    )


def _changes_under(page: Frame, name: str) -> str | None:
    """The address of the changes from before its first use until its last, or a later merge."""
    used = [each for each in page.versions if name in each.guidelines]
    if not used:
        return None
    last = next(each for each in page.versions if each is used[0] or len(each.parents) > 1)
    before = next(iter(used[-1].parents), BEFORE_ALL)
    return page.link("/diff", old=before, new=last.commit, guideline=name)


@router.get("/guidelines/document")
def document(page: AnyPage, name: str) -> Response:
    data = page.repository.guideline_document(name)
    if data is None:
        raise NotFoundError(f"the guideline {quoted(name)} has no document")
    return download(page.repository.guideline(name).file or name, data)
