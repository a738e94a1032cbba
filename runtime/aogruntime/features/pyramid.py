"""The image pyramid: the whole picture, turned or mirrored, at a ladder of scales, cut into bands."""

import math

import numpy as np
from attrs import frozen

from aogruntime import poses
from aogruntime.arrays import Bytes, Floats, Ints, Mask
from aogruntime.features import Features
from aogruntime.features.sampling import Picture
from aogruntime.kernels import nan_safe_kernel
from aogruntime.poses import Poses

_OVERHANG = 0.2  # The share of a window that may lie outside the picture on one side.
_BAND_PIXELS = 1_000_000
_BAND_WINDOWS = 16  # A band is at least so many windows tall, since bands overlap by one.
_GRAIN = 4  # Pixels. A scan's steps and its look at the neighbours are no longer.


@frozen
class View:
    """One pyramid."""

    first_step: float
    """The picture's pixels to one of the first level's."""
    per_octave: int
    angle: float = 0.0
    """Radians."""
    mirrored: bool = False


@frozen(eq=False)
class Band:
    """Some rows of one level. Its windows are those that start in the rows `own`, and they need the rows `rows`."""

    level: int
    frame: Poses
    """It is centred on the picture, and its width is the size of one of the level's pixels."""
    width: int
    height: int
    """Of the whole level."""
    rows: range
    own: range

    @property
    def pixels(self) -> int:
        return self.width * len(self.rows)

    def channels(self, picture: Picture, features: Features) -> Bytes:
        border = 2 * features.margin
        rows = range(self.rows.start, self.rows.stop + border)
        return features(picture.sample(self.frame[None], self.width + border, self.height + border, rows))


def bands(picture: Picture, view: View, windows: list[tuple[int, int]]) -> list[Band]:
    """Those of each level, down to the last that holds one of the windows."""
    angle = view.angle
    cos, sin = abs(math.cos(angle)), abs(math.sin(angle))
    wide, tall = cos * picture.width + sin * picture.height, sin * picture.width + cos * picture.height
    last_step = max(min(wide / w, tall / h) for w, h in windows) / (1 - 2 * _OVERHANG)
    widest, tallest = map(max, zip(*windows, strict=True))
    borders = (
        (2 * _OVERHANG * max(widest, tallest) + 1,) * 2
        if angle
        else (2 * _OVERHANG * widest + 1, 2 * _OVERHANG * tallest + 1)
    )
    found: list[Band] = []
    level = 0
    while (step := view.first_step * 2 ** (level / view.per_octave)) <= last_step:
        frame = poses.make(picture.width // 2, picture.height // 2, step, angle, -1 if view.mirrored else 1)
        # Even multiples of the grain keep the steps in the same places, whichever windows share the level.
        width, height = (
            _rounded_up(side / step + border, 2 * _GRAIN) for side, border in zip((wide, tall), borders, strict=True)
        )
        count = math.ceil(height / max(_BAND_PIXELS / width, _BAND_WINDOWS * tallest))
        for top in range(0, height, share := _rounded_up(height / count, _GRAIN)):
            rows = range(max(top - _GRAIN, 0), min(top + share + _rounded_up(tallest, _GRAIN) + _GRAIN, height))
            found.append(Band(level, frame, width, height, rows, range(top, top + share)))
        level += 1
    return found


def _rounded_up(length: float, unit: int) -> int:
    return unit * math.ceil(length / unit)


def window_poses(hits: list[tuple[Band, Ints, tuple[int, int], int]]) -> tuple[Poses, Mask]:
    """The frames of windows, and whether each is its band's own.

    A band's come as the flat indices of their top left cells, with their width and height and the size of a cell.
    """
    facts = [
        (*band.frame.tolist(), band.width, band.height, band.rows.start, band.own.start, band.own.stop, *window, cell)
        for band, _, window, cell in hits
    ]
    rows = np.repeat(facts, [len(starts) for _, starts, _, _ in hits], axis=0)
    width, height, first, low, high, wide, tall, cell = rows[:, 5:].T
    row, col = np.divmod(np.concatenate([starts for _, starts, _, _ in hits]), (width // cell).astype(int))
    top = first + row * cell
    inside = poses.make(col * cell + (wide - width) / 2, top + (tall - height) / 2)
    return poses.compose(rows[:, :5], inside), (low <= top) & (top < high)


def mostly_inside(picture: Picture, at: Poses, aspect: float | Floats, overhang: float = _OVERHANG) -> Mask:
    """Whether no more than `overhang` of each box lies beyond any side of the picture."""
    return _inside(poses.boxes(at, aspect), overhang, picture.width, picture.height)


@nan_safe_kernel
def _inside(boxes: Floats, overhang: float, width: int, height: int) -> Mask:
    inside = np.empty(len(boxes), np.bool_)
    for k in range(len(boxes)):
        x, y, wide, tall = boxes[k, 0], boxes[k, 1], boxes[k, 2], boxes[k, 3]
        across, down = max(-x, x + wide - width), max(-y, y + tall - height)
        inside[k] = across <= overhang * wide and down <= overhang * tall
    return inside
