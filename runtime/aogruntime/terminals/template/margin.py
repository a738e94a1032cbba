"""A linear support vector machine with squared hinge loss, by coordinate descent on its dual (Hsieh et al., 2008)."""

import numpy as np

from aogruntime.arrays import Bytes, Floats, Ints
from aogruntime.kernels import kernel

_PASSES = 30
_SETTLED = 0.05  # Margins are at 1.
_BIAS_LEVER = 0.3  # The bias is the weight of a constant value: this share of a window's usual length.


def widest_margin(
    windows: Bytes, signs: Floats, costs: Floats, duals: Floats, centre: Floats, seed: int
) -> tuple[Floats, float]:
    """Weights and a bias for flat `windows` less `centre`. Rows that cost nothing take no part.

    The search starts from `duals` and leaves its result in them, so a fit to nearly the same rows is quick.
    """
    rows, centre, random = np.flatnonzero(costs), centre.astype(np.float32), np.random.default_rng(seed)
    weights = np.zeros(len(centre), np.float32)
    lengths = _start(windows, rows, duals * signs, centre, weights)
    lever = _BIAS_LEVER**2 * float(lengths[rows].mean())
    bias = lever * float((duals * signs)[rows].sum())
    for turn in range(_PASSES):
        # Most rows are far outside the margin and stay there, so only every third pass visits them.
        order = random.permutation(rows[duals[rows] > 0] if turn % 3 else rows)
        bias, worst = _descend(windows, order, signs, costs, lengths, centre, lever, duals, weights, bias)
        if turn % 3 == 0 and worst < _SETTLED:
            break
    return weights, bias


@kernel
def _start(windows: Bytes, rows: Ints, amounts: Floats, centre: Floats, weights: Floats) -> Floats:
    """Add so much of each row to the weights. Returns the rows' squared lengths."""
    lengths = np.zeros(len(windows))
    for i in rows:
        window, length, amount = windows[i], np.float32(0), np.float32(amounts[i])
        for k in range(len(centre)):
            value = np.float32(window[k]) - centre[k]
            length += value * value
            weights[k] += amount * value
        lengths[i] = length
    return lengths


@kernel
def _descend(
    windows: Bytes,
    order: Ints,
    signs: Floats,
    costs: Floats,
    lengths: Floats,
    centre: Floats,
    lever: float,
    duals: Floats,
    weights: Floats,
    bias: float,
) -> tuple[float, float]:
    """One pass. Returns the bias, and the steepest slope that was met."""
    worst = 0.0
    for i in order:
        window, score, ridge = windows[i], np.float32(0), 0.5 / costs[i]
        for k in range(len(centre)):
            score += weights[k] * (np.float32(window[k]) - centre[k])
        slope = signs[i] * (score + bias) - 1 + duals[i] * ridge
        change = max(-slope / (lengths[i] + lever + ridge), -duals[i])
        if change != 0:
            duals[i] += change
            amount, bias, worst = (
                np.float32(change * signs[i]),
                bias + lever * change * signs[i],
                max(worst, abs(slope)),
            )
            for k in range(len(centre)):
                weights[k] += amount * (np.float32(window[k]) - centre[k])
    return bias, worst
