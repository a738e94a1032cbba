import json
from pathlib import Path

import attrs
import numpy as np
import pytest
from PIL import Image, ImageColor
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

import aogdsl
import toys
from aogdsl.evaluating import evaluate
from aogruntime.drawing.pen import SEEN
from aogruntime.evaluation.categories import reported_categories
from aogruntime.evaluation.curves import Ranking
from aogruntime.evaluation.scoring import Scorecard
from aogruntime.evaluation.tally import Criteria
from aogruntime.graphs import Parse, State
from aogruntime.labels import Annotation, LabelledImage, LabelSet
from aogruntime.labels.reading import read_labels

CART = """find Cart
and Cart { label "cart"  alpha  beta  part a: Wheel(at = (-0.3, 0))  part b: Wheel(at = (0.3, 0)) }
terminal Wheel { label "wheel"  alpha  gamma }"""


def result(box, probability=0.9, label="cart", **more):
    plain = Parse("Node", label, State.SEEN, tuple(box), 0, (), False, 0, probability, None, {}, {})
    return attrs.evolve(plain, **more)


def label(box, category="cart", **more):
    return attrs.evolve(Annotation(category, box, {}, {}, False), **more)


def score(objects, annotations, grammar=CART, **criteria):
    image = LabelledImage(Path("a.png"), 1, None, tuple(annotations))
    plan = aogdsl.compile(aogdsl.loads(grammar))
    card = Scorecard(plan, LabelSet(Path("a.json"), (image,), {}, {}), Criteria(**criteria))
    card.add(image, objects)
    return card.finish()


def by_pycocotools(labels, results):
    """AP at an overlap of 0.5, and over 0.5 to 0.95."""
    truth = COCO(labels)
    judge = COCOeval(truth, truth.loadRes(results), "bbox")
    judge.params.catIds, judge.params.maxDets = [1], [10_000]
    judge.evaluate()
    judge.accumulate()
    precisions = judge.eval["precision"][:, :, 0, 0, 0]
    return pytest.approx((precisions[0].mean(), precisions.mean()), abs=1e-12)


@pytest.mark.parametrize("seed", range(8))
def test_average_precision_is_that_of_pycocotools_with_crowds_and_ties(tmp_path, seed):
    """Boxes lie on a coarse grid and scores have one digit, so that both overlaps and scores tie."""
    random = np.random.default_rng(seed)

    def boxes(count):
        return np.hstack([random.integers(0, 4, (count, 2)), random.integers(3, 7, (count, 2))]).tolist()

    labelled = [(image, box) for image in range(1, 11) for box in boxes(random.integers(6))]
    annotations = [
        {"id": k, "image_id": image, "category_id": 1, "bbox": box, "area": 9, "iscrowd": int(random.random() < 0.2)}
        for k, (image, box) in enumerate(labelled, 1)
    ]
    results = [
        {"image_id": image, "category_id": 1, "bbox": box, "score": random.integers(10) / 10}
        for image in range(1, 11)
        for box in boxes(random.integers(9))
    ]
    images = [{"id": image, "file_name": f"{image}.png"} for image in range(1, 11)]
    path = tmp_path / "labels.json"
    categories = [{"id": 1, "name": "cart"}]
    path.write_text(json.dumps({"info": {}, "images": images, "annotations": annotations, "categories": categories}))
    labels = read_labels(path)
    card = Scorecard(aogdsl.compile(aogdsl.loads(CART)), labels, Criteria())
    for image in labels.images:
        card.add(image, [result(each["bbox"], each["score"]) for each in results if each["image_id"] == image.id])
    cart = card.finish().categories["cart"]
    assert 0 < cart.strict_average_precision < cart.average_precision < 1
    assert (cart.average_precision, cart.strict_average_precision) == by_pycocotools(path, results)


def test_no_threshold_splits_a_tie():
    ranking = Ranking.of(
        np.array([3.0, 2, 2, 1]), np.array([True, True, False, True]), np.array([0, 0, 1, 1]), np.array([3, 1])
    )
    assert ranking.recalls(np.array([0, 1])).tolist() == [0.25, 0.75]
    assert ranking.resampled(np.array([2, 0])).recalls(np.zeros(1)).tolist() == [4 / 6]


def test_each_mistake_has_its_cause():
    labels = [label((100 * k, 0, 20, 20 + k)) for k in range(4)]
    found = [(0, 0.9), (1, 0.8), (100, 0.2), (212, 0.7), (900, 0.6), (950, 0.4)]
    cart = score([result((x, 0, 20, 20), probability) for x, probability in found], labels).categories["cart"]
    assert (cart.objects, cart.found, cart.false_alarms, cart.precision, cart.recall) == (4, 1, 3, 0.25, 0.25)
    assert [each.cause for each in cart.worst_misses] == ["not proposed", "misplaced", "too unsure"]
    assert [each.cause for each in cart.worst_false_alarms] == ["duplicate", "misplaced", "background"]


def test_parts_and_keypoints_are_measured_against_their_size():
    wheels = {
        "a": result((1, 30, 10, 10), 0.8, "wheel"),
        "b": result((30, 30, 10, 10), 0.9, "wheel", state=State.MISSING),
    }
    found = result((0, 0, 40, 40), parts=wheels, keypoints={"hub": (3, 4), "seat": (40, 40)})
    points = {"hub": (0, 0), "seat": (0, 0), "not in the grammar": (0, 0)}
    labels = [label((0, 0, 40, 40), keypoints=points), *(label((x, 30, 10, 10), "wheel") for x in (0, 30))]
    cart, wheel = score([found], labels).categories.values()
    assert (cart.keypoint_errors, cart.keypoint_error) == ({"hub": 0.125, "seat": 0.25}, 0.1875)
    assert (wheel.is_part, wheel.recall, wheel.centre_error) == (True, 0.5, 0.1)
    assert score([found], labels, threshold=0.75).categories["wheel"].found == 0
    assert score([found], labels[:1]).unlabelled == ("wheel",)


