"""A lineage graph as a Mermaid diagram, a page or OpenLineage events."""

import re

from lineage.errors import UsageError, quoted
from lineage.release.models.graph import Graph

# Mermaid's default limits.
_MOST_EDGES, _MOST_CHARACTERS = 500, 50_000
_LINE_LENGTH = 80
_SHAPES = {"file": ("[/", "/]"), "version": ("[", "]"), "model": ("([", "])")}
# Labels are read as Mermaid, then as Markdown, then as HTML. These mean something in one of them.
_MEANINGFUL = re.compile(
    r"[^\w ,.:()-]|(?<![^\W_])_|_(?![^\W_])|^[ -]|:(?! )|[.)](?= )|(?<=www)\.|(?<=direction) "
)


def render_graph(graph: Graph, format: str = "mermaid") -> str:
    """`format` is mermaid, html (one file that works offline) or openlineage (JSON Lines)."""
    if format == "mermaid":
        return _mermaid(graph)
    if format == "html":
        from lineage.reports.graph_drawing import graph_page

        return graph_page(graph)
    if format == "openlineage":
        from lineage.reports.openlineage import event_lines

        return event_lines(graph)
    raise UsageError(f"there is no format {quoted(format)}", "Use mermaid, html or openlineage.")


def is_large_for_mermaid(graph: Graph, diagram: str) -> bool:
    return len(graph.edges) > _MOST_EDGES or len(diagram) > _MOST_CHARACTERS


def _mermaid(graph: Graph) -> str:
    ids = {node.id: f"{node.kind}{number}" for number, node in enumerate(graph.nodes, 1)}
    lines = ["flowchart TD"]
    for node in graph.nodes:
        opening, closing = _SHAPES.get(node.kind, ("{{", "}}"))
        label = "<br/>".join(map(_escaped, (node.name, *node.lines)))
        lines.append(f'  {ids[node.id]}{opening}"{label}"{closing}')
    lines += [f"  {ids[edge.source]} --> {ids[edge.target]}" for edge in graph.edges]
    return "\n".join(lines) + "\n"


def _escaped(text: str) -> str:
    text = text if len(text) <= _LINE_LENGTH else text[: _LINE_LENGTH - 1] + "…"

    def code(match: re.Match[str]) -> str:
        character = match[0]
        is_plain = not character.isascii() and character.isprintable() and character not in "¶ß°"
        return character if is_plain else f"#{ord(character)};"

    # Mermaid 11 reads $$ as mathematics and \n as a break even once they are escaped.
    return _MEANINGFUL.sub(code, re.sub(r"(\$(?=\$)|\\(?=n))", "\\1\u2060", text))
