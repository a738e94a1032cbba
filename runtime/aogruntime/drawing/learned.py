"""Cards that show a model's parameters: the panels of Wu and Zhu's figure 8, and a geometric node's curves."""

import base64
import io
import math

import numpy as np
from PIL import Image

from aogruntime import poses
from aogruntime.arrays import Array, Bytes, Floats
from aogruntime.drawing import svg
from aogruntime.drawing.likeness import likeness
from aogruntime.drawing.svg import FAINT, INK, RELATION, RULE, Piece, polyline, short, tag, text
from aogruntime.features.gradients import ORIENTATIONS
from aogruntime.parameters import Parameters, Placement
from aogruntime.plan.terms import relation_key
from aogruntime.poses import Poses
from aogruntime.scorers import Curve
from aogruntime.structure import Vertex
from aogruntime.terminals import Terminal
from aogruntime.terminals.active_basis.template import ActiveBasis
from aogruntime.terminals.template.filter import BLOCK, Template

DEVIATIONS = 2
_TEMPLATE, _LAYOUT = 132.0, 230.0  # The longer side of each, on the page.
_PLOT = 126.0, 60.0
_PART_COLOURS = ("#0072b2", "#d55e00", "#008a64", "#c2478f", "#a86a00", "#6a4fc4", "#3a9bd0")


def card(title: str, picture: Piece, notes: list[str]) -> Piece:
    lines = [svg.line_of(short(note), 10, FAINT) for note in notes]
    return svg.column([svg.line_of(short(title), 12, bold=True), picture, *lines], 3)


def gray_picture(pixels: Bytes) -> Piece:
    zoom, content = _TEMPLATE / max(pixels.shape), io.BytesIO()
    height, width = (zoom * side for side in pixels.shape)
    Image.fromarray(pixels).resize((round(width), round(height)), Image.Resampling.BICUBIC).save(content, "PNG")
    address = f"data:image/png;base64,{base64.b64encode(content.getvalue()).decode()}"
    return Piece(width, height, tag("image", width=width, height=height, href=address))


def template_picture(terminal: Terminal) -> Piece:
    if isinstance(terminal, ActiveBasis):
        normals, centres = terminal.elements[:, 0] / terminal.orientations, (terminal.elements[:, 1:] + 0.5) @ (1j, 1)
        return _bars(terminal.window, centres, normals, 0.8 * terminal.features.size, terminal.lambdas)
    picture = gray_picture(likeness(terminal))
    if not isinstance(terminal, Template):
        return picture
    edges = terminal.weights[:ORIENTATIONS]
    bins, rows, cols = np.nonzero(edges > 0.15 * edges.max())
    centres = BLOCK * (cols + 0.5 + 1j * (rows + 0.5))
    bars = _bars(terminal.window, centres, bins / ORIENTATIONS, BLOCK, edges[bins, rows, cols] ** 1.5)
    return svg.flow([picture, bars], math.inf, 4)


def _bars(window: tuple[int, int], centres: Array, normals: Floats, length: float, weights: Floats) -> Piece:
    """Edges in a window, the heavier the darker. Their normals are in half turns."""
    zoom = _TEMPLATE / max(window)
    width, height = (zoom * side for side in window)
    arms = length / 2 * np.exp(1j * np.pi * (normals + 0.5))
    ends = zoom * np.column_stack([centres - arms, centres + arms]).view(float).reshape(-1, 2, 2)
    shares = weights / max(weights.max(initial=0), 1e-9)
    bars = (polyline(line, INK, opacity=f"{share:.2f}") for line, share in zip(ends.tolist(), shares, strict=True))
    inside = tag("svg", tag("g", "".join(bars), stroke_width=2, stroke_linecap="round"), width=width, height=height)
    return Piece(width, height, tag("rect", width=width, height=height, stroke=RULE) + inside)


def _ellipse(frame: Poses, placement: Placement) -> Floats:
    """Where the centre of what is placed in `frame` lies, to so many deviations."""
    turns = np.linspace(0, 2 * math.pi, 37)
    offsets = np.column_stack([np.cos(turns), np.sin(turns)]) @ np.linalg.cholesky(placement.covariance[:2, :2]).T
    return poses.place(poses.compose(frame, placement.mean), DEVIATIONS * offsets)


def _box(at: Poses, aspect: float) -> Floats:
    return poses.corners(at, aspect)[[0, 1, 2, 3, 0]]


