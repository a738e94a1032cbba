import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from scipy.optimize import minimize

from aogruntime.terminals.template.filter import DEPTH, Template, blocks_of
from aogruntime.terminals.template.margin import widest_margin

RANDOM = np.random.default_rng(0)
CHANNELS = RANDOM.integers(0, 256, (10, 41, 57), np.uint8)
WEIGHTS, CENTRE = RANDOM.normal(0, 1e-3, (DEPTH, 3, 5)), RANDOM.uniform(100, 150, (DEPTH, 3, 5))
TEMPLATE = Template.of(WEIGHTS, CENTRE, -0.5)
WINDOWS = np.moveaxis(sliding_window_view(CHANNELS, (6, 10), (1, 2)), 0, 2)
SCORES = ((blocks_of(WINDOWS.reshape(-1, 10, 6, 10)) - CENTRE) * WEIGHTS).sum(axis=(1, 2, 3)).reshape(36, 48) - 0.5


def test_a_full_scan_and_a_probe_give_the_plain_sums():
    starts, scores, _ = TEMPLATE.scan(CHANNELS, -1e9, early_rejection=False)
    assert starts.tolist() == (np.arange(36)[:, None] * 57 + np.arange(48)).ravel().tolist()
    assert scores == pytest.approx(SCORES.ravel(), abs=0.005)
    assert TEMPLATE.probe(CHANNELS, starts[None, ::7], np.zeros(1)).tolist() == [scores[::7].tolist()]


def test_a_quick_scan_keeps_the_crests_among_whole_blocks():
    coarse = SCORES[::2, ::2]
    highest = sliding_window_view(np.pad(coarse, 1, constant_values=-9), (3, 3)).max(axis=(2, 3))
    row, col = np.nonzero((coarse == highest) & (coarse > 0))
    assert len(row) > 5
    assert TEMPLATE.scan(CHANNELS, 0, early_rejection=True)[0].tolist() == (2 * row * 57 + 2 * col).tolist()
    assert TEMPLATE.scan(CHANNELS[:, :5].copy(), -1e9, early_rejection=True)[0].size == 0


def test_the_solver_reaches_the_least_loss_and_leaves_out_rows_that_cost_nothing():
    signs = np.repeat([1.0, -1.0], 100)
    windows = np.clip(RANDOM.normal(128 + 12 * signs[:, None], 40, (200, 12)), 0, 255).astype(np.uint8)
    costs, values = np.where(np.arange(200) % 10, 1e-5, 0), windows - 128.0
    signs[::10] *= -1

    def loss(x):
        return x[:-1] @ x[:-1] / 2 + costs @ np.maximum(1 - signs * (values @ x[:-1] + x[-1]), 0) ** 2

    weights, bias = widest_margin(windows, signs, costs, np.zeros(200), np.full(12, 128.0), seed=0)
    least = minimize(lambda x: 1e5 * loss(x / 100), np.zeros(13)).fun / 1e5
    assert loss(np.append(weights, bias)) == pytest.approx(least, rel=0.01)
