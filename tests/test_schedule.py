"""What the compiler chooses from made-up measurements, and what tuning does to a trained model."""

import attrs
import numpy as np
import pytest

import aogdsl
import toys
from aogdsl.compiler.schedule import schedule
from aogruntime.plan import inference as ops
from aogruntime.plan.schedule import LEVELS, Check, Enough, Ladder, Measured, Measurements, Sighted

EVERY = 2**200 - 1
PARTS = "Eye", "Mouth"


def scheduled(plan, alpha=EVERY, hidden=0, budget=0.01, proposed_at=0.0, checks=None):
    """200 objects that alpha sees at level 8, if at all, and the context at level 13."""
    beta = Enough(2, tuple(Sighted(node, {8: EVERY}) for node in ("Eye", "Eye", "Mouth")))
    proposed = Enough(1, (Sighted("Head", {8: alpha}), beta, Sighted("Robot", {13: alpha})))
    random, probes = np.random.default_rng(0), [step.out for step in plan.inference if isinstance(step, ops.Probe)]
    telling = dict.fromkeys(probes, (1.0, 0.0)) | (checks or {})
    checks = tuple(
        Check(name, 1e4 * work, random.normal(gap, 1, 200).tolist(), random.normal(-gap, 1, 500).tolist(), 0.0)
        for name, (work, gap) in telling.items()
    )
    work = {step.out: [10 * 0.76**k for k in range(25)] for step in plan.inference}
    zeros, scores = ([0.0] * 200, [0.0] * 500), [proposed_at] * 200
    measured = Measured(
        "Head", [70.0] * 200, hidden, proposed, 100.0, (scores, [0.0] * 400 + [9.0] * 100), zeros, [0.0] * 200, checks
    )
    return schedule(
        plan,
        Measurements((measured,), work, dict.fromkeys(("Head", "Robot", *PARTS), Ladder(24, 5))),
        budget / 2,
        budget / 2,
    )


def levels(plan):
    return {step.node: step.levels for step in plan.inference if isinstance(step, ops.Scan)}


def test_parts_that_find_nothing_new_are_only_probed_but_at_the_cheapest_levels(toy_plan):
    chosen = levels(scheduled(toy_plan("robot")))
    assert chosen["Head"] == range(LEVELS)
    assert all(10 < chosen[node][0] < 25 for node in PARTS)


def test_context_is_scanned_where_objects_are_too_small_for_alpha_though_the_labels_have_none(toy_plan):
    assert levels(scheduled(toy_plan("robot")))["Robot"] == range(LEVELS)


@pytest.mark.parametrize(("only_by_parts", "budget", "kept"), [(1, 0.02, False), (1, 0.0, True), (30, 0.02, True)])
def test_the_budget_decides_whether_objects_that_need_parts_are_kept(toy_plan, only_by_parts, budget, kept):
    chosen = levels(scheduled(toy_plan("robot"), EVERY >> only_by_parts, budget=budget))
    assert (8 in chosen["Eye"]) == kept


def test_a_part_that_cannot_be_probed_for_is_always_scanned():
    text = (toys.GRAMMARS / "robot.aog").read_text().replace("trees = 48)          gamma", "trees = 48)")
    assert levels(scheduled(aogdsl.compile(aogdsl.loads(text))))["Eye"] == range(LEVELS)


def test_probes_that_tell_most_for_their_work_come_first_and_prune(toy_plan):
    checks = {"Mouth.probe": (1, 3.0), "Eye.probe": (100, 3.0), "Eye.probe#2": (1, 1.0)}
    plan = scheduled(toy_plan("robot"), checks=checks)
    order = [step.out for step in plan.inference if isinstance(step, ops.Probe | ops.Prune)]
    assert order[:3] == ["Head.probe", "Mouth.probe", "Head.standing#1"]
    assert [name for name in order[3:] if "probe" in name] == ["Eye.probe#2", "Eye.probe", "Robot.probe"]
    _, first, second, third, *_ = plan.schedule.probes
    assert (first.floor, second.rows) == (None, 100)
    assert -3 < second.floor < 0
    assert 0 < third.rows < 30
    assert set(ops.unscheduled(plan.inference)) == set(toy_plan("robot").inference)


