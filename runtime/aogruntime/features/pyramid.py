"""The image pyramid: the whole picture, turned or mirrored, at a ladder of scales, cut into bands."""

import math

import numpy as np
from attrs import frozen

from aogruntime import poses
from aogruntime.arrays import Bytes, Ints, Mask
from aogruntime.features import Features
from aogruntime.features.sampling import Picture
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


def window_poses(scanned: list[Band], starts: list[Ints], window: tuple[int, int], cell: int) -> tuple[Poses, Mask]:
    """The frames of windows, given the flat indices of their top left cells, and whether each is its band's own."""
    owner = np.repeat(np.arange(len(scanned)), [len(each) for each in starts])
    facts = [(band.width, band.height, band.rows.start, band.own.start, band.own.stop) for band in scanned]
    width, height, first, low, high = np.array(facts, int).reshape(-1, 5)[owner].T
    row, col = np.divmod(np.concatenate([np.empty(0, int), *starts]), width // cell)
    top = first + row * cell
    inside = poses.make(col * cell + (window[0] - width) / 2, top + (window[1] - height) / 2)
    return poses.compose(poses.stack([band.frame for band in scanned])[owner], inside), (low <= top) & (top < high)


def mostly_inside(picture: Picture, at: Poses, aspect: float, overhang: float = _OVERHANG) -> Mask:
    """Whether no more than `overhang` of each box lies beyond any side of the picture."""
    core = poses.boxes(at, aspect)[:, 2:] * (0.5 - overhang)
    inside = (at[:, :2] >= core) & (at[:, :2] + core <= (picture.width, picture.height))
    return inside[:, 0] & inside[:, 1]
