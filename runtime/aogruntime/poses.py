"""Poses: where things are, as the rows of an (n, 5) array.

A row is the centre `X`, `Y`; the `WIDTH`; the `ANGLE` in radians, clockwise on screen; and the `HAND`, -1 if mirrored
and else 1. Pixel i covers [i, i + 1). A pose is also a frame: inside it, lengths are fractions of its width.
Every function broadcasts over leading axes.
"""

import numpy as np
from numpy.typing import ArrayLike

from aogruntime.arrays import Floats

X, Y, WIDTH, ANGLE, HAND = range(5)
Poses = Floats


def make(x: ArrayLike, y: ArrayLike, width: ArrayLike = 1.0, angle: ArrayLike = 0.0, hand: ArrayLike = 1.0) -> Poses:
    poses = np.empty((*np.broadcast(x, y, width, angle, hand).shape, 5))
    for column, values in enumerate((x, y, width, angle, hand)):
        poses[..., column] = values
    return poses


def stack(groups: list[Poses]) -> Poses:
    """All the poses of `groups`, of which there may be none, as one table."""
    return np.concatenate([np.empty((0, 5)), *(group.reshape(-1, 5) for group in groups)])


def wrap(angle: Floats) -> Floats:
    """The same direction, in [-pi, pi)."""
    return (angle + np.pi) % (2 * np.pi) - np.pi


def compose(frame: Poses, inner: Poses) -> Poses:
    """Where `inner`, given in `frame`, lies outside it."""
    cos, sin = np.cos(frame[..., ANGLE]) * frame[..., WIDTH], np.sin(frame[..., ANGLE]) * frame[..., WIDTH]
    across, down = inner[..., X] * frame[..., HAND], inner[..., Y]
    return make(
        frame[..., X] + cos * across - sin * down,
        frame[..., Y] + sin * across + cos * down,
        frame[..., WIDTH] * inner[..., WIDTH],
        frame[..., ANGLE] + frame[..., HAND] * inner[..., ANGLE],
        frame[..., HAND] * inner[..., HAND],
    )


def relative(frame: Poses, outer: Poses) -> Poses:
    """`outer` as seen from `frame`: undoes `compose`."""
    cos, sin = np.cos(frame[..., ANGLE]) / frame[..., WIDTH], np.sin(frame[..., ANGLE]) / frame[..., WIDTH]
    right, down = outer[..., X] - frame[..., X], outer[..., Y] - frame[..., Y]
    return make(
        (cos * right + sin * down) * frame[..., HAND],
        cos * down - sin * right,
        outer[..., WIDTH] / frame[..., WIDTH],
        wrap(outer[..., ANGLE] - frame[..., ANGLE]) * frame[..., HAND],
        frame[..., HAND] * outer[..., HAND],
    )


def invert(inner: Poses) -> Poses:
    """The frame as seen from `inner`."""
    return relative(inner, make(0, 0))


def place(frame: Poses, points: Floats) -> Floats:
    """The points (..., 2) of `frame`, in the image."""
    return compose(frame, make(points[..., 0], points[..., 1]))[..., :2]


def corners(poses: Poses, aspect: float | Floats) -> Floats:
    """(..., 4, 2): each box's corners, clockwise on screen from its own top left. `aspect` is height over width."""
    unmirrored = poses[..., None, :].copy()
    unmirrored[..., HAND] = 1
    half = make(0.5, np.divide(aspect, 2))[..., None, :2]
    return place(unmirrored, np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * half)


def boxes(poses: Poses, aspect: float | Floats) -> Floats:
    """(..., 4): upright boxes as x, y, width, height.

    Each bounds the ellipse inside the turned box. People draw boxes round objects, which seldom fill their corners.
    """
    cos, sin = np.cos(poses[..., ANGLE]), np.sin(poses[..., ANGLE])
    width, height = poses[..., WIDTH] * np.hypot(cos, aspect * sin), poses[..., WIDTH] * np.hypot(sin, aspect * cos)
    return np.stack([poses[..., X] - width / 2, poses[..., Y] - height / 2, width, height], axis=-1)


def areas(boxes: Floats) -> Floats:
    return boxes[..., 2] * boxes[..., 3]


def shared_area(a: Floats, b: Floats) -> Floats:
    """The area that upright boxes have in common."""
    sides = np.minimum(a[..., :2] + a[..., 2:], b[..., :2] + b[..., 2:]) - np.maximum(a[..., :2], b[..., :2])
    area: Floats = np.maximum(sides[..., 0], 0) * np.maximum(sides[..., 1], 0)
    return area


def overlap(a: Floats, b: Floats) -> Floats:
    """Intersection over union of upright boxes."""
    both = shared_area(a, b)
    return both / (areas(a) + areas(b) - both)
