"""Alpha in given places: cut a patch at each, at the detector's own scale and upright, and search it."""

import functools
import math

import attrs
import numpy as np
from attrs import frozen

from aogruntime import poses
from aogruntime.arrays import Bytes, Floats, Ints, Mask
from aogruntime.features.patches import Patches
from aogruntime.features.pyramid import mostly_inside
from aogruntime.features.sampling import Picture, sampling_work
from aogruntime.inference import looking
from aogruntime.parameters import Detector, Placement
from aogruntime.poses import Poses
from aogruntime.workers import Workers

SMALLEST_VISIBLE = 0.55
"""A node narrower than this share of its detector's window is too small to check."""

VISIBLE_OVERHANG = 0.35
"""Nor can one be checked of which more than this share lies beyond a side of the picture."""

_REACH = 2.5  # Standard deviations.
_MOST_PIXELS = 24
_SCALE_STEP = 2**0.3
_ANGLE_STEP = math.radians(25)
_LONGEST_STRIP = 48
_MOST_SHARED = 2000
_AVERAGED = 5
_FINE_SCALE, _FINE_ANGLE = 1.09, math.radians(9)


@functools.lru_cache(maxsize=1024)
def scan_spread(detector: Detector, pixels: float = 1.2) -> Placement:
    """How far from a proposal its node may really be, in the detector's own `pixels`."""
    off = pixels / detector.terminal.window[0]
    return Placement(poses.make(0, 0), np.diag(np.square([off, off, 0.07, 0.15])))


def is_visible(picture: Picture, detector: Detector, at: Poses, overhang: float = VISIBLE_OVERHANG) -> Mask:
    width, height = detector.terminal.window
    return (at[:, poses.WIDTH] >= SMALLEST_VISIBLE * width) & mostly_inside(picture, at, height / width, overhang)


class SharedPatches:
    """The channels that were last cut from one picture. An Or-node's cases probe the very same places."""

    def __init__(self) -> None:
        self._patches: Patches | None = None
        self._strips: dict[bytes, Bytes] = {}

    def strips(self, patches: Patches) -> dict[bytes, Bytes]:
        """By their frames."""
        if patches != self._patches:
            self._patches, self._strips = patches, {}
        return self._strips


@frozen(eq=False)
class _Search:
    patches: Patches
    views: Poses
    """The scales and angles at which to cut patches."""
    cells: Ints
    """(windows, 2): rows and columns to try in each patch."""
    moves: Poses
    """(views, windows, 5): each try in the frame of the expected pose."""
    penalty: Floats


