"""What is learned for geometric nodes."""

import numpy as np
from attrs import Factory, frozen

from aogruntime.arrays import Array, Floats
from aogruntime.kernels import nan_safe_kernel


@frozen(eq=False)
class Curve:
    """A measure's log ratio: straight between the knots, level beyond them, and 0 where the measure is undefined."""

    knots: Array
    values: Array

    def __attrs_post_init__(self) -> None:
        if self.knots.ndim != 1 or self.knots.shape != self.values.shape or not len(self.knots):
            raise ValueError("a curve's arrays do not fit together")

    def __call__(self, measure: Floats) -> Floats:
        return _interpolate(np.ascontiguousarray(measure), self.knots, self.values)


@nan_safe_kernel
def _interpolate(measure: Floats, knots: Floats, values: Floats) -> Floats:
    """A sum of ramps, one for each stretch between knots. Unlike a search for the stretch, it vectorises."""
    out = np.empty(len(measure))
    for i in range(len(measure)):
        out[i] = values[0] if measure[i] == measure[i] else 0.0
    for k in range(len(knots) - 1):
        start, span = knots[k], knots[k + 1] - knots[k]
        slope = (values[k + 1] - values[k]) / span
        for i in range(len(measure)):
            run = measure[i] - start
            out[i] += slope * (span if run > span else run if run > 0 else 0.0)
    return out


@frozen(eq=False)
class Scorer:
    """A node's log ratio is the sum of its parts' weighted scores, its measures' curves and its variant's bias."""

    weights: dict[str, float] = Factory(dict)
    """By slot. Default: 1."""
    curves: dict[str, Curve] = Factory(dict)
    biases: dict[str, float] = Factory(dict)
    """By the subset of parts that is bound, or by an Or-node's case."""
    floor: float | None = None
    """Hardly any example scored below this, so a pruned plan drops what does."""


@frozen
class Mix:
    """A `find` node's log odds are `alpha` and `beta` times those log ratios, plus `prior`."""

    alpha: float = 1.0
    beta: float = 1.0
    prior: float = 0.0


@frozen
class Convention:
    """How a node's labels are drawn."""

    shift: tuple[float, float] = (0.0, 0.0)
    """From where its points are found to where labels put them: tools differ on where a pixel's centre is."""
    box: tuple[float, float] | None = None
    """The width and height of a label that marks a point."""
