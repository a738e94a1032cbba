import attrs
import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from aogruntime.features.gabor import Gabor
from aogruntime.terminals.active_basis.fitting import shared_sketch, tilt
from aogruntime.terminals.active_basis.template import ActiveBasis
from aogruntime.terminals.boosted import forest as boosted
from aogruntime.terminals.boosted.boosting import Booster
from aogruntime.terminals.boosted.fitting import MENU, rejection_floors
from aogruntime.workers import SERIAL

CHANNELS = np.random.default_rng(0).integers(0, 256, (10, 60, 70), np.uint8)


@pytest.fixture
def forest():
    random, shape = np.random.default_rng(1), (200, 2**boosted.DEPTH - 1)
    forks = np.dstack([*random.integers(0, 10 * 4 * 6, (2, *shape)), random.integers(-90, 90, shape)])
    leaves = random.integers(-300, 300, (200, 2**boosted.DEPTH))
    return boosted.Forest((12, 8), forks.astype(np.int32), leaves.astype(np.int16), np.full(200, -500, np.int32))


def plain_scores(forest):
    """The score of every window, by its top left cell."""
    windows = np.moveaxis(sliding_window_view(CHANNELS, (4, 6), (1, 2)), 0, 2).reshape(57, 65, -1).astype(int)
    row, col, total = *np.indices((57, 65)), 0
    for tree, (forks, leaves) in enumerate(zip(forest.forks, forest.leaves, strict=True)):
        depth, k = boosted.FRONT_DEPTH if tree < boosted.FRONT else boosted.DEPTH, 0 * row
        for _ in range(depth):
            k = 2 * k + 1 + (windows[row, col, forks[k, 0]] - windows[row, col, forks[k, 1]] > forks[k, 2])
        total = total + leaves[k - (2**depth - 1)] / boosted.UNIT
    return total


def test_a_full_scan_scores_every_window_as_the_trees_say(forest):
    starts, scores, _ = forest.scan(CHANNELS, -1000, early_rejection=False)
    assert len(starts) == 57 * 65
    assert scores.tolist() == plain_scores(forest)[np.divmod(starts, 70)].tolist()


def test_early_rejection_drops_windows_but_changes_no_score(forest):
    starts, scores, _ = forest.scan(CHANNELS, 1.0, early_rejection=True)
    assert 0 < len(starts) < (plain_scores(forest) >= 1).sum()
    assert scores.tolist() == plain_scores(forest)[np.divmod(starts, 70)].tolist()


@pytest.mark.parametrize("rows", [3, 4, 59, 60])
def test_a_sparse_scan_scores_every_other_row(forest, rows):
    starts, scores, _ = forest.scan(CHANNELS[:, :rows].copy(), -1000, early_rejection=False, sparse=True)
    assert starts.tolist() == (np.arange(0, rows - 3, 2)[:, None] * 70 + np.arange(65)).ravel().tolist()
    assert scores.tolist() == plain_scores(forest)[np.divmod(starts, 70)].tolist()


@pytest.mark.parametrize("rows", [2, 40])
def test_a_probe_gives_true_scores_and_heeds_the_bonus(forest, rows):
    starts = np.arange(rows)[:, None] * 70 + np.arange(30)
    scores = forest.probe(CHANNELS, starts, 1000.0 * (np.arange(30) == 7))
    kept = np.isfinite(scores)
    assert kept[:, 7].all()
    assert scores[kept].tolist() == plain_scores(forest)[:rows, :30][kept].tolist()


def test_trees_may_not_look_outside_their_window(forest):
    with pytest.raises(ValueError, match="outside its window"):
        attrs.evolve(forest, window=(8, 8))


def test_boosting_finds_a_planted_difference():
    windows = np.random.default_rng(2).integers(0, 256, (3000, 10, 4, 4), np.uint8)
    truth = windows[:, 7, 1, 1].astype(int) - windows[:, 7, 2, 2] > 20
    booster, (positives, negatives) = (
        Booster(MENU, np.random.default_rng(0), SERIAL),
        (windows[:2000][truth[:2000] == k] for k in (1, 0)),
    )
    scores = booster.extend(positives, negatives, np.zeros(len(negatives)), 50)
    np.testing.assert_allclose(scores, booster.scores(negatives), atol=1e-3)
    assert ((booster.scores(windows[2000:]) > 0) == truth[2000:]).mean() > 0.97


def test_rejection_keeps_nearly_all_positives_and_few_negatives():
    random = np.random.default_rng(3)
    fitted_on, positives, negatives = (
        random.normal(drift, 60, (3000, 300)).cumsum(axis=1).astype(int) for drift in (10, 10, -10)
    )
    floors = rejection_floors(fitted_on, threshold=0.0, slack=0.0)
    assert 0.88 < (positives >= floors).all(axis=1).mean() < 0.99
    assert (negatives >= floors)[:, :120].all(axis=1).mean() < 0.1


def test_active_basis_scores_by_equation_32():
    elements, lambdas, log_z = (
        np.array([[0, 1, 2], [5, 9, 0], [7, 3, 11]]),
        np.array([0.5, 1, 2]),
        np.array([0.1, 2, 4]),
    )
    template = ActiveBasis((12, 10), 10, elements, lambdas, log_z)
    h = CHANNELS * (6 / 255)
    expected = sum(
        lam * h[o, y : y + 51, x : x + 59] - z for (o, y, x), lam, z in zip(elements, lambdas, log_z, strict=True)
    )
    starts, scores, _ = template.scan(CHANNELS, 5.0, early_rejection=True)
    assert len(starts) == (expected >= 5).sum() > 0
    np.testing.assert_allclose(scores, expected[np.divmod(starts, 70)], atol=1e-4)
    np.testing.assert_allclose(template.probe(CHANNELS, starts[None], np.zeros(len(starts)))[0], scores, atol=1e-4)


def test_lambda_matches_the_mean_and_z_normalises():
    # The background has h = 0 nine times in ten and else h = 6, so a mean of 3 needs exp(6 lambda) = 9.
    lambdas, log_z = tilt(np.array([9, 1]), np.array([3.0, 0.1]))
    assert lambdas == pytest.approx([np.log(9) / 6, 0], abs=1e-3)
    assert log_z == pytest.approx([np.log(1.8), 0], abs=1e-3)


def test_the_shared_sketch_follows_shifted_strokes_and_takes_each_once():
    responses = np.zeros((5, 8, 30, 30), np.uint8)
    for example, shift in enumerate(range(-2, 3)):
        responses[example, 0, 8, 10 + shift] = 255  # An upright stroke wanders sideways, and a level one up and down.
        responses[example, 0, 9, 10 + shift] = 250
        responses[example, 4, 20 + shift, 22] = 170
    elements, means = shared_sketch(Gabor(8, 11), responses, 5, lambda _: None)
    assert elements.tolist() == [[0, 8, 10], [4, 20, 22]]
    assert means == pytest.approx([6, 4])
