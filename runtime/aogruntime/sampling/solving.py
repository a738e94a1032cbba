"""Moving points until limits on them hold: Gauss-Newton from several starts at once.

Each misfit counts by how far the points must move to mend it, so lengths, angles and shares need no exchange rate.
"""

from collections.abc import Callable, Iterator

import numpy as np
from attrs import frozen

from aogruntime.arrays import Floats

_PROBE = 0.05  # Pixels, as are the next three.
_FARTHEST_STEP = 30.0
_MARGIN = 1.5
_STUBBORN = 4.0  # A wish that stays further off than this gives way.
_SHAPING, _WISHING, _ENFORCING = 18, 10, 14  # Rounds.
_FINALISTS = 2
_SHAPE_WEIGHT, _WISH_WEIGHT = 0.6, 0.3  # A limit has 1.
_DAMPING = 0.02
_LIMIT, _SHAPE, _WISH = range(3)


@frozen(eq=False)
class Misfits:
    """Each is (layouts, some)."""

    limits: Floats
    """They hold where they are negative."""
    shape: Floats
    """These and the wishes are met at 0."""
    wishes: Floats


Judge = Callable[[Floats, bool], Misfits]
"""Takes (layouts, coordinates), and whether the wishes are wanted."""


def settle(misfits: Judge, layouts: Floats) -> Iterator[Floats]:
    """From these starts, the layouts that come to meet every limit, as far as a linear guess tells."""
    shapeless = not misfits(layouts[:1], False).shape.size  # Otherwise the shape comes first, and wishes refine it.
    for _ in range(_SHAPING):
        guess = _Linear(misfits, layouts, wishful=shapeless)
        layouts = guess.improved(_MARGIN, _SHAPE_WEIGHT, np.inf)
    best = np.argsort(guess.regrets)[:_FINALISTS]
    layouts = layouts[best[guess.regrets[best] <= 2 * guess.regrets[best[0]] + 100]]  # The others got stuck.
    for _ in range(_WISHING):
        layouts = _Linear(misfits, layouts, wishful=True).improved(_MARGIN, _SHAPE_WEIGHT, _STUBBORN)
    for margin in np.linspace(_MARGIN, 0.02, _ENFORCING):  # Narrow limits leave no room for one.
        guess = _Linear(misfits, layouts, wishful=False)
        yield from layouts[guess.worst <= -margin / 2]
        layouts = guess.improved(margin, 0, np.inf)


class _Linear:
    """The misfits near some layouts, by finite differences."""

    def __init__(self, misfits: Judge, layouts: Floats, wishful: bool) -> None:
        coordinates = layouts.shape[1]
        probes = np.vstack([np.zeros(coordinates), _PROBE * np.eye(coordinates)])
        found = misfits((layouts[:, None] + probes).reshape(-1, coordinates), wishful)
        groups = found.limits, found.shape, found.wishes
        values = np.hstack(groups).reshape(len(layouts), len(probes), -1)
        slopes = np.nan_to_num((values[:, 1:] - values[:, :1]) / _PROBE, posinf=0, neginf=0)
        steepness = np.linalg.norm(slopes, axis=1) + 1e-9
        self.layouts, self.ways = layouts, slopes / steepness[:, None]
        self.groups = np.repeat([_LIMIT, _SHAPE, _WISH], [group.shape[1] for group in groups])
        # A limit that is undefined may be about an absent part. The exact check will tell.
        self.far = np.nan_to_num(values[:, 0] / steepness, nan=-_FARTHEST_STEP).clip(-_FARTHEST_STEP, _FARTHEST_STEP)
        self.worst = self.far[:, self.groups == _LIMIT].max(axis=1)
        misses = self.far.clip(0), np.nan_to_num(values[:, 0]).clip(-1e3, 1e3), _WISH_WEIGHT * self.far
        self.regrets = (np.choose(self.groups, misses) ** 2).sum(axis=1)

    def improved(self, margin: float, shape_weight: float, stubborn: float) -> Floats:
        far = self.far + margin * (self.groups == _LIMIT)
        weights = np.choose(self.groups, (far > 0, shape_weight, _WISH_WEIGHT / np.hypot(1, far / stubborn)))
        system = self.ways * weights[:, None]
        normal = system @ system.transpose(0, 2, 1) + _DAMPING * np.eye(system.shape[1])
        step = np.linalg.solve(normal, system @ (weights * far)[..., None])[..., 0]
        return self.layouts - 0.8 * step / np.maximum(np.abs(step).max(axis=1, keepdims=True) / _FARTHEST_STEP, 1)
