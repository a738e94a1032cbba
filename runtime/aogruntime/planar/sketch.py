"""How much of a line or an outline lies on segments."""

import math

import numpy as np

from aogruntime.arrays import Array, Floats
from aogruntime.kernels import nan_safe_kernel as kernel
from aogruntime.planar import Shapes

_DIRECTIONS = 16
_SAMPLES = 12  # For each side, at the most.
_SLACK = 0.012  # Of a side's length: how far a long side may bow away from the segments that support it.


class Sketch:
    """A raster of segments. Each pixel within one of a segment has a bit set for that segment's direction."""

    def __init__(self, segments: Shapes, width: int, height: int) -> None:
        self._bits = np.zeros((height, width), np.uint16)
        _draw(np.ascontiguousarray(segments), self._bits)

    def support(self, shapes: Shapes) -> Floats:
        """The share of each segment, or the mean share of each polygon's sides, that lies on a segment."""
        return _support(np.ascontiguousarray(shapes), self._bits)


@kernel
def _direction(vector: complex) -> int:
    """A bin of the undirected angle. Bins are even in slope, which is near enough and needs no arctangent."""
    x, y = (vector.real, vector.imag) if vector.imag >= 0 else (-vector.real, -vector.imag)
    return int((1 - x / (abs(x) + y + 1e-12)) * (_DIRECTIONS / 2) + 0.5) % _DIRECTIONS


@kernel
def _draw(segments: Shapes, bits: Array) -> None:
    height, width = bits.shape
    for i in range(len(segments)):
        start, vector = segments[i, 0], segments[i, 1] - segments[i, 0]
        steps, own = int(min(max(abs(vector.real), abs(vector.imag)), 4.0 * (width + height))) + 1, _direction(vector)
        mask = np.uint16(1 << own | 1 << (own + 1) % _DIRECTIONS | 1 << (own - 1) % _DIRECTIONS)
        right, down = (0, 1) if abs(vector.real) > abs(vector.imag) else (1, 0)
        for step in range(steps + 1):
            point = start + vector * (step / steps)
            for side in range(-1, 2):
                x, y = int(point.real + 2) - 2 + side * right, int(point.imag + 2) - 2 + side * down
                if 0 <= x < width and 0 <= y < height:
                    bits[y, x] |= mask


@kernel
def _support(shapes: Shapes, bits: Array) -> Floats:
    (height, width), sides = bits.shape, shapes.shape[1] if shapes.shape[1] > 2 else 1
    out = np.zeros(len(shapes))
    for i in range(len(shapes)):
        for side in range(sides):
            start = shapes[i, side]
            vector = shapes[i, side + 1 if side + 1 < shapes.shape[1] else 0] - start
            length = math.sqrt(vector.real**2 + vector.imag**2)
            if not length < np.inf:
                out[i] = np.nan
                break
            samples, mask, hits = int(min(length / 3, _SAMPLES - 2)) + 2, 1 << _direction(vector), 0
            reach = int(min(_SLACK * length / 3 + 0.3, 5.0))
            step, sideways = vector * (1 / samples), vector * 3j * (1 / (length + 1e-9))
            for sample in range(samples):
                found = 0
                for shift in range(-reach, reach + 1):
                    point = start + step * (sample + 0.5) + sideways * shift
                    if 0 <= point.real < width and 0 <= point.imag < height:
                        found |= bits[np.uint64(point.imag), np.uint64(point.real)]
                hits += found & mask != 0
            out[i] += hits / (samples * sides)
    return out
