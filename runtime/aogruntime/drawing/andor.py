"""An And-Or graph in the notation of Wu and Zhu's figure 4."""

import functools
import itertools
from collections.abc import Iterator

from aogruntime.drawing import svg
from aogruntime.drawing.layers import Block, Port, arranged, least_width
from aogruntime.drawing.svg import ALPHA, BETA, FAINT, GAMMA, INK, PAGE, RELATION, Piece, short, tag, text, text_width
from aogruntime.structure import AndOrGraph, Degrees, Link, Vertex

_RADIUS = 14.0
_LINE = 13.0
_FORK = 30.0  # From a node down to its slots.
_SLOT_GAP = 16.0
_FOUND = "#ffe9a8"


def graph_figure(graph: AndOrGraph) -> Piece:
    """The title, the graph and a key. A graph that is wider than the page continues in further panels."""
    panels = [arranged(blocks, FAINT) for blocks in _panels(graph)]
    width = max((PAGE, *(panel.width for panel in panels)))
    body = svg.flow(panels, width, 48)
    return svg.column([svg.line_of(short(graph.name), 20, bold=True), body, _key(graph, max(body.width, 660))], 20)


def _panels(graph: AndOrGraph) -> Iterator[dict[str, Block]]:
    """Each panel opens nodes from the top for as long as it fits. Every node is opened in just one."""

    @functools.cache
    def block(name: str, is_open: bool) -> Block:
        vertex = graph.vertices[name]
        if vertex.kind == "terminal":
            return _terminal(vertex, name in graph.finds)
        return _opened(vertex, name in graph.finds) if is_open else _closed(vertex, name in graph.finds)

    def with_open(panel: dict[str, Block], name: str) -> dict[str, Block]:
        fresh = {link.node: block(link.node, False) for link in graph.vertices[name].links if link.node not in panel}
        return panel | {name: block(name, True)} | fresh

    opened, panel = set[str](), dict[str, Block]()
    for top in graph.below(graph.roots):
        if top in opened:
            continue
        shares = not panel.keys().isdisjoint(graph.below([top])[1:])
        if panel and not (shares and least_width(with_open(panel, top)) <= PAGE):
            yield panel
            panel = {}
        panel, queue = with_open(panel, top), [link.node for link in graph.vertices[top].links]
        opened.add(top)
        has_room = least_width(panel) <= PAGE
        for name in queue:
            if (vertex := graph.vertices[name]).kind == "terminal":
                opened.add(name)
            elif has_room and name not in opened and least_width(grown := with_open(panel, name)) <= PAGE:
                panel = grown
                opened.add(name)
                queue += [link.node for link in vertex.links]
    if panel:
        yield panel


def _circle(kind: str, radius: float, fill: str = "#ffffff") -> str:
    """Solid for an And-node, and dashed for an Or-node."""
    style = {"fill": fill, "stroke": INK, "stroke_width": 1.6, "stroke_dasharray": "4 3" if kind == "or" else None}
    return tag("circle", cx=radius, cy=radius, r=radius, **style)


def boxed(lines: list[Piece], stroke: str, fill: str = "#ffffff", **style: object) -> Piece:
    width, height = max(line.width for line in lines) + 14, sum(line.height for line in lines) + 8
    tops = itertools.accumulate((line.height for line in lines), initial=4.0)
    inside = "".join(line.at((width - line.width) / 2, top) for line, top in zip(lines, tops, strict=False))
    return Piece(width, height, tag("rect", width=width, height=height, fill=fill, stroke=stroke, **style) + inside)


def centred(words: str, size: int = 10, fill: str = FAINT, bold: bool = False) -> Piece:
    width = text_width(words, size, bold)
    return Piece(width, size + 3.0, text(width / 2, size / 2 + 1.5, words, size, fill, "middle", bold))


def _angles(span: Degrees) -> str:
    low, high = span
    return "any angle" if high - low >= 360 else f"{low:.3g}°" if low == high else f"{low:.3g}° to {high:.3g}°"


def _notes(vertex: Vertex) -> list[str]:
    notes = [short(f'label "{vertex.label}"')] if vertex.label is not None else []
    notes += [short(f"{name} = {value}") for name, value in vertex.attributes.items()]
    notes += [short(f"around {', '.join(vertex.around.slots)}")] if vertex.around else []
    return notes + ([_angles(vertex.rotation)] if vertex.rotation else [])


def _alpha(vertex: Vertex) -> list[Piece]:
    if vertex.alpha is None:
        return []
    window = [centred(f"{' x '.join(map(str, vertex.window))} px")] if vertex.window else []
    return [centred(f"α {vertex.alpha}".strip(), 11, ALPHA), *window]


def _terminal(vertex: Vertex, found: bool) -> Block:
    lines = [centred(short(vertex.name), 13, INK, bold=True), *_alpha(vertex), *map(centred, _notes(vertex))]
    piece = boxed(lines, INK, _FOUND if found else "#ffffff", stroke_width=1.6)
    return Block(piece, piece.width / 2)


