"""Training from a few pictures, with labels that leave things out."""

import io
import json

import attrs
import numpy as np
import pytest
from PIL import Image

import aogdsl
import toys
from aogruntime import archive, poses
from aogruntime.features.gradients import Gradients
from aogruntime.features.patches import Patches
from aogruntime.labels.reading import read_labels
from aogruntime.learning import detectors, lessons
from aogruntime.learning.boxes import Miss, fit_boxes
from aogruntime.learning.scenes import gather_scenes
from aogruntime.learning.trainer import Trainer
from aogruntime.plan.training import Calibrate, FitAlpha
from aogruntime.record import Record
from aogruntime.workers import SERIAL
from toys import Canvas

FLAG = 'find Flag terminal Flag { label "flag" alpha }'
FACING = """
find Flag
or Flag { label "flag"  case right: Cloth  case left: mirror Cloth }
and Cloth { alpha  beta(min_parts = 1)  part dot: Dot(at = (0.2, 0.3)) }
terminal Dot { label "dot"  alpha  gamma }
"""


def boxes_only(folder, canvases):
    canvases = list(canvases)
    for canvas in canvases:
        canvas.annotations = [{key: each[key] for key in ("category_id", "bbox")} for each in canvas.annotations]
    return toys.write_coco(folder, canvases)


def flag(seed, angle=0, mirrored=False):
    canvas = Canvas(seed, (150, 120), clutter=10)
    return canvas.flag(*canvas.random.uniform((45, 45, 40), (105, 75, 55)), angle, mirrored)


def head(seed, **options):
    canvas = Canvas(seed, (150, 120), clutter=10)
    return canvas.robot(*canvas.random.uniform((45, 45, 50), (105, 75, 65)), body=False, **options)


def trained(text, *labels, **options):
    return aogdsl.train(aogdsl.loads(text), labels, progress=False, **options)


def examples(text, labels, node):
    """What training makes of the labels, before it fits any detector."""
    plan = aogdsl.compile(aogdsl.loads(text))
    plan = attrs.evolve(plan, training=tuple(s for s in plan.training if not isinstance(s, FitAlpha | Calibrate)))
    scenes = gather_scenes([read_labels(labels)], [], None, np.random.default_rng(0))
    Trainer(plan, scenes, Record(0, ()), SERIAL, lambda *_: None).run()
    return [example for _, example in scenes.examples(node)]


@pytest.fixture(scope="module")
def flags(tmp_path_factory):
    return boxes_only(tmp_path_factory.mktemp("flags"), map(flag, range(12)))


def test_bare_alpha_learns_a_template_from_every_image_whatever_the_threads(flags):
    models, files = [trained(FLAG, flags, threads=threads) for threads in (1, 3)], [io.BytesIO(), io.BytesIO()]
    for file, model in zip(files, models, strict=True):
        archive.write(file, model)
    assert files[0].getvalue() == files[1].getvalue()
    assert (model.record.examples, model.record.held_back["Flag"]["alpha"].objects) == ({"Flag": 12}, 12)
    assert model.min_size == 36  # Just under the smallest examples.
    (found,) = model.parse(Canvas(50).flag(120, 90, 70).pixels())
    assert found.box == pytest.approx((85, 55, 70, 70), abs=3)


def test_bare_alpha_is_a_network_once_examples_are_many(flags, monkeypatch):
    monkeypatch.setattr(detectors, "MANY_EXAMPLES", 12)
    monkeypatch.setattr(detectors, "_SCOUT_TREES", 20)
    monkeypatch.setattr(lessons, "_FEWEST_PATCHES", 2000)
    assert trained(FLAG, flags).parameters.detectors["Flag"].network is not None


def test_facing_and_a_part_without_labels_are_learned_and_said(tmp_path):
    model = trained(FACING, boxes_only(tmp_path, (flag(seed, mirrored=seed % 3 == 0) for seed in range(15))))
    notes = "\n".join(model.record.notes)
    assert "right 10, left 5" in notes
    assert '"dot". The labels are: "flag" (15)' in notes and "`Cloth.dot` has no labels" in notes
    for case, side in (("right", 1), ("left", -1)):
        (found,) = model.parse(Canvas(51).flag(120, 90, 60, mirrored=side < 0).pixels())
        x, y, width, height = found.parts["dot"].box
        assert (found.case, found.parts["dot"].state) == (case, "seen")
        assert (x + width / 2, y + height / 2) == pytest.approx((120 + 12 * side, 108), abs=3)


def test_one_example_that_names_its_case_names_the_rest(tmp_path):
    canvases = [head(seed, shape="round" if seed % 3 else "square") for seed in range(12)]
    for canvas in canvases:
        canvas.annotations[0]["attributes"] = {}
    canvases[1].annotations[0]["attributes"] = {"outline": "ball"}
    text = 'find H or H { label "head" case box: A case ball: B } terminal A { alpha } terminal B { alpha }'
    assert [each.case for each in examples(text, toys.write_coco(tmp_path, canvases), "H")] == [
        "box",
        "ball",
        "ball",
    ] * 4


