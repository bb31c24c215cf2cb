"""An annotator's own sheets. It has no `Frame`, which would tell of the rest of the store."""

from typing import Annotated

from fastapi import APIRouter, Query
from starlette.responses import HTMLResponse, Response

from lineage.quality.assigning.own_sheets import OpenSheet
from lineage.server.annotating import Annotating
from lineage.server.api.arguments import PAGE, Offset
from lineage.server.pages.label_control import row_for_control, task_for_control
from lineage.server.pages.rendering import download, render
from lineage.server.settings import ANNOTATORS_HOME

router = APIRouter()


@router.get(ANNOTATORS_HOME)
def label(
    annotator: Annotating,
    sheet: str = "",
    row: Annotated[int | None, Query(ge=1, le=2**31 - 1)] = None,
    after: Offset = 0,
) -> HTMLResponse:
    """The rows around `row` or the next blank, by default of the oldest unfinished sheet."""
    sheets = annotator.sheets()
    still_open = [each for each in sheets if not each.closed]
    waiting = [each for each in still_open if each.answered < each.rows] or still_open[-1:]
    shown = None
    if code := sheet or next((each.code for each in waiting), None):
        whole = annotator.sheet(code, after)
        place = max(0, min(row - 1, whole.rows - 1)) if row else whole.next_blank or 0
        shown = annotator.sheet(code, place - place % PAGE, PAGE)
    return render(
        "label.html",
        annotator=annotator,
        sheets=still_open,
        closed=[each.code for each in sheets if each.closed],
        sheet=shown,
        for_script=shown and _for_script(shown, row),
    )


@router.get(f"{ANNOTATORS_HOME}/guideline")
def guideline(annotator: Annotating, sheet: str) -> Response:
    return download(*annotator.guideline(sheet))


def _for_script(sheet: OpenSheet, row: int | None) -> dict[str, object]:
    task, own = sheet.as_task(), [line.label for line in sheet.lines]
    return {
        "code": sheet.code,
        "total": sheet.rows,
        "answered": sheet.answered,
        "offset": sheet.offset,
        "asked": row,
        "task": task_for_control(task, sheet.labels, own, "sheets") | {"shape": sheet.shape},
        "rows": [
            row_for_control(task, str(line.line), line.texts)
            | {"line": line.line, "label": line.label, "reason": line.reason}
            for line in sheet.lines
        ],
    }
