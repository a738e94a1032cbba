"""The study's pieces. Its arithmetic is held to cases worked by hand."""

import numpy as np
import pytest

import aogdsl
import toys
from aogruntime.labels.reading import read_labels
from aogruntime.study import human, isolating
from aogruntime.study.binding import MOST_SUBSETS, subsets
from aogruntime.study.design import Design
from aogruntime.study.findings import findings
from aogruntime.study.gathering import Data, gather
from aogruntime.study.information import Bootstrap, at_rates, choose_threshold, contribution, impurity, interval
from aogruntime.study.material import Split
from aogruntime.study.results import Estimate, Measurement, Patches, Results, Setting
from aogruntime.workers import SERIAL


@pytest.mark.parametrize(
    ("hits", "misses", "alarms", "rejections", "raw", "normalised"),
    [
        (4, 0, 0, 4, 8, 1),  # 8 samples of 1 bit each, and then two pure sets.
        (2, 2, 2, 2, 0, 0),
        (4, 0, 4, 0, 0, 0),  # All pass, so one of the sets is empty.
        (3, 1, 1, 3, 1.509775, 0.188722),  # 8 - 2 * 4 * H(1/4), and H(1/4) = 0.811278.
        (2, 2, 0, 4, 2.490225, 0.311278),  # 8 - 0 - 6 * H(1/3), and H(1/3) = 0.918296.
        (2, 0, 2, 4, 2.490225, 0.383689),  # 8 * H(1/4) - 4 * 1 - 0, over 8 * H(1/4).
        (0, 0, 1, 3, 0, 0),  # Nothing was uncertain.
    ],
)
def test_contribution(hits, misses, alarms, rejections, raw, normalised):
    assert contribution(hits, misses, alarms, rejections) == pytest.approx((raw, normalised), abs=1e-6)


def test_rates_are_weighted_to_ten_negatives_for_a_positive():
    assert impurity(1, 10) == pytest.approx(11 * np.log2(11) - 10 * np.log2(10))
    assert at_rates(0.5, 0.1)[1] == pytest.approx(contribution(5, 5, 10, 90)[1])


def test_thresholds():
    scores, true = np.array([0, 1, 2, 6, 7, 8, -np.inf]), np.arange(7) >= 3
    assert choose_threshold(scores, true, 4) == 4
    assert choose_threshold(np.where(true, -np.inf, scores), true, 4) == np.inf
    assert choose_threshold(np.where(true, 5.0, -np.inf), true, 4) < 5
    # A test that is always wrong is as informative by eq. 53, but it is not a detector.
    assert (np.arange(7) >= choose_threshold(np.arange(7.0), ~true, 3)).all()


def test_the_bootstrap_resamples_whole_pictures():
    passed, bootstrap = np.arange(400) < 200, Bootstrap.of(400, np.random.default_rng(0))
    assert interval(bootstrap.rates(passed, np.arange(400))) == pytest.approx((0.451, 0.549), abs=0.012)
    assert interval(bootstrap.rates(passed, np.arange(400) // 16)) == pytest.approx((0.31, 0.69), abs=0.05)


def test_masks_leave_nothing_of_what_they_hide():
    tiles = np.arange(32, dtype=np.uint8).reshape(1, 4, 8)
    left = np.array([[[-0.5, -0.25, 0.25, 0.5]]])
    kept, hidden = (isolating.mask(tiles, left, keep)[0] for keep in (True, False))
    assert (kept[:, :2] == tiles[0, :, :2]).all() and (kept[:, 2:] == 12).all()
    assert (hidden[:, 2:] == tiles[0, :, 2:]).all() and (hidden[:, :2] == 16).all()


def test_subsets_are_pairs_and_triples_up_to_a_limit():
    assert (subsets(1), subsets(3)) == ([(0,)], [(0, 1), (0, 2), (1, 2), (0, 1, 2)])
    assert [len(subsets(slots)) for slots in (4, 5, 6, 500)] == [10, 20, 15, MOST_SUBSETS]


def results(*measured):
    def measurement(setting, resampled):
        estimate = Estimate.of(float(np.mean(resampled)), np.array(resampled))
        return Measurement(setting, 0, 1, 1, 1, 1, 0, estimate, Patches("", 8, 8, 8, 8, 0.2))

    measurements = tuple(measurement(*each) for each in measured)
    return Results("g", 0, Design(), (), {"Whole": ("Part",)}, ("Whole",), measurements)


@pytest.mark.parametrize(("part", "verdict"), [([0.1, 0.7], "yes"), ([0.3, 0.9], "no"), ([0.7, 0.1], "unclear")])
def test_verdicts_rest_on_paired_differences(part, verdict):
    whole, other = (Setting("alpha", node, "alpha", 8, "boosted") for node in ("Whole", "Part"))
    assert [each.verdict for each in findings(results((whole, [0.2, 0.8]), (other, part)))] == [verdict]


@pytest.mark.parametrize(("beta", "verdict"), [([0.8, 0.9], "yes"), ([0.1, 0.2], "no"), ([0.4, 0.9], "unclear")])
def test_dependence_on_scale_needs_two_clear_leaders(beta, verdict):
    cells = {("alpha", 10): [0.5, 0.6], ("beta", 10): [0, 0], ("alpha", 60): [0.5, 0.6], ("beta", 60): beta}
    found = findings(results(*((Setting("conditions", "Whole", *cell), each) for cell, each in cells.items())))
    assert [each.verdict for each in found if "depend" in each.question] == [verdict]


def test_people_are_taken_to_reject_what_they_were_not_shown():
    study = results((Setting("alpha", "Whole", "alpha", 8, "boosted"), [0.5]))
    given = [(2, True, 150), (3, False, 150), (4, False, 200), (8, True, 150), (9, False, 150)]
    trials = tuple(human.Trial(0, patch, answer, 100 * patch, shown) for patch, answer, shown in given)
    (measured,) = human.measure(study, [human.Answers("", trials)])
    assert (measured.trials, measured.hit_rate, measured.false_alarm_rate) == (4, 0.5, 0.1)
    assert (measured.normalised, measured.median_response_ms) == (pytest.approx(contribution(5, 5, 10, 90)[1]), 550)


def test_test_examples_follow_the_latent_cases_of_training(tmp_path):
    text = 'find Flag  or Flag { label "flag"  case a: Side  case b: mirror Side }  terminal Side { alpha }'
    train, test = (
        read_labels(toys.write_coco(tmp_path / name, (toys.flag_scene(seed, False) for seed in seeds)))
        for name, seeds in (("a", range(10)), ("b", range(30, 90, 3)))  # Only here do most flags fly left.
    )
    data = Data([train], [], None, [test], [])
    gathered = gather(aogdsl.compile(aogdsl.loads(text)), data, 0, SERIAL, lambda *_: None)
    ways = {(each.annotation.attributes["flies"], each.case) for _, each in gathered.scenes.examples("Flag")}
    assert len(ways) == 2 and not gathered.notes
    assert [len(gathered.splits[split]) for split in Split] == [8, 2, 20] and len(gathered.complete[0].images) == 8