def test_proposals_far_weaker_than_any_object_are_never_probed(toy_plan):
    proposals, first, *_ = scheduled(toy_plan("robot"), proposed_at=8.0).schedule.probes
    assert (proposals.floor, proposals.rows, first.rows) == (7.75, 100, 20)


def test_training_ends_with_a_schedule_that_saves_work_and_keeps_the_objects(robot, toy_plan):
    plain, profiles = attrs.evolve(robot, plan=toy_plan("robot")), [aogdsl.Profile(), aogdsl.Profile()]
    for seed in range(300, 306):
        image = toys.robot_scene(seed).pixels()
        found, expected = (m.parse(image, profile=p) for m, p in zip((robot, plain), profiles, strict=True))
        np.testing.assert_allclose(*(sorted(each.box for each in objects) for objects in (found, expected)), atol=3)
    assert profiles[0].work.total() < 0.8 * profiles[1].work.total()
    assert robot.min_size == pytest.approx(plain.min_size)
    assert robot.parse(image, 0, only="beta") == plain.parse(image, 0, only="beta") != []


def test_a_case_that_is_far_behind_has_its_parts_skipped_and_is_never_taken():
    def with_margin(margin):
        steps = (attrs.evolve(s, margin=margin) if getattr(s, "margin", None) else s for s in car.plan.inference)
        model, profile = attrs.evolve(car, plan=attrs.evolve(car.plan, inference=tuple(steps))), aogdsl.Profile()
        return model.parse(image, 0, profile=profile), profile.rows["Windshield.probe"] + profile.rows[
            "Windshield.probe#2"
        ]

    car = aogdsl.load_model("car")
    image = aogdsl.sample(car, 1, objects=3)[0].image
    (found, rows), (_, all_rows) = with_margin(0.0), with_margin(1e6)
    assert 0 < rows < 0.75 * all_rows
    assert found
    assert all(each.evidence.prior > -100 and each.parts["windshield"].state != "predicted" for each in found[:2])


def test_tune_needs_only_boxes_keeps_the_parameters_and_explains_itself(aog, robot, robot_file, tmp_path):
    scenes = [toys.robot_scene(seed) for seed in range(400, 412)]
    for annotation in (each for scene in scenes for each in scene.annotations):
        del annotation["keypoints"]
    status, out, _ = aog(
        "tune", robot_file, toys.write_coco(tmp_path, scenes), "-o", tmp_path / "a.aogm", "--budget", 0
    )
    tuned = aogdsl.load_model(tmp_path / "a.aogm")
    assert (status, out) == (0, f"{tuned.plan.schedule}\n")
    assert (tuned.plan.schedule.lost, tuned.record) == (0, robot.record)
    assert 20 <= tuned.plan.schedule.objects <= 24
    assert tuned.parse(scenes[0].pixels(), 0, only="alpha") == robot.parse(scenes[0].pixels(), 0, only="alpha")
    assert f"# {tuned.plan.schedule.summary}" in aog("compile", tmp_path / "a.aogm")[1]
    assert out in aog("show", tmp_path / "a.aogm", "-o", tmp_path / "a.svg")[1]


@pytest.mark.parametrize(
    ("model", "scenes", "budget", "words"),
    [("junctions", 2, 0, "only geometric"), (None, 2, 0, "at least 10"), (None, 2, 5, "from 0 to 0.2")],
)
def test_tune_says_why_it_cannot(aog, robot_file, tmp_path, model, scenes, budget, words):
    labels = toys.write_coco(tmp_path, map(toys.robot_scene, range(scenes)))
    status, _, error = aog("tune", model or robot_file, labels, "-o", tmp_path / "a.aogm", "--budget", budget)
    assert (status, words in error, (tmp_path / "a.aogm").exists()) == (2, True, False)
