"""Joining what tools store apart: the pieces of an object, and its keypoints."""

from collections import Counter, defaultdict

import attrs
import numpy as np

from aogruntime.arrays import Floats
from aogruntime.labels import Annotation, Point, shapes
from aogruntime.labels.pages import Page, Pages, Points

_SLACK = 0.1  # A point on an object's rim may miss its box by this share of the longer side.


def join_pieces(page: Page, pages: Pages) -> None:
    """A group with several labels is an object and its parts, and two wheels in it stay two."""
    groups = defaultdict(list)
    for shape in page.shapes:
        groups[shape.group].append(shape)
    for group, pieces in groups.items():
        drawn_freely = any(piece.outline and shapes.AXIS[0] not in piece.keypoints for piece in pieces)
        if group is not None and len(pieces) > 1 and drawn_freely and len({each.category for each in pieces}) == 1:
            box = shapes.bounds(corner for piece in pieces for corner in shapes.corners(piece.box))
            keypoints = {name: point for piece in pieces for name, point in piece.keypoints.items()}
            pieces[:] = [attrs.evolve(pieces[0], box=box, keypoints=keypoints, outline=None)]
            pages.note("objects drawn in several pieces, joined", pieces[0].place)
    page.shapes = [groups[shape.group].pop(0) for shape in page.shapes if groups[shape.group]]


def join_points(page: Page, pages: Pages) -> None:
    """Give each point to the shape that the file names, else the largest of its group, else the one that holds it."""
    largest = {shape.group: shape for shape in sorted(page.shapes, key=_area) if shape.group is not None}
    boxes = np.array([shape.box for shape in page.shapes]).reshape(-1, 4)
    given: dict[int, list[Points]] = defaultdict(list)
    unowned: dict[str, list[Points]] = defaultdict(list)
    doubtful, alone = [], []
    for each in page.points:
        if owner := each.owner or largest.get(each.source.group or ""):
            given[id(owner)].append(each)
        elif len(holders := _holders(each, page.shapes, boxes)) == 1:
            given[id(holders[0])].append(each)
        elif holders:
            doubtful.append((each, holders))
        elif each.can_stand_alone:
            alone.append(shapes.around(each.source, each.points))
        elif each.source.group is not None:
            unowned[each.source.group].append(each)
        else:
            pages.note("points that lie in no object, skipped", each.source.place)
    taken = {(owner, name) for owner, its in given.items() for each in its for name in each.points}
    for each, holders in doubtful:
        free = [shape for shape in holders if not any((id(shape), name) in taken for name in each.points)]
        if len(free) == 1:
            given[id(free[0])].append(each)
        else:
            pages.note("points that lie in several objects, skipped (group them with their own)", each.source.place)
    for its in unowned.values():
        if keypoints := _keypoints(its, pages):
            alone.append(shapes.around(attrs.evolve(its[0].source, category=shapes.UNNAMED), keypoints))
    for shape in alone:
        pages.note("objects with points but no box, boxed round their points", shape.place)
    page.shapes = [
        attrs.evolve(shape, keypoints=shape.keypoints | _keypoints(given[id(shape)], pages)) for shape in page.shapes
    ] + alone


def _area(shape: Annotation) -> float:
    return abs(shape.box[2] * shape.box[3])


def _keypoints(given: list[Points], pages: Pages) -> dict[str, Point]:
    counts = Counter(name for each in given for name in each.points)
    for each in given:
        if any(counts[name] > 1 for name in each.points):
            pages.note("points that share a name in one object, skipped (give each its own)", each.source.place)
    return {name: point for each in given for name, point in each.points.items() if counts[name] == 1}


def _holders(points: Points, candidates: list[Annotation], boxes: Floats) -> list[Annotation]:
    """The shapes that hold the points' centre best, but for those that have another kind of holder inside them."""
    x, y = centre = np.mean(list(points.points.values()), axis=0)
    beyond = (np.abs(centre - boxes[:, :2] - boxes[:, 2:] / 2) - np.abs(boxes[:, 2:]) / 2).max(axis=1)
    rows = np.flatnonzero(beyond <= _SLACK * np.abs(boxes[:, 2:]).max(axis=1)).tolist()
    rows = [row for row in rows if not candidates[row].crowd] or rows
    rows = [row for row in rows if candidates[row].category == points.source.category] or rows
    rows = [row for row in rows if beyond[row] <= 0] or rows
    near = [candidates[row] for row in rows]
    if len(near) < 2:
        return near
    near = [shape for shape in near if not shape.outline or _encloses(shape.outline, x, y)] or near
    inner = min(near, key=_area)
    return [shape for shape in near if shape.category == inner.category or shapes.share_inside(inner, shape) < 0.9]


def _encloses(outline: tuple[Point, ...], x: float, y: float) -> bool:
    sides = zip(outline, (*outline[1:], outline[0]), strict=True)
    crossings = ((v > y) != (w > y) and x < t + (y - v) * (u - t) / (w - v) for (t, v), (u, w) in sides)
    return sum(crossings) % 2 == 1
