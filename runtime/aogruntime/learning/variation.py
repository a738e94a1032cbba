"""Random changes of pose and light, which stretch few examples into many."""

import cv2
import numpy as np

from aogruntime import poses
from aogruntime.arrays import Bytes, Floats, Ints
from aogruntime.kernels import kernel
from aogruntime.plan.kinds import PER_OCTAVE
from aogruntime.poses import Poses

_LEAST_TILT = np.radians(3)
_CUT_OFF_SHARE = 0.15
_F = np.float32


def jitter(
    at: Poses, cell: float, tolerance: float | Floats, random: np.random.Generator, per_octave: int = PER_OCTAVE
) -> Poses:
    """The poses as a scan meets them: off by up to half a `cell` (in widths), half a level, and `tolerance` radians."""
    x, y, scale = random.uniform(-0.5, 0.5, (3, len(at)))
    tilt = random.triangular(-1, 0, 1, len(at)) * np.maximum(tolerance, _LEAST_TILT) * 1.2
    return poses.compose(at, poses.make(x * cell, y * cell, 2 ** (scale / per_octave), tilt))


def in_print(gray: Bytes, seed: int) -> Bytes:
    """The picture as ink shows it: in hard tones, or as a line drawing."""
    random = np.random.default_rng(seed)
    pixels = gray.astype(np.float32)
    detail = random.uniform(0.6, 1.6)
    if random.random() < 0.5:
        middle = 0.5 * cv2.blur(pixels, (81, 81)) + 0.5 * np.median(pixels) - random.uniform(0, 25)
        inked = 128 + (pixels - middle) * random.uniform(4, 12)
    else:
        lines = cv2.GaussianBlur(pixels, (0, 0), detail) - cv2.GaussianBlur(pixels, (0, 0), 3 * detail)
        inked = 255 + (lines + random.uniform(0, 3)) * random.uniform(10, 30)
    return np.clip(inked, 0, 255).astype(np.uint8)


def covered(gray: Bytes, boxes: Floats, seed: int) -> Bytes:
    """The picture with one side of each box hidden by another piece of it: beta, isolated by masking (sec. 4.1)."""
    random, result = np.random.default_rng(seed), gray.copy()
    for x, y, width, height in boxes:
        left, top, right, bottom = np.array([0, 0, 1, 1]) + np.roll(
            (random.uniform(0.5, 0.65), 0, 0, 0), random.integers(4)
        ) * (1, 1, -1, -1)
        rows, cols = (
            slice(max(int(a), 0), max(int(b), 0))
            for a, b in ((y + top * height, y + bottom * height), (x + left * width, x + right * width))
        )
        tall, wide = result[rows, cols].shape
        from_y, from_x = random.integers(len(gray) - tall + 1), random.integers(gray.shape[1] - wide + 1)
        result[rows, cols] = gray[from_y : from_y + tall, from_x : from_x + wide][::-1]
    return result


def hide_pieces(patches: Bytes, rows: Ints, others: Ints, random: np.random.Generator) -> None:
    """Hide up to half of some (n, height, width) patches: behind a piece of another, or beyond a picture's border."""
    x, y, wide, tall, shape, gain = random.random((6, len(rows)))
    wide, tall = 0.15 + 0.35 * wide, 0.15 + 0.35 * tall * (0.9 - 0.25 * wide)
    # Centres keep away from the middle, or nothing would be left to see.
    x, y = (0.5 + 0.5 * np.sign(each - 0.5) * np.abs(2 * each - 1) ** 0.7 for each in (x, y))
    cut = shape < _CUT_OFF_SHARE
    _cover(patches, rows[~cut], others[~cut], np.column_stack([x, y, wide, tall, shape > 0.6, gain])[~cut])
    for row, turn, share in zip(rows[cut], random.integers(4, size=cut.sum()), gain[cut], strict=True):
        patch = np.rot90(patches[row], turn)
        border = int((0.1 + 0.4 * share) * len(patch))
        patch[:border] = patch[border]


