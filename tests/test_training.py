import io
import json

import numpy as np
import pytest
from PIL import Image

import aogdsl
import toys
from aogruntime import archive, poses
from aogruntime.labels.reading import read_labels
from aogruntime.learning import mining
from aogruntime.learning.isolation import isolate
from aogruntime.learning.relations import fit_switch
from aogruntime.learning.samples import NodeSamples
from aogruntime.learning.scenes import Example, gather_scenes
from aogruntime.plan.training import FitAlpha, FitSwitch, Isolate
from aogruntime.workers import SERIAL

SMALL = 'find Head terminal Head { label "head" alpha boosted(size = 16px, trees = 44) }'


def edited(labels, change, name):
    document = json.loads(labels.read_text())
    change(document)
    labels.with_name(name).write_text(json.dumps(document))
    return labels.with_name(name)


def isolated(plan, complete, partial=()):
    sets = ([read_labels(path) for path in paths] for paths in (complete, partial))
    scenes = gather_scenes(*sets, None, np.random.default_rng(0))
    for step in plan.training:
        if isinstance(step, Isolate):
            isolate(step, scenes)
    return scenes


def samples_of(node, plan, scenes):
    step = next(step for step in plan.training if isinstance(step, FitAlpha) and step.node == node)
    return NodeSamples(step, (24, 24), scenes, np.random.default_rng(0), SERIAL)


def test_a_seed_gives_one_model_whatever_the_threads(robot_labels):
    def trained(seed, threads):
        file = io.BytesIO()
        archive.write(file, aogdsl.train(aogdsl.loads(SMALL), robot_labels, seed=seed, threads=threads, progress=False))
        return file.getvalue()

    assert trained(1, threads=1) == trained(1, threads=3) != trained(2, threads=3)


def test_geometry_is_learned_in_the_parents_frame(robot):
    placements = robot.parameters.placements
    assert placements["Head.right_eye"].mean == pytest.approx([0.23, -0.14, 0.45, 0, -1], abs=0.02)
    assert placements["Robot.head"].mean == pytest.approx([0, -0.1 / 2.4, 1 / 2.4, 0, 1], abs=1e-6)
    assert placements["Head.left_eye~right_eye"].mean[0] == pytest.approx(0.46 / 0.45, abs=0.03)


def test_the_record_shows_what_context_adds(robot):
    figures = robot.record.held_back["Head"]
    assert figures["alpha"].objects == 24
    assert figures["alpha+beta+gamma"].recall > 0.9 > figures["alpha"].recall
    assert figures["alpha+beta+gamma"].precision > 0.9
    assert all((weights.weights >= 0).all() for weights in robot.parameters.weights["Head"].values())


def test_alpha_learns_only_from_examples_that_are_large_and_clear(toy_plan, robot_labels):
    def hide_some(document):
        for annotation in document["annotations"][::4]:
            annotation["attributes"]["occluded"] = True

    plan = toy_plan("robot")
    scenes = isolated(plan, [edited(robot_labels, hide_some, "hidden.json")])
    heads = [example for scene, example in scenes.examples("Head") if not scene.held_back]
    wanted = [head for head in heads if head.pose[poses.WIDTH] >= 18 and not head.occluded]
    assert (
        samples_of("Head", plan, scenes).examples
        == len(wanted)
        < len(heads)
        == samples_of("Robot", plan, scenes).examples
    )


def test_only_symmetric_nodes_learn_from_mirrored_examples(toy_plan, robot_labels):
    plan = toy_plan("robot")
    scenes = isolated(plan, [robot_labels])
    assert [samples_of(node, plan, scenes).symmetric for node in ("Head", "Mouth", "Eye")] == [True, True, False]


def test_a_second_set_is_fitted_to_the_first_sets_boxes(toy_plan, robot_labels, tmp_path):
    def draw_differently(document):
        for annotation in document["annotations"]:
            x, y, side, _ = annotation["bbox"]
            annotation["bbox"] = [x + 0.1 * side, y + 0.2 * side, 0.8 * side, 0.8 * side]

    other = toys.write_coco(tmp_path, map(toys.robot_scene, range(200, 230)))
    scenes = isolated(toy_plan("robot"), [robot_labels], [edited(other, draw_differently, "other.json")])
    true_box = json.loads(other.read_text())["annotations"][-2]["bbox"]
    assert poses.boxes(scenes.examples("Head")[-2][1].pose, 1.0) == pytest.approx(true_box, abs=2)


def test_partial_sets_crowds_and_unlabelled_parts_give_no_negatives(toy_plan, robot_labels, tmp_path):
    def blur_the_labels(document):
        del document["annotations"][0]["keypoints"]
        document["annotations"][1]["iscrowd"] = 1

    plan, other = toy_plan("robot"), toys.write_coco(tmp_path, map(toys.robot_scene, range(200, 210)))
    scenes = isolated(plan, [edited(robot_labels, blur_the_labels, "blurred.json")], [other])
    assert samples_of("Head", plan, scenes).background(500).scenes.max() < 60
    first = scenes.all[0]
    for x, y, side, _ in (annotation.box for annotation in first.image.annotations):
        inside_and_out = poses.make([x + side / 2, x - 3 * side], y + side / 2, side / 2)
        assert mining.is_background(first, "Eye", inside_and_out, 1.0).tolist() == [False, True]


def test_stated_probabilities_stay_and_the_rest_is_shared_by_count():
    examples = [Example(poses.make(0, 0), 1.0, case=case) for case in "abbbbb"]
    step = FitSwitch(origin="", node="N", stated={"a": 0.3, "b": None, "c": None})
    assert fit_switch(step, examples) == pytest.approx({"a": 0.3, "b": 0.6, "c": 0.1})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (SMALL.replace('"head"', '"Head"'), r'grammar.aog:1:27: .* "Head". The labels are: "head" \(120\)'),
        (
            'find H and H { label "head" alpha part e: E(keypoints = "eye") } terminal E { gamma }',
            r'keypoint "eye". The keypoints are: "left_brow", "left_eye"',
        ),
    ],
)
def test_labels_that_do_not_fit_the_grammar_are_explained(text, message, robot_labels):
    with pytest.raises(aogdsl.AogError, match=message):
        aogdsl.train(aogdsl.loads(text), robot_labels, progress=False)


def test_training_needs_something_to_hold_back(tmp_path):
    with pytest.raises(aogdsl.AogError, match="too few images"):
        aogdsl.train(aogdsl.loads(SMALL), toys.write_coco(tmp_path, [toys.robot_scene(0)]), progress=False)


def test_a_picture_of_another_size_than_its_labels_is_refused(tmp_path):
    labels = toys.write_coco(tmp_path, map(toys.robot_scene, range(3)))
    Image.new("L", (200, 240)).save(tmp_path / "2.png")
    with pytest.raises(aogdsl.AogError, match=r"2.png a width and height of \(240, 200\)"):
        aogdsl.train(aogdsl.loads(SMALL), labels, progress=False)
