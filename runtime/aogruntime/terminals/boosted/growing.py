"""Growing one tree on a weighted sample of windows."""

import numpy as np
from attrs import frozen

from aogruntime.arrays import Array, Bytes, Floats, Ints
from aogruntime.kernels import kernel
from aogruntime.terminals.boosted.forest import DEPTH

_CANDIDATES = 900  # Tests tried at each depth. The last half are variations of the best so far.
_BIN_SHIFT = 3
_BINS = 512 >> _BIN_SHIFT
_WEIGHT_UNIT = 2**28  # The sum of the weights, which are added as integers.
_SMOOTHING = _WEIGHT_UNIT / 1000  # Keeps a fork from isolating a handful of windows.


@frozen
class Menu:
    """Which channels a test may compare. The last channel of a window is always blank."""

    choices: tuple[int, ...]
    """Each as often as it should be tried."""
    alike: int
    """So many first channels are in the same units, and may be compared with each other."""


def by_value(positives: Bytes, negatives: Bytes, good: Ints, bad: Ints) -> Bytes:
    """(channels, rows, columns, windows): the chosen windows, laid out so that one test reads two runs of memory."""
    columns = np.empty((positives[0].size, len(good) + len(bad)), np.uint8)
    _transpose(positives.reshape(len(positives), -1), good, columns, 0)
    _transpose(negatives.reshape(len(negatives), -1), bad, columns, len(good))
    return columns.reshape(*positives.shape[1:], -1)


def grow_tree(
    columns: Bytes, positives: int, weights: Floats, depth: int, menu: Menu, random: np.random.Generator
) -> tuple[Array, Bytes]:
    """The forks of a tree that parts the first `positives` windows from the rest, and the leaf that each reaches."""
    forks, reached = np.zeros((2**DEPTH - 1, 3), np.int32), np.zeros(len(weights), np.uint8)
    tests = _random_tests(random, menu, columns.shape[:3], (depth, _CANDIDATES))
    whole_weights = (weights * (_WEIGHT_UNIT / weights.sum())).astype(np.int32)
    _grow(columns.reshape(-1, len(weights)), positives, whole_weights, tests, forks, reached)
    return forks, reached


def _random_tests(random: np.random.Generator, menu: Menu, window: tuple[int, ...], shape: tuple[int, ...]) -> Array:
    """(*shape, 4): a pair of values to compare, and two small moves for varying another pair."""
    (channels, rows, cols), choices = window, np.array(menu.choices)
    channel = choices[random.integers(len(choices), size=shape)]
    row, col = random.integers(rows, size=shape), random.integers(cols, size=shape)
    style, reach = random.random(shape), random.integers(1, max(rows, cols) * 2 // 3 + 2, size=shape)
    other_row = np.clip(row + random.integers(-reach, reach + 1), 0, rows - 1)
    other_col = np.clip(col + random.integers(-reach, reach + 1), 0, cols - 1)
    other_channel = np.where((style > 0.7) & (channel < menu.alike), random.integers(menu.alike, size=shape), channel)
    first = (channel * rows + row) * cols + col
    second = np.where(style < 0.2, (channels - 1) * rows * cols, (other_channel * rows + other_row) * cols + other_col)
    moves = random.integers(-1, 2, size=(2, 2, *shape))
    return np.stack([first, second, *(moves[0] * cols + moves[1])], axis=-1)


@kernel
def _transpose(windows: Bytes, rows: Ints, columns: Bytes, first: int) -> None:
    block = np.empty((64, windows.shape[1]), np.uint8)
    for start in range(0, len(rows), len(block)):
        count = min(len(block), len(rows) - start)
        for i in range(count):
            window = windows[rows[start + i]]
            for value in range(len(window)):
                block[i, value] = window[value]
        for value in range(windows.shape[1]):
            run = columns[value, first + start :]
            for i in range(count):
                run[i] = block[i, value]


@kernel
def _grow(columns: Bytes, positives: int, weights: Array, tests: Array, forks: Array, reached: Bytes) -> None:
    """Depth by depth. One pass over the windows gives a test's histograms for every fork of that depth."""
    cells, base = np.empty(len(weights), np.uint16), np.empty(len(weights), np.uint16)
    for depth in range(len(tests)):
        level = forks[2**depth - 1 : 2 ** (depth + 1) - 1]
        histograms, best_gains = np.empty(len(level) * 2 * _BINS, np.int32), np.zeros(len(level))
        for i in range(len(weights)):
            base[i] = (2 * reached[i] + (i >= positives)) * _BINS
        for k in range(tests.shape[1]):
            first, second = tests[depth, k, 0], tests[depth, k, 1]
            if 2 * k >= tests.shape[1]:
                model = level[k % len(level)]
                if k % 3 == 0:
                    first, second = model[0] + tests[depth, k, 2], model[1] + tests[depth, k, 3]
                else:
                    first, second = model[0], model[0] + second - first if k % 3 == 1 else second
                first, second = first % len(columns), second % len(columns)
            _weigh_differences(columns[first], columns[second], base, weights, cells, histograms)
            for fork in range(len(level)):
                gain, top = _best_cut(histograms[2 * fork * _BINS :], histograms[(2 * fork + 1) * _BINS :])
                if gain > best_gains[fork]:
                    best_gains[fork] = gain
                    level[fork, 0], level[fork, 1], level[fork, 2] = first, second, ((top + 1) << _BIN_SHIFT) - 257
        for i in range(len(weights)):
            test = level[reached[i]]
            reached[i] = 2 * reached[i] + (np.int32(columns[test[0], i]) - np.int32(columns[test[1], i]) > test[2])


@kernel
def _weigh_differences(
    first: Bytes, second: Bytes, base: Array, weights: Array, cells: Array, histograms: Array
) -> None:
    for i in range(len(cells)):
        cells[i] = base[i] + (np.uint16(np.int16(first[i]) - np.int16(second[i]) + 256) >> _BIN_SHIFT)
    histograms[:] = 0
    half = len(cells) // 2
    later_cells, later_weights = cells[half:], weights[half:]
    for i in range(half):  # Two classes at once: successive additions seldom wait for the same bin.
        histograms[cells[i]] += weights[i]
        histograms[later_cells[i]] += later_weights[i]
    if len(cells) % 2:
        histograms[cells[-1]] += weights[-1]


@kernel
def _best_cut(good: Array, bad: Array) -> tuple[float, int]:
    """The least-squares gain of the best threshold, and the last bin below it."""
    lead, total = 0, 0
    for top in range(_BINS):
        lead, total = lead + good[top] - bad[top], total + good[top] + bad[top]
    best_gain, best_top, low_lead, low_total = 0.0, 0, 0, 0
    for top in range(_BINS - 1):
        if good[top] + bad[top]:
            low_lead, low_total = low_lead + good[top] - bad[top], low_total + good[top] + bad[top]
            gain = low_lead**2 / (low_total + _SMOOTHING) + (lead - low_lead) ** 2 / (total - low_total + _SMOOTHING)
            if gain > best_gain:
                best_gain, best_top = gain, top
    return best_gain, best_top
