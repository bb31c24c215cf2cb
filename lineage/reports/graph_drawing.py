"""Laying out a lineage graph: a band for each version, with its files left and its uses right."""

import unicodedata
from collections import defaultdict
from dataclasses import dataclass

from lineage.release.models.graph import Graph, Node
from lineage.reports.long_names import told_apart
from lineage.reports.pages import render

# In pixels. Texts are set in a monospaced font, so that their width is known here.
_LINE, _PADDING, _CHARACTER, _GAP, _BAND_GAP = 17, 9, 7.3, 8, 26
_COLUMNS = {"file": (1, 290), "version": (341, 400), "use": (791, 370)}
_WIDTH = 1162


@dataclass(frozen=True)
class Box:
    node: Node
    x: int
    y: int
    width: int
    lines: list[str]

    @property
    def height(self) -> int:
        return _LINE * len(self.lines) + 2 * _PADDING

    @property
    def port(self) -> int:
        """The height at which arrows leave and arrive."""
        return self.y + _PADDING + _LINE // 2

    @property
    def whole_text(self) -> str:
        return "\n".join((self.node.name, *self.node.lines))


def graph_page(graph: Graph) -> str:
    nodes = {node.id: node for node in graph.nodes}
    files, uses, parents = defaultdict(list), defaultdict(list), defaultdict(list)
    for edge in graph.edges:
        if nodes[edge.source].kind == "file":
            files[edge.target].append(nodes[edge.source])
        elif nodes[edge.target].kind != "version":
            uses[edge.source].append(nodes[edge.target])
        else:
            parents[edge.target].append(edge.source)
    boxes, arrows, top, drawn = list[Box](), [], 1, dict[str, Box]()
    for node in (node for node in graph.nodes if node.kind == "version"):
        (version,) = _stacked([node], "version", top)
        before, after = _stacked(files[node.id], "file", top), _stacked(uses[node.id], "use", top)
        arrows += [_curve(box, version) for box in before] + [_curve(version, box) for box in after]
        previous = next(reversed(drawn), None)
        arrows += [_descent(drawn[id], version, id == previous) for id in parents[node.id]]
        drawn[node.id] = version
        band = [*before, version, *after]
        boxes += band
        top = max(box.y + box.height for box in band) + _BAND_GAP
    size = {"width": _WIDTH, "height": top, "line": _LINE, "padding": _PADDING}
    return render("graph.html", graph=graph, boxes=boxes, arrows=arrows, **size)


def _stacked(nodes: list[Node], column: str, top: int) -> list[Box]:
    (x, width), boxes = _COLUMNS[column], []
    room = int((width - 2 * _PADDING) / _CHARACTER)
    names = told_apart({node.name for node in nodes if _fitted(node.name, room) != node.name}, room)
    for node in nodes:
        lines = [_fitted(line, room) for line in (names.get(node.name, node.name), *node.lines)]
        boxes.append(Box(node, x, top, width, lines))
        top += boxes[-1].height + _GAP
    return boxes


def _fitted(text: str, room: int) -> str:
    used = 0
    for index, character in enumerate(text):
        used += 2 if unicodedata.east_asian_width(character) in "WF" else 1
        if used > room:
            return text[: index - 1] + "…"
    return text


def _descent(parent: Box, child: Box, is_next: bool) -> str:
    """Straight down, or round the versions of another branch that stand between them."""
    x, y = parent.x + parent.width, parent.y + parent.height
    if is_next:
        return f"M{x - parent.width // 2} {y}V{child.y}"
    return f"M{x} {y - 10}h18V{child.y - 14}h-48V{child.y}"


def _curve(source: Box, target: Box) -> str:
    x, y, end_x, end_y = source.x + source.width, source.port, target.x, target.port
    bend = (x + end_x) // 2 - 5
    return f"M{x} {y}C{bend} {y} {bend} {end_y} {end_x - 10} {end_y}H{end_x}"
