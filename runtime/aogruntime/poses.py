"""Poses: where things are, as the rows of an (n, 5) array.

A row is the centre `X`, `Y`; the `WIDTH`; the `ANGLE` in radians, clockwise on screen; and the `HAND`, -1 if mirrored
and else 1. Pixel i covers [i, i + 1). A pose is also a frame: inside it, lengths are fractions of its width.
Every function broadcasts over leading axes.
"""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from aogruntime.arrays import Floats
from aogruntime.kernels import nan_safe_kernel

X, Y, WIDTH, ANGLE, HAND = range(5)
Poses = Floats


def make(x: ArrayLike, y: ArrayLike, width: ArrayLike = 1.0, angle: ArrayLike = 0.0, hand: ArrayLike = 1.0) -> Poses:
    poses = np.empty((*np.broadcast(x, y, width, angle, hand).shape, 5))
    poses[..., X], poses[..., Y], poses[..., WIDTH], poses[..., ANGLE], poses[..., HAND] = x, y, width, angle, hand
    return poses


MIRROR = make(0, 0, hand=-1)
"""Inside a frame: the same place, mirrored."""


def stack(groups: list[Poses]) -> Poses:
    """All the poses of `groups`, of which there may be none, as one table."""
    return np.concatenate([np.empty((0, 5)), *(group.reshape(-1, 5) for group in groups)])


def wrap(angle: Floats) -> Floats:
    """The same direction, in [-pi, pi)."""
    return (angle + np.pi) % (2 * np.pi) - np.pi


def compose(frame: Poses, inner: Poses) -> Poses:
    """Where `inner`, given in `frame`, lies outside it."""
    return _paired(_compose, frame, inner)


def relative(frame: Poses, outer: Poses) -> Poses:
    """`outer` as seen from `frame`: undoes `compose`."""
    return _paired(_relative, frame, outer)


def _paired(fill: Callable[[Floats, Floats, Floats], None], first: Poses, second: Poses) -> Poses:
    """A parse makes hundreds of such calls on a few rows each, and numpy would take ten times as long over them."""
    shape = first.shape if second.ndim == 1 or first.shape == second.shape else np.broadcast(first, second).shape
    result = np.empty(shape)
    fill(_flat(first, shape), _flat(second, shape), result.ravel())
    return result


def _flat(at: Poses, shape: tuple[int, ...]) -> Floats:
    """One pose, or one for each place in `shape`."""
    if at.ndim == 1 or at.shape == shape:
        return at.astype(float).ravel()  # Always a copy, so that the kernels are compiled for one type of array.
    flat = np.empty(shape)
    flat[...] = at
    return flat.ravel()


@nan_safe_kernel
def _compose(frames: Floats, inners: Floats, out: Floats) -> None:
    for k in range(0, len(out), 5):
        frame, inner = frames[k % len(frames) :], inners[k % len(inners) :]
        cos, sin = math.cos(frame[ANGLE]) * frame[WIDTH], math.sin(frame[ANGLE]) * frame[WIDTH]
        across, down = inner[X] * frame[HAND], inner[Y]
        out[k + X], out[k + Y] = frame[X] + cos * across - sin * down, frame[Y] + sin * across + cos * down
        out[k + WIDTH], out[k + HAND] = frame[WIDTH] * inner[WIDTH], frame[HAND] * inner[HAND]
        out[k + ANGLE] = frame[ANGLE] + frame[HAND] * inner[ANGLE]


@nan_safe_kernel
def _relative(frames: Floats, outers: Floats, out: Floats) -> None:
    for k in range(0, len(out), 5):
        frame, outer = frames[k % len(frames) :], outers[k % len(outers) :]
        cos, sin = math.cos(frame[ANGLE]) / frame[WIDTH], math.sin(frame[ANGLE]) / frame[WIDTH]
        right, down = outer[X] - frame[X], outer[Y] - frame[Y]
        out[k + X], out[k + Y] = (cos * right + sin * down) * frame[HAND], cos * down - sin * right
        out[k + WIDTH], out[k + HAND] = outer[WIDTH] / frame[WIDTH], frame[HAND] * outer[HAND]
        out[k + ANGLE] = ((outer[ANGLE] - frame[ANGLE] + math.pi) % (2 * math.pi) - math.pi) * frame[HAND]


def invert(inner: Poses) -> Poses:
    """The frame as seen from `inner`."""
    return relative(inner, make(0, 0))


def place(frame: Poses, points: Floats) -> Floats:
    """The points (..., 2) of `frame`, in the image."""
    return compose(frame, make(points[..., 0], points[..., 1]))[..., :2]


def corners(poses: Poses, aspect: float | Floats) -> Floats:
    """(..., 4, 2): each box's corners, clockwise on screen from its own top left. `aspect` is height over width."""
    return _outlines(poses, aspect)[..., 4:].reshape(*poses.shape[:-1], 4, 2)


def boxes(poses: Poses, aspect: float | Floats) -> Floats:
    """(..., 4): upright boxes as x, y, width, height.

    Each bounds the ellipse inside the turned box. People draw boxes round objects, which seldom fill their corners.
    """
    return _outlines(poses, aspect)[..., :4].copy()


def _outlines(poses: Poses, aspect: float | Floats) -> Floats:
    """(..., 12): the box, and then the corners."""
    sized, result = poses.astype(float, "C"), np.empty((*poses.shape[:-1], 12))
    sized[..., HAND] = aspect
    _outline(sized.reshape(-1, 5), result.reshape(-1, 12))
    return result


@nan_safe_kernel
def _outline(sized: Floats, out: Floats) -> None:
    """The rows are poses with an aspect in the place of the hand."""
    for k in range(len(out)):
        x, y, aspect = sized[k, X], sized[k, Y], sized[k, HAND]
        cos, sin = sized[k, WIDTH] * math.cos(sized[k, ANGLE]), sized[k, WIDTH] * math.sin(sized[k, ANGLE])
        width, height = math.sqrt(cos**2 + (aspect * sin) ** 2), math.sqrt(sin**2 + (aspect * cos) ** 2)
        out[k, 0], out[k, 1], out[k, 2], out[k, 3] = x - width / 2, y - height / 2, width, height
        for corner in range(4):
            across, down = (0.5 if 0 < corner < 3 else -0.5), aspect * (0.5 if corner > 1 else -0.5)
            out[k, 4 + 2 * corner], out[k, 5 + 2 * corner] = (
                x + cos * across - sin * down,
                y + sin * across + cos * down,
            )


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