def test_points_match_by_distance_and_figures_by_outline():
    def point(x):
        return result((x - 50, -50, 100, 100), values={"centre": (x, 0)}, keypoints={"centre": (x, 0)})

    marks = [label((x - 50, -50, 100, 100)) for x in (0, 200)]
    assert score([point(3.9), point(204.1)], marks).categories["cart"].found == 1
    assert score([point(3.9), point(204.1)], marks, distance=5).categories["cart"].found == 2
    upper, lower = ((0, 0), (9, 0), (0, 9)), ((9, 9), (0, 9), (9, 0))
    for outline, found in ((upper, 1), (lower, 0), (None, 1)):
        evaluation = score([result((0, 0, 9, 9), outline=upper)], [label((0, 0, 9, 9), outline=outline)])
        assert evaluation.categories["cart"].found == found
    level = label((0, 0, 30, 0), keypoints={"start": (0, 0), "end": (30, 0)})
    for y, found in ((1, 1), (4, 0)):
        assert score([result((0, y, 30, 0), outline=((30, y), (0, y)))], [level]).categories["cart"].found == found


def test_labels_that_the_grammar_does_not_ask_for_are_ignored():
    labels = [label((0, 0, 9, 9), attributes={"side": 1}), label((20, 0, 9, 9)), label((40, 0, 9, 9))]
    found = [result((0, 0, 9, 9)), result((20, 0, 9, 9))]
    cart = score(found, labels, CART.replace('"cart"', '"cart"(side = 1)')).categories["cart"]
    assert (cart.objects, cart.found, cart.false_alarms) == (1, 1, 0)


def test_categories_follow_the_grammar():
    junctions = {"L": False, "T": False, "Cross": False, "Parallel": False, "segment": True}
    assert reported_categories(aogdsl.load_model("junctions").plan) == junctions
    with pytest.raises(aogdsl.AogError, match='reports "cart", "wheel", but the labels are "Cart"'):
        score([], [label((0, 0, 9, 9), "Cart")])


@pytest.fixture(scope="module")
def scenes(tmp_path_factory):
    """One robot has lost its label, and one label has no robot."""
    canvases = [toys.robot_scene(seed) for seed in range(500, 504)]
    canvases[0].annotations[0]["bbox"][1] += 70
    return toys.write_coco(tmp_path_factory.mktemp("scenes"), canvases)


def test_the_command_agrees_with_parse_and_pycocotools(aog, robot_file, scenes, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    status, out, err = aog("eval", robot_file, scenes, "--format", "json")
    head = json.loads(out)["categories"]["head"]
    results = json.loads(aog("parse", robot_file, scenes, "--format", "coco", "--threshold", 0)[1])
    assert (head["average_precision"], head["strict_average_precision"]) == by_pycocotools(scenes, results)
    assert (status, head["objects"], head["worst_misses"][0]["image"]) == (0, 8, str(scenes.parent / "1.png"))
    assert head["false_alarms"] >= 1 and 0 < head["keypoint_error"] < 0.1
    assert "robot-eval/precision-recall.png" in err
    sheet = np.asarray(Image.open("robot-eval/mistakes.png"))
    assert (sheet[60:] == ImageColor.getrgb(SEEN)).all(axis=-1).sum() > 200


def test_partial_labels_give_no_precision(aog, robot, robot_file, scenes, tmp_path):
    evaluation = evaluate(robot, scenes, partial=True, only="alpha", progress=False)
    head = evaluation.categories["head"]
    assert (head.precision, head.average_precision, head.worst_false_alarms) == (None, None, ())
    assert 0.3 < head.recall < 1
    assert aog("eval", robot_file, scenes, "--partial", "--only", "alpha", "--draw", tmp_path)[1] == f"{evaluation}\n"
    assert [path.name for path in tmp_path.iterdir()] == ["mistakes.png"]


@pytest.mark.parametrize(
    ("options", "message"),
    [(["--overlap", 50], "a share"), (["--distance", "nan"], "pixels"), (["--threshold", 2], "a probability")],
)
def test_bad_settings_are_refused(aog, robot_file, scenes, options, message):
    status, _, err = aog("eval", robot_file, scenes, *options)
    assert status == 2 and message in err


def test_no_figures_come_from_pictures_that_do_not_fit_their_labels(aog, robot_file, tmp_path):
    labels = toys.write_coco(tmp_path, [toys.robot_scene(0)])
    assert "is an input" in aog("eval", robot_file, labels, "-o", labels)[2]
    Image.new("L", (200, 240)).save(tmp_path / "1.png")
    assert "its labels are for" in aog("eval", robot_file, labels)[2]
    (tmp_path / "1.png").unlink()
    status, out, err = aog("eval", robot_file, labels)
    assert (status, out) == (2, "") and "1.png" in err


def test_the_figures_never_replace_labels_that_were_given_as_a_folder(aog, robot_file, tmp_path):
    labels = toys.write_coco(tmp_path, [toys.robot_scene(0)])
    before = labels.read_bytes()
    status, _, err = aog("eval", robot_file, tmp_path, "-o", labels, "--no-draw")
    assert (status, "would be overwritten" in err, labels.read_bytes()) == (2, True, before)
