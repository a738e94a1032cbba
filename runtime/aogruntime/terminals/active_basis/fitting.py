"""The shared sketch algorithm: pick the element that all examples support most, explain it away, and repeat."""

import attrs
import numpy as np
from scipy.signal import correlate

from aogruntime.arrays import Bytes, Floats, Ints, Mask
from aogruntime.features.gabor import SATURATION, Gabor
from aogruntime.terminals import Advance, Samples
from aogruntime.terminals.active_basis.template import ActiveBasis, filter_bank

_MOST_EXAMPLES = 400
_MOST_CORRELATION = 0.1  # Squared. Elements that overlap more are not independent, as eq. 30 takes them to be.
_LAMBDAS = np.linspace(0, 4.9, 491)


def fit(
    samples: Samples, advance: Advance, elements: int | None = None, orientations: int = 16
) -> tuple[ActiveBasis, float]:
    """Without `elements`, there are about as many as fit the window."""
    bank = filter_bank(samples.window, orientations)
    unpooled = attrs.evolve(bank, pooled=False)
    count = elements or int(np.clip(3 * samples.window[0] * samples.window[1] // bank.size**2, 8, 80))
    positives = samples.positives(unpooled, min(2 * samples.examples, _MOST_EXAMPLES), vary=False)
    sketch, means = shared_sketch(bank, positives, count, lambda done: advance(0.6 * done))
    histogram = np.bincount(samples.negatives(unpooled, _MOST_EXAMPLES).ravel(), minlength=256)
    template = ActiveBasis(samples.window, orientations, sketch, *tilt(histogram, means))
    held_back = samples.held_back(bank, _MOST_EXAMPLES)
    scores = [template.probe(window, np.zeros((1, 1), int), np.zeros(1)) for window in held_back]
    return template, samples.threshold(template, float(np.quantile(scores, 0.02)))


def shared_sketch(bank: Gabor, responses: Bytes, count: int, advance: Advance) -> tuple[Ints, Floats]:
    """Elements (orientation, row, column) for unpooled (examples, orientations, rows, columns), and their mean h(r)."""
    examples, _, rows, cols = responses.shape
    border, moves, overlaps = bank.size + bank.shift, bank.moves(), _overlaps(bank)
    # Examples lie side by side, so that one call pools them all.
    left = np.pad(responses.transpose(1, 2, 0, 3), ((0, 0), (border, border), (0, 0), (border, border)))
    near = slice(bank.size, -bank.size)
    elements: list[tuple[np.intp, ...]] = []
    means = []
    for _ in range(count):
        core = left[:, near, :, near]
        pooled = bank.pool(np.pad(core.reshape(*core.shape[:2], -1), ((0, 0), (0, 0), (0, 2 * bank.shift))))
        support = pooled.reshape(-1, rows, examples, core.shape[3])[..., :cols].sum(axis=2, dtype=np.int32)
        orientation, row, col = np.unravel_index(support.argmax(), support.shape)
        if elements and not support.any():
            break
        elements.append((orientation, row, col))
        means.append(support.max() / examples * SATURATION / 255)
        options = moves[orientation] + (0, row + border, col + border)
        taken = options[left[options[:, 0], options[:, 1], :, options[:, 2]].argmax(axis=0)]
        for example, (turned, y, x) in enumerate(taken):
            around = left[:, y - bank.size + 1 : y + bank.size, example, x - bank.size + 1 : x + bank.size]
            around[overlaps[turned]] = 0
        advance(len(elements) / count)
    return np.array(elements), np.array(means)


def _overlaps(bank: Gabor) -> Mask:
    """[a, b, y, x]: whether element a inhibits element b at the offset (y, x) - (size - 1)."""
    filters = bank.filters()
    squared = [[sum(correlate(f, g) ** 2 for f in first for g in second) for second in filters] for first in filters]
    return np.array(squared) > _MOST_CORRELATION


def tilt(histogram: Ints, means: Floats) -> tuple[Floats, Floats]:
    """For each mean h(r), the lambda under which the background gives that mean, and its log Z (eq. 31)."""
    levels = np.linspace(0, SATURATION, len(histogram))
    tilted = histogram / histogram.sum() * np.exp(np.outer(_LAMBDAS, levels))
    z = tilted.sum(axis=1)
    lambdas = np.interp(means, tilted @ levels / z, _LAMBDAS)
    return lambdas, np.interp(lambdas, _LAMBDAS, np.log(z))
