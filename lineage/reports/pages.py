"""Rendering a report: one HTML file that works offline, in which every value is escaped."""

import jinja2

from lineage.reports.word_marks import word_marks


def render(template: str, **values: object) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("lineage.reports"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: "" if value is None else value,
    )
    environment.filters["thousands"] = "{:,}".format
    environment.globals["word_marks"] = word_marks
    return environment.get_template(template).render(values)
