"""Training a node's network on a stream of its examples and of the false alarms that it will be asked about."""

import math

import numpy as np
from attrs import frozen

from aogruntime import poses
from aogruntime.arrays import Bytes, Floats
from aogruntime.learning import mining
from aogruntime.learning.samples import NodeSamples, Sites
from aogruntime.learning.variation import hide_pieces
from aogruntime.parameters import as_errors
from aogruntime.terminals import Advance, Terminal
from aogruntime.terminals.network.descent import BATCH, Descent
from aogruntime.terminals.network.network import MOVE_UNITS, Network, view_of

_PATCHES_FOR_AN_EXAMPLE = 200
_MOST_FOR_AN_EXAMPLE = 600  # Even if more are asked for: it would only learn the examples by heart.
_FEWEST_PATCHES, _MOST_PATCHES = 30_000, 2_000_000
_ROUND, _ROUND_PIXELS = 200, 2**26  # Batches that are made at once.
_POSITIVE_SHARE = 0.375
_HIDDEN_SHARE = 0.35
_OFF = np.array([0.09, 0.09, 0.15])  # The deviations of a proposal's x, y and log width.
_LEAST_TILT = np.radians(12)
_MOST_PART_TILT = np.radians(20)  # Its parent has told roughly how it is turned.
_EASIEST, _HARDEST = 0.01, 0.3  # Some false alarms are unlabelled objects, which must not be drawn for ever.
_MOVE_TRUST = 0.3
_LARGEST_POOL = 500_000
_LURES = 40_000


@frozen
class _Pixels:
    cell, margin, work = 1, 0, 0.0

    def __call__(self, image: Bytes) -> Bytes:
        return image[None]


def fit_network(
    samples: NodeSamples, scout: Terminal, lures: Sites, advance: Advance, patches: int | None = None
) -> tuple[Network, Sites]:
    """The network, and the background that fooled it most. `lures` are places where other nodes' false alarms point."""
    patches = patches or int(np.clip(_PATCHES_FOR_AN_EXAMPLE * samples.examples, _FEWEST_PATCHES, _MOST_PATCHES))
    patches = min(patches, max(_MOST_FOR_AN_EXAMPLE * samples.examples, _FEWEST_PATCHES))
    random, descent = samples.random, Descent(samples.window, patches, samples.random, samples.workers)
    pool = _false_alarms(samples, scout, lures, min(patches // (12 if samples.is_part else 4), _LARGEST_POOL))
    hardness = np.full(len(pool), _HARDEST)
    longest = min(_ROUND, _ROUND_PIXELS // (BATCH * math.prod(view_of(samples.window))), descent.steps // 8 + 1)
    while steps := min(longest, descent.steps - descent.done):
        count = int(_POSITIVE_SHARE * steps * BATCH)
        drawn = random.choice(len(pool), steps * BATCH - count, p=hardness / hardness.sum())
        views, wanted, trust = _lessons(samples, count, pool[drawn])
        chances = np.empty(len(views))
        for rows in random.permutation(len(views)).reshape(steps, BATCH):
            chances[rows] = descent.step(views[rows], wanted[rows], trust[rows])
        hardness[drawn] = np.minimum(chances[count:] + _EASIEST, _HARDEST)
        advance(descent.done / descent.steps)
    return descent.network(samples.symmetric), pool[np.argsort(-hardness, kind="stable")[:_LURES]]


def _false_alarms(samples: NodeSamples, scout: Terminal, lures: Sites, count: int) -> Sites:
    area = count / 800
    scans = (mining.scan_whole, area), (mining.scan_whole, area), (mining.scan_closely, area / 2)
    mined = [samples.mine(scout, -np.inf, count // 3, megapixels, scan) for scan, megapixels in scans]
    wrong = samples.near_misses(count // 15), samples.wrong_sizes(count // 30)
    return Sites.join([*mined, *wrong, samples.background(count // 15), lures])


def _lessons(samples: NodeSamples, count: int, negatives: Sites) -> tuple[Bytes, Floats, Floats]:
    """So many examples and then the negatives: their patches, the right answers, and how far each is to be trusted."""
    random, (examples, aligned) = samples.random, samples.draw_exactly(count)
    # A network looks twice, and the second time it is close.
    reach = np.where(random.random(count + len(negatives)) < 0.5, 1.0, 0.35)
    reach[count:] = 0.35
    x, y, scale = (random.normal(0, _OFF, (len(reach), 3)).clip(-2.5 * _OFF, 2.5 * _OFF) * reach[:, None]).T
    tolerance = np.clip(np.radians(samples.step.tolerance), _LEAST_TILT, _MOST_PART_TILT if samples.is_part else None)
    tilt = random.uniform(-1.1, 1.1, len(reach)) * reach * tolerance
    sites = Sites.join([examples, negatives])
    at = poses.compose(sites.poses, poses.make(x, y, np.exp(scale), tilt))
    wanted, trust = np.zeros((2, len(at), 5))
    wanted[:count, 0], trust[:, 0], trust[:count, 1:] = 1, 1, _MOVE_TRUST
    wanted[:count, 1:] = as_errors(poses.relative(at[:count], examples.poses)) / MOVE_UNITS
    # Where no keypoints gave an example its angle, none gave a part its place.
    trust[:count, slice(1, 5) if samples.is_part else slice(4, 5)] *= np.where(aligned, 3, 0.3)[:, None]
    view = view_of(samples.window)
    views = samples.windows(_Pixels(), Sites(sites.scenes, at * (1, 1, view[0] / samples.window[0], 1, 1)), True, view)
    views = views[:, 0]
    if not samples.is_part:  # A hidden part is to be reported as missing.
        rows = np.flatnonzero(random.random(len(views)) < _HIDDEN_SHARE)
        hide_pieces(views, rows, random.integers(count, len(views), len(rows)), random)
    return views, wanted, trust
