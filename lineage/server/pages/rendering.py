"""The templates, in which every value is escaped."""

import jinja2
from starlette.requests import Request
from starlette.responses import HTMLResponse

from lineage.errors import counted
from lineage.server.pages import wording
from lineage.server.problems import Problem

_templates = jinja2.Environment(
    loader=jinja2.PackageLoader("lineage.server.pages"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
    finalize=lambda value: "" if value is None else value,
)
_templates.filters |= {"thousands": "{:,}".format, "counted": counted}
_templates.globals["words"] = wording


def render(template: str, status: int = 200, /, **values: object) -> HTMLResponse:
    html = _templates.get_template(template).render(values)
    return HTMLResponse(html.encode(errors="replace"), status)


def error_page(request: Request, problem: Problem) -> HTMLResponse:
    """It may be shown before signing in, so it tells nothing of the store."""
    return render("error.html", problem.status, problem=problem)
