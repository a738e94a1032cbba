"""FitAlpha: train a node's detector, and turn its scores into log ratios on held-back images."""

import numpy as np

from aogruntime.arrays import Floats
from aogruntime.inference import probing
from aogruntime.learning.logistic import fit_logistic
from aogruntime.learning.samples import NodeSamples, Sites
from aogruntime.learning.scenes import Scenes
from aogruntime.parameters import Detector
from aogruntime.plan.kinds import KINDS
from aogruntime.plan.training import FitAlpha
from aogruntime.terminals import Advance
from aogruntime.terminals.kinds import trainer
from aogruntime.workers import SERIAL, Workers

_PROBES = 1500
_LEAST_SIDE = 8
_SEPARATION = 12.0  # In log ratio, from the median of background to that of examples.


def window_for(step: FitAlpha, aspect: float) -> tuple[int, int]:
    """One number is the width, and the height follows the examples' shape. Sides are even, to hold whole cells."""
    width = step.size[0] if step.size else KINDS[step.kind].side / aspect**0.5
    height = step.size[1] if step.size and len(step.size) == 2 else width * aspect
    even_width, even_height = (max(2 * int(side / 2 + 0.5), _LEAST_SIDE) for side in (width, height))
    return even_width, even_height


def fit_alpha(
    step: FitAlpha, aspect: float, scenes: Scenes, random: np.random.Generator, workers: Workers, advance: Advance
) -> tuple[Detector, int]:
    """The detector, and the number of examples that it learned from."""
    samples = NodeSamples(step, window_for(step, aspect), scenes, random, workers)
    terminal, threshold = trainer(step.kind)(samples, advance, **step.options)
    raw = Detector(terminal, threshold)
    spread = probing.scan_spread(raw, pixels=2.5)

    def probed(sites: Sites) -> Floats:
        def in_scene(index: int) -> Floats:
            picture = scenes.picture(scenes.all[index])
            return probing.probe(picture, raw, sites.poses[sites.scenes == index], spread, SERIAL)[1]

        return np.concatenate(workers.map(in_scene, np.unique(sites.scenes).tolist()))

    on, off_node = probed(samples.draw(True, _PROBES)), probed(samples.background(_PROBES, held_back=True))
    scores, truth = np.concatenate([on, off_node]), np.arange(len(on) + len(off_node)) < len(on)
    # The classes seldom overlap, so a free fit would be far too sure. Only the offset is fitted.
    slope = _SEPARATION / max(float(np.median(on) - np.median(off_node)), 1e-3 * float(scores.std()), 1e-6)
    balance = np.where(truth, 1 / len(on), 1 / len(off_node))
    offset = fit_logistic(np.ones((len(scores), 1)), truth, balance * len(scores), offset=slope * scores)[0]
    return Detector(terminal, threshold, slope, float(offset)), samples.examples