def test_a_labelled_node_is_told_from_its_mirror_image(tmp_path):
    text = 'find F or F { case a: C case b: mirror C } terminal C { label "flag" alpha }'
    labels = boxes_only(tmp_path, (flag(seed, mirrored=seed % 2 == 1) for seed in range(8)))
    assert [each.pose[poses.HAND] for each in examples(text, labels, "C")] == [1, -1] * 4


@pytest.mark.parametrize(("rotation", "most"), [("-40deg..40deg", 35), ("any", 165)])
def test_tilt_is_found_from_boxes_alone(rotation, most, tmp_path):
    angles = np.linspace(-most, most, 13)
    labels = boxes_only(tmp_path, (flag(seed, angle) for seed, angle in enumerate(angles)))
    found = examples(FLAG.replace("alpha", f"alpha rotation {rotation}"), labels, "Flag")
    errors = np.array([each.pose[poses.ANGLE] for each in found]) - np.radians(angles)
    common = errors[6] if rotation == "any" else 0  # Nothing says which way is up.
    assert np.degrees(np.abs(poses.wrap(errors - common))).max() < 8


def test_a_latent_part_follows_what_it_sees_and_one_with_no_place_finds_its_own(tmp_path):
    canvases, shifts = [head(seed) for seed in range(14)], np.resize([-0.05, 0.05], 14)
    for canvas, shift in zip(canvases, shifts, strict=True):
        canvas.annotations[0]["bbox"][0] += shift * canvas.annotations[0]["bbox"][2]
    text = """find H and H { label "head" alpha part mouth: M(at = (0, 0.25), size = 0.5) part other: E }
    terminal M { alpha gamma } terminal E { gamma }"""
    heads = examples(text, boxes_only(tmp_path, canvases), "H")
    mouths, others = (np.array([poses.relative(e.pose, e.parts[s].pose) for e in heads]) for s in ("mouth", "other"))
    assert np.abs(mouths[:, 0] + shifts).mean() < 0.025
    assert others[0, 1] < 0


def test_a_part_that_the_labels_leave_out_of_a_few_objects_is_absent_there(tmp_path):
    canvases = [head(seed, hide=() if seed % 3 else ("mouth",)) for seed in range(9)]
    for canvas in (canvas for seed, canvas in enumerate(canvases) if seed % 3):
        x, y, side, _ = canvas.annotations[0]["bbox"]
        canvas.annotations.append({"category_id": 2, "bbox": [x + side / 4, y + 0.6 * side, side / 2, 0.3 * side]})
    text = 'find H and H { label "head" alpha part m: M } terminal M { label "flag" alpha gamma }'
    heads = examples(text, boxes_only(tmp_path, canvases), "H")
    assert ["m" in each.parts for each in heads] == [False, True, True] * 3


def test_partial_labels_alone_do_not_teach_that_unlabelled_objects_are_background(tmp_path):
    canvases = [Canvas(seed).flag(60, 60 + 5 * seed, 45).flag(170, 130 - 5 * seed, 50) for seed in range(12)]
    for canvas in canvases:
        del canvas.annotations[1]
    model = trained(FLAG, partial=boxes_only(tmp_path, canvases))
    assert "No image is fully labelled" in model.record.notes[0]
    found = model.parse(Canvas(52).flag(70, 90, 50).flag(170, 100, 60).pixels(), threshold=0.8)
    assert sorted(round(each.box[2], -1) for each in found) == [50, 60]


def test_a_tight_crop_is_continued_by_its_mirror_image(tmp_path):
    stripes = np.tile(np.uint8([0, 60, 120, 180]).repeat(10), (40, 1))
    Image.fromarray(stripes).save(tmp_path / "1.png")
    annotation = {"id": 1, "image_id": 1, "category_id": 1, "bbox": [0, 0, 40, 40]}
    document = {"images": [{"id": 1, "file_name": "1.png"}], "categories": [{"id": 1, "name": "a"}]}
    (tmp_path / "l.json").write_text(json.dumps(document | {"annotations": [annotation]}))
    scenes = gather_scenes([read_labels(tmp_path / "l.json")], [], None, np.random.default_rng(0))
    patch = scenes.cut(scenes.all[0], Patches(Gradients(), (40, 40), reach=3), poses.make([20], 20, 40))
    assert patch[0].tolist() == np.pad(stripes[0], 13, "symmetric").tolist()


def test_a_box_follows_its_parts_only_where_they_tell():
    random = np.random.default_rng(0)
    features = np.column_stack([np.ones(60), random.normal(0, 0.1, (60, 3))])
    errors = random.normal(0, 0.01, (60, 4)) + np.outer(features[:, 2], (0, 0, 0, 0.8)) + (0.05, 0, 0, 0)
    fitted = fit_boxes([Miss("N", *row) for row in zip(features, errors, strict=True)])["N"]
    expected = np.zeros((4, 4))
    expected[0, 0], expected[2, 3] = 0.05, 0.8
    assert fitted == pytest.approx(expected, abs=0.1)
    assert fitted[0, 0] == pytest.approx(0.05, abs=0.005)
