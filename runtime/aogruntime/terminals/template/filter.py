"""A linear filter over the shared channels, pooled into blocks of 2x2 cells."""

import functools

import numpy as np
from attrs import frozen

from aogruntime.arrays import Array, Bytes, Floats, Ints
from aogruntime.features.gradients import SHADING, Gradients, turned_places
from aogruntime.kernels import kernel
from aogruntime.lanes import LANES, add_scaled, load, store
from aogruntime.terminals import Found

DEPTH = SHADING + 1  # The orientations, the edges and the shading. Plain brightness says little of a new photo.
BLOCK = 2 * Gradients.cell
_MOST_WEIGHT = 2**24 // 255  # In all. Sums of whole numbers below 2**24 are exact in float32, in any order.
_ROWS = 4
_POOLING_WORK, _PRODUCT_WORK = 4.0, 0.015  # Nanoseconds.


@frozen(eq=False)
class Template:
    weights: Array
    """(DEPTH, rows, columns) int32, one for each block."""
    unit: float
    bias: float

    features = Gradients()
    smooth = True

    def __attrs_post_init__(self) -> None:
        if self.weights.ndim != 3 or len(self.weights) != DEPTH or not self.weights.size:
            raise ValueError("the template's weights have the wrong shape")

    @staticmethod
    def of(weights: Floats, centre: Floats, bias: float) -> "Template":
        """The nearest template to `weights . (blocks - centre) + bias`."""
        unit = max(float(np.abs(weights).sum()), 1e-12) / (_MOST_WEIGHT - weights.size)
        whole = np.rint(weights / unit).astype(np.int32)
        return Template(whole, unit, bias - unit * float((whole * centre).sum()))

    @property
    def window(self) -> tuple[int, int]:
        return BLOCK * self.weights.shape[2], BLOCK * self.weights.shape[1]

    def scan(self, channels: Bytes, threshold: float, early_rejection: bool, sparse: bool = False) -> Found:
        """With `early_rejection` it steps by whole blocks, and keeps only windows that beat their neighbours."""
        starts, sums = _scan(channels, self._taps, early_rejection, (threshold - self.bias) / self.unit)
        work = self.probe_work(channels[0].size // (4 if early_rejection else 1))
        return Found(starts, self.unit * sums + self.bias, work)

    def probe_work(self, windows: int) -> float:
        return windows * (_POOLING_WORK + _PRODUCT_WORK * self.weights.size)

    def turned(self, quarters: int, mirrored: bool) -> "Template":
        weights = np.empty(self.weights.size, np.int32)
        weights[turned_places(self.weights.shape, quarters, mirrored)] = self.weights
        _, rows, cols = self.weights.shape
        return Template(
            weights.reshape(DEPTH, cols, rows) if quarters % 2 else weights.reshape(DEPTH, rows, cols),
            self.unit,
            self.bias,
        )

    def probe(self, channels: Bytes, starts: Ints, bonus: Floats) -> Floats:
        return self.unit * _probe(channels, self._taps, starts) + self.bias

    @functools.cached_property
    def _taps(self) -> Floats:
        return np.pad(self.weights.transpose(0, 2, 1), ((0, 0), (0, 0), (_ROWS - 1,) * 2)).astype(np.float32, "C")


def blocks_of(windows: Bytes) -> Bytes:
    """(n, DEPTH, rows, columns): what a template sees of each window."""
    pairs = windows[:, :DEPTH, ::2].astype(np.uint16) + windows[:, :DEPTH, 1::2]
    return ((pairs[..., ::2] + pairs[..., 1::2]) >> 2).astype(np.uint8)


@kernel
def _pool(channels: Bytes, stride: int) -> Floats:
    """(DEPTH, rows, columns) blocks, and after them some zeros for vectors to overshoot into."""
    rows, cols = (channels.shape[1] - 2) // stride + 1, (channels.shape[2] - 2) // stride + 1
    blocks = np.empty((DEPTH * rows + 2 * _ROWS) * cols + LANES, np.float32)
    blocks[DEPTH * rows * cols :] = 0
    for c in range(DEPTH):
        for y in range(rows):
            upper, lower, out = channels[c, stride * y], channels[c, stride * y + 1], blocks[(c * rows + y) * cols :]
            if stride == 1:  # A loop vectorises only if its stride is a constant.
                for x in range(cols):
                    out[x] = np.int32(upper[x] + upper[x + 1] + lower[x] + lower[x + 1]) >> 2
            else:
                for x in range(cols):
                    out[x] = np.int32(upper[2 * x] + upper[2 * x + 1] + lower[2 * x] + lower[2 * x + 1]) >> 2
    return blocks


@kernel
def _correlate(blocks: Floats, plane: int, pitch: int, taps: Floats, gap: int, rows: int, cols: int) -> Floats:
    """The sums of `rows` by `cols` windows whose blocks lie `gap` apart. The result has some to spare on both axes.

    Four rows of windows are summed at once, so that each block is read once for all of them. `taps` is (DEPTH, columns,
    rows), with zeros above and below.
    """
    sums = np.zeros((rows + gap * _ROWS, cols + LANES), np.float32)
    flat, weights, width, tall = sums.ravel(), taps.ravel(), sums.shape[1], taps.shape[2]
    for group in range(0, rows, gap * _ROWS):
        for top in range(group, min(group + gap, rows)):
            for left in range(0, cols, LANES):
                s0 = s1 = s2 = s3 = load(flat, top * width + left)
                for c in range(DEPTH):
                    for x in range(taps.shape[1]):
                        at, first = c * plane + top * pitch + left + gap * x, (c * taps.shape[1] + x) * tall
                        for y in range(tall - _ROWS + 1):
                            values, w = load(blocks, at + y * gap * pitch), first + y
                            s0, s1 = add_scaled(s0, values, weights, w, 3), add_scaled(s1, values, weights, w, 2)
                            s2, s3 = add_scaled(s2, values, weights, w, 1), add_scaled(s3, values, weights, w, 0)
                store(flat, top * width + left, s0)
                store(flat, (top + gap) * width + left, s1)
                store(flat, (top + 2 * gap) * width + left, s2)
                store(flat, (top + 3 * gap) * width + left, s3)
    return sums


@kernel
def _probe(channels: Bytes, taps: Floats, starts: Ints) -> Floats:
    """A row's windows lie close together, so it is quickest to sum all in their bounding box."""
    height, pitch = channels.shape[1] - 1, channels.shape[2] - 1
    blocks, found = _pool(channels, 1), np.empty(starts.shape)
    for k in range(len(starts)):
        top, left, bottom, right = height, pitch, 0, 0
        for start in starts[k]:
            y, x = divmod(start, pitch + 1)
            top, left, bottom, right = min(top, y), min(left, x), max(bottom, y + 1), max(right, x + 1)
        sums = _correlate(blocks[top * pitch + left :], height * pitch, pitch, taps, 2, bottom - top, right - left)
        for i in range(starts.shape[1]):
            y, x = divmod(starts[k, i], pitch + 1)
            found[k, i] = sums[y - top, x - left]
    return found


@kernel
def _scan(channels: Bytes, taps: Floats, coarse: bool, least: float) -> tuple[Ints, Floats]:
    tall, wide = taps.shape[2] - 2 * (_ROWS - 1), taps.shape[1]
    if channels.shape[1] < 2 * tall or channels.shape[2] < 2 * wide:
        return np.empty(0, np.int64), np.empty(0)
    stride, gap = (2, 1) if coarse else (1, 2)
    height, pitch = (channels.shape[1] - 2) // stride + 1, (channels.shape[2] - 2) // stride + 1
    rows, cols = height - gap * (tall - 1), pitch - gap * (wide - 1)
    sums = _correlate(_pool(channels, stride), height * pitch, pitch, taps, gap, rows, cols)
    starts, found, count = np.empty(rows * cols, np.int64), np.empty(rows * cols), 0
    for y in range(rows):
        for x in range(cols):
            if sums[y, x] >= least and (not coarse or _is_crest(sums, rows, cols, y, x)):
                starts[count], found[count] = stride * (y * channels.shape[2] + x), sums[y, x]
                count += 1
    return starts[:count].copy(), found[:count].copy()


@kernel
def _is_crest(sums: Floats, rows: int, cols: int, y: int, x: int) -> bool:
    for v in range(max(y - 1, 0), min(y + 2, rows)):
        for u in range(max(x - 1, 0), min(x + 2, cols)):
            if sums[v, u] > sums[y, x]:
                return False
    return True
