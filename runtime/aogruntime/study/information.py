"""Information contribution (sec. 5.1): how much a test lowers the uncertainty of which samples are positive."""

import math

import numpy as np
from attrs import frozen
from numpy.typing import ArrayLike
from scipy.special import ndtr, xlogy

from aogruntime.arrays import Floats, Ints, Mask
from aogruntime.study.design import NEGATIVES_PER_POSITIVE

RESAMPLES = 200


def impurity(positives: ArrayLike, negatives: ArrayLike) -> Floats:
    """A set's size times its entropy, in bits (eq. 54-55)."""
    size = np.add(positives, negatives)
    return (xlogy(size, size) - xlogy(positives, positives) - xlogy(negatives, negatives)) / math.log(2)


def contribution(hits: ArrayLike, misses: ArrayLike, alarms: ArrayLike, rejections: ArrayLike) -> tuple[Floats, Floats]:
    """Raw, in bits (the second paper's eq. 1), and normalised (eq. 53)."""
    before = impurity(np.add(hits, misses), np.add(alarms, rejections))
    raw = np.maximum(before - impurity(hits, alarms) - impurity(misses, rejections), 0)
    return raw, raw / np.maximum(before, 1e-12)


def at_rates(hit_rate: ArrayLike, alarm_rate: ArrayLike) -> tuple[Floats, Floats]:
    """`contribution` for one positive and its share of the negatives."""
    hits, alarms = np.asarray(hit_rate), NEGATIVES_PER_POSITIVE * np.asarray(alarm_rate)
    return contribution(hits, 1 - hits, alarms, NEGATIVES_PER_POSITIVE - alarms)


def choose_threshold(scores: Floats, true: Mask, examples: int) -> float:
    """The one that gives most information. A score of -inf never passes.

    The positives come from so many distinct `examples`. They are smoothed by Silverman's rule, because the best
    threshold for a handful would lie just under the lowest of them.
    """
    values = np.unique(scores[np.isfinite(scores)])
    on, off = scores[true & np.isfinite(scores)], np.sort(scores[~true])
    if not len(on):
        return math.inf
    candidates = np.append(values[0] - 1, (values[1:] + values[:-1]) / 2)
    spread = min(float(on.std()), float(np.ptp(np.quantile(on, (0.25, 0.75)))) / 1.34)
    hit_rates = ndtr((on - candidates[:, None]) / max(0.9 * spread * examples**-0.2, 1e-9)).sum(axis=1) / true.sum()
    alarm_rates = 1 - np.searchsorted(off, candidates) / len(off)
    return float(candidates[np.where(hit_rates > alarm_rates, at_rates(hit_rates, alarm_rates)[1], 0).argmax()])


@frozen(eq=False)
class Bootstrap:
    """Resamples of whole pictures. Every measurement uses the same ones, so their differences are paired."""

    counts: Ints
    """(resamples, pictures): how often each picture is drawn."""

    @staticmethod
    def of(pictures: int, random: np.random.Generator) -> "Bootstrap":
        return Bootstrap(random.multinomial(pictures, np.full(pictures, 1 / pictures), RESAMPLES))

    def rates(self, passed: Mask, pictures: Ints) -> Floats:
        """In each resample, the share of these samples that passed. One that draws none of them keeps the share."""
        weights = self.counts[:, pictures]
        totals = weights.sum(axis=1)
        return np.where(totals > 0, weights @ passed / np.maximum(totals, 1), passed.mean())


def interval(resampled: ArrayLike) -> tuple[float, float]:
    """The central 95%."""
    low, high = np.quantile(np.asarray(resampled), (0.025, 0.975)).tolist()
    return low, high
