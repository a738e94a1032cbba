"""The image pyramid: the whole picture, turned or mirrored, at a ladder of scales."""

import math

import numpy as np
from attrs import frozen

from aogruntime import poses
from aogruntime.arrays import Bytes, Ints, Mask
from aogruntime.features import Features
from aogruntime.features.sampling import Picture
from aogruntime.poses import Poses
from aogruntime.workers import Workers

SCALE_STEP = 2 ** (1 / 5)
_OVERHANG = 0.2  # The share of a window that may lie outside the picture on one side.


@frozen(eq=False)
class Level:
    """One scale. `frame` is centred on the picture, and its width is the size of one of this level's pixels."""

    frame: Poses
    width: int
    height: int

    @property
    def step(self) -> float:
        return float(self.frame[poses.WIDTH])


@frozen(eq=False)
class LevelChannels:
    level: Level
    channels: Bytes
    cell: int


def window_poses(scanned: list[LevelChannels], starts: list[Ints], window: tuple[int, int]) -> Poses:
    """The poses of each level's windows (width, height in pixels), given the flat indices of their top left cells."""
    owner = np.repeat(np.arange(len(scanned)), [len(each) for each in starts])
    rows, cols, cell = (
        np.array([(*each.channels.shape[1:], each.cell) for each in scanned], int).reshape(-1, 3)[owner].T
    )
    row, col = np.divmod(np.concatenate([np.empty(0, int), *starts]), cols)
    x, y = (col - cols / 2) * cell + window[0] / 2, (row - rows / 2) * cell + window[1] / 2
    return poses.compose(poses.stack([each.level.frame for each in scanned])[owner], poses.make(x, y, window[0]))


def levels(
    picture: Picture, first_step: float, windows: list[tuple[int, int]], angle: float = 0.0, mirrored: bool = False
) -> list[Level]:
    """Levels from `first_step` image pixels to one of theirs, down to the last that holds one of the windows."""
    cos, sin = abs(math.cos(angle)), abs(math.sin(angle))
    width, height = cos * picture.width + sin * picture.height, sin * picture.width + cos * picture.height
    last_step = max(min(width / w, height / h) for w, h in windows) / (1 - 2 * _OVERHANG)
    border = 2 * _OVERHANG * max(map(max, windows)) + 1
    found: list[Level] = []
    while (step := first_step * SCALE_STEP ** len(found)) <= last_step:
        frame = poses.make(picture.width // 2, picture.height // 2, step, angle, -1 if mirrored else 1)
        # Multiples of four keep the cells in the same places, whichever windows share the level.
        found.append(Level(frame, *(4 * math.ceil((side / step + border) / 4) for side in (width, height))))
    return found


def mostly_inside(picture: Picture, at: Poses, aspect: float, overhang: float = _OVERHANG) -> Mask:
    """Whether no more than `overhang` of each box lies beyond any side of the picture."""
    core = poses.boxes(at, aspect)[:, 2:] * (0.5 - overhang)
    inside = (at[:, :2] >= core) & (at[:, :2] + core <= (picture.width, picture.height))
    return inside[:, 0] & inside[:, 1]


def channels(picture: Picture, wanted: list[Level], features: Features, workers: Workers) -> list[LevelChannels]:
    def compute(level: Level) -> LevelChannels:
        border = 2 * features.margin
        view = picture.sample(level.frame[None], level.width + border, level.height + border)
        return LevelChannels(level, features(view), features.cell)

    return workers.map(compute, wanted)
