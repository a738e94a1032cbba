"""Geometric objects: on their picture, and merged into a sketch."""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np
from PIL import Image, ImageDraw

from aogruntime.drawing.pen import SEEN, Legend, Pen
from aogruntime.graphs import Parse, Point, State

_COLOURS = ("#f0e442", "#ff6a1f", "#56b4e9", "#f08ac8", "#b79cff", "#ffffff")
_ARM = 10.0  # Pixels of a segment that are drawn on each side of a centre.
_MOST_CAPTIONS = 8


def is_geometric(found: Parse) -> bool:
    return bool(found.outline or found.values) or any(map(is_geometric, found.parts.values()))


def segments_of(found: Parse) -> Iterator[tuple[Point, ...]]:
    """The segments at the leaves of the parse."""
    if found.state is State.SEEN and found.outline and len(found.outline) == 2:
        yield found.outline
    for part in found.parts.values():
        yield from segments_of(part)


def _colours(objects: Sequence[Parse]) -> dict[str, str]:
    return dict(zip(sorted({found.node for found in objects}), itertools.cycle(_COLOURS), strict=False))


def legend(objects: Sequence[Parse]) -> Legend:
    return [*((node, (colour, None)) for node, colour in _colours(objects).items()), ("its segments", (SEEN, None))]


def draw(pen: Pen, objects: Sequence[Parse]) -> None:
    """An object is its outline, or else the stretch of its segments round its centre."""
    colours = _colours(objects)
    outlined = [found for found in objects if found.outline or "centre" not in found.values]
    for found in reversed(outlined):
        pen.shape(
            found.outline or found.corners, (colours[found.node], None), 4 if len(outlined) <= _MOST_CAPTIONS else 2
        )
    for segment in {segment for found in objects for segment in segments_of(found)}:
        pen.shape(segment, (SEEN, None), 1)
    for found in reversed(objects):
        if not found.outline and "centre" in found.values:
            pen.dot(found.values["centre"], colours[found.node], 2)
            for segment in segments_of(found):
                pen.shape(_near(segment, found.values["centre"]), (colours[found.node], None), 2)
    for found in reversed(outlined if len(outlined) <= _MOST_CAPTIONS else []):
        name = f"{found.node} {found.case}" if found.case else found.node
        text = f"{name} {found.probability:.2f}, found by {'+'.join(found.found_by)}"
        pen.tags(min(found.outline or found.corners, key=lambda point: point[1]), [(text, colours[found.node])])


def _near(segment: tuple[Point, ...], centre: Point) -> list[Point]:
    start, end = np.array(segment)
    length = max(float(np.hypot(*(end - start))), 1e-9)
    middle = (centre - start) @ (end - start) / length
    return [tuple(start + (end - start) * np.clip((middle + reach) / length, 0, 1)) for reach in (-_ARM, _ARM)]


def sketch(size: tuple[int, int], objects: Sequence[Parse]) -> Image.Image:
    """All that the objects explain, as one line drawing (Wu and Zhu's figure 15). `size` is the picture's."""
    fine = 2 if size[0] * size[1] < 5e6 else 1  # Drawn larger and reduced, the lines are smooth.
    paper = Image.new("L", (size[0] * fine, size[1] * fine), "white")
    ink, width = ImageDraw.Draw(paper), fine * max(1, max(size) // 900)
    for found in objects:
        lines = list(set(segments_of(found)))
        if found.outline and len(lines) != 2:  # A pair of lines is open at its ends.
            lines.append((*found.outline, found.outline[0]))
        for points in lines:
            ink.line([(x * fine, y * fine) for x, y in points], "black", width)
    return paper.reduce(fine)
