"""Alpha in given places, by a network: look, move to where it points, and look again."""

import functools
import math

import numpy as np

from aogruntime import poses
from aogruntime.arrays import Floats
from aogruntime.features.sampling import Picture
from aogruntime.parameters import Placement
from aogruntime.poses import Poses
from aogruntime.terminals.network.network import Network
from aogruntime.workers import Workers

_GRASP = np.array([0.3, 0.3, 0.45, math.radians(30)])  # Starts lie so far apart in x, y, log width and angle.
_REACH = np.array([1.6, 1.6, 1.6, 1.8])  # Standard deviations. An even spread of angles ends at 1.73.
_MOST_STARTS = np.array([2, 2, 1, 6])  # On each side.
_WORTH_ANOTHER_LOOK = -1.0
_LONGEST_STRIP = 256


def look(
    picture: Picture, network: Network, at: Poses, spread: Placement, workers: Workers, once: bool
) -> tuple[Poses, Floats]:
    """The best pose near each of `at`, and its log ratio."""
    starts = _starts(spread.covariance.diagonal().tobytes())
    if len(starts) == 1:
        found, scores = _look(picture, network, at, workers)
    else:
        found, scores = _look(picture, network, poses.compose(at[:, None], starts).reshape(-1, 5), workers)
        merit = scores.reshape(len(at), len(starts)) + spread.penalty(starts)
        best = np.arange(len(at)) * len(starts) + merit.argmax(axis=1)
        found, scores = found[best], scores[best]
    if once or not len(rows := np.flatnonzero(scores > _WORTH_ANOTHER_LOOK)):
        return found, scores
    mirror = (1, 1, 1, 1, -1 if network.symmetric else 1)  # In a mirror it makes other mistakes.
    closer, again = _look(picture, network, found[rows] * mirror, workers)
    found[rows], scores[rows] = (found[rows] + 2 * closer * mirror) / 3, (scores[rows] + 2 * again) / 3
    return found, scores


def looks_for(spread: Placement) -> int:
    """How many first looks a place takes."""
    return len(_starts(spread.covariance.diagonal().tobytes()))


@functools.lru_cache(maxsize=1024)
def _starts(variances: bytes) -> Poses:
    sides = np.minimum(_REACH * np.sqrt(np.frombuffer(variances)) // _GRASP, _MOST_STARTS)
    x, y, scale, angle = np.meshgrid(*(np.arange(-n, n + 1) * step for n, step in zip(sides, _GRASP, strict=True)))
    return poses.make(x, y, np.exp(scale), angle).reshape(-1, 5)


def _look(picture: Picture, network: Network, at: Poses, workers: Workers) -> tuple[Poses, Floats]:
    strips = workers.map(functools.partial(network.look, picture), workers.shares(at, network.work, _LONGEST_STRIP))
    if len(strips) == 1:
        return strips[0]
    return poses.stack([found for found, _ in strips]), np.concatenate([np.empty(0), *(scores for _, scores in strips)])