def _head(vertex: Vertex, found: bool, notes: list[tuple[str, str]]) -> Piece:
    """A circle with its name and coloured notes on its right."""
    name, circle = short(vertex.name), _circle(vertex.kind, _RADIUS, _FOUND if found else "#ffffff")
    lines = [text(2 * _RADIUS + 6, 8, name, 13, bold=True)]
    lines += [text(2 * _RADIUS + 6, 9 + _LINE * k, note, 10, fill) for k, (note, fill) in enumerate(notes, 1)]
    width = max((text_width(name, 13, bold=True), *(text_width(note, 10) for note, _ in notes)))
    height = max(2 * _RADIUS, _LINE * len(lines) + 3)
    stem = svg.polyline([(_RADIUS, 0), (_RADIUS, height)], FAINT, stroke_width=1.2)
    return Piece(2 * _RADIUS + 6 + width, height, stem + circle + "".join(lines))


def _closed(vertex: Vertex, found: bool) -> Block:
    return Block(_head(vertex, found, [("drawn in another panel", FAINT)]), _RADIUS)


def _slot(link: Link) -> Piece:
    notes = ["optional"] * link.optional + ["mirror"] * link.mirrored
    notes += [_angles(link.rotation)] if link.rotation else []
    notes += [] if link.p is None else [f"p = {link.p:.2g}"]
    lines = [centred(short(link.name), 11, INK), *map(centred, notes)]
    return boxed(lines, "none", "#eceef2", rx=9)


def _opened(vertex: Vertex, found: bool) -> Block:
    """The node over a row of its own terminal and its slots or cases, with the relations between those."""
    notes = [(note, FAINT) for note in _notes(vertex)]
    if vertex.min_parts is not None:
        required = sum(not link.optional for link in vertex.links)
        notes.insert(0, (f"β {'any ' * (vertex.min_parts < required)}{vertex.min_parts} of {required}", BETA))
    top, own = _head(vertex, found, notes), [] if vertex.alpha is None else [boxed(_alpha(vertex), INK)]
    row = [*own, *map(_slot, vertex.links)]
    lefts = list(itertools.accumulate((each.width + _SLOT_GAP for each in row), initial=0.0))
    middles = [left + each.width / 2 for left, each in zip(lefts, row, strict=False)]
    inlet = max((middles[0] + middles[-1]) / 2 if row else 0, _RADIUS)
    y, markup = top.height + _FORK, []
    for k, (piece, x) in enumerate(zip(row, middles, strict=True)):
        colour = ALPHA if k < len(own) else BETA if vertex.min_parts is not None else FAINT
        path = f"M{inlet:.1f} {top.height:.1f}C{inlet:.1f} {y - 14:.1f} {x:.1f} {y - 20:.1f} {x:.1f} {y:.1f}"
        dashes = "4 3" if vertex.kind == "or" and k >= len(own) else None
        markup += [tag("path", d=path, stroke=colour, stroke_width=1.2, stroke_dasharray=dashes)]
        markup += [piece.at(x - piece.width / 2, y)]
    slots = {
        link.name: (x, y + piece.height)
        for link, x, piece in zip(vertex.links, middles[len(own) :], row[len(own) :], strict=True)
    }
    arcs, bottom = _relations(vertex, slots)
    ports = tuple(Port(*slots[link.name], link.node, GAMMA if link.predicted else None) for link in vertex.links)
    size = (
        max(lefts[-1] - _SLOT_GAP, inlet - _RADIUS + top.width),
        max((bottom, top.height, *(y + each.height for each in row))),
    )
    return Block(Piece(*size, "".join((*markup, arcs, top.at(inlet - _RADIUS, 0)))), inlet, ports)


def _relations(vertex: Vertex, slots: dict[str, tuple[float, float]]) -> tuple[str, float]:
    """Arcs under the slots, the wider the deeper, and how far down they reach."""
    markup, bottom = "", 0.0
    for pair in vertex.relations:
        (x, y), (u, v) = sorted(slots[slot] for slot in pair)
        low = max(y, v) + min(8 + (u - x) / 9, 50)
        path = f"M{x + 9:.1f} {y:.1f}C{x + 14:.1f} {low:.1f} {u - 14:.1f} {low:.1f} {u - 9:.1f} {v:.1f}"
        markup, bottom = markup + tag("path", d=path, stroke=RELATION, stroke_width=1.2), max(bottom, low - 4)
    return markup, bottom


def _key(graph: AndOrGraph, width: float) -> Piece:
    """Only what the graph uses."""

    def stroke(colour: str, more: str = "") -> str:
        return svg.polyline([(0, 8), (16, 8)], colour, stroke_width=1.6) + more

    vertices = graph.vertices.values()
    kinds = {vertex.kind for vertex in vertices}
    entries = [
        ("and" in kinds, _circle("and", 8.0), "And-node"),
        ("or" in kinds, _circle("or", 8.0), "Or-node"),
        (True, tag("rect", y=2, width=16, height=12, stroke=INK, stroke_width=1.6), "terminal"),
        (bool(graph.finds), tag("rect", y=2, width=16, height=12, rx=6, fill=_FOUND), "reported"),
        (any(each.alpha is not None for each in vertices), stroke(ALPHA), "α detects"),
        (any(each.min_parts is not None for each in vertices), stroke(BETA), "β binds"),
        (
            any(link.predicted for each in vertices for link in each.links),
            stroke(GAMMA, tag("path", d="M18 8l-8 -4v8z", fill=GAMMA)),
            "γ predicts",
        ),
        (any(each.relations for each in vertices), stroke(RELATION), "relation"),
    ]
    pieces = (
        Piece(22 + text_width(words), 16, sign + text(22, 8, words, fill=FAINT))
        for used, sign, words in entries
        if used
    )
    return svg.flow(pieces, width, 12, 6)
