"""A linear filter over the shared channels, pooled into blocks of 2x2 cells."""

import numpy as np
from attrs import frozen

from aogruntime.arrays import Array, Bytes, Floats, Ints
from aogruntime.features.gradients import SHADING, Gradients, turned_places
from aogruntime.kernels import kernel
from aogruntime.terminals import Found

DEPTH = SHADING + 1  # The orientations, the edges and the shading. Plain brightness says little of a new photo.
BLOCK = 2 * Gradients.cell
_MOST_WEIGHT = 2**24 // 255  # In all. Sums of whole numbers below 2**24 are exact in float32, in any order.
_RUN = 1024
_POOLING_WORK, _PRODUCT_WORK = 4.0, 0.025  # Nanoseconds.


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

    def scan(self, channels: Bytes, threshold: float, early_rejection: bool) -> Found:
        """With `early_rejection` it steps by whole blocks, and keeps only windows that beat their neighbours."""
        starts, sums = _scan(channels, self._taps(), early_rejection, (threshold - self.bias) / self.unit)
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
        row, col = np.divmod(starts, channels.shape[2])
        places = row * (channels.shape[2] - 1) + col
        sums = _correlate(_pool(channels, 1), self._taps(), 2, int(places.max(initial=0)) + 1)
        return self.unit * sums[places].astype(float) + self.bias

    def _taps(self) -> Floats:
        return self.weights.astype(np.float32)


def blocks_of(windows: Bytes) -> Bytes:
    """(n, DEPTH, rows, columns): what a template sees of each window."""
    pairs = windows[:, :DEPTH, ::2].astype(np.uint16) + windows[:, :DEPTH, 1::2]
    return ((pairs[..., ::2] + pairs[..., 1::2]) >> 2).astype(np.uint8)


@kernel
def _pool(channels: Bytes, stride: int) -> Floats:
    rows, cols = (channels.shape[1] - 2) // stride + 1, (channels.shape[2] - 2) // stride + 1
    blocks = np.empty((DEPTH, rows, cols), np.float32)
    for c in range(DEPTH):
        for y in range(rows):
            upper, lower, out = channels[c, stride * y], channels[c, stride * y + 1], blocks[c, y]
            if stride == 1:  # A loop vectorises only if its stride is a constant.
                for x in range(cols):
                    out[x] = np.int32(upper[x] + upper[x + 1] + lower[x] + lower[x + 1]) >> 2
            else:
                for x in range(cols):
                    out[x] = np.int32(upper[2 * x] + upper[2 * x + 1] + lower[2 * x] + lower[2 * x + 1]) >> 2
    return blocks


@kernel
def _correlate(blocks: Floats, taps: Floats, gap: int, end: int) -> Floats:
    """The sums of the first `end` windows in flat order. Their blocks lie `gap` apart."""
    cols, planes, sums = blocks.shape[2], blocks.reshape(DEPTH, -1), np.zeros(end, np.float32)
    for first in range(0, end, _RUN):
        run = sums[first : first + _RUN]
        for y in range(taps.shape[1]):
            for x in range(taps.shape[2]):
                at, w = first + gap * (y * cols + x), taps[:, y, x]
                w0, w1, w2, w3, w4, w5, w6, w7 = w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7]
                v0, v1, v2, v3 = planes[0, at:], planes[1, at:], planes[2, at:], planes[3, at:]
                v4, v5, v6, v7 = planes[4, at:], planes[5, at:], planes[6, at:], planes[7, at:]
                for i in range(len(run)):
                    run[i] += (w0 * v0[i] + w1 * v1[i] + w2 * v2[i] + w3 * v3[i]) + (
                        w4 * v4[i] + w5 * v5[i] + w6 * v6[i] + w7 * v7[i]
                    )
    return sums


@kernel
def _scan(channels: Bytes, taps: Floats, coarse: bool, least: float) -> tuple[Ints, Floats]:
    if channels.shape[1] < 2 * taps.shape[1] or channels.shape[2] < 2 * taps.shape[2]:
        return np.empty(0, np.int64), np.empty(0)
    stride, gap = (2, 1) if coarse else (1, 2)
    blocks = _pool(channels, stride)
    pitch = blocks.shape[2]
    rows, cols = blocks.shape[1] - gap * (taps.shape[1] - 1), pitch - gap * (taps.shape[2] - 1)
    sums = _correlate(blocks, taps, gap, (rows - 1) * pitch + cols)
    starts, found, count = np.empty(rows * cols, np.int64), np.empty(rows * cols), 0
    for y in range(rows):
        for x in range(cols):
            if sums[y * pitch + x] >= least and (not coarse or _is_crest(sums, pitch, rows, cols, y, x)):
                starts[count], found[count] = stride * (y * channels.shape[2] + x), sums[y * pitch + x]
                count += 1
    return starts[:count].copy(), found[:count].copy()


@kernel
def _is_crest(sums: Floats, pitch: int, rows: int, cols: int, y: int, x: int) -> bool:
    for v in range(max(y - 1, 0), min(y + 2, rows)):
        for u in range(max(x - 1, 0), min(x + 2, cols)):
            if sums[v * pitch + u] > sums[y * pitch + x]:
                return False
    return True
