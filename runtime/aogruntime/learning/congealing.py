"""Choosing among several views of each example, so that the chosen ones look as much alike as they can.

It finds what labels leave out: which way an example faces, how it is tilted, and which case it shows.
"""

from collections.abc import Callable

import numpy as np

from aogruntime.arrays import Floats, Ints
from aogruntime.features.gradients import EDGES, Gradients
from aogruntime.features.patches import Patches
from aogruntime.features.sampling import Picture
from aogruntime.poses import Poses
from aogruntime.terminals.template.filter import BLOCK, blocks_of

_MOST_CONGEALED = 200  # The other examples only take their best view.
_STARTS = 12
_ROUNDS = 12


def looks(picture: Picture, at: Poses, blocks: tuple[int, int]) -> Floats:
    """(poses, channels, rows, columns) of unit length: what sets each view apart from plain texture."""
    patches = Patches(Gradients(), (BLOCK * blocks[0], BLOCK * blocks[1]))
    values = blocks_of(patches.windows(patches.cut(picture, at))).astype(np.float32)
    values[:, :EDGES] -= 0.7 * values[:, :EDGES].mean(axis=1, keepdims=True)
    values[:, EDGES:] -= values[:, EDGES:].mean(axis=(2, 3), keepdims=True)
    values[:, :EDGES] -= values[:, :EDGES].mean(axis=(1, 2, 3), keepdims=True)
    return values / (np.sqrt(np.square(values).sum(axis=(1, 2, 3), keepdims=True)) + 1e-6)


def blocks_for(aspect: float, side: int = 12) -> tuple[int, int]:
    """Columns and rows of a view with that shape, and the area of a square with that side."""
    cols, rows = (max(round(side * aspect**power), 2) for power in (-0.5, 0.5))
    return cols, rows


def congeal(views_of: Callable[[int], Floats], groups: Ints, known: Ints, random: np.random.Generator) -> Ints:
    """The view that each example takes.

    Args:
        views_of: An example's (views, values).
        groups: For each view, the mean to which it is compared.
        known: For each example, the view that it must take, or -1.
    """
    sample = np.argsort((known < 0) + random.random(len(known)))[:_MOST_CONGEALED]
    views = np.stack([views_of(example) for example in sample.tolist()])
    tries = [_settle(views, groups, known[sample], random) for _ in range(_STARTS)]
    _, chosen, means = max(tries, key=lambda each: each[0])
    taken = known.copy()
    taken[sample] = chosen
    for example in np.flatnonzero(taken < 0).tolist():
        taken[example] = np.square(views_of(example) - means[groups]).sum(axis=1).argmin()
    return taken


def _settle(views: Floats, groups: Ints, known: Ints, random: np.random.Generator) -> tuple[float, Ints, Floats]:
    """One start of k-means, in which examples join one at a time and are never compared with themselves."""
    sums, counts = np.zeros((groups.max() + 1, views.shape[2]), np.float32), np.zeros(groups.max() + 1)
    taken = np.full(len(views), -1)
    for _ in range(_ROUNDS):
        before = taken.copy()
        for example in np.argsort((known < 0) + random.random(len(known))).tolist():
            if (view := taken[example]) >= 0:
                sums[groups[view]] -= views[example, view]
                counts[groups[view]] -= 1
            # Hartigan's rule: what each choice would add to the sum of squares. An empty group takes it for nothing.
            apart = np.square(views[example] - (sums / np.maximum(counts, 1)[:, None]).astype(np.float32)[groups])
            costs = apart.sum(axis=1) * (counts / (counts + 1))[groups]
            view = taken[example] = known[example] if known[example] >= 0 else costs.argmin()
            sums[groups[view]] += views[example, view]
            counts[groups[view]] += 1
        if (taken == before).all():
            break
    means = sums / np.maximum(counts, 1)[:, None]
    return -float(np.square(views[np.arange(len(views)), taken] - means[groups[taken]]).sum()), taken, means
