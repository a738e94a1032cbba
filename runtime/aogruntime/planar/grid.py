"""A spatial index of points or segments."""

from collections.abc import Iterator

import numpy as np

from aogruntime.arrays import Floats, Ints
from aogruntime.kernels import nan_safe_kernel as kernel
from aogruntime.planar import Shapes

_CELL = 12.0
_CHUNK = 30_000  # Pairs at a time, so that all that is computed for them stays in the cache.


class Grid:
    def __init__(self, shapes: Shapes, width: int, height: int) -> None:
        """Shapes may stray outside the `width` and `height`; they are then only slower to find."""
        self._shapes = np.ascontiguousarray(shapes)
        self._rows, self._cols = int(height / _CELL) + 1, int(width / _CELL) + 1
        self._starts, self._members = _fill(self._shapes, self._rows, self._cols)

    def near(self, shapes: Shapes, radii: Floats) -> Iterator[tuple[Ints, Ints]]:
        """Chunks of pairs (row of `shapes`, row of the index), in order of the first.

        They hold every pair that comes within the radius, and some that do not.
        """
        shapes, done = np.ascontiguousarray(shapes), 0
        met = np.full(len(self._shapes), -1)
        while done < len(shapes):
            pairs = np.empty((2, _CHUNK + len(self._shapes)), np.int64)
            index = self._shapes, self._starts, self._members, self._rows, self._cols
            done, count = _look_up(*index, shapes, radii, done, met, pairs)
            yield pairs[0, :count], pairs[1, :count]

    def all_near(self, shapes: Shapes, radii: Floats) -> tuple[Ints, Ints]:
        owners, found = np.hstack([np.empty((2, 0), int), *self.near(shapes, radii)])
        return owners, found


@kernel
def _span(a: float, b: float, radius: float, cells: int) -> tuple[int, int]:
    low, high = (min(a, b) - radius) / _CELL, (max(a, b) + radius) / _CELL
    return int(min(max(low, 0.0), cells - 1.0)), int(min(max(high, 0.0), cells - 1.0)) + 1


@kernel
def _fill(shapes: Shapes, rows: int, cols: int) -> tuple[Ints, Ints]:
    """Cell c holds `members[starts[c] : starts[c + 1]]`. The first pass counts them and the second files them."""
    starts, members = np.zeros(rows * cols + 2, np.int64), np.empty(0, np.int64)
    for filing in range(2):
        for i in range(len(shapes)):
            start, vector = shapes[i, 0], shapes[i, -1] - shapes[i, 0]
            extent = min(abs(vector.real), abs(vector.imag))
            if not abs(vector.real) + abs(vector.imag) < np.inf:
                continue
            pieces = int(min(extent / _CELL, rows + cols)) + 1
            for piece in range(pieces):
                p, q = start + vector * (piece / pieces), start + vector * ((piece + 1) / pieces)
                (top, bottom), (left, right) = _span(p.imag, q.imag, 0.0, rows), _span(p.real, q.real, 0.0, cols)
                for row in range(top, bottom):
                    for cell in range(row * cols + left, row * cols + right):
                        if filing:
                            members[starts[cell + 1]] = i
                        starts[cell + 2 - filing] += 1
        if not filing:
            for cell in range(2, len(starts)):
                starts[cell] += starts[cell - 1]
            members = np.empty(starts[-1], np.int64)
    return starts, members


@kernel
def _look_up(
    indexed: Shapes,
    starts: Ints,
    members: Ints,
    rows: int,
    cols: int,
    shapes: Shapes,
    radii: Floats,
    first: int,
    met: Ints,
    pairs: Ints,
) -> tuple[int, int]:
    count = 0
    for i in range(first, len(shapes)):
        p, q, radius = shapes[i, 0], shapes[i, -1], radii[i]
        if not (radius >= 0 and abs(p.real + p.imag + q.real + q.imag) < np.inf):
            continue
        (top, bottom), (left, right) = _span(p.imag, q.imag, radius, rows), _span(p.real, q.real, radius, cols)
        normal = (q - p).conjugate()
        side = radius * np.sqrt(normal.real**2 + normal.imag**2)
        for row in range(top, bottom):
            for place in range(starts[row * cols + left], starts[row * cols + right]):
                k = members[place]
                if met[k] == i:
                    continue
                met[k], r, s = i, indexed[k, 0], indexed[k, -1]
                # Most of a cell's members lie outside the box round the query, or wholly to one side of it.
                a, b = ((r - p) * normal).imag, ((s - p) * normal).imag
                across = max(min(r.real, s.real) - max(p.real, q.real), min(p.real, q.real) - max(r.real, s.real))
                down = max(min(r.imag, s.imag) - max(p.imag, q.imag), min(p.imag, q.imag) - max(r.imag, s.imag))
                pairs[0, count], pairs[1, count] = i, k
                count += (max(across, down) <= radius) & (min(a, b) <= side) & (max(a, b) >= -side)
        if count >= _CHUNK:
            return i + 1, count
    return len(shapes), count
