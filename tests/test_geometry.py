import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import multivariate_normal

from aogruntime import poses
from aogruntime.inference.geometry import fit_to_parts
from aogruntime.inference.neighbours import leaders, pairs_within
from aogruntime.parameters import Placement

place = st.floats(-100, 100)
pose = st.builds(poses.make, place, place, st.floats(0.1, 50), st.floats(-3, 3), st.sampled_from([-1, 1]))


def assert_same(a, b):
    np.testing.assert_allclose(poses.relative(a, b), np.broadcast_to(poses.make(0, 0), np.shape(a)), atol=1e-6)


def test_angles_are_clockwise_on_screen():
    assert poses.place(poses.make(10, 20, 4, np.pi / 2), np.array([1.0, 0.0])) == pytest.approx([10, 24])
    assert poses.place(poses.make(10, 20, 4, 0, -1), np.array([1.0, 0.5])) == pytest.approx([6, 22])


@given(pose, pose)
def test_relative_and_invert_undo_compose(frame, inner):
    outer = poses.compose(frame, inner)
    assert_same(poses.relative(frame, outer), inner)
    assert_same(poses.compose(outer, poses.invert(inner)), frame)


def test_a_placement_is_a_gaussian():
    covariance = np.array([[0.04, 0.01, 0, 0], [0.01, 0.02, 0, 0], [0, 0, 0.09, 0], [0, 0, 0, 0.25]])
    gaussian = multivariate_normal(cov=covariance)
    expected = gaussian.logpdf([0.1, -0.2, np.log(1.3), 0.4]) - gaussian.logpdf(np.zeros(4))
    assert Placement(poses.make(0, 0), covariance).penalty(poses.make(0.1, -0.2, 1.3, 0.4)) == pytest.approx(expected)


@given(pose)
def test_a_shift_costs_the_same_from_part_and_from_parent(mean):
    placement, shift = Placement(mean, np.diag([0.04, 0.01, 1, 1])), poses.make(0.1, 0.3)
    parent_shift = poses.compose(poses.compose(mean, shift), poses.invert(mean))
    assert placement.inverse.penalty(parent_shift) == pytest.approx(placement.penalty(shift))


def test_seen_parts_pull_their_parent_and_hidden_ones_do_not():
    layout, truth = poses.make([-0.4, 0.4, 0], [-0.3, -0.3, 0.4]), poses.make(52, 49, 22, 0.2)
    guess, parts = poses.make([50], [50], 20), poses.compose(truth, layout)[None]
    expected = poses.compose(guess[:, None], layout)
    assert fit_to_parts(guess, expected, parts, np.ones((1, 3), bool), False)[0] == pytest.approx(truth, abs=0.1)
    assert_same(fit_to_parts(guess, expected, parts, np.zeros((1, 3), bool), False), guess)


@given(st.integers(0, 1000), st.integers(0, 60))
def test_neighbour_searches_equal_brute_force(seed, count):
    random = np.random.default_rng(seed)
    at = poses.make(*random.uniform(0, 100, (2, count)), random.uniform(5, 60, count))
    near = (np.abs(at[:, None, :2] - at[:, :2]) <= at[:, None, 2:3]).all(axis=2)
    assert sorted(zip(*pairs_within(at[:, :2], at[:, 2], at[:, :2]), strict=True)) == list(
        map(tuple, np.argwhere(near))
    )

    boxes, ranking, expected = poses.boxes(at, 1.3), random.permutation(count), np.full(count, -1)
    for row in ranking:
        if expected[row] < 0:
            expected[(expected < 0) & (poses.overlap(boxes[row], boxes) > 0.3)] = row
    assert leaders(at, 1.3, ranking, 0.3).tolist() == expected.tolist()