@functools.lru_cache(maxsize=1024)
def _plan_search(detector: Detector, covariance: bytes) -> _Search:
    spread = Placement(poses.make(0, 0), np.frombuffer(covariance).reshape(4, 4))
    features, window = detector.terminal.features, detector.terminal.window
    cell = features.cell / window[0]
    reach = int(np.clip(_REACH * spread.deviations[:2].max() / cell, 1, _MOST_PIXELS // features.cell))
    cells = np.mgrid[-reach : reach + 1, -reach : reach + 1].reshape(2, -1).T
    shifts = poses.make(cells[:, 1] * cell, cells[:, 0] * cell)
    near = (spread.penalty(shifts) >= -(_REACH**2) / 2) | (np.abs(cells).max(axis=1) <= 1)
    scales = min(int(1.5 * spread.deviations[2] / math.log(_SCALE_STEP)), 3)
    turns = min(int(1.8 * spread.deviations[3] / _ANGLE_STEP), 7)
    views = poses.make(
        0, 0, _SCALE_STEP ** np.arange(-scales, scales + 1)[:, None], np.arange(-turns, turns + 1) * _ANGLE_STEP
    )
    moves = poses.compose(views.reshape(-1, 1, 5), shifts[near])
    return _Search(
        Patches(features, window, reach), views.reshape(-1, 5), cells[near] + reach, moves, spread.penalty(moves)
    )


def probe(
    picture: Picture,
    detector: Detector,
    at: Poses,
    spread: Placement,
    workers: Workers,
    roughly: bool = False,
    shared: SharedPatches | None = None,
) -> tuple[Poses, Floats]:
    """The best pose near each of `at`, and its log ratio.

    Both are means over the few best adjacent windows: a true object scores well in several, and a fluke in one.
    If the pose is wanted only `roughly`, it is not refined.
    """
    if detector.network:
        return looking.look(picture, detector.network, at, spread, workers, once=roughly)
    search = _plan_search(detector, spread.covariance.tobytes())
    found, raw = _best(search, _scores(picture, detector, search, at, workers, shared), detector, at)
    if detector.terminal.smooth and not roughly and len(rows := np.flatnonzero(detector.log_ratio(raw) > 0)):
        found[rows] = _polish(picture, detector, at[rows], found[rows], spread, workers)
    return found, detector.log_ratio(raw)


def work(detector: Detector, spread: Placement) -> float:
    """The nanoseconds that a probe of one place usually takes."""
    if network := detector.network:
        return looking.looks_for(spread) * network.work
    search = _plan_search(detector, spread.covariance.tobytes())
    return len(search.views) * _view_work(detector, search)


def _view_work(detector: Detector, search: _Search) -> float:
    cutting = math.prod(search.patches.size) * (detector.terminal.features.work + sampling_work(turned=True))
    return cutting + detector.terminal.probe_work(len(search.cells))


def _polish(
    picture: Picture, detector: Detector, expected: Poses, at: Poses, spread: Placement, workers: Workers
) -> Poses:
    """Try a little larger and smaller and a little turned, and go to the top of the parabolas through the scores.

    The score stays as it was: so many tries would raise a fluke's more than an object's.
    """
    search = _plan_polish(detector)
    scores = _scores(picture, detector, search, at, workers).reshape(len(at), len(search.views), -1)
    misfit = spread.penalty(poses.relative(expected[:, None], poses.compose(at[:, None], search.views)))
    peaks = detector.slope * scores.max(axis=2) + misfit
    less, more = peaks[:, 1::2] - peaks[:, :1], peaks[:, 2::2] - peaks[:, :1]
    steps = np.clip((more - less) / np.maximum(-2 * (more + less), 1e-6), -1.5, 1.5)
    return poses.compose(at, poses.make(0, 0, _FINE_SCALE ** steps[:, 0], _FINE_ANGLE * steps[:, 1]))


@functools.lru_cache(maxsize=256)
def _plan_polish(detector: Detector) -> _Search:
    near = _plan_search(detector, scan_spread(detector).covariance.tobytes())
    views = poses.make(0, 0, _FINE_SCALE ** np.array([0, -1, 1, 0, 0]), _FINE_ANGLE * np.array([0, 0, 0, -1, 1]))
    moves, penalty = poses.compose(views[:, None], near.moves[0]), np.zeros((len(views), len(near.cells)))
    return attrs.evolve(near, views=views, moves=moves, penalty=penalty)


def _scores(
    picture: Picture,
    detector: Detector,
    search: _Search,
    at: Poses,
    workers: Workers,
    shared: SharedPatches | None = None,
) -> Floats:
    """(places, views * windows)"""
    bonus = search.penalty[len(search.views) // 2] / detector.slope

    kept = shared.strips(search.patches) if shared else {}

    def run(frames: Poses) -> Floats:
        if (channels := kept.get(frames.tobytes())) is None:
            channels = search.patches.features(search.patches.cut(picture, frames))
            if shared and len(at) <= _MOST_SHARED:
                kept[frames.tobytes()] = channels
        starts = np.arange(len(frames))[:, None] * search.patches.pitch + search.cells @ (channels.shape[2], 1)
        return detector.terminal.probe(channels, starts, bonus)

    frames = at if len(search.views) == 1 else poses.compose(at[:, None], search.views).reshape(-1, 5)
    strips = workers.map(run, workers.shares(frames, _view_work(detector, search), _LONGEST_STRIP))
    return np.concatenate([np.empty((0, len(bonus))), *strips]).reshape(len(at), search.penalty.size)


def _best(search: _Search, scores: Floats, detector: Detector, at: Poses) -> tuple[Poses, Floats]:
    merit = detector.slope * scores + search.penalty.ravel()
    best = np.argsort(-merit, axis=1, kind="stable")[:, :_AVERAGED]
    rows = np.arange(len(at))[:, None]
    merit, scores, moves = merit[rows, best], scores[rows, best], search.moves.reshape(-1, 5)[best]
    cell = search.patches.features.cell / search.patches.window[0]
    share = np.exp((merit - merit[:, :1]) / 2) * (np.abs(moves - moves[:, :1])[..., :2].max(axis=2) < 1.6 * cell)
    move = moves[:, 0].copy()
    move[:, :2] = (moves[..., :2] * share[..., None]).sum(axis=1) / share.sum(axis=1, keepdims=True)
    return poses.compose(at, move), scores.mean(axis=1)
