"""Adding trees to a forest, by Newton steps on the logistic loss, which wrong labels cannot dominate."""

import numpy as np

from aogruntime.arrays import Array, Bytes, Floats, Ints
from aogruntime.terminals.boosted.forest import (
    DEPTH,
    FRONT,
    FRONT_DEPTH,
    LEAF_LIMIT,
    UNIT,
    leaves_reached,
    total_scores,
)
from aogruntime.terminals.boosted.growing import Menu, by_value, grow_tree
from aogruntime.workers import Workers

_DRAWN = 8000  # Windows of each class on which forks are chosen. Leaves are fitted on all.
_SHRINKAGE = 0.5
_RUNS = 2  # Runs of trees that grow side by side. It is fixed, so that the number of threads changes nothing.
_LONGEST_RUN = 8
_CHUNK = 256


class Booster:
    def __init__(self, menu: Menu, random: np.random.Generator, workers: Workers) -> None:
        self.menu, self.random, self.workers = menu, random, workers
        self.forks = np.empty((0, 2**DEPTH - 1, 3), np.int32)
        self.leaves = np.empty((0, 2**DEPTH), np.int16)

    def running_sums(self, windows: Bytes) -> Ints:
        """(windows, trees): the sum after each tree."""

        def run(chunk: Bytes) -> Ints:
            outputs = self.leaves[np.arange(len(self.leaves)), leaves_reached(self.forks, 0, chunk)]
            return outputs.cumsum(axis=1, dtype=np.int32)

        return np.concatenate(self.workers.map(run, _chunks(windows)))

    def scores(self, windows: Bytes) -> Floats:
        sums = self.workers.map(lambda chunk: total_scores(self.forks, self.leaves, chunk), _chunks(windows))
        return np.concatenate([np.empty(0), *sums])

    def extend(self, positives: Bytes, negatives: Bytes, negative_scores: Floats, until: int) -> Floats:
        """Add trees until there are so many. Returns the negatives' new scores."""
        positive_scores = self.scores(positives)
        bias = _balance(positive_scores, negative_scores)
        margins = np.concatenate([positive_scores - bias, bias - negative_scores]).astype(np.float32)
        while len(self.forks) < until:
            forks = self._grow(positives, negatives, margins)[: until - len(self.forks)]
            chunks = [*_chunks(positives), *_chunks(negatives)]
            found = self.workers.map(lambda chunk, new=forks: leaves_reached(new, len(self.forks), chunk).T, chunks)  # type: ignore[misc]
            leaves = [_fit_leaves(margins, _error(margins), len(positives), reached) for reached in np.hstack(found)]
            self.forks, self.leaves = np.vstack([self.forks, forks]), np.vstack([self.leaves, leaves])
        return bias - margins[len(positives) :]

    def _grow(self, positives: Bytes, negatives: Bytes, margins: Floats) -> Array:
        """The forks of the next trees. Late trees change the weights little, so several can share one sample."""
        done, errors = len(self.forks), _error(margins)
        depth, length = (FRONT_DEPTH, 1) if done < FRONT else (DEPTH, min(done // 20, _LONGEST_RUN))
        totals = [np.cumsum(each, dtype=np.float64) for each in np.split(errors, [len(positives)])]
        drawn = min(_DRAWN, len(positives))

        def run(random: np.random.Generator) -> list[Array]:
            good, bad = (np.searchsorted(t, (np.arange(drawn) + random.random(drawn)) / drawn * t[-1]) for t in totals)
            columns, rows = by_value(positives, negatives, good, bad), np.concatenate([good, len(positives) + bad])
            own_margins, trees = margins[rows], []
            for _ in range(length):
                weights = _error(own_margins) / errors[rows]
                forks, reached = grow_tree(columns, drawn, weights, depth, self.menu, random)
                _fit_leaves(own_margins, weights, drawn, reached)
                trees.append(forks)
            return trees

        runs = self.workers.map(run, self.random.spawn(1 if done < FRONT else _RUNS))
        return np.array([forks for together in zip(*runs, strict=True) for forks in together])


def _chunks(windows: Bytes) -> list[Bytes]:
    return [windows[first : first + _CHUNK] for first in range(0, len(windows), _CHUNK)]


def _error(margins: Floats) -> Floats:
    return 1 / (1 + np.exp(np.clip(margins, -30, 30)))


def _balance(positive: Floats, negative: Floats) -> float:
    """The score at which both classes carry the same weight."""
    low, high = float(min(positive.min(), negative.min())) - 5, float(max(positive.max(), negative.max())) + 5
    for _ in range(20):
        middle = (low + high) / 2
        too_high = _error(positive - middle).sum() > _error(middle - negative).sum()
        low, high = (low, middle) if too_high else (middle, high)
    return low


def _fit_leaves(margins: Floats, weights: Floats, positives: int, reached: Bytes) -> Array:
    """One tree's leaves, which are also added to `margins`. The first `positives` windows are the positive ones."""
    good = np.bincount(reached[:positives], weights[:positives], 2**DEPTH)
    bad = np.bincount(reached[positives:], weights[positives:], 2**DEPTH)
    # Half the error stands in for the curvature: a step is never above 2, and outliers cannot inflate it.
    steps = 2 * (good - bad) / (good + bad + 1e-3 * (good.sum() + bad.sum()))
    leaves = np.clip(np.rint(_SHRINKAGE * steps * UNIT), -LEAF_LIMIT, LEAF_LIMIT).astype(np.int16)
    change = (leaves / UNIT).astype(np.float32).take(reached)
    margins[:positives] += change[:positives]
    margins[positives:] -= change[positives:]
    return leaves
