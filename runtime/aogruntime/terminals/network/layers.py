"""Convolutions, forward and backward. Values lie in the order patch, row, column, channel."""

import numpy as np

from aogruntime.arrays import Array, Bytes, Floats, Ints
from aogruntime.kernels import kernel
from aogruntime.lanes import LANES, MOST_LANES, add_scaled, load, store

ROWS, COLUMNS, DEPTH, TALL, WIDE, STRIDE, OUTPUTS, START = range(8)
"""A row of a layout: a layer's input, its filters, and where its weights start. Its biases follow them."""

_CHUNK = 8  # So many patches' values stay in the cache from layer to layer.
_CONTRAST_FLOOR = 4.0  # Gray levels.
_F = np.float32


def layout_for(width: int, height: int) -> Ints:
    """Convolutions until a few cells are left, and then two full layers."""
    layers: list[tuple[int, ...]] = []
    shape, start = (height, width, 1), 0

    def add(tall: int, wide: int, stride: int, outputs: int) -> None:
        nonlocal shape, start
        layers.append((*shape, tall, wide, stride, outputs, start))
        start += (tall * wide * shape[2] + 1) * outputs
        shape = (shape[0] - tall) // stride + 1, (shape[1] - wide) // stride + 1, outputs

    add(4, 4, 2, MOST_LANES)
    add(3, 3, 2, MOST_LANES)
    while min(shape[:2]) > 3:
        add(3, 3, 2 if min(shape[:2]) > 8 else 1, 2 * MOST_LANES)
    add(*shape[:2], 1, (4 if len(layers) > 3 else 2) * MOST_LANES)
    add(1, 1, 1, MOST_LANES)
    return np.array(layers)


def filters_of(layer: Ints, weights: Floats) -> Floats:
    """(inputs + 1, outputs), with the biases last. It is a view of `weights`."""
    inputs = layer[TALL] * layer[WIDE] * layer[DEPTH]
    return weights[layer[START] :][: (inputs + 1) * layer[OUTPUTS]].reshape(inputs + 1, -1)


def weight_count(layout: Ints) -> int:
    return int(layout[-1, START] + (layout[-1, DEPTH] + 1) * layout[-1, OUTPUTS])


def products(layout: Ints) -> int:
    """The multiplications for one patch."""
    cells = np.append(layout[1:, ROWS] * layout[1:, COLUMNS], 1)
    return int(cells @ layout[:, [TALL, WIDE, DEPTH, OUTPUTS]].prod(axis=1))


@kernel
def answers(layout: Ints, weights: Floats, strip: Bytes) -> Floats:
    """(patches, MOST_LANES): the last layer's values for patches that lie side by side."""
    count = strip.shape[1] // layout[0, COLUMNS]
    found = np.empty(count * MOST_LANES, np.float32)
    starts, places = _starts(layout), _places(layout)
    values = np.empty(starts[-1], np.float32)
    for first in range(0, count, _CHUNK):
        chunk = min(_CHUNK, count - first)
        _forward(layout, weights, strip, first, chunk, starts, places, values)
        for k in range(chunk * MOST_LANES):
            found[first * MOST_LANES + k] = values[starts[-2] + k]
    return found.reshape(count, MOST_LANES)


