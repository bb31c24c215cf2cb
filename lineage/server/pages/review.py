"""The review queue. review.js keeps the decisions, and commits them through the API."""

from typing import Annotated

from fastapi import APIRouter, Query
from starlette.responses import HTMLResponse

from lineage.model.kinds.base import classes_in_order, kind_of
from lineage.model.ordering import in_order
from lineage.server.pages.frame import Page

router = APIRouter()

_ROWS, _MOST_ROWS = 100, 1000


@router.get("/review")
def review(page: Page, limit: Annotated[int, Query(ge=1, le=_MOST_ROWS)] = _ROWS) -> HTMLResponse:
    if (task := page.task) is None:
        return page.show("no_labels.html", heading="Review")
    queue = page.repository.review(at=page.head.commit, task=task.name, limit=limit)
    items = queue.items.to_dicts()
    labels = list(task.labels)
    if not labels and kind_of(task).classifies:
        given = queue.items["votes"].explode().struct.field("label")
        labels = in_order([*page.classes, *classes_in_order(given, task)])
    for_script = {
        "batch": [page.versions[-1].commit, page.head.name, task.name, page.visit.name],
        "commit": page.head.commit,
        "task": task.name,
        "kind": task.kind,
        "declared": bool(task.labels),
        "abstain": task.abstain,
        "labels": [label for label in labels if label != task.abstain],
        "mayWrite": page.visit.may_write,
        "rows": [
            {
                "id": item["id"],
                "known": [item["label"], item["suggested"], *(v["label"] for v in item["votes"])],
                "votes": [vote["label"] for vote in item["votes"] if vote["kind"] == "vote"],
                # A tally across guidelines would count votes that the label rules do not.
                "isTallied": len({vote["guideline"] for vote in item["votes"]}) == 1,
            }
            for item in items
        ],
    }
    return page.show(
        "review.html",
        queue=queue,
        items=items,
        for_script=for_script,
        guidelines=page.repository.guidelines(),
        more=min(limit + _ROWS, _MOST_ROWS) if limit < min(queue.waiting, _MOST_ROWS) else None,
    )
