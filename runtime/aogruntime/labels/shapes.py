"""The shapes that tools draw, as boxes, outlines and keypoints."""

import cmath
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from aogruntime.labels import Annotation, Box, Point
from aogruntime.labels.pages import printable
from aogruntime.plan.terms import Scalar

AXIS = "box_left", "box_right"
"""The keypoints that give a turned box its direction: the middles of its own left and right sides."""
UNNAMED = "object"
_IGNORED = "__ignore__"
_IGNORING = "difficult", "ignore", "iscrowd"
_FARTHEST = 1e9


def numbers(values: Iterable[Any], count: int | None = None) -> list[float]:
    if isinstance(values, str):
        raise ValueError("a list of numbers is needed, not text")
    found = list(map(float, values))
    if count not in (None, len(found)):
        raise ValueError(f"{count} numbers are needed, not {len(found)}")
    if not sum(map(abs, found)) < _FARTHEST * (len(found) or 1):
        raise ValueError("a number is not finite, or far too large")
    return found


def pairs(flat: Iterable[Any]) -> list[Point]:
    values = numbers(flat)
    if len(values) % 2:
        raise ValueError("an x has no y")
    return list(zip(values[::2], values[1::2], strict=True))


def listed(points: Iterable[Any]) -> list[Point]:
    return pairs(value for x, y in points for value in (x, y))


def placed(names: Sequence[str], flat: list[float], columns: int) -> dict[str, Point]:
    """Of rows (x, y, visibility), those that were placed. Without a visibility, the others are at or before (0, 0)."""
    rows = zip(names, zip(*[iter(flat)] * columns, strict=True), strict=True)
    return {name: (row[0], row[1]) for name, row in rows if max(row[2:] or row) > 0}


def exported_turn(attributes: dict[str, Scalar]) -> float:
    """In formats without turned boxes, CVAT writes the box unturned, with `rotation` and `occluded` attributes."""
    if "rotation" in attributes and "occluded" in attributes:
        with suppress(ValueError):
            return numbers([attributes["rotation"]])[0]
    return 0


def stated_size(width: Any, height: Any) -> tuple[int, int] | None:
    """Tools write 0, or nothing, for a size that they do not know."""
    across, down = map(round, numbers((width or 0, height or 0)))
    return (across, down) if min(across, down) > 0 else None


def is_set(flag: object) -> bool:
    return str(flag).strip().lower() in ("1", "1.0", "true", "yes")


def scalars(attributes: object) -> dict[str, Scalar]:
    items = attributes.items() if isinstance(attributes, Mapping) else ()
    return {name: value for name, value in items if isinstance(value, Scalar)}


def named(label: object) -> str:
    if not isinstance(label, str | int) or not (name := printable(str(label))):
        raise ValueError("it has no label")
    return name


def blank(
    category: object, place: str, attributes: dict[str, Scalar], group: object = None, crowd: bool = False
) -> Annotation:
    """An annotation that has yet to be given its shape."""
    name = named(category)
    crowd = crowd or name == _IGNORED or any(is_set(attributes[flag]) for flag in _IGNORING if flag in attributes)
    return Annotation(name, (0, 0, 0, 0), {}, attributes, crowd, None, place, None if group is None else str(group))


def bounds(points: Iterable[Point]) -> Box:
    if not (columns := list(zip(*points, strict=True))):
        raise ValueError("it has no points")
    xs, ys = columns
    return min(xs), min(ys), max(xs) - min(xs), max(ys) - min(ys)


def corners(box: Box) -> list[Point]:
    x, y, width, height = box
    return [(x, y), (x + width, y), (x + width, y + height), (x, y + height)]


def share_inside(inner: Annotation, outer: Annotation) -> float:
    """How much of one's box lies in the other's. A box may be a line."""
    share = 1.0
    for start, length, low, span in zip(inner.box[:2], inner.box[2:], outer.box[:2], outer.box[2:], strict=True):
        common = min(start + length, low + span) - max(start, low)
        share *= max(common, 0) / length if length else common >= 0
    return share


def drawn(
    base: Annotation, box: Box, keypoints: dict[str, Point], outline: tuple[Point, ...] | None = None
) -> Annotation:
    return Annotation(base.category, box, keypoints, base.attributes, base.crowd, outline, base.place, base.group)


def rectangle(
    base: Annotation, box: Sequence[float], degrees: float = 0, keypoints: dict[str, Point] | None = None
) -> Annotation:
    """A box, turned clockwise about its centre."""
    x, y, width, height = box
    if not degrees % 360:
        return drawn(base, (x, y, width, height), keypoints or {})
    centre, turn = complex(x + width / 2, y + height / 2), cmath.rect(1, math.radians(degrees))
    width, height = abs(width), abs(height)

    def turned(points: Iterable[Point]) -> tuple[Point, ...]:
        return tuple((z.real, z.imag) for z in (centre + turn * complex(*point) for point in points))

    # As in a parse, the upright box bounds the ellipse inside, so that training recovers the turned box exactly.
    across, down = math.hypot(width * turn.real, height * turn.imag), math.hypot(width * turn.imag, height * turn.real)
    return drawn(
        base,
        (centre.real - across / 2, centre.imag - down / 2, across, down),
        (keypoints or {}) | dict(zip(AXIS, turned([(-width / 2, 0), (width / 2, 0)]), strict=True)),
        turned(corners((-width / 2, -height / 2, width, height))),
    )


def centred(base: Annotation, x: float, y: float, width: float, height: float, degrees: float = 0) -> Annotation:
    return rectangle(base, (x - width / 2, y - height / 2, width, height), degrees)


def polygon(base: Annotation, points: Sequence[Point]) -> Annotation:
    points = points[:-1] if len(points) > 3 and points[0] == points[-1] else points
    return drawn(base, bounds(points), {}, tuple(points) if len(points) > 2 else None)


def line(base: Annotation, points: Sequence[Point]) -> Annotation:
    return drawn(base, bounds(points), {"start": points[0], "end": points[-1]})


def around(base: Annotation, keypoints: dict[str, Point]) -> Annotation:
    return drawn(base, bounds(keypoints.values()), keypoints)


def moved(shape: Annotation, move: Callable[[Point], Point]) -> Annotation:
    """The shape after a scaling, a flip or quarter turns."""
    return drawn(
        shape,
        bounds(map(move, corners(shape.box))),
        {name: move(point) for name, point in shape.keypoints.items()},
        shape.outline and tuple(map(move, shape.outline)),
    )


def roots(parents: dict[str, str]) -> dict[str, str]:
    """For everything that has a parent or is one, its topmost ancestor. A loop is cut where it closes."""
    found: dict[str, str] = {}
    for member in parents:
        chain: dict[str, None] = {}
        while member not in found and member not in chain:
            chain[member] = None
            member = parents.get(member, member)
        found |= dict.fromkeys(chain, found.get(member, member))
    return found
