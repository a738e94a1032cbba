"""Areas and overlaps of simple polygons, convex or not."""

import math

import numpy as np

from aogruntime.arrays import Floats, Ints, Mask
from aogruntime.kernels import kernel, nan_safe_kernel
from aogruntime.planar import Points, Shapes


def bounds(shapes: Shapes) -> Floats:
    """(n, 4): upright boxes as x, y, width, height. NaN points are left out."""
    points = np.ascontiguousarray(shapes.T).view(float).reshape(shapes.shape[1], -1, 2)
    low, high = np.fmin.reduce(points), np.fmax.reduce(points)
    return np.hstack([low, high - low])


def from_boxes(boxes: Floats) -> Shapes:
    x, y, width, height = boxes.T[..., None]
    return x + width * (0, 1, 1, 0) + 1j * (y + height * (0, 0, 1, 1))


@nan_safe_kernel
def areas(polygons: Shapes) -> Floats:
    """Positive if the corners run clockwise on screen."""
    out = np.zeros(len(polygons))
    for i in range(len(polygons)):
        for k in range(polygons.shape[1]):
            out[i] += (polygons[i, k - 1].conjugate() * polygons[i, k]).imag / 2
    return out


@nan_safe_kernel
def least_turns(polygons: Shapes) -> Floats:
    """Degrees clockwise, at the corner that turns least."""
    out = np.empty(len(polygons))
    for i in range(len(polygons)):
        least, sharpest = np.inf, complex(np.nan, np.nan)
        for k in range(polygons.shape[1]):
            turn = (polygons[i, k] - polygons[i, k - 1]) * (polygons[i, k - 1] - polygons[i, k - 2]).conjugate()
            rank = math.copysign(1 - turn.real / (abs(turn.real) + abs(turn.imag)), turn.imag)  # Rises with the angle.
            if rank < least:
                least, sharpest = rank, turn
        out[i] = math.degrees(math.atan2(sharpest.imag, sharpest.real))
    return out


def overlaps(a: Shapes, b: Shapes) -> Floats:
    """Intersection over union, row by row."""
    both = _shared_areas(np.ascontiguousarray(a), np.ascontiguousarray(b))
    return both / np.maximum(np.abs(areas(a)) + np.abs(areas(b)) - both, 1e-9)


def survivors(polygons: Shapes, most_overlap: float) -> Mask:
    """Taking the polygons in their order, those that no earlier survivor overlaps by more than this."""
    boxes = bounds(polygons)
    order = np.argsort(boxes[:, 0], kind="stable")
    left, width = boxes[:, 0], boxes[:, 2]
    first, last = np.searchsorted(left[order], [left - 2 * width / most_overlap, left + width])
    return _survivors(np.ascontiguousarray(polygons), np.abs(areas(polygons)), boxes, order, first, last, most_overlap)


@kernel
def _shared_area(a: Points, b: Points, work: Shapes) -> float:
    """Fans of signed triangles add up to any simple polygon, and a triangle is convex enough to clip by."""
    total = 0.0
    for k in range(1, len(b) - 1):
        sign = ((b[k + 1] - b[0]) * (b[k] - b[0]).conjugate()).imag
        if sign == 0:
            continue
        sign, count = 1.0 if sign > 0 else -1.0, len(a)
        for i in range(count):
            work[0, i] = a[i]
        for side in range(3):
            start, end = b[(0, k, k + 1)[side]], b[(k, k + 1, 0)[side]]
            source, clipped, kept, normal = work[side % 2], work[1 - side % 2], 0, sign * (end - start).conjugate()
            for i in range(count):
                p, q = source[i], source[i + 1 if i + 1 < count else 0]
                inside, next_inside = ((p - start) * normal).imag, ((q - start) * normal).imag
                if inside >= 0:
                    clipped[kept], kept = p, kept + 1
                if inside * next_inside < 0:
                    clipped[kept], kept = p + (q - p) * (inside / (inside - next_inside)), kept + 1
            count = kept
        for i in range(count):
            total += sign * (work[1, i].conjugate() * work[1, i + 1 if i + 1 < count else 0]).imag
    return abs(total) / 2


@kernel
def _shared_areas(a: Shapes, b: Shapes) -> Floats:
    out, work = np.empty(len(a)), np.empty((2, 8 * a.shape[1]), np.complex128)
    for i in range(len(a)):
        out[i] = _shared_area(a[i], b[i], work)
    return out


@kernel
def _survivors(
    polygons: Shapes, area: Floats, boxes: Floats, order: Ints, first: Ints, last: Ints, most: float
) -> Mask:
    alive, work = np.ones(len(polygons), np.bool_), np.empty((2, 8 * polygons.shape[1]), np.complex128)
    for i in range(len(polygons)):
        if not alive[i]:
            continue
        for place in range(first[i], last[i]):
            k = order[place]
            down = min(boxes[i, 1] + boxes[i, 3], boxes[k, 1] + boxes[k, 3]) - max(boxes[i, 1], boxes[k, 1])
            if down <= 0 or k <= i or not alive[k]:
                continue
            across = min(boxes[i, 0] + boxes[i, 2], boxes[k, 0] + boxes[k, 2]) - max(boxes[i, 0], boxes[k, 0])
            needed = most / (1 + most) * (area[i] + area[k])
            if min(across * down, area[i], area[k]) > needed and _shared_area(polygons[i], polygons[k], work) > needed:
                alive[k] = False
    return alive
