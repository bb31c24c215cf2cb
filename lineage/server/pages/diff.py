"""What changed between two versions."""

from fastapi import APIRouter
from starlette.responses import HTMLResponse

from lineage.history.query.change_pages import BEFORE_ALL
from lineage.server.pages.frame import Frame, Offset, Page

router = APIRouter()

# With more changed rows than this, the page comes first and the changes after it.
_QUICK = 30_000


@router.get("/diff")
def diff(
    page: Page,
    old: str = "",
    new: str = "",
    guideline: str = "",
    annotator: str = "",
    label: str = "",
    change: str = "",
    offset: Offset = 0,
    whole: bool = False,
) -> HTMLResponse:
    new = page.visit.commit_of(new or page.head.commit)
    old = page.pin(old or next(iter(page.versions_up_to(new)[0].parents), BEFORE_ALL))
    page.showing(old=old, new=new)
    filters = {"guideline": guideline, "annotator": annotator, "label": label, "change": change}
    found = None
    if whole or _rows_between(page, old, new) <= _QUICK:
        found = page.repository.changes(
            old,
            new,
            **{name: value or None for name, value in filters.items()},
            task=page.asked_task,
            offset=offset,
            limit=page.size,
        )
    guidelines = page.repository.guidelines()
    made = {each.version: each for end in (old, new) for each in page.versions_up_to(end)}
    return page.show(
        "diff.html",
        old=page.name_of(old),
        new=page.name_of(new),
        filters=filters,
        found=found,
        guidelines=guidelines,
        made=made,
        goes_forward=any(each.commit.startswith(old) for each in page.versions_up_to(new)),
    )


def _rows_between(page: Frame, old: str, new: str) -> int:
    """About how many rows the versions between the two have changed."""
    one, other = (
        {each.commit: sum(vars(each.counts).values()) + each.votes for each in versions}
        for versions in (page.versions_up_to(old), page.versions_up_to(new))
    )
    return sum((one | other)[commit] for commit in one.keys() ^ other.keys())
