"""The network's kernels against plain numpy, and a grammar that is trained with it."""

import attrs
import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

import aogdsl
import toys
from aogruntime.inference import looking
from aogruntime.learning.variation import hide_pieces
from aogruntime.terminals.network import layers
from aogruntime.terminals.network.network import Network, view_of

WINDOW = 18, 22
LAYOUT = layers.layout_for(*view_of(WINDOW))
RANDOM = np.random.default_rng(0)
WEIGHTS = RANDOM.normal(0, 0.07, layers.weight_count(LAYOUT)).astype(np.float32)
PATCHES = RANDOM.integers(0, 256, (11, *view_of(WINDOW)[::-1]), np.uint8)


def plain_answers(weights):
    height, width = PATCHES.shape[1:]
    middle = PATCHES[:, height // 6 : height - height // 6, width // 6 : width - width // 6]
    mean, spread = middle.mean(axis=(1, 2), keepdims=True), middle.std(axis=(1, 2), keepdims=True)
    values = np.clip((PATCHES - mean) / (spread + 4), -3, 3)[..., None]
    for layer in LAYOUT:
        stride, filters = layer[layers.STRIDE], layers.filters_of(layer, weights)
        fields = sliding_window_view(values, (layer[layers.TALL], layer[layers.WIDE]), (1, 2))[:, ::stride, ::stride]
        sums = np.moveaxis(fields, 3, 5).reshape(*fields.shape[:3], -1) @ filters[:-1] + filters[-1]
        values = np.maximum(sums, 0)
    return sums.reshape(len(PATCHES), -1)[:, :5]


def test_answers_are_plain_convolutions_whatever_else_is_in_the_strip():
    network = Network(WINDOW, WEIGHTS, symmetric=False)
    answers = network.answers(np.hstack(list(PATCHES)))
    np.testing.assert_allclose(answers, plain_answers(WEIGHTS), atol=1e-4)
    assert network.answers(PATCHES[9]).tolist() == answers[9:10].tolist()


def test_the_gradient_is_the_slope_of_the_loss():
    wanted, trust = RANDOM.random((2, len(PATCHES), 5), np.float32)

    def loss(weights):
        answers = plain_answers(weights)
        off = np.abs(answers - wanted)
        losses = np.where(off < 0.5, off**2 / 2, (off - 0.25) / 2)
        losses[:, 0] = np.logaddexp(0, answers[:, 0]) - wanted[:, 0] * answers[:, 0]
        return (trust * losses).sum()

    flipped, gradient = WEIGHTS.copy(), np.zeros_like(WEIGHTS)
    for layer in LAYOUT:
        layers.filters_of(layer, flipped)[:-1].reshape(-1)[:] = layers.filters_of(layer, WEIGHTS)[:-1].T.ravel()
    layers.add_gradient(LAYOUT, WEIGHTS, flipped, np.hstack(list(PATCHES)), wanted, trust, gradient)
    for layer in LAYOUT:
        way = np.zeros(len(WEIGHTS))
        own = layers.filters_of(layer, way)
        own[:] = RANDOM.normal(0, 1e-7, own.shape)
        assert gradient @ way == pytest.approx((loss(WEIGHTS + way) - loss(WEIGHTS - way)) / 2, rel=0.01)


@pytest.mark.parametrize(
    "change", [{"window": (24, 30)}, {"weights": WEIGHTS * 1e9}, {"weights": WEIGHTS.astype(float)}]
)
def test_weights_must_fit_the_window(change):
    with pytest.raises(ValueError, match="weight"):
        attrs.evolve(Network(WINDOW, WEIGHTS, False), **change)


def test_hiding_leaves_most_of_the_middle_and_all_of_the_other_patches():
    patches = np.tile(
        np.arange(1, 41, dtype=np.uint8)[:, None] + 41 * np.arange(6, dtype=np.uint8).repeat(5), (201, 1, 1)
    )
    before = patches[0].copy()
    patches[0] = 0
    hide_pieces(patches, np.arange(1, 200), np.zeros(199, int), np.random.default_rng(0))
    hidden = (patches[1:200] != before)[:, 5:-5, 4:-4].mean(axis=(1, 2))
    assert 0.15 < hidden.mean() < 0.4
    assert np.quantile(hidden, 0.9) < 0.65
    assert (patches[200] == before).all()


def test_a_network_finds_the_tilt_from_one_scanned_angle(robot_labels):
    grammar = 'find Head terminal Head { label "head" rotation -35deg..35deg alpha network(size = 16px, trees = 40) }'
    model = aogdsl.train(aogdsl.loads(grammar), robot_labels, progress=False)
    assert [step.angle for step in model.plan.inference if hasattr(step, "angle")] == [0]
    for angle in (-30, 0, 30):
        (head,) = model.parse(toys.Canvas(100).robot(120, 90, 60, angle).pixels())
        assert head.angle == pytest.approx(angle, abs=9)
        assert head.box == pytest.approx((90, 60, 60, 60), abs=7)


def test_a_part_that_may_point_anywhere_is_looked_for_all_round():
    starts = looking._starts(np.array([1e-4, 1e-4, 1e-4, (2 * np.pi) ** 2 / 12]).tobytes())
    assert np.degrees(starts[:, 3]) == pytest.approx(np.arange(-180, 181, 30))
