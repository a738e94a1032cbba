"""The shared channels: oriented edge energy and shading in cells of 2x2 pixels, normalised by local contrast."""

import math

import numpy as np
from attrs import frozen

from aogruntime.arrays import Bytes, Floats, Ints
from aogruntime.kernels import kernel

ORIENTATIONS = 6
EDGES, SHADING, BRIGHTNESS, ZERO = range(ORIENTATIONS, ORIENTATIONS + 4)
CHANNELS = ZERO + 1  # ZERO is blank, so that a test on a difference can also test one value.

_REACH = 3  # Contrast is the mean over this many cells on each side.
_SPAN = 2 * _REACH + 1
_MARGIN = 2 * _REACH + 1
_F = np.float32
_CONTRAST_FLOOR = _F(3.0)  # Gray levels. It keeps noise in flat regions from being stretched into edges.
_BIN_EDGE = _F(math.cos(math.pi / ORIENTATIONS))


@frozen
class Gradients:
    cell = 2
    margin = _MARGIN
    work = 1.3

    def __call__(self, image: Bytes) -> Bytes:
        rows, cols = ((side - 2 * _MARGIN) // 2 for side in image.shape)
        channels = np.empty((CHANNELS, rows, cols), np.uint8)
        channels[ZERO] = 0
        _fill_channels(image, channels)
        return channels


def turned_places(shape: tuple[int, ...], quarters: int, mirrored: bool) -> Ints:
    """Where each value of a window of this shape lies among those of an object that is turned and then mirrored."""
    depth, rows, cols = shape
    places = np.arange(depth * rows * cols).reshape((depth, cols, rows) if quarters % 2 else shape)
    places = np.rot90(places, quarters, (1, 2))[..., :: -1 if mirrored else 1].copy()
    turn = np.arange(ORIENTATIONS) * (-1 if mirrored else 1) + quarters * ORIENTATIONS // 2
    places[:ORIENTATIONS] = places[turn % ORIENTATIONS]
    return places


@kernel
def _fill_channels(image: Bytes, channels: Bytes) -> None:
    """Works down the image with a ring of the last few cell rows, which stays in the processor's cache."""
    rows, cols = channels.shape[1], channels.shape[2]
    wide = cols + 2 * _REACH
    ring = np.empty((SHADING + 1, _SPAN, wide), np.float32)
    gradient = np.empty((3, 4, wide), np.float32)
    column, contrast, mean = np.empty(wide, np.float32), np.empty(cols, np.float32), np.empty(cols, np.float32)
    for y in range(rows + 2 * _REACH):
        _pool_row(image, y, gradient, ring)
        row = y - 2 * _REACH
        if row < 0:
            continue
        _local_mean(ring[EDGES], y + 1, column, contrast)
        _local_mean(ring[SHADING], y + 1, column, mean)
        for x in range(cols):
            contrast[x] = _F(1) / (contrast[x] + _CONTRAST_FLOOR)
        above, middle, below = (row + _REACH - 1) % _SPAN, (row + _REACH) % _SPAN, (row + _REACH + 1) % _SPAN
        for c in range(ORIENTATIONS):
            for x in range(wide):
                column[x] = ring[c, above, x] + _F(2) * ring[c, middle, x] + ring[c, below, x]
            for x in range(cols):
                energy = column[x + _REACH - 1] + _F(2) * column[x + _REACH] + column[x + _REACH + 1]
                channels[c, row, x] = np.int32(min(_F(160 / 4) * np.sqrt(energy * contrast[x]), _F(255)))
        for x in range(cols):
            strength = _F(128) * np.sqrt(ring[EDGES, middle, x + _REACH] * contrast[x])
            channels[EDGES, row, x] = np.int32(min(strength, _F(255)))
        for x in range(cols):
            shading = _F(128) + _F(64) * (ring[SHADING, middle, x + _REACH] - mean[x]) * contrast[x]
            channels[SHADING, row, x] = np.int32(min(max(shading, _F(0)), _F(255)))
        for x in range(cols):
            channels[BRIGHTNESS, row, x] = np.int32(_F(16) * np.sqrt(ring[SHADING, middle, x + _REACH]))


@kernel
def _pool_row(image: Bytes, y: int, gradient: Floats, ring: Floats) -> None:
    """Cell row `y`: the mean of each orientation's share of the gradient, of its length and of the intensity."""
    wide, slot = ring.shape[2], y % _SPAN
    for corner in range(4):
        top, left = 2 * y + corner // 2, corner % 2
        above, here, below = image[top, left:], image[top + 1, left:], image[top + 2, left:]
        for x in range(wide):
            gradient[0, corner, x] = _F(here[2 * x + 2]) - _F(here[2 * x])
        for x in range(wide):
            gradient[1, corner, x] = _F(below[2 * x + 1]) - _F(above[2 * x + 1])
        for x in range(wide):
            across, down = gradient[0, corner, x], gradient[1, corner, x]
            gradient[2, corner, x] = np.sqrt(across * across + down * down)
    for c in range(ORIENTATIONS):
        cos, sin = _F(math.cos(c * math.pi / ORIENTATIONS)), _F(math.sin(c * math.pi / ORIENTATIONS))
        for x in range(wide):
            total = _F(0)
            for corner in range(4):
                along = abs(cos * gradient[0, corner, x] + sin * gradient[1, corner, x])
                total += max(along - _BIN_EDGE * gradient[2, corner, x], _F(0))  # Falls to 0 at the next orientation.
            ring[c, slot, x] = total * (_F(0.25) / (_F(1) - _BIN_EDGE))
    for x in range(wide):
        ring[EDGES, slot, x] = _F(0.25) * (
            gradient[2, 0, x] + gradient[2, 1, x] + gradient[2, 2, x] + gradient[2, 3, x]
        )
    upper, lower = image[2 * y + 1], image[2 * y + 2]
    for x in range(wide):
        pair = _F(upper[2 * x + 1]) + _F(upper[2 * x + 2])
        ring[SHADING, slot, x] = _F(0.25) * (pair + _F(lower[2 * x + 1]) + _F(lower[2 * x + 2]))


@kernel
def _local_mean(ring: Floats, oldest: int, column: Floats, mean: Floats) -> None:
    """Rows are added in the picture's order, so that a band rounds just as the whole level does."""
    for x in range(len(column)):
        total = _F(0)
        for slot in range(_SPAN):
            total += ring[np.uint64((oldest + slot) % _SPAN), x]
        column[x] = total
    for x in range(len(mean)):
        total = _F(0)
        for shift in range(_SPAN):
            total += column[x + shift]
        mean[x] = total * _F(1 / _SPAN**2)
