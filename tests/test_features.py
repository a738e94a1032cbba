"""Each kernel against a few lines of plain numpy."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage
from scipy.ndimage import map_coordinates

import toys
from aogruntime import poses
from aogruntime.features import pyramid
from aogruntime.features.gabor import Gabor
from aogruntime.features.gradients import Gradients
from aogruntime.features.patches import Patches
from aogruntime.features.sampling import Picture

IMAGE = toys.robot_scene(1).pixels()


def assert_close(values, expected):
    assert values.shape == expected.shape
    assert np.abs(values.astype(float) - expected).max() <= 1.5


@pytest.mark.parametrize(
    "frame", [(80, 90, 1, 0, 1), (3.3, 190.2, 1.4, 0, -1), (230, 9, 0.6, 0.7, 1), (70, 80, 3, -2, -1)]
)
def test_sampling_is_bilinear_in_the_nearest_finer_octave(frame):
    reduction = 2 if frame[2] >= 2 else 1
    octave = IMAGE.reshape(200 // reduction, reduction, -1, reduction).mean(axis=(1, 3))
    grid = np.stack(np.meshgrid(np.arange(30) - 14.5, np.arange(20) - 9.5), axis=-1)
    x, y = np.moveaxis(poses.place(np.array(frame, float), grid) / reduction - 0.5, -1, 0)
    expected = ndimage.map_coordinates(octave, [y, x], order=1, mode="nearest")
    assert_close(Picture(IMAGE).sample(np.array([frame], float), 30, 20), expected)


def test_gradient_channels():
    pixels = IMAGE.astype(float)
    across, down = pixels[1:-1, 2:] - pixels[1:-1, :-2], pixels[2:, 1:-1] - pixels[:-2, 1:-1]
    length, edge = np.hypot(across, down), np.cos(np.pi / 6)

    def cells(values):
        return values.reshape(len(values) // 2, 2, -1, 2).mean(axis=(1, 3))

    def local(values):
        return sliding_window_view(values, (7, 7)).mean(axis=(2, 3))

    core, contrast, gray = np.s_[3:-3, 3:-3], local(cells(length)) + 3, cells(pixels[1:-1, 1:-1])
    expected = []
    for angle in np.arange(6) * np.pi / 6:
        share = np.maximum(np.abs(np.cos(angle) * across + np.sin(angle) * down) - edge * length, 0) / (1 - edge)
        smooth = ndimage.convolve(cells(share), np.outer([1, 2, 1], [1, 2, 1]) / 16)
        expected.append(160 * np.sqrt(smooth[core] / contrast))
    expected += [128 * np.sqrt(cells(length)[core] / contrast), 128 + 64 * (gray[core] - local(gray)) / contrast]
    assert_close(Gradients()(IMAGE), np.clip([*expected, 16 * np.sqrt(gray[core]), 0 * contrast], 0, 255))


def test_gabor_filters_are_orthonormal_pairs_without_a_mean():
    filters = Gabor(16, 17).filters().reshape(16, 2, -1)
    assert np.abs(filters.sum(axis=2)).max() < 1e-5
    np.testing.assert_allclose(filters @ filters.transpose(0, 2, 1), np.tile(np.eye(2), (16, 1, 1)), atol=1e-5)


def test_gabor_channels():
    bank = Gabor(8, 11)
    energy = np.array([sum(ndimage.correlate(IMAGE * 1.0, f) ** 2 for f in pair) for pair in bank.filters()])
    r = energy / (ndimage.uniform_filter(energy.mean(axis=0), 23) + 25)
    h = 6 * (2 / (1 + np.exp(-2 * r / 6)) - 1)  # The sigmoid of eq. 31, as the paper writes it.
    best = np.zeros_like(h)
    for o, step, turn in np.ndindex(8, 5, 3):
        down, right = np.rint((step - 2) * np.array([np.sin(o * np.pi / 8), np.cos(o * np.pi / 8)])).astype(int)
        best[o] = np.maximum(best[o], np.roll(h[(o + turn - 1) % 8], (-down, -right), (0, 1)))
    assert_close(bank(IMAGE), best[:, bank.margin : -bank.margin, bank.margin : -bank.margin] * 255 / 6)


@pytest.mark.parametrize("features", [Gradients(), Gabor(8, 7)])
@pytest.mark.parametrize(("angle", "mirrored"), [(0, False), (0.5, True)])
def test_a_patch_has_the_channels_of_its_window_in_the_pyramid(features, angle, mirrored):
    picture, window = Picture(IMAGE), (24, 20)
    band = pyramid.bands(picture, pyramid.View(1.0, 5, angle, mirrored), [window])[2]
    channels = band.channels(picture, features)
    frames, _ = pyramid.window_poses([(band, np.array([30, 41]) * channels.shape[2] + [25, 50], window, features.cell)])
    patches = Patches(features, window, reach=2)
    cut = patches.windows(patches.cut(picture, frames * (1, 1, window[0], 1, 1)))
    assert_close(cut[1], channels[:, 41:, 50:][:, : 20 // features.cell, : 24 // features.cell])


@pytest.mark.parametrize("degrees", [30, -90, 135])
def test_a_wide_turned_view_is_blended_but_far_outside_the_picture(degrees):
    gray = np.random.default_rng(0).integers(0, 256, (90, 120), np.uint8)
    frame = poses.make(60.3, 45.2, 1.0, np.radians(degrees))
    down, across = np.mgrid[:150, :160] + 0.5 - np.array([75, 80])[:, None, None]
    x, y = np.moveaxis(poses.place(frame, np.dstack([across, down])) - 0.5, -1, 0)
    view, beyond = Picture(gray).sample(frame[None], 160, 150), np.maximum(abs(x - 59.5) - 59.5, abs(y - 44.5) - 44.5)
    for order, where in ((1, beyond < 22), (0, beyond > 25)):
        expected = map_coordinates(gray.astype(float), (y, x), order=order, mode="nearest")
        assert np.abs(view - expected)[where].max() < 3
