"""The templates, in which every value is escaped."""

from starlette.requests import Request
from starlette.responses import HTMLResponse, Response

from lineage.reports.long_names import with_names_cut
from lineage.reports.pages import templates
from lineage.server.pages import showing, wording
from lineage.server.problems import Problem
from lineage.server.sending import saved_as

_templates = templates("lineage.server.pages")
_templates.globals |= {"words": wording, "showing": showing}


def render(template: str, status: int = 200, /, **values: object) -> HTMLResponse:
    html = with_names_cut(_templates.get_template(template).render(values))
    return HTMLResponse(html.encode(errors="replace"), status)


def download(name: str, data: bytes) -> Response:
    """A user's document is never shown, because it may be a page with scripts of its own."""
    return Response(data, media_type="application/octet-stream", headers=saved_as(name))


def error_page(request: Request, problem: Problem) -> HTMLResponse:
    """It may be shown before signing in, so it tells nothing of the store."""
    return render("error.html", problem.status, problem=problem)