@kernel
def _cover(patches: Bytes, rows: Ints, others: Ints, pieces: Floats) -> None:
    """A piece is an ellipse or a box: its centre, its half sides, which of the two, and its contrast."""
    height, width = patches.shape[1:]
    for k in range(len(rows)):
        patch, other, piece = patches[rows[k]], patches[others[k]], pieces[k]
        middle = 1.0 * other[height // 2, width // 2]
        for y in range(height):
            down = abs((y + 0.5) / height - piece[1]) / piece[3]
            if down < 1:
                half = piece[2] * (1.0 if piece[4] else np.sqrt(1 - down * down))
                for x in range(max(int((piece[0] - half) * width), 0), min(int((piece[0] + half) * width), width)):
                    patch[y, x] = int(middle + piece[5] * (other[y, x] - middle))


def plain_strip(size: tuple[int, int], patches: int, random: np.random.Generator) -> Bytes:
    """Patches that are blank or hold one straight edge. Photos have few, so trees would only guess at them."""
    y, x = np.mgrid[: size[1], : size[0]][:, :, None] - np.array(size[::-1])[:, None, None, None] / 2
    turn, place, first, second, style = random.random((5, patches, 1))
    turn = np.where(style < 0.6, np.rint(4 * turn) / 4, turn) * 2 * np.pi
    side = np.clip(x * np.cos(turn) + y * np.sin(turn) + (place - 0.5) * 1.6 * max(size), 0, 1)
    return np.clip(300 * (first + (second - first) * side) - 20, 0, 255).astype(np.uint8).reshape(size[1], -1)


def relight(strip: Bytes, patches: int, random: np.random.Generator) -> Bytes:
    """Give each of the patches in a strip its own blur, gamma, side light, contrast and noise."""
    blur, noise = np.maximum(random.uniform((-2, -12), (1, 12), (patches, 2)), 0).T
    gamma, contrast = np.exp(random.normal(0, 0.2, (2, patches)))
    side = random.normal(0, 0.5, patches) * (random.random(patches) < 0.3)
    curves = 255 * np.linspace(0, 1, 256, dtype=np.float32) ** gamma[:, None].astype(np.float32)
    slope = np.linspace(-1, 1, strip.shape[1] // patches, dtype=np.float32)
    gains, amounts = np.exp(slope * side[:, None].astype(np.float32)), np.column_stack([blur, contrast, noise])
    relit, seed = np.asarray(cv2.GaussianBlur(strip, (7, 7), 1.3), np.uint8), int(random.integers(2**31))
    _relight(np.ascontiguousarray(strip), curves, gains, amounts.astype(np.float32), seed, relit)
    return relit


@kernel
def _relight(strip: Bytes, curves: Floats, gains: Floats, amounts: Floats, seed: int, blurred: Bytes) -> None:
    """The result takes the place of the `blurred` strip."""
    width = gains.shape[1]
    light = np.empty((len(strip), width), np.float32)
    for k in range(len(curves)):
        blur, contrast, noise, mean = amounts[k, 0], amounts[k, 1], amounts[k, 2], _F(0)
        for y in range(len(strip)):
            sharp, soft = strip[y, k * width :], blurred[y, k * width :]
            for x in range(width):
                level = np.uint8(_F(sharp[x]) + blur * (_F(soft[x]) - _F(sharp[x])) + _F(0.5))
                light[y, x] = curves[k, level] * gains[k, x]
                mean += light[y, x]
        mean /= _F(light.size)
        for y in range(len(strip)):
            out = blurred[y, k * width :]
            for x in range(width):
                seed = (seed * 1664525 + 1013904223) & 0xFFFFFFFF
                grain = noise * (_F(seed) * _F(2.0**-32) - _F(0.5))
                out[x] = np.int32(min(max(mean + (light[y, x] - mean) * contrast + grain + _F(0.5), _F(0)), _F(255)))
