"""Rendering a report: one HTML file that works offline, in which every value is escaped."""

from collections.abc import Iterable
from typing import Any

import jinja2
from markupsafe import Markup

from lineage.errors import counted
from lineage.model.wording import Mark, Wording
from lineage.reports import figures
from lineage.reports.edits import readable
from lineage.reports.long_names import cut, with_names_cut

_MARKUP = {
    "same": Markup("{}"),
    "removed": Markup("<del>{}</del>"),
    "added": Markup("<ins>{}</ins>"),
    "old": Markup("<del><bdi>{}</bdi></del>"),
    "new": Markup("<ins><bdi>{}</bdi></ins>"),
    "quiet": Markup('<span class="quiet">{}</span>'),
}


def templates(package: str, **options: Any) -> jinja2.Environment:
    """Those in a package's `templates` folder. Unless `options` say otherwise, they are HTML."""
    html: dict[str, Any] = {
        "autoescape": True,
        "finalize": lambda value: "" if value is None else value,
    }
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(package),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        **html | options,
    )
    environment.filters |= {"thousands": "{:,}".format, "counted": counted, "marked": _marked}
    environment.filters |= {"phrased": _phrased, "cut": cut}
    environment.globals |= {"show": figures}
    return environment


def _marked(marks: Iterable[Mark]) -> Markup:
    return Markup().join(_MARKUP[kind].format(words) for kind, words in marks)


def _phrased(wording: Wording) -> Markup:
    return Markup("<br>").join(_marked(readable(phrase)) for phrase in wording.phrases)


_reports = templates("lineage.reports")


def render(template: str, **values: object) -> str:
    return with_names_cut(_reports.get_template(template).render(values))
