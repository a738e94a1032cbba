"""Resampling a picture at any pose. Pyramid levels, probes and training examples all come through here."""

import math

import numpy as np

from aogruntime.arrays import Bytes, Ints
from aogruntime.kernels import kernel
from aogruntime.planar import Shapes
from aogruntime.poses import Poses

_BITS = 7  # Bilinear weights are fixed-point, so that a blended row fits 16 bits.
_ONE, _SHIFT = 1 << _BITS, 2 * _BITS
_FINE = 24
_LONG_LINE = 128
_NEAR = 24  # Pixels of a view. Windows and their filters seldom reach further out of the picture.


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
    def gray(self) -> Bytes:
        return self.octave(0)

    def octave(self, halvings: int) -> Bytes:
        start, height, width = self._octaves[halvings]
        return self._pixels[start : start + height * width].reshape(height, width)

    @property
    def megapixels(self) -> float:
        return self.width * self.height / 1e6

    def sample(self, frames: Poses, width: int, height: int, rows: range | None = None) -> Bytes:
        """Views of `width` by `height` pixels, side by side: (height, len(frames) * width).

        Each frame gives its view's centre, and as its width the size of one of the view's pixels. The picture's border
        repeats outward. With `rows`, only those are made.
        """
        rows = rows or range(height)
        views = np.empty((len(rows), len(frames) * width), np.uint8)
        _sample(self._pixels, self._octaves, np.ascontiguousarray(frames), width, height, rows.start, views)
        return views

    def rectify(self, quads: Shapes, side: int) -> Bytes:
        """(n, side, side): each of the (n, 4) quadrilaterals, clockwise from its top left, stretched to a square."""
        views = np.empty((len(quads), side, side), np.uint8)
        _rectify(self._pixels, self._octaves, np.ascontiguousarray(quads), views)
        return views


