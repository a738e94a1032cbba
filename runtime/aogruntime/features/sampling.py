"""Resampling a picture at any pose. Pyramid levels, probes and training examples all come through here."""

import math

import numpy as np

from aogruntime.arrays import Bytes, Floats, Ints
from aogruntime.kernels import kernel
from aogruntime.poses import Poses

_ONE = 128  # Bilinear weights are fixed-point, so that a blended row fits 16 bits.
_SHIFT = 14


class Picture:
    """A gray image with its octaves, which keep reduced views free of aliasing. Threads may share it."""

    def __init__(self, gray: Bytes) -> None:
        self.height, self.width = gray.shape
        shapes = [(self.height, self.width)]
        while min(shapes[-1]) >= 4:
            shapes.append(((shapes[-1][0] + 1) // 2, (shapes[-1][1] + 1) // 2))
        starts = np.cumsum([0] + [height * width for height, width in shapes])
        self._octaves = np.column_stack([starts[:-1], shapes])
        self._pixels = np.empty(starts[-1], np.uint8)
        self._pixels[: gray.size].reshape(gray.shape)[...] = gray
        _fill_octaves(self._pixels, self._octaves)

    @property
    def box(self) -> Floats:
        return np.array([0.0, 0.0, self.width, self.height])

    @property
    def megapixels(self) -> float:
        return self.width * self.height / 1e6

    def sample(self, frames: Poses, width: int, height: int) -> Bytes:
        """Views of `width` by `height` pixels, side by side: (height, len(frames) * width).

        Each frame gives its view's centre, and as its width the size of one of the view's pixels. The picture's border
        repeats outward.
        """
        views = np.empty((height, len(frames) * width), np.uint8)
        _sample(self._pixels, self._octaves, np.ascontiguousarray(frames), width, views)
        return views


@kernel
def _fill_octaves(pixels: Bytes, octaves: Ints) -> None:
    for k in range(1, len(octaves)):
        start, height, width = octaves[k - 1, 0], octaves[k - 1, 1], octaves[k - 1, 2]
        for y in range(octaves[k, 1]):
            upper, lower = pixels[start + 2 * y * width :], pixels[start + min(2 * y + 1, height - 1) * width :]
            out = pixels[octaves[k, 0] + y * octaves[k, 2] :]
            for x in range(width // 2):
                out[x] = (upper[2 * x] + upper[2 * x + 1] + lower[2 * x] + lower[2 * x + 1] + 2) >> 2
            if width % 2:
                out[width // 2] = (upper[width - 1] + lower[width - 1] + 1) >> 1


@kernel
def _sample(pixels: Bytes, octaves: Ints, frames: Poses, width: int, views: Bytes) -> None:
    height = views.shape[0]
    columns, weights = np.empty(width, np.uint32), np.empty(width, np.uint16)
    blend = np.zeros(octaves[0, 2] + 1, np.uint16)
    for i in range(len(frames)):
        x, y, step, k = frames[i, 0], frames[i, 1], frames[i, 2], 0
        while step > 1.999 and k + 1 < len(octaves):
            x, y, step, k = x / 2, y / 2, step / 2, k + 1
        source, rows, cols = pixels[octaves[k, 0] :], octaves[k, 1], octaves[k, 2]
        cos, sin, hand = step * math.cos(frames[i, 3]), step * math.sin(frames[i, 3]), frames[i, 4]
        # The first view pixel's place, counted between source pixel centres.
        x -= 0.5 + (hand * cos * (width - 1) - sin * (height - 1)) / 2
        y -= 0.5 + (hand * sin * (width - 1) + cos * (height - 1)) / 2
        if abs(sin) > 1e-9:
            for v in range(height):
                line = views[v, i * width : (i + 1) * width]
                _slanted_line(source, rows, cols, x - sin * v, y + cos * v, hand * cos, hand * sin, line)
            continue
        for u in range(width):
            columns[u], weights[u] = _split(x + hand * cos * u, cols)
        first, last = int(min(columns[0], columns[width - 1])), min(int(max(columns[0], columns[width - 1])) + 2, cols)
        for v in range(height):
            row, weight = _split(y + cos * v, rows)
            upper, lower = source[row * cols + first :], source[min(row + 1, rows - 1) * cols + first :]
            span, line = blend[first:last], views[v, i * width : (i + 1) * width]
            for u in range(len(span)):
                span[u] = upper[u] * (_ONE - weight) + lower[u] * weight
            for u in range(width):
                mixed = blend[columns[u]] * (_ONE - weights[u]) + blend[columns[u] + np.uint32(1)] * weights[u]
                line[u] = (mixed + _ONE * _ONE // 2) >> _SHIFT


@kernel
def _split(place: float, size: int) -> tuple[int, int]:
    """The pixel at or before `place`, and the weight of the next one."""
    fixed = int(min(max(place, 0.0), size - 1.0) * _ONE + 0.5)
    return fixed // _ONE, fixed % _ONE


@kernel
def _slanted_line(source: Bytes, rows: int, cols: int, x: float, y: float, dx: float, dy: float, line: Bytes) -> None:
    for u in range(len(line)):
        (col, right), (row, down) = _split(x + dx * u, cols), _split(y + dy * u, rows)
        upper, lower, across = row * cols + col, min(row + 1, rows - 1) * cols + col, min(1, cols - 1 - col)
        near = source[np.uint64(upper)] * (_ONE - down) + source[np.uint64(lower)] * down
        far = source[np.uint64(upper + across)] * (_ONE - down) + source[np.uint64(lower + across)] * down
        line[u] = (near * (_ONE - right) + far * right + _ONE * _ONE // 2) >> _SHIFT
