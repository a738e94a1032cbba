"""Samples for a detector that learns from every image. Each window is tagged with its image's fold."""

import numpy as np

from aogruntime.arrays import Bytes, Ints
from aogruntime.features.gradients import Gradients
from aogruntime.learning import mining
from aogruntime.learning.samples import NodeSamples, Sites
from aogruntime.terminals import FOLDS, Terminal

_MOST_VIEWS = 3
_MINED_MEGAPIXELS = 8


class Folded:
    def __init__(self, samples: NodeSamples) -> None:
        self.samples, self.examples = samples, samples.examples
        self.random, self.workers = samples.random, samples.workers
        self._megapixels = sum(scene.megapixels for scene in samples.scenes if scene.complete)
        self._folds = np.array([scene.fold for scene in samples.scenes])

    def _tagged(self, sites: Sites, vary: bool = False) -> tuple[Bytes, Ints]:
        return self.samples.windows(Gradients(), sites, vary), self._folds[sites.scenes]

    def positives(self, count: int) -> tuple[Bytes, Ints]:
        return self._tagged(self.samples.draw(False, count), vary=True)

    def negatives(self, count: int) -> tuple[Bytes, Ints]:
        wrong = [self.samples.near_misses(count // 4), self.samples.wrong_sizes(count // 4)]
        windows, folds = self._tagged(Sites.join([self.samples.background(count // 2), *wrong]))
        plain = self.samples.plain(Gradients(), count // 20)
        return np.concatenate([windows, plain]), np.concatenate([folds, np.full(len(plain), FOLDS)])

    def hard_negatives(self, terminal: Terminal, threshold: float, count: int, effort: float) -> tuple[Bytes, Ints]:
        area = effort * _MINED_MEGAPIXELS
        found = [self.samples.mine(terminal, threshold, count, area)]
        # Pictures are seen again from other angles until they have been searched as much as a large set would be.
        for _ in range(min(int(area / self._megapixels), _MOST_VIEWS)):
            found.append(self.samples.mine(terminal, threshold, count // 2, area, mining.scan_closely))
        return self._tagged(Sites.join(found))