def sampling_work(turned: bool) -> float:
    """The nanoseconds that a pixel of a view usually takes."""
    return 2.3 if turned else 0.8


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
def _sample(pixels: Bytes, octaves: Ints, frames: Poses, width: int, height: int, top: int, views: Bytes) -> None:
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
            for v in range(top, top + len(views)):
                line = views[v - top, i * width : (i + 1) * width]
                if width < _LONG_LINE:
                    _slanted_line(source, rows, cols, x - sin * v, y + cos * v, hand * cos, hand * sin, line)
                else:
                    _long_line(source, rows, cols, x - sin * v, y + cos * v, hand * cos, hand * sin, line)
            continue
        for u in range(width):
            columns[u], weights[u] = _split(x + hand * cos * u, cols)
        first, last = int(min(columns[0], columns[width - 1])), min(int(max(columns[0], columns[width - 1])) + 2, cols)
        for v in range(top, top + len(views)):
            row, weight = _split(y + cos * v, rows)
            upper, lower = source[row * cols + first :], source[min(row + 1, rows - 1) * cols + first :]
            span, line = blend[first:last], views[v - top, i * width : (i + 1) * width]
            for u in range(len(span)):
                span[u] = upper[u] * (_ONE - weight) + lower[u] * weight
            for u in range(width):
                mixed = blend[columns[u]] * (_ONE - weights[u]) + blend[columns[u] + np.uint32(1)] * weights[u]
                line[u] = (mixed + _ONE * _ONE // 2) >> _SHIFT


@kernel
def _rectify(pixels: Bytes, octaves: Ints, quads: Shapes, views: Bytes) -> None:
    side = views.shape[1]
    for i in range(len(quads)):
        a, b, c, d = quads[i, 0], quads[i, 1], quads[i, 2], quads[i, 3]
        step, scale, k = math.sqrt(abs(((c - a).conjugate() * (d - b)).imag) / 2) / side, 1.0, 0
        while step * scale > 2.5 and k + 1 < len(octaves):
            scale, k = scale / 2, k + 1
        source, rows, cols = pixels[octaves[k, 0] :], octaves[k, 1], octaves[k, 2]
        for v in range(side):
            left, right = a + (d - a) * ((v + 0.5) / side), b + (c - b) * ((v + 0.5) / side)
            along = (right - left) * (scale / side)
            first = left * scale + along * 0.5 - (0.5 + 0.5j)
            _slanted_line(source, rows, cols, first.real, first.imag, along.real, along.imag, views[i, v])


@kernel
def _split(place: float, size: int) -> tuple[int, int]:
    """The pixel at or before `place`, and the weight of the next one."""
    fixed = int(min(max(place, 0.0), size - 1.0) * _ONE + 0.5)
    return fixed // _ONE, fixed % _ONE


@kernel
def _slanted_line(source: Bytes, rows: int, cols: int, x: float, y: float, dx: float, dy: float, line: Bytes) -> None:
    last_x, last_y = x + dx * len(line), y + dy * len(line)
    if min(x, last_x, y, last_y) > 0.01 and max(x, last_x) < cols - 1.01 and max(y, last_y) < rows - 1.01:
        # Clear of the border, places are stepped in fixed point and need no clamping.
        fine_x, fine_y = int((x * _ONE + 0.5) * 2**_FINE), int((y * _ONE + 0.5) * 2**_FINE)
        step_x, step_y = int(dx * _ONE * 2**_FINE), int(dy * _ONE * 2**_FINE)
        for u in range(len(line)):
            place_x, place_y = fine_x >> _FINE, fine_y >> _FINE
            upper = (place_y >> _BITS) * cols + (place_x >> _BITS)
            line[u] = _blend(source, upper, upper + cols, 1, place_x & _ONE - 1, place_y & _ONE - 1)
            fine_x, fine_y = fine_x + step_x, fine_y + step_y
        return
    for u in range(len(line)):
        (col, right), (row, down) = _split(x + dx * u, cols), _split(y + dy * u, rows)
        upper, lower = row * cols + col, min(row + 1, rows - 1) * cols + col
        line[u] = _blend(source, upper, lower, min(1, cols - 1 - col), right, down)


@kernel
def _long_line(source: Bytes, rows: int, cols: int, x: float, y: float, dx: float, dy: float, line: Bytes) -> None:
    """Half of a turned level lies outside the picture. Far out, the nearest pixel of the border will do."""
    near, far = _span(rows, cols, x, y, dx, dy, len(line), _NEAR * math.hypot(dx, dy))
    first, last = _span(rows, cols, x, y, dx, dy, len(line), -0.02)
    if first == last:
        first, last = near, near
    for begin, end in ((near, first), (first, last), (last, far)):  # The middle needs no clamping, and is quick.
        _slanted_line(source, rows, cols, x + dx * begin, y + dy * begin, dx, dy, line[begin:end])
    for begin, end in ((0, near), (far, len(line))):
        for u in range(begin, end):
            col, row = min(max(int(x + dx * u + 0.5), 0), cols - 1), min(max(int(y + dy * u + 0.5), 0), rows - 1)
            line[np.uint64(u)] = source[np.uint64(row * cols + col)]


@kernel
def _span(rows: int, cols: int, x: float, y: float, dx: float, dy: float, length: int, out: float) -> tuple[int, int]:
    """The part of a line that is no further than `out` outside the picture."""
    low, high = 0.0, float(length)
    for start, step, size in ((x, dx, cols), (y, dy, rows)):
        if abs(step) > 1e-9:
            enters, leaves = (-out - start) / step, (size - 1 + out - start) / step
            low, high = max(low, min(enters, leaves)), min(high, max(enters, leaves))
        elif not -out < start < size - 1 + out:
            high = 0.0
    return (math.ceil(low), int(high)) if low + 1 < high else (0, 0)


@kernel
def _blend(source: Bytes, upper: int, lower: int, across: int, right: int, down: int) -> int:
    near = source[np.uint64(upper)] * (_ONE - down) + source[np.uint64(lower)] * down
    far = source[np.uint64(upper + across)] * (_ONE - down) + source[np.uint64(lower + across)] * down
    return (near * (_ONE - right) + far * right + _ONE * _ONE // 2) >> _SHIFT
