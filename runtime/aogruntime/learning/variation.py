"""Random changes of pose and light, which stretch few examples into many."""

import cv2
import numpy as np

from aogruntime import poses
from aogruntime.arrays import Bytes, Floats
from aogruntime.plan.kinds import SCALE_STEP
from aogruntime.poses import Poses

_LEAST_TILT = np.radians(3)


def jitter(at: Poses, cell: float, tolerance: float | Floats, random: np.random.Generator) -> Poses:
    """The poses as a scan meets them: off by up to half a `cell` (in widths), half a level, and `tolerance` radians."""
    x, y, scale = random.uniform(-0.5, 0.5, (3, len(at)))
    tilt = random.triangular(-1, 0, 1, len(at)) * np.maximum(tolerance, _LEAST_TILT) * 1.2
    return poses.compose(at, poses.make(x * cell, y * cell, SCALE_STEP**scale, tilt))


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


def hide_pieces(patches: Bytes, others: Bytes, random: np.random.Generator) -> Bytes:
    """The (n, height, width) patches, each with an ellipse or a rounded box of another over up to half of it."""
    x, y, wide, tall, shape, gain = random.random((6, len(patches), 1, 1), np.float32)
    down, across = (np.linspace(0, 1, side, dtype=np.float32) for side in patches.shape[1:])
    wide, tall = 0.15 + 0.35 * wide, 0.15 + 0.35 * tall * (1 - 0.7 * wide)
    # Centres keep away from the middle, or nothing would be left to see.
    x, y = (0.5 + 0.5 * np.sign(each - 0.5) * np.abs(2 * each - 1) ** np.float32(0.7) for each in (x, y))
    power = np.where(shape < 0.5, np.float32(2), np.float32(6))
    inside = np.abs((across - x) / wide) ** power + np.abs((down[:, None] - y) / tall) ** power < 1
    mean = others.mean(axis=(1, 2), keepdims=True, dtype=np.float32)
    return np.where(inside, (mean + gain * (others - mean)).astype(np.uint8), patches)


def plain_strip(size: tuple[int, int], patches: int, random: np.random.Generator) -> Bytes:
    """Patches that are blank or hold one straight edge. Photos have few, so trees would only guess at them."""
    y, x = np.mgrid[: size[1], : size[0]][:, :, None] - np.array(size[::-1])[:, None, None, None] / 2
    turn, place, first, second, style = random.random((5, patches, 1))
    turn = np.where(style < 0.6, np.rint(4 * turn) / 4, turn) * 2 * np.pi
    side = np.clip(x * np.cos(turn) + y * np.sin(turn) + (place - 0.5) * 1.6 * max(size), 0, 1)
    return np.clip(300 * (first + (second - first) * side) - 20, 0, 255).astype(np.uint8).reshape(size[1], -1)


def relight(strip: Bytes, patches: int, random: np.random.Generator) -> Bytes:
    """Give each of the patches in a strip its own blur, gamma, side light, contrast and noise."""

    def each(values: Floats) -> Floats:
        return values.astype(np.float32)[:, None]

    shape = len(strip), patches, -1
    light: Floats = strip.astype(np.float32).reshape(shape)
    blurred = cv2.GaussianBlur(strip, (7, 7), 1.3).reshape(shape)
    light += each(np.maximum(random.uniform(-2, 1, patches), 0)) * (blurred - light)
    light = 255 * (light / 255) ** each(np.exp(random.normal(0, 0.2, patches)))
    slope = np.linspace(-1, 1, light.shape[2], dtype=np.float32)
    light *= np.exp(slope * each(random.normal(0, 0.5, patches) * (random.random(patches) < 0.3)))
    mean = light.mean(axis=(0, 2), keepdims=True)
    light = mean + (light - mean) * each(np.exp(random.normal(0, 0.2, patches)))
    light += each(np.maximum(random.uniform(-12, 12, patches), 0)) * (random.random(light.shape, np.float32) - 0.5)
    return np.clip(light + 0.5, 0, 255).astype(np.uint8).reshape(strip.shape)
