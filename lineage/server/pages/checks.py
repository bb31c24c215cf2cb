"""The recorded leak checks, and the rows that each matched."""

from typing import TYPE_CHECKING

from fastapi import APIRouter
from starlette.responses import HTMLResponse

from lineage.reports import side_by_side
from lineage.reports.side_by_side import Side
from lineage.server.pages.frame import Offset, Page

if TYPE_CHECKING:
    from lineage.leakage.pairs.closest import TextPair

router = APIRouter()


@router.get("/checks")
def checks(page: Page, id: str = "", offset: Offset = 0, whole: bool = False) -> HTMLResponse:
    every = page.repository.checks()
    id = id or next((each.id or "" for each in every), "")
    found = page.repository.check_matches(id, offset=offset, limit=page.size) if id else None
    # Reading a corpus takes time, so the page comes first and its texts after it.
    texts = page.repository.matched_texts(found) if found and whole else None
    sides = [pair and _sides(pair) for pair in texts.pairs] if texts else None
    return page.show("checks.html", every=every, found=found, texts=texts, sides=sides)


def _sides(pair: "TextPair") -> tuple[Side, Side]:
    if pair.row_span:
        return side_by_side.sides(pair.other_text, pair.text, pair.row_span)[::-1]
    return side_by_side.sides(pair.text, pair.other_text, pair.span)
