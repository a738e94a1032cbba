"""Toy grammars, trained and run on pictures that they have not seen."""

from concurrent.futures import ThreadPoolExecutor

import attrs
import numpy as np
import pytest

import aogdsl
import toys
from aogdsl import compiler
from toys import Canvas


@pytest.fixture(scope="module")
def robot(robot, toy_plan):
    """Unscheduled, so that every process proposes at every size."""
    return attrs.evolve(robot, plan=toy_plan("robot"))


def centre(found):
    x, y, width, height = found.box
    return x + width / 2, y + height / 2


def states(found):
    return {slot: part.state for slot, part in found.parts.items()}


def crowd():
    canvas = Canvas(500, (420, 300), clutter=60).robot(90, 90, 80).robot(260, 80, 44, angle=10, hide=["mouth"])
    return canvas.robot(350, 220, 12).robot(200, 220, 30, body=False).pixels()


def test_a_clear_object_is_found_with_its_parts_and_context(robot):
    (head,) = robot.parse(Canvas(100).robot(120, 90, 76, angle=12).pixels())
    assert centre(head) == pytest.approx((120, 90), abs=3)
    assert head.box[2] == pytest.approx(76, rel=0.1)
    assert head.angle == pytest.approx(12, abs=6)
    assert head.found_by == ("alpha", "beta", "gamma")
    assert min(head.evidence.alpha, head.evidence.beta, head.evidence.gamma) > 0
    assert set(states(head).values()) == {"seen"}
    assert [part.mirrored for part in head.parts.values()] == [False, True, False]
    assert head.keypoints["right_eye"] == pytest.approx((139.3, 83.2), abs=3)
    assert (head.context.node, head.context.state) == ("Robot", "seen")


def test_a_hidden_part_is_missing_and_says_where(robot):
    (head,) = robot.parse(Canvas(101).robot(120, 90, 60, hide=["left_eye"]).pixels())
    assert states(head) == {"left_eye": "missing", "right_eye": "seen", "mouth": "seen"}
    assert centre(head.parts["left_eye"]) == pytest.approx((106, 82), abs=4)


def test_parts_alone_find_an_object(robot):
    canvas = Canvas(102, clutter=0).robot(120, 100, 90, body=False, head=False, hide=["mouth"])
    (head,) = robot.parse(canvas.pixels(), only="beta")
    assert (head.found_by, head.evidence.alpha, head.evidence.gamma) == (("beta",), 0, 0)
    assert centre(head) == pytest.approx((120, 100), abs=5)


def test_one_part_is_not_enough(robot):
    canvas = Canvas(102, clutter=0).robot(120, 100, 90, body=False, head=False, hide=["mouth", "left_eye"])
    assert robot.parse(canvas.pixels(), threshold=0, only="beta") == []


def test_context_alone_finds_a_tiny_object(robot):
    image = Canvas(103).robot(120, 100, 11).pixels()
    (head,) = robot.parse(image)
    assert (head.found_by, head.state, set(states(head).values())) == (("gamma",), "predicted", {"predicted"})
    assert (head.evidence.alpha, head.evidence.beta) == (0, 0)
    assert robot.parse(image, only="alpha,beta") == []


def test_a_part_outside_the_picture_is_unknown_and_not_absent(robot):
    head = robot.parse(Canvas(104).robot(120, 185, 80).pixels(), threshold=0)[0]
    assert states(head) == {"left_eye": "seen", "right_eye": "seen", "mouth": "predicted"}


def test_evidence_adds_up_and_a_higher_threshold_gives_a_subset(robot):
    everything = robot.parse(crowd(), threshold=0)
    assert len(robot.parse(crowd())) == 4
    for found in everything:
        assert sum(attrs.astuple(found.evidence)) == pytest.approx(found.score)
        assert found.probability == pytest.approx(1 / (1 + np.exp(-found.score)))
    for threshold in (0.01, 0.5, (everything[1].probability + everything[2].probability) / 2):
        assert robot.parse(crowd(), threshold) == [found for found in everything if found.probability >= threshold]


