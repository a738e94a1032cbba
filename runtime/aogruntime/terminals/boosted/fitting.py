"""Boosting in stages. Each stage jitters the positives afresh and mines the negatives that still fool the forest."""

import numpy as np

from aogruntime.arrays import Array, Floats, Ints
from aogruntime.features.gradients import BRIGHTNESS, EDGES, SHADING
from aogruntime.terminals import Advance, Samples
from aogruntime.terminals.boosted.boosting import Booster
from aogruntime.terminals.boosted.forest import FRONT, NEVER, UNIT, Forest
from aogruntime.terminals.boosted.growing import Menu

MENU = Menu((*range(EDGES + 1), SHADING, SHADING, SHADING, BRIGHTNESS, BRIGHTNESS), alike=EDGES + 1)
_MOST_WINDOWS = 50_000  # Of each class, in one stage.
_LONGEST_STAGE = 200
_REJECTION_LOSS = 0.06  # Of the positive windows that the whole forest accepts. An object has several windows.


def fit(samples: Samples, advance: Advance, trees: int | None = None) -> tuple[Forest, float]:
    """Without `trees`, their number follows the number of examples."""
    trees = trees or int(np.clip(samples.examples // (10 if samples.is_part else 4), 128, 1400))
    count = int(np.clip(samples.examples * (4 if samples.is_part else 8), 2000, _MOST_WINDOWS))
    features, booster = Forest.features, Booster(MENU, samples.random, samples.workers)
    slack = float(16 / np.sqrt(samples.examples))
    held_back = samples.held_back(features, count // 6)
    negatives = samples.negatives(features, count // 2)
    scores: Floats = np.zeros(len(negatives))
    latest = len(negatives)

    def forest(threshold: float) -> Forest:
        # Where the classes lie far apart, floors need only stop the hard negatives: they leave room for odd positives.
        floors = np.minimum(
            rejection_floors(sums, threshold, slack), np.quantile(hard_sums, 0.5, axis=0).astype(np.int32)
        )
        return Forest(samples.window, booster.forks, booster.leaves, floors)

    ends = _stage_ends(trees)
    for stage, end in enumerate(ends, 1):
        scores = booster.extend(samples.positives(features, count), negatives, scores, end)
        sums = booster.running_sums(held_back)
        hard_sums = booster.running_sums(negatives[np.argsort(-scores, kind="stable")[: count // 25]])
        lowest = min(float(np.quantile(sums[:, -1], 0.01)) / UNIT - slack, float(hard_sums[:, -1].min()) / UNIT)
        # Plenty of windows still score as high as those that were mined last, and a scan for them is quick.
        hard = max(float(np.quantile(scores[-latest:], 0.25)), lowest)
        if end < trees:
            mined = samples.hard_negatives(forest(hard), hard, count // 3, effort=min(1.0, 0.1 + end / 300))
            kept = np.sort(np.argsort(-scores, kind="stable")[:count])
            negatives, latest = np.concatenate([negatives[kept], mined]), max(len(mined), 100)
            scores = np.concatenate([scores[kept], booster.scores(mined)])
        advance((end / trees + stage / len(ends)) / 2)
    threshold = samples.threshold(forest(max(lowest, hard - 2)), lowest)
    return forest(threshold), threshold


def _stage_ends(trees: int) -> list[int]:
    ends = [8, 20, FRONT]
    while ends[-1] < trees:
        ends.append(ends[-1] + min(ends[-1], _LONGEST_STAGE))
    return [end for end in ends if end < 0.9 * trees] + [trees]


def rejection_floors(sums: Ints, threshold: float, slack: float) -> Array:
    """Floors from the running sums (windows, trees) of held-back positives that end above `threshold`.

    The permitted loss is spent mostly at the first checks, where it saves the most work. `slack` lowers every floor,
    for when few examples say little about the rest.
    """
    trees = sums.shape[1]
    first = min(FRONT, trees) - 1
    alive = sums[sums[:, -1] >= min(threshold * UNIT, np.quantile(sums[:, -1], 0.5))]
    floors = np.full(trees, NEVER, np.int32)
    spent = np.log(np.arange(first + 1, trees + 1) / (first + 1)) / np.log((trees + 1) / (first + 1))
    allowed = (len(alive) * _REJECTION_LOSS * (0.4 + 0.6 * spent)).astype(int)
    kept = np.ones(len(alive), bool)
    for tree, losses in enumerate(allowed, first):
        column = alive[:, tree]
        spare = max(losses - int((~kept).sum()), 0)
        floors[tree] = np.partition(column[kept], spare)[spare]
        kept &= column >= floors[tree]
    floors[first:] -= round(slack * UNIT)
    return floors
