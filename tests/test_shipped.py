"""The shipped models, on pictures that they were not trained on."""

import json

import numpy as np
import pytest
from PIL import Image

import aogdsl
import toys
from aogdsl.demo_picture import demo_picture
from aogruntime.planar import polygons

SHEET = np.array([130 + 70j, 350 + 90j, 400 + 330j, 90 + 300j])


@pytest.mark.parametrize("name", ["face", "car", "junctions", "rectangle"])
def test_each_model_was_trained_from_todays_plan(name):
    plan = aogdsl.load_model(name).plan
    assert plan.is_like(aogdsl.compile(aogdsl.load(name)))
    assert not plan.is_like(aogdsl.compile(aogdsl.load(name), naive=True))
    assert (plan.schedule is None) == (name in ("junctions", "rectangle"))


def test_the_demo_has_a_face_for_each_process(aog, tmp_path):
    plain, covered, tiny = sorted(aogdsl.load_model("face").parse(demo_picture()), key=lambda face: face.box)
    assert (plain.found_by, covered.found_by[0], tiny.found_by) == (("alpha", "beta", "gamma"), "beta", ("gamma",))
    assert covered.evidence.beta > max(covered.evidence.alpha, 0)
    assert plain.keypoints["left_eye"] == pytest.approx((114, 101), abs=5)
    assert [covered.parts[slot].state for slot in ("left_eye", "right_eye", "mouth")] == ["seen", "seen", "missing"]
    status, out, _ = aog("demo", "-o", tmp_path / "demo.png")
    assert (status, out.count("found by")) == (0, 3)
    assert Image.open(tmp_path / "demo.png").width == 900


@pytest.mark.parametrize("name", ["face", "car", "junctions", "rectangle"])
def test_blank_pictures_and_plain_edges_hold_nothing(name):
    model = aogdsl.load_model(name)
    for gray in (0, 60, 128, 225, 255):
        image = np.full((200, 300), gray, np.uint8)
        assert model.parse(image) == model.parse(image[:1, :1]) == model.parse(image[:5]) == []
        image[:, :100] = 150
        assert model.parse(image) == []


def test_each_junction_gets_one_type():
    strokes = [(30 + 90j, 30 + 30j, 90 + 30j), (130 + 30j, 210 + 30j), (170 + 30j, 170 + 90j)]
    strokes += [(70 + 150j, 170 + 150j), (120 + 105j, 120 + 195j)]
    found = [
        each for each in aogdsl.load_model("junctions").parse(toys.drawing(strokes), 0.1) if each.node != "Parallel"
    ]
    assert sorted(each.node for each in found) == ["Cross", "L", "T"]
    for each in found:
        assert each.keypoints["centre"] == pytest.approx(
            {"L": (30, 30), "T": (170, 30), "Cross": (120, 150)}[each.node], abs=2
        )


@pytest.mark.parametrize(
    "cover",
    [[], [95 + 30j, 190 + 40j, 150 + 130j, 80 + 110j], [60 + 270j, 430 + 305j, 430 + 380j, 60 + 380j]],
    ids=["whole", "a corner hidden", "a side hidden"],
)
def test_a_rectangle_holds_under_perspective_and_occlusion(cover):
    image = toys.drawing(polygons=[(SHEET, 225), *([(cover, 120)] if cover else [])], size=(480, 400), paper=120)
    best = aogdsl.load_model("rectangle").parse(image, threshold=0)[0]
    assert polygons.overlaps((np.array(best.outline) @ (1, 1j))[None], SHEET[None])[0] > (0.8 if cover else 0.97)


def test_rectangles_come_with_a_segmentation_and_a_sketch(aog, tmp_path):
    Image.fromarray(toys.drawing(polygons=[(SHEET, 225)], size=(480, 400), paper=120)).save(tmp_path / "a.png")
    status, out, _ = aog("parse", "rectangle", tmp_path / "a.png", "--format", "coco", "--draw", tmp_path / "out")
    (item,) = (each for each in json.loads(out) if each["category"] == "rectangle")
    assert status == 0
    assert item["segmentation"][0] == pytest.approx(SHEET.view(float), abs=2.5)
    sketch = np.asarray(Image.open(tmp_path / "out/a.sketch.png"))
    assert sketch[78:83, 240].min() < 100 < sketch[100:280, 150:330].min()


@pytest.mark.parametrize("degrees", [20, 45, 90, 135, 160])
def test_a_rectangle_is_found_at_any_angle(degrees):
    corners = 240 + 200j + np.exp(1j * np.radians(degrees)) * np.array([-130 - 90j, 130 - 80j, 120 + 90j, -125 + 85j])
    image = toys.drawing(polygons=[(corners, 225)], size=(480, 400), paper=120)
    best = aogdsl.load_model("rectangle").parse(image, threshold=0)[0]
    assert polygons.overlaps((np.array(best.outline) @ (1, 1j))[None], corners[None])[0] > 0.97


@pytest.mark.parametrize("name", ["junctions", "rectangle"])
def test_threads_change_no_geometric_result(name):
    model, image = aogdsl.load_model(name), toys.Canvas(1, (400, 300), clutter=150).pixels()
    assert model.parse(image, threshold=0, threads=1) == model.parse(image, threshold=0, threads=3) != []
