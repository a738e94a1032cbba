"""Fitting in rounds of hard negatives. The windows are kept, so a copy without each fold costs little."""

import numpy as np

from aogruntime.arrays import Bytes, Floats, Ints
from aogruntime.terminals import FOLDS, Advance, FoldSamples
from aogruntime.terminals.template.filter import Template, blocks_of
from aogruntime.terminals.template.margin import widest_margin

_COST = 0.02  # Of one window's error, if the channels ran from 0 to 1.
_ROUNDS = 3
_HIDDEN_SHARE = 0.4
_MINED = 1200
_POSITIVES = 1000


def fit(samples: FoldSamples, advance: Advance, rounds: int = _ROUNDS) -> tuple[Template, list[Template]]:
    """The template, and for each fold a copy that has not seen it."""
    count = int(np.clip(4 * samples.examples, _POSITIVES, 6 * _POSITIVES))
    positives, negatives = samples.positives(count), samples.negatives(_MINED)
    _hide_strips(positives[0], negatives[0], samples.random)
    problem = _Problem(positives, negatives, int(samples.random.integers(2**31)))
    template = problem.solve()
    for done in range(rounds):
        problem.add(samples.hard_negatives(template, -1.0, _MINED, effort=(done + 1) / rounds), -1.0)
        template = problem.solve()
        advance((done + 1) / (rounds + 1))
    return template, samples.workers.map(problem.solve, range(FOLDS))


def _hide_strips(windows: Bytes, others: Bytes, random: np.random.Generator) -> None:
    """Put a strip of something else across some windows, so that no one place decides."""
    for window in windows[: int(_HIDDEN_SHARE * len(windows))]:
        other = others[random.integers(len(others))]
        if random.random() < window.shape[1] / sum(window.shape[1:]):
            window, other = window.swapaxes(1, 2), other.swapaxes(1, 2)
        width = round(random.uniform(0.1, 0.25) * window.shape[2])
        first = random.integers(window.shape[2] - width + 1)
        window[..., first : first + width] = other[..., first : first + width]


class _Problem:
    def __init__(self, positives: tuple[Bytes, Ints], negatives: tuple[Bytes, Ints], seed: int) -> None:
        self.centre, self.seed = blocks_of(negatives[0]).mean(axis=0), seed
        self.windows, self.folds = np.empty((0, self.centre.size), np.uint8), np.empty(0, int)
        self.signs: Floats = np.empty(0)
        self.duals: Floats = np.empty(0)
        self.add(positives, 1.0)
        self.add(negatives, -1.0)

    def add(self, tagged: tuple[Bytes, Ints], sign: float) -> None:
        windows, folds = tagged
        self.windows = np.concatenate([self.windows, blocks_of(windows).reshape(len(windows), self.centre.size)])
        self.folds = np.concatenate([self.folds, folds])
        self.signs = np.concatenate([self.signs, np.full(len(folds), sign)])
        self.duals = np.concatenate([self.duals, np.zeros(len(folds))])

    def solve(self, without: int | None = None) -> Template:
        costs = np.full(len(self.signs), _COST / 255**2)
        for members in (self.signs > 0, self.signs < 0):
            kept = members & (self.folds != without)
            if kept.any():  # The rest of a class makes up for the fold, so that the copies' scores are alike.
                costs[members] *= kept[members] * members.sum() / kept.sum()
        duals = self.duals if without is None else self.duals.copy()
        weights, bias = widest_margin(self.windows, self.signs, costs, duals, self.centre.ravel(), self.seed)
        return Template.of(weights.reshape(self.centre.shape).astype(float), self.centre, bias)
