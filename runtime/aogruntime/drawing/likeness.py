"""What a detector looks for, as a picture that it scores highly."""

import weakref
from collections.abc import Callable

import numpy as np

from aogruntime.arrays import Bytes, Floats
from aogruntime.features.gradients import BRIGHTNESS, CHANNELS, SHADING
from aogruntime.features.patches import Patches
from aogruntime.features.sampling import Picture
from aogruntime.planar import polygons
from aogruntime.terminals import Terminal
from aogruntime.terminals.active_basis.template import ActiveBasis
from aogruntime.terminals.boosted.forest import DEPTH, FRONT, FRONT_DEPTH, Forest
from aogruntime.terminals.patch import Patch
from aogruntime.terminals.template.filter import Template

_ROUNDS, _TRIALS = 40, 80
_GRAIN = 1.3  # Pixels.
_GRAY, _NUDGE, _STRIDE = 128.0, 8.0, 3.0  # Gray levels.
_SHIFTS = np.array([(0, 1), (1, 0), (1, 1), (1, 2), (2, 1)])  # What still scores one cell away is no fluke.
_KNOWN = weakref.WeakKeyDictionary[Terminal, Bytes]()


def likeness(terminal: Terminal) -> Bytes:
    """(height, width) of the terminal's window. It is the same each time."""
    if terminal not in _KNOWN:
        _KNOWN[terminal] = _superposed(terminal) if isinstance(terminal, ActiveBasis) else _sought(terminal)
    return _KNOWN[terminal]


def _sought(terminal: Terminal) -> Bytes:
    patches = Patches(terminal.features, terminal.window, reach=1)

    def score(pictures: Bytes) -> Floats:
        channels = terminal.features(np.hstack(list(pictures)))
        starts = np.arange(len(pictures))[:, None] * patches.pitch + _SHIFTS @ (channels.shape[2], 1)
        return terminal.probe(channels, starts, np.zeros(len(_SHIFTS))).mean(axis=1)

    border = (patches.size[0] - terminal.window[0]) // 2
    start = _shading(terminal)
    return _climb(score, _GRAY + np.pad(start, border, "edge"))[border:-border, border:-border]


def patch_likeness(patch: Patch) -> Bytes:
    """In the patch's own frame, where an outline is a square and two arms are at right angles."""
    side = patch.side

    def score(pictures: Bytes) -> Floats:
        boxes = np.array([(k * side, 0.0, side, side) for k in range(len(pictures))])
        return patch.score(Picture(np.hstack(list(pictures))), polygons.from_boxes(boxes))

    picture = _climb(score, np.full((side, side), _GRAY), trials=4 * _TRIALS, grain=0.8).astype(float)
    return _as_bytes(255 * (picture - picture.min()) / max(np.ptp(picture), 1))  # A patch is blind to contrast.


def _shading(terminal: Terminal) -> Floats:
    """Where it likes light and where dark, on the whole. From plain gray, a climb may end on a lesser peak."""
    if isinstance(terminal, Template):
        light = terminal.weights[SHADING]
    else:
        light = _light_in_trees(terminal) if isinstance(terminal, Forest) else np.zeros(terminal.window[::-1])
    cell = terminal.window[0] // light.shape[1]
    light = _blurred(np.kron(light, np.ones((cell, cell))), 0.4 * cell)
    return 40 * light / (light.std() + 1e-9)


def _light_in_trees(forest: Forest) -> Floats:
    cols, rows = (side // forest.features.cell for side in forest.window)
    liking = np.zeros(CHANNELS * rows * cols)
    for trees, depth in ((slice(FRONT), FRONT_DEPTH), (slice(FRONT, None), DEPTH)):
        worth = forest.leaves[trees, : 2**depth].astype(float)
        for level in reversed(range(depth)):
            forks, gain = forest.forks[trees, 2**level - 1 : 2 ** (level + 1) - 1], worth[:, 1::2] - worth[:, ::2]
            np.add.at(liking, forks[..., :2], gain[..., None] * (1, -1) / 2**level)
            worth = (worth[:, 1::2] + worth[:, ::2]) / 2
    return liking.reshape(CHANNELS, rows, cols)[[SHADING, BRIGHTNESS]].sum(axis=0)


def _superposed(template: ActiveBasis) -> Bytes:
    """An active basis is generative: its picture is the sum of its elements."""
    filters, (width, height) = template.features.filters()[:, 0], template.window
    side = filters.shape[1]
    total = np.zeros((height + side, width + side))
    for (orientation, row, col), weight in zip(template.elements, template.lambdas, strict=True):
        total[row : row + side, col : col + side] -= weight * filters[orientation]
    inside = total[side // 2 :, side // 2 :][:height, :width]
    return _as_bytes(_GRAY + 110 * inside / max(np.abs(inside).max(), 1e-9))


def _climb(score: Callable[[Bytes], Floats], start: Floats, trials: int = _TRIALS, grain: float = _GRAIN) -> Bytes:
    """Step the way that random nudges raise the score. Trees have no gradient to follow."""
    random, picture = np.random.default_rng(0), start.astype(np.float32)
    for _ in range(_ROUNDS):
        nudges = _blurred(random.standard_normal((trials, *start.shape), np.float32), grain)
        nudges *= _NUDGE / nudges.std()
        up, down = np.split(score(_as_bytes(np.concatenate([picture + nudges, picture - nudges]))), 2)
        way = np.tensordot((up - down).astype(np.float32), nudges, 1)
        picture += _STRIDE * way / (way.std() + 1e-9)
        picture += 0.1 * (_blurred(picture, 1.0) - picture)
    return _as_bytes(picture)


def _blurred(pictures: Floats, deviation: float) -> Floats:
    def gaussian(length: int) -> Floats:
        weights = np.exp(-0.5 * ((np.arange(length) - np.arange(length)[:, None]) / deviation) ** 2)
        return (weights / weights.sum(axis=1, keepdims=True) + 1e-12).astype(np.float32)  # Denormals are slow.

    return gaussian(pictures.shape[-2]) @ pictures @ gaussian(pictures.shape[-1]).T


def _as_bytes(pictures: Floats) -> Bytes:
    return np.clip(pictures, 0, 255).astype(np.uint8)
