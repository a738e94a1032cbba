"""Blocking processes by cropping, scaling and masking (sec. 4.1). Tiles are (n, height, width).

The examples, the sampler and the occlusions are those of training.
"""

from collections.abc import Iterator

import cv2
import numpy as np
from attrs import frozen

from aogruntime import poses
from aogruntime.arrays import Bytes, Floats
from aogruntime.features.sampling import Picture
from aogruntime.learning.samples import Sites
from aogruntime.learning.scenes import Scenes
from aogruntime.learning.variation import covered
from aogruntime.poses import Poses

CONDITIONS = ("clear", "covered", "blurred", "covered and blurred")
_BLUR = (0.02, 0.06)  # The range of the Gaussian's deviation, in sides of the object.
_STRIP = 128


def crop(scenes: Scenes, sites: Sites, shape: tuple[int, int], context: int = 0) -> Bytes:
    """Each site upright and scaled to `shape`. Cropping blocks gamma, unless some pixels of `context` are kept."""
    width, height = shape[0] + 2 * context, shape[1] + 2 * context
    tiles, order = np.empty((len(sites), height, width), np.uint8), np.argsort(sites.scenes, kind="stable")
    frames = sites.poses / (1, 1, shape[0], 1, 1)
    for rows in np.split(order, np.flatnonzero(np.diff(sites.scenes[order])) + 1) if len(order) else ():
        picture = scenes.picture(scenes.all[sites.scenes[rows[0]]])
        tiles[rows] = split(picture.sample(frames[rows], width, height), len(rows))
    return tiles


def join(tiles: Bytes) -> Bytes:
    return tiles.transpose(1, 0, 2).reshape(tiles.shape[1], -1)


def split(strip: Bytes, count: int) -> Bytes:
    return strip.reshape(len(strip), count, -1).transpose(1, 0, 2)


def resize(tiles: Bytes, shape: tuple[int, int]) -> Bytes:
    method = cv2.INTER_AREA if shape[0] < tiles.shape[2] else cv2.INTER_CUBIC
    return np.array([cv2.resize(tile, shape, interpolation=method) for tile in tiles], np.uint8)


def mask(tiles: Bytes, boxes: Floats, keep: bool) -> Bytes:
    """Paint each tile's (n, k, 4) boxes, or with `keep` all but them, in the mean gray of what is left.

    Boxes are in widths of the tile, from its centre.
    """
    height, width = tiles.shape[1:]
    y, x = ((np.arange(side) + 0.5 - side / 2) / width for side in (height, width))
    left, top, wide, tall = boxes.T[..., None]
    inside = np.zeros(tiles.shape, bool)
    for rows, columns in zip((y >= top) & (y < top + tall), (x >= left) & (x < left + wide), strict=True):
        inside |= rows[:, :, None] & columns[:, None]
    shown = inside if keep else ~inside
    gray = (tiles * shown).sum(axis=(1, 2)) / np.maximum(shown.sum(axis=(1, 2)), 1)
    return np.where(shown, tiles, np.rint(gray).astype(np.uint8)[:, None, None])


def spoil(gray: Bytes, boxes: Floats, condition: str, random: np.random.Generator) -> Bytes:
    """A picture in which each box is covered on one side, or blurred together with its surroundings, or both."""
    gray = covered(gray, boxes, int(random.integers(2**62))) if "covered" in condition else gray.copy()
    for x, y, width, height in boxes if "blurred" in condition else ():
        side = (width * height) ** 0.5
        rows, columns = (
            slice(max(int(a - side / 8), 0), max(int(a + b + side / 8), 0)) for a, b in ((y, height), (x, width))
        )
        if gray[rows, columns].size:
            gray[rows, columns] = cv2.GaussianBlur(gray[rows, columns], (0, 0), max(side * random.uniform(*_BLUR), 0.1))
    return gray


def spoil_tiles(tiles: Bytes, shape: tuple[int, int], condition: str, random: np.random.Generator) -> Bytes:
    """`spoil` the middle of each tile. What covers it is a piece of some tile, most often a negative one."""
    if condition == "clear":
        return tiles
    boxes = poses.boxes(_middles(tiles, shape[0]), shape[1] / shape[0])
    return split(spoil(join(tiles), boxes, condition, random), len(tiles))


@frozen(eq=False)
class Sheet:
    """Tiles side by side as one picture, so that detectors and plans run on them as on any other."""

    picture: Picture
    at: Poses


def sheets(tiles: Bytes, context: int = 0) -> Iterator[Sheet]:
    """Tiles without context have their borders drawn outward, for the filters' sake. That adds no information."""
    width, border = (
        tiles.shape[2] - 2 * context,
        0 if context else round(0.5 * (tiles.shape[1] * tiles.shape[2]) ** 0.5),
    )
    for first in range(0, len(tiles), _STRIP):
        padded = np.pad(tiles[first : first + _STRIP], ((0, 0), (border, border), (border, border)), "edge")
        yield Sheet(Picture(join(padded)), _middles(padded, width))


def _middles(tiles: Bytes, width: int) -> Poses:
    return poses.make((np.arange(len(tiles)) + 0.5) * tiles.shape[2], tiles.shape[1] / 2, width)
