"""Sampled pictures and their labels. That they are parsed back is among the properties."""

import json
from collections import Counter

import numpy as np
import pytest
from pycocotools.coco import COCO

import aogdsl
import toys
from aogruntime import poses

GAUGE = """find Gauge
or Gauge { label "gauge" case plain: Dial(p = 0.8) case flipped: mirror Flipped }
and Dial {
  rotation 30deg..40deg  alpha  beta
  part needle: Needle(at = (0.25, -0.1), size = (0.4, 0.2), rotation = 0deg..90deg, keypoints = "hub")
  part lamp: optional Lamp(at = (-0.3, 0.3), size = 0.3)
}
terminal Flipped { label "gauge"(side = "back") alpha }
terminal Needle { alpha boosted(size = 12px) gamma }
terminal Lamp { label "lamp" alpha boosted(size = 8px) gamma }"""


def centre(found):
    return complex(*np.mean(found.corners, axis=0))


@pytest.fixture(scope="module")
def gauges():
    return aogdsl.sample(aogdsl.loads(GAUGE), 25, size=(320, 240), objects=4)


def test_samples_follow_what_the_grammar_states(gauges):
    objects = [each for sample in gauges for each in sample.objects]
    dials = [each for each in objects if each.case == "plain"]
    assert len(dials) / len(objects) == pytest.approx(0.8, abs=0.1)
    assert np.mean(["lamp" in dial.parts for dial in dials]) == pytest.approx(0.5, abs=0.15)
    assert all(each.mirrored == (each.case == "flipped") for each in objects)
    turns = [dial.parts["needle"].angle - dial.angle for dial in dials]
    assert 0 <= min(turns) < 10 < 80 < max(turns) <= 90
    for dial in dials:
        top = complex(*dial.corners[1]) - complex(*dial.corners[0])
        assert 30 <= dial.angle <= 40
        assert (centre(dial.parts["needle"]) - centre(dial)) / top == pytest.approx(0.25 - 0.1j, abs=0.05)
        assert complex(*dial.keypoints["hub"]) == pytest.approx(centre(dial.parts["needle"]))


def test_objects_lie_inside_the_picture_and_apart(gauges):
    for sample in gauges:
        boxes = np.array([each.box for each in sample.objects])
        assert ((boxes[:, :2] > 0) & (boxes[:, :2] + boxes[:, 2:] < sample.image.size)).all()
        assert np.count_nonzero(poses.shared_area(boxes[:, None], boxes)) == len(boxes)


def test_labels_hold_cases_parts_and_keypoints(gauges, tmp_path):
    path = gauges.save(tmp_path)
    assert len(COCO(path).getImgIds()) == 25
    for sample, image in zip(gauges, aogdsl.read_labels(path).images, strict=True):
        labelled = [each for each in image.annotations if each.category == "gauge"]
        for drawn, label in zip(sample.objects, labelled, strict=True):
            assert label.box == pytest.approx(drawn.box, abs=0.01)
            assert label.attributes == ({"side": "back"} if drawn.case == "flipped" else {})
            assert label.keypoints == {name: pytest.approx(at, abs=0.01) for name, at in drawn.keypoints.items()}
            tied = [each for each in image.annotations if each.category == "lamp" and each.group == label.group]
            assert len(tied) == ("lamp" in drawn.parts)


def test_geometric_labels_have_centres_outlines_and_segments(aog, tmp_path):
    status, out, _ = aog("sample", "junctions", "--grammar", "-n", 2, "--objects", 4, "-o", tmp_path)
    labels = [each for image in aogdsl.read_labels(out.strip()).images for each in image.annotations]
    forms = Counter((each.category, tuple(each.keypoints), len(each.outline or ())) for each in labels)
    assert status == 0
    assert forms.pop(("segment", ("start", "end"), 0)) >= 16
    assert forms == {
        ("L", ("centre",), 0): 2,
        ("T", ("centre",), 0): 2,
        ("Cross", ("centre",), 0): 2,
        ("Parallel", (), 4): 2,
    }


def test_a_figure_with_optional_and_flat_parts_keeps_its_limits():
    triangles = [
        sample.objects[0] for sample in aogdsl.sample(aogdsl.load(toys.GRAMMARS / "triangle.aog"), 6, objects=1)
    ]
    assert {tuple(each.parts) for each in triangles} == {("a", "b", "c"), ("a", "b", "c", "inside")}
    for triangle in triangles:
        a, b, c = (np.array(triangle.parts[slot].outline) @ (1, 1j) for slot in "abc")
        assert max(abs(a[1] - b[0]), abs(b[1] - c[0]), abs(c[1] - a[0])) < 10
        assert min(triangle.box[2:]) > 40


def test_the_seed_and_the_number_alone_make_a_picture():
    def pixels(count, seed):
        return aogdsl.sample(aogdsl.loads(GAUGE), count, seed=seed, size=(96, 96))[1].image.tobytes()

    assert pixels(2, 7) == pixels(5, 7) != pixels(2, 8)


def test_earlier_samples_are_replaced_but_not_a_users_labels(aog, tmp_path):
    for count in (2, 1):
        assert aog("sample", "face", "--grammar", "-n", count, "-o", tmp_path)[0] == 0
    assert len(json.loads((tmp_path / "labels.json").read_text())["images"]) == 1
    (tmp_path / "labels.json").write_text('{"images": []}')
    status, _, errors = aog("sample", "face", "--grammar", "-o", tmp_path)
    assert (status, "would be overwritten" in errors) == (2, True)
    assert (tmp_path / "labels.json").read_text() == '{"images": []}'


@pytest.mark.parametrize("option", [("--size", "640"), ("--size", "9x9"), ("--size", "5000x99"), ("--objects", "101")])
def test_bad_settings_are_refused(aog, tmp_path, option):
    assert aog("sample", "face", "--grammar", "-o", tmp_path / "out", *option)[0] == 2
    assert not list(tmp_path.iterdir())


def test_a_figure_that_cannot_fit_is_named():
    grammar = aogdsl.loads("find Long\nterminal Long { alpha segments(min_length = 300px) }")
    with pytest.raises(aogdsl.AogError, match=r"grammar.aog:2:10: found no `Long` .* 64 x 64 pixels"):
        aogdsl.sample(grammar, size=(64, 64))[0]


@pytest.mark.parametrize(
    "text",
    [
        "use junctions find junctions.L and Unused { beta part l: junctions.L let centre = l.centre }",
        "find Stroke terminal Stroke { alpha segments }",
        'find N0 terminal N12 { alpha } and N0 { label "n" alpha part a: N1 }'
        + "".join(f" and N{k} {{ part a: N{k + 1}(at = (0, 0), size = 0.01) }}" for k in range(1, 12)),
    ],
    ids=["an unused parent", "a found leaf", "parts under a pixel"],
)
def test_unusual_grammars_give_their_found_node(text):
    grammar = aogdsl.loads(text)
    assert [each.node for each in aogdsl.sample(grammar, objects=1)[0].objects] == [grammar.find[0].name]
