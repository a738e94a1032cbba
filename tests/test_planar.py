"""Measures by hand, and the spatial kernels against brute force."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from skimage.measure import points_in_poly

import toys
from aogruntime.features.sampling import Picture
from aogruntime.features.segments import find_segments
from aogruntime.inference.geometric.measuring import IN_PICTURE, PURE
from aogruntime.plan.measures import ALL_FUNCTIONS
from aogruntime.planar import polygons, segments
from aogruntime.planar.grid import Grid
from aogruntime.planar.sketch import Sketch
from aogruntime.scorers import Curve
from aogruntime.terminals import patch

LEVEL, SLOPING, UPRIGHT = [0, 10 + 0j], [6 + 2j, 14 + 4j], [4 - 3j, 4 + 5j]
DART = [0j, 4 + 0j, 1 + 1j, 4j]


def test_every_function_of_the_table_is_implemented():
    assert PURE.keys() | IN_PICTURE.keys() == ALL_FUNCTIONS.keys()


@pytest.mark.parametrize(
    ("function", "arguments", "expected"),
    [
        ("distance", (1j, 3 + 5j), 5),
        ("distance", (13 + 4j, LEVEL), 5),
        ("distance", (LEVEL, SLOPING), 2),
        ("distance", (LEVEL, UPRIGHT), 0),
        ("gap", (LEVEL, SLOPING), 2.5),
        ("overlap", (LEVEL, SLOPING), 4 / np.hypot(8, 2)),
        ("overlap", (LEVEL, [12 + 1j, 20 + 1j]), 0),
        ("offset", (LEVEL, 3 + 2j), 2),
        ("along", (LEVEL, -3 + 2j), -3),
        ("turn", (UPRIGHT, LEVEL), -90),
        ("angle", (LEVEL, LEVEL[::-1]), 180),
        ("heading", (UPRIGHT,), 90),
        ("crossing", (LEVEL, SLOPING), -2),
        ("crossing", (LEVEL, [1j, 5 + 1j]), np.nan),
        ("ray", (1 + 1j, UPRIGHT, -3.0), [1 + 1j, 1 - 2j]),
        ("size", (DART,), 2),
        ("convexity", (DART,), -np.degrees(np.arccos(0.6))),
        ("convexity", ([0j, 2 + 0j, 2 + 1j, 1j],), 90),
    ],
)
def test_measures(function, arguments, expected):
    np.testing.assert_allclose(PURE[function](*(np.array([each]) for each in arguments))[0], expected, atol=1e-9)


@given(st.integers(0, 1000), st.sampled_from([1, 2]), st.sampled_from([1, 2]))
def test_the_grid_misses_no_near_pair_and_repeats_none(seed, ends, other_ends):
    random = np.random.default_rng(seed)
    indexed, asked = (random.uniform(-40, 240, (40, count, 2)) @ (1, 1j) for count in (ends, other_ends))
    indexed[0], asked[0], radii = np.nan, np.nan, random.uniform(0, 50, 40)
    found = list(zip(*Grid(indexed, 200, 150).all_near(asked, radii), strict=True))
    i, k = np.indices((39, 39)).reshape(2, -1) + 1
    near = segments.distances(asked[i], indexed[k]) <= radii[i]
    assert len(set(found)) == len(found)
    assert set(found) >= set(zip(i[near], k[near], strict=True))


@given(st.integers(0, 1000))
def test_overlaps_of_polygons_that_are_not_convex(seed):
    random = np.random.default_rng(seed)
    a, b = random.uniform(5, 30, (2, 7)) * np.exp(2j * np.pi * np.arange(7) / 7) + random.uniform(-9, 9, (2, 1))
    grid = np.mgrid[-40:40:0.25, -40:40:0.25].reshape(2, -1).T
    in_a, in_b = (points_in_poly(grid, np.column_stack([each.real, each.imag])) for each in (a, b))
    assert polygons.overlaps(a[None], b[None, ::-1])[0] == pytest.approx(
        (in_a & in_b).sum() / (in_a | in_b).sum(), abs=0.01
    )


def test_outlines_compete_but_may_nest():
    boxes = np.array([[0, 0, 100, 100], [10, 0, 100, 100], [20, 20, 30, 30], [60, 0, 100, 100]], float)
    assert polygons.survivors(polygons.from_boxes(boxes), 0.5).tolist() == [True, False, True, True]


def test_support_needs_the_same_place_and_direction():
    sketch = Sketch(np.array([[10 + 20j, 58 + 20j], [10 + 20j, 10 + 68j]]), 120, 100)
    lines = np.array([[58 + 21j, 10 + 21j], [10 + 20j, 106 + 20j], [10 + 26j, 58 + 26j], [30 + 19j, 30 + 21j]])
    assert sketch.support(lines).tolist() == [1, 0.5, 0, 0]
    assert sketch.support(polygons.from_boxes(np.array([[10, 20, 48, 48.0]]))).tolist() == [0.5]


def test_a_curve_interpolates_and_skips_what_is_undefined():
    curve = Curve(np.array([0.0, 1, 4]), np.array([2.0, -1, 5]))
    assert curve(np.array([-3, 0.5, 2, np.inf, np.nan])).tolist() == pytest.approx([2, 0.5, 1, 5, 0])


def assert_finds(image, expected):
    lines, _ = find_segments(Picture(image), 15)
    assert len(lines) == len(expected)
    for line in expected:
        assert min(np.abs(way - line).max(axis=1).min() for way in (lines, lines[:, ::-1])) < 3.5
        assert np.abs(segments.in_frames(np.tile(line, (len(lines), 1)), lines.mean(axis=1)).imag).min() < 0.4


@pytest.mark.parametrize("degrees", [0, 17, 44, 45, 46, 90, 133])
def test_edges_and_bars_are_found_once_at_any_angle(degrees):
    turn = np.exp(1j * np.radians(degrees))
    square = 120 + 100j + 45 * turn * np.array([1 + 1j, 1j - 1, -1 - 1j, 1 - 1j])
    assert_finds(toys.drawing(polygons=[(square, 200)]), np.column_stack([square, np.roll(square, 1)]))
    bar = 120.3 + 100.3j + turn * np.array([-70, 70])
    assert_finds(toys.drawing([bar]), [bar])


def test_short_breaks_are_joined_and_long_ones_are_not():
    pieces = np.array([[20, 80], [87, 150], [190, 230]]) + 100.3j
    assert_finds(toys.drawing(pieces), [np.array([20, 150]) + 100.3j, pieces[2]])


def test_patch_channels():
    gray = toys.robot_scene(1).pixels()
    (channels,) = patch.windows(Picture(gray), polygons.from_boxes(np.array([[60, 70, 12, 12.0]])), 12)
    view = gray[70:82, 60:72].astype(float)
    gain, steps = 1 / (np.abs(view - view.mean()).mean() + 3), np.diff(view, axis=1)[:, 1:]
    across = 80 * np.sqrt(gain * np.abs(steps[:-2] + steps[1:-1] + steps[2:]))
    np.testing.assert_allclose(channels[patch.ACROSS, 1:-1, 1:-1], np.minimum(across, 255), atol=1.1)
    np.testing.assert_allclose(
        channels[patch.SHADING], np.clip(128 + 45 * gain * (view - view.mean()), 0, 255), atol=1.1
    )
