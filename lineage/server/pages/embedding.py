"""An offline report as part of a page, whose security policy forbids the report's inline styles."""

import re
from dataclasses import dataclass

from markupsafe import Markup

# A report escapes every <, > and " of users' text, so these can only match its own markup.
_PARTS = re.compile(r"<style>(.*?)</style>.*?</h1>(.*)</body>", re.DOTALL)


@dataclass(frozen=True)
class Embedded:
    """site.js applies `rules`, and each element's `data-style`."""

    rules: str
    body: Markup


def embedded(report: str) -> Embedded:
    ((rules, body),) = _PARTS.findall(report)
    return Embedded(rules, Markup(body.replace(' style="', ' data-style="')))
