"""Precision and recall down a ranking."""

import numpy as np
from attrs import frozen

from aogruntime.arrays import Floats, Ints, Mask

RECALLS = np.linspace(0, 1, 101)


@frozen(eq=False)
class Ranking:
    """Results with the best score first. Equal scores keep the order in which they were given."""

    scores: Floats
    true: Mask
    pictures: Ints
    """The number of each result's picture."""
    labelled: Ints
    """How many objects each picture has."""

    @staticmethod
    def of(scores: Floats, true: Mask, pictures: Ints, labelled: Ints) -> "Ranking":
        order = np.argsort(-scores, kind="stable")
        return Ranking(scores[order], true[order], pictures[order], labelled)

    @property
    def objects(self) -> int:
        return int(self.labelled.sum())

    def resampled(self, counts: Ints) -> "Ranking":
        """With each picture taken so many times."""
        rows = np.repeat(np.arange(len(self.scores)), counts[self.pictures])
        return Ranking(self.scores[rows], self.true[rows], self.pictures[rows], self.labelled * counts)

    def precisions(self) -> Floats:
        """At each of `RECALLS`, the best precision with at least that recall. COCO's AP is their mean."""
        found = np.cumsum(self.true)
        best_beyond = np.maximum.accumulate((found / np.arange(1, len(found) + 1))[::-1])[::-1]
        return np.append(best_beyond, 0)[np.searchsorted(found / max(self.objects, 1), RECALLS)]

    def average_precision(self) -> float:
        return float(self.precisions().mean())

    def recalls(self, false_alarms: Floats) -> Floats:
        """The most that a threshold finds with no more than so many false alarms. No threshold splits a tie."""
        last_of_tie = np.append(self.scores[1:] != self.scores[:-1], True)[: len(self.scores)]
        found, false = np.cumsum(self.true)[last_of_tie], np.cumsum(~self.true)[last_of_tie]
        return np.append(0, found)[np.searchsorted(false, false_alarms, side="right")] / max(self.objects, 1)
