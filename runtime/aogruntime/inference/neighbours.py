"""Finding boxes and points that lie near each other, without comparing all with all."""

import numpy as np

from aogruntime import poses
from aogruntime.arrays import Floats, Ints
from aogruntime.kernels import kernel
from aogruntime.poses import Poses


def pairs_within(centres: Floats, radii: Floats, points: Floats) -> tuple[Ints, Ints]:
    """Every (i, k), in order of i, such that `points[k]` is within `radii[i]` of `centres[i]` along both axes."""
    order = np.argsort(points[:, 0], kind="stable")
    first, last = _strips(centres[:, 0], radii, points[order, 0])
    owners, found = _pairs(centres[:, 1].copy(), radii.copy(), points[order, 1], first, last)
    return owners, order[found]


def leaders(at: Poses, aspect: float, ranking: Ints, most_overlap: float, most_turn: float = np.pi) -> Ints:
    """Greedy grouping: in the order of `ranking`, each free pose claims itself and the free ones that overlap it.

    Overlap is intersection over union. Poses that differ by more than `most_turn` radians stay apart.
    """
    order = np.argsort(at[:, poses.X], kind="stable")
    boxes, x = poses.boxes(at[order], aspect), at[order, poses.X]
    first, last = _strips(x, boxes[:, 2] / (2 * most_overlap), x)
    position = np.argsort(order)
    claimed = _claim(boxes, at[order, poses.ANGLE], position[ranking], first, last, most_overlap, most_turn)
    return order[claimed][position]


def _strips(x: Floats, radii: Floats, sorted_x: Floats) -> tuple[Ints, Ints]:
    return np.searchsorted(sorted_x, x - radii), np.searchsorted(sorted_x, x + radii, side="right")


@kernel
def _pairs(y: Floats, radii: Floats, other_y: Floats, first: Ints, last: Ints) -> tuple[Ints, Ints]:
    count = 0
    for i in range(len(y)):
        for k in range(first[i], last[i]):
            count += abs(other_y[k] - y[i]) <= radii[i]
    owners, found, count = np.empty(count, np.int64), np.empty(count, np.int64), 0
    for i in range(len(y)):
        for k in range(first[i], last[i]):
            if abs(other_y[k] - y[i]) <= radii[i]:
                owners[count], found[count] = i, k
                count += 1
    return owners, found


@kernel
def _claim(
    boxes: Floats, angles: Floats, ranking: Ints, first: Ints, last: Ints, most_overlap: float, most_turn: float
) -> Ints:
    leader = np.empty(len(boxes), np.int64)
    leader[:] = -1
    for i in ranking:
        if leader[i] >= 0:
            continue
        leader[i] = i
        x, y, width, height = boxes[i, 0], boxes[i, 1], boxes[i, 2], boxes[i, 3]
        for k in range(first[i], last[i]):
            down = min(y + height, boxes[k, 1] + boxes[k, 3]) - max(y, boxes[k, 1])
            if leader[k] >= 0 or down <= 0:
                continue
            both = down * (min(x + width, boxes[k, 0] + boxes[k, 2]) - max(x, boxes[k, 0]))
            turn = abs((angles[k] - angles[i] + np.pi) % (2 * np.pi) - np.pi)
            if both > most_overlap * (width * height + boxes[k, 2] * boxes[k, 3] - both) and turn <= most_turn:
                leader[k] = i
    return leader