def test_min_size_drops_small_objects_and_enlarges_for_smaller(robot):
    assert sorted(round(found.box[2] / 40) for found in robot.parse(crowd(), min_size=40)) == [1, 2]
    image = Canvas(105).robot(120, 100, 15, body=False).pixels()
    assert robot.parse(image, only="alpha") == []
    assert centre(robot.parse(image, 0, only="alpha", min_size=14)[0]) == pytest.approx((120, 100), abs=2)


def test_threads_change_no_result(robot):
    expected = robot.parse(crowd(), threshold=0)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda n: robot.parse(crowd(), threshold=0, threads=n), (1, 2, 3, 4))) == [expected] * 4


def test_exact_passes_give_the_naive_plans_results(robot, toy_plan):
    naive = toy_plan("robot", naive=True)
    expected = attrs.evolve(robot, plan=naive).parse(crowd(), threshold=0)
    assert attrs.evolve(robot, plan=compiler.run_passes(naive, compiler.EXACT)).parse(crowd(), threshold=0) == expected


def test_approximate_passes_keep_the_naive_plans_objects(robot, toy_plan):
    naive = attrs.evolve(robot, plan=toy_plan("robot", naive=True))
    found, expected = (sorted(map(centre, model.parse(crowd()))) for model in (robot, naive))
    np.testing.assert_allclose(found, expected, atol=3)


@pytest.mark.parametrize("shape", [(1, 1), (3, 500), (500, 3), (19, 19), (200, 200)])
def test_blank_and_tiny_pictures_hold_nothing(robot, shape):
    assert robot.parse(np.full(shape, 128, np.uint8)) == []


@pytest.mark.parametrize(
    "settings", [{"threshold": 50}, {"only": "delta"}, {"only": []}, {"min_size": 0}, {"threads": 0}]
)
def test_bad_settings_are_refused(robot, settings):
    with pytest.raises(aogdsl.AogError):
        robot.parse(crowd(), **settings)


def test_beta_works_through_nodes_that_have_no_alpha(toy_plan, robot_labels):
    deep = aogdsl.train(toy_plan("deep"), robot_labels, progress=False)
    (whole,) = deep.parse(Canvas(106).robot(120, 90, 60).pixels())
    assert centre(whole) == pytest.approx((120, 90), abs=4)
    assert (whole.found_by, set(states(whole).values())) == (("beta",), {"seen"})
    lens = whole.parts["right_eye"].parts["lens"]
    assert (lens.state, lens.mirrored) == ("seen", True)
    assert centre(lens) == pytest.approx((133.8, 85.2), abs=3)
    (mouthless,) = deep.parse(Canvas(106).robot(120, 90, 60, hide=["mouth"]).pixels())
    assert mouthless.parts["mouth"].state == "missing"


def test_an_or_node_takes_the_right_case(toy_plan, tmp_path):
    labels = toys.write_coco(tmp_path, (toys.flag_scene(seed, turned=False) for seed in range(45)))
    model = aogdsl.train(toy_plan("flags"), labels, progress=False)
    assert model.parameters.switches["Flag"] == pytest.approx({"left": 16 / 47, "right": 31 / 47})
    found = sorted(model.parse(Canvas(107).flag(60, 100, 50, mirrored=True).flag(170, 80, 44).pixels()), key=centre)
    assert [(f.node, f.label, f.case, f.mirrored) for f in found] == [
        ("Flag", "flag", "left", True),
        ("Flag", "flag", "right", False),
    ]


def test_rotation_any_finds_an_object_at_every_angle(toy_plan, tmp_path):
    labels = toys.write_coco(tmp_path, (toys.flag_scene(seed, turned=True) for seed in range(45)))
    model = aogdsl.train(toy_plan("spun"), labels, progress=False)
    for angle in (-150, -80, 10, 65, 130):
        (flag,) = model.parse(Canvas(108).flag(120, 100, 50, angle).pixels())
        assert flag.angle == pytest.approx(angle, abs=25)
        assert centre(flag) == pytest.approx((120, 100), abs=4)