@kernel
def add_gradient(
    layout: Ints, weights: Floats, flipped: Floats, strip: Bytes, wanted: Floats, trust: Floats, gradient: Floats
) -> Floats:
    """Add the gradient of the loss on these patches, and return the probability that each is given.

    The loss is logistic on the first answer and Huber's on the others, each times its `trust`. `flipped` is `weights`
    with each layer's filters transposed.
    """
    starts, places, chances = _starts(layout), _places(layout), np.empty(len(wanted), np.float32)
    values, slopes = np.empty(starts[-1], np.float32), np.empty(starts[-1], np.float32)
    for first in range(0, len(wanted), _CHUNK):
        chunk = min(_CHUNK, len(wanted) - first)
        _forward(layout, weights, strip, first, chunk, starts, places, values)
        _fill(slopes[starts[1] :], _F(0))
        for i in range(chunk):
            at, patch = starts[-2] + i * MOST_LANES, first + i
            chances[patch] = 1 / (1 + np.exp(-min(max(values[at], -30), 30)))
            slopes[at] = trust[patch, 0] * (chances[patch] - wanted[patch, 0])
            for k in range(1, wanted.shape[1]):
                slopes[at + k] = trust[patch, k] * min(max(values[at + k] - wanted[patch, k], -0.5), 0.5)
        for k in range(len(layout) - 1, -1, -1):
            fields, taps = places[2 * k], places[2 * k + 1]
            fields = fields[: len(fields) // _CHUNK * chunk]
            inputs, outputs = values[starts[k] :], slopes[starts[k + 1] :]
            _add_filter_slopes(layout[k], inputs, fields, taps, outputs, gradient[layout[k, START] :])
            if k:
                _pass_back(layout[k], inputs, fields, taps, outputs, flipped[layout[k, START] :], slopes[starts[k] :])
    return chances


@kernel
def _cells(layer: Ints) -> tuple[int, int]:
    return (layer[ROWS] - layer[TALL]) // layer[STRIDE] + 1, (layer[COLUMNS] - layer[WIDE]) // layer[STRIDE] + 1


@kernel
def _starts(layout: Ints) -> Ints:
    """Where a chunk's input to each layer starts, then its answers, then where those end."""
    starts = np.zeros(len(layout) + 2, np.int64)
    for k in range(len(layout)):
        starts[k + 1] = starts[k] + _CHUNK * layout[k, ROWS] * layout[k, COLUMNS] * layout[k, DEPTH]
    starts[-1] = starts[-2] + _CHUNK * MOST_LANES
    return starts


@kernel
def _places(layout: Ints) -> list[Ints]:
    """For each layer, where each output cell's field starts in a chunk, and then where each tap lies in a field."""
    places: list[Ints] = []
    for layer in layout:
        (rows, cols), depth, pitch = _cells(layer), layer[DEPTH], layer[COLUMNS] * layer[DEPTH]
        fields, taps = np.empty(_CHUNK * rows * cols, np.int64), np.empty(layer[TALL] * layer[WIDE] * depth, np.int64)
        for patch in range(_CHUNK):
            for y in range(rows):
                for x in range(cols):
                    top = patch * layer[ROWS] + y * layer[STRIDE]
                    fields[(patch * rows + y) * cols + x] = top * pitch + x * layer[STRIDE] * depth
        for y in range(layer[TALL]):
            for x in range(layer[WIDE] * depth):
                taps[y * layer[WIDE] * depth + x] = y * pitch + x
        places.append(fields)
        places.append(taps)
    return places


@kernel
def _fill(values: Floats, value: np.float32) -> None:
    for k in range(len(values)):
        values[k] = value


@kernel
def _add_product(a: Floats, rows: Ints, taps: Ints, b: Floats, width: int, out: Floats) -> None:
    """out[m, n] += sum(a[rows[m] + taps[k]] * b[k, n] for each k). `b` and `out` are flat, with rows of `width`."""
    last = len(rows) - 1
    for m0 in range(0, len(rows), 6):
        m1, m2, m3, m4, m5 = (
            min(m0 + 1, last),
            min(m0 + 2, last),
            min(m0 + 3, last),
            min(m0 + 4, last),
            min(m0 + 5, last),
        )
        r0, r1, r2, r3, r4, r5 = rows[m0], rows[m1], rows[m2], rows[m3], rows[m4], rows[m5]
        for n in range(0, width, LANES):
            s0, s1, s2 = load(out, m0 * width + n), load(out, m1 * width + n), load(out, m2 * width + n)
            s3, s4, s5 = load(out, m3 * width + n), load(out, m4 * width + n), load(out, m5 * width + n)
            for k in range(len(taps)):
                w, tap = load(b, k * width + n), taps[k]
                s0, s1 = add_scaled(s0, w, a, r0, tap), add_scaled(s1, w, a, r1, tap)
                s2, s3 = add_scaled(s2, w, a, r2, tap), add_scaled(s3, w, a, r3, tap)
                s4, s5 = add_scaled(s4, w, a, r4, tap), add_scaled(s5, w, a, r5, tap)
            store(out, m0 * width + n, s0)
            store(out, m1 * width + n, s1)
            store(out, m2 * width + n, s2)
            store(out, m3 * width + n, s3)
            store(out, m4 * width + n, s4)
            store(out, m5 * width + n, s5)


@kernel
def _normalise(strip: Bytes, left: int, width: int, values: Floats) -> None:
    """By the mean and the contrast of the patch's middle, so that a dark object on a bright ground stays clear."""
    height, total, squares, count = len(strip), 0, 0, 0
    for y in range(height // 6, height - height // 6):
        line = strip[y, left + width // 6 : left + width - width // 6]
        for x in range(len(line)):
            total, squares = total + int(line[x]), squares + int(line[x]) ** 2
        count += len(line)
    mean, gain = _F(total / count), _F(1 / (np.sqrt(squares * count - total * total) / count + _CONTRAST_FLOOR))
    for y in range(height):
        line, out = strip[y, left : left + width], values[y * width :]
        for x in range(len(line)):
            out[x] = min(max((_F(line[x]) - mean) * gain, _F(-3)), _F(3))


@kernel
def _forward(
    layout: Ints,
    weights: Floats,
    strip: Bytes,
    first: int,
    count: int,
    starts: Ints,
    places: list[Ints],
    values: Floats,
) -> None:
    width = layout[0, COLUMNS]
    for i in range(count):
        _normalise(strip, (first + i) * width, width, values[i * len(strip) * width :])
    for k in range(len(layout)):
        fields, taps, outputs = places[2 * k], places[2 * k + 1], layout[k, OUTPUTS]
        fields, filters = fields[: len(fields) // _CHUNK * count], weights[layout[k, START] :]
        out = values[starts[k + 1] : starts[k + 1] + len(fields) * outputs]
        for cell in range(len(fields)):
            for n in range(0, outputs, LANES):
                store(out, cell * outputs + n, load(filters, len(taps) * outputs + n))
        _add_product(values[starts[k] :], fields, taps, filters, outputs, out)
        if k + 1 < len(layout):
            for i in range(len(out)):
                out[i] = max(out[i], _F(0))


@kernel
def _add_filter_slopes(layer: Ints, inputs: Floats, fields: Ints, taps: Ints, slopes: Floats, gradient: Floats) -> None:
    outputs = layer[OUTPUTS]
    _add_product(inputs, taps, fields, slopes, outputs, gradient)
    one, here = np.ones(1, np.float32), 0
    for n in range(0, outputs, LANES):
        total = load(gradient, len(taps) * outputs + n)
        for cell in range(len(fields)):
            total = add_scaled(total, load(slopes, cell * outputs + n), one, here, here)
        store(gradient, len(taps) * outputs + n, total)


@kernel
def _pass_back(
    layer: Ints, inputs: Floats, fields: Ints, taps: Ints, slopes: Floats, flipped: Array, below: Floats
) -> None:
    """The slopes of a layer's inputs, from those of its outputs."""
    outputs, run, one = layer[OUTPUTS], 12, np.ones(1, np.float32)
    shares, rows, each = np.empty(run * len(taps), np.float32), np.arange(run) * outputs, np.arange(outputs)
    for first in range(0, len(fields), run):
        count = min(run, len(fields) - first)
        _fill(shares, _F(0))
        _add_product(slopes[first * outputs :], rows[:count], each, flipped, len(taps), shares)
        for cell in range(count):
            for k in range(0, len(taps), LANES):
                at = fields[first + cell] + taps[k]
                store(below, at, add_scaled(load(below, at), load(shares, cell * len(taps) + k), one, 0, 0))
    for i in range(_CHUNK * layer[ROWS] * layer[COLUMNS] * layer[DEPTH]):
        below[i] = below[i] if inputs[i] > 0 else _F(0)