Stroke = tuple[Floats, str, dict[str, object]]


def _fitted(strokes: list[Stroke], names: list[tuple[str, str]]) -> Piece:
    """Lines in a node's frame, scaled to the card, beside the names of their colours."""
    every = np.vstack([points for points, _, _ in strokes])
    corner, extent = every.min(axis=0), np.ptp(every, axis=0)
    zoom = _LAYOUT / extent.max()
    lines = (polyline(((points - corner) * zoom).tolist(), colour, **style) for points, colour, style in strokes)
    key = svg.column([svg.line_of(short(name), 11, colour) for name, colour in names], 1)
    return svg.flow([Piece(zoom * extent[0], zoom * extent[1], "".join(lines)), key], math.inf, 10)


def _spot(points: Floats, colour: str) -> Stroke:
    return points, colour, {"fill": colour, "fill_opacity": "0.2", "stroke_width": 1.4}


def parts_in_parent(vertex: Vertex, parameters: Parameters) -> Piece:
    """The parent's box, each part's usual box, and an ellipse for its centre (eq. 49-50)."""
    whole = poses.make(0, 0)
    strokes: list[Stroke] = [(_box(whole, parameters.aspects[vertex.name]), INK, {"stroke_width": 1.8})]
    names = []
    for k, link in enumerate(vertex.links):
        colour, placement = _PART_COLOURS[k % len(_PART_COLOURS)], parameters.placements[f"{vertex.name}.{link.name}"]
        strokes.append((_box(placement.mean, parameters.aspects[link.node]), colour, {"stroke_dasharray": "5 3"}))
        strokes.append(_spot(_ellipse(whole, placement), colour))
        names.append((f"{link.name}: {_spread(placement)}", colour))
    return _fitted(strokes, names)


def sibling_relation(vertex: Vertex, pair: tuple[str, str], parameters: Parameters) -> Piece:
    """The second part as it is expected once the first is found (eq. 37-39)."""
    first, relation = (
        parameters.placements[key] for key in (f"{vertex.name}.{pair[0]}", relation_key(vertex.name, pair))
    )
    aspects = {link.name: parameters.aspects[link.node] for link in vertex.links}
    second = poses.compose(first.mean, relation.mean)
    strokes: list[Stroke] = [
        (_box(poses.make(0, 0), parameters.aspects[vertex.name]), RULE, {}),
        (_box(first.mean, aspects[pair[0]]), INK, {}),
        (_box(second, aspects[pair[1]]), RELATION, {"stroke_dasharray": "5 3"}),
        (np.array([first.mean[:2], second[:2]]), RELATION, {}),
        _spot(_ellipse(first.mean, relation), RELATION),
    ]
    piece = _fitted(strokes, [])
    small = tag("g", piece.markup, transform="scale(0.6)", stroke_width=1.8)
    return card(
        f"{pair[1]} from {pair[0]}",
        Piece(0.6 * piece.width, 0.6 * piece.height, small),
        [f"in {vertex.name}", _spread(relation)],
    )


def _spread(placement: Placement) -> str:
    scale, angle = DEVIATIONS * placement.deviations[2:]
    return f"size ±{math.expm1(scale):.0%}, angle ±{min(math.degrees(angle), 180):.0f}°"


def curve_plot(name: str, curve: Curve, reach: float, stated: bool = False) -> Piece:
    """A measure's log ratio, from `-reach` to `reach`."""
    (width, height), (low, high) = _PLOT, curve.knots[[0, -1]].tolist()
    x = (curve.knots - low) / (high - low) * width if high > low else np.array([0, width])
    y = np.broadcast_to(height / 2 * (1 - np.clip(curve.values / reach, -1, 1)), x.shape)
    markup = (
        tag("rect", width=width, height=height, stroke=RULE),
        polyline([(0, height / 2), (width, height / 2)], RULE),
        polyline(zip(x, y, strict=True), RELATION, stroke_width=1.8, stroke_dasharray="5 3" if stated else None),
        text(0, height + 8, f"{low:.3g}", 10, FAINT),
        text(width, height + 8, f"{high:.3g}", 10, FAINT, "end"),
    )
    words = name if len(name) <= 120 else name[:119] + "…"
    return svg.column([Piece(width + 22, height + 15, "".join(markup)), svg.paragraph(words, width + 22, 10, INK)], 0)
