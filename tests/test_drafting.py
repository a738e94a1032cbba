"""`aog init`: what a draft makes of labels, and that it is always a clean grammar."""

import cmath
import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

import aogdsl
import toys
from aogdsl.drafting import draft
from aogdsl.syntax.formatter import format_text
from aogruntime.labels import Annotation, LabelledImage, LabelSet


def drafted(labels, **options):
    text = draft(labels, **options)
    grammar = aogdsl.loads(text)
    assert aogdsl.lint(grammar) == [] and format_text(text) == text, text
    aogdsl.compile(grammar)
    return grammar


def parts(node):
    return {part.slot: part for part in node.parts}


def thing(category, centre, width, height=None, turn=0, hand=1, group=None, **keypoints):
    """Keypoints are complex, in widths from the centre."""
    placed = {
        name: centre + cmath.rect(width, np.radians(turn)) * complex(hand * at.real, at.imag)
        for name, at in keypoints.items()
    }
    box = centre.real - width / 2, centre.imag - (height or width) / 2, width, height or width
    return Annotation(category, box, {name: (z.real, z.imag) for name, z in placed.items()}, {}, False, group=group)


def labelled(pictures):
    """Labels whose pictures are not at hand."""
    absent = toys.GRAMMARS / "absent"
    return LabelSet(
        absent, tuple(LabelledImage(absent, k, None, tuple(each)) for k, each in enumerate(pictures)), {}, {}
    )


HEAD = {"leftEye": -0.2, "rightEye": 0.2, "mouth": 0.3j, "tongue": 0.35j}
EARS = {"ear_l_tip": -0.4 - 0.45j, "ear_l_base": -0.3 - 0.2j, "ear_r_base": 0.3 - 0.2j, "ear_r_tip": 0.4 - 0.45j}


def test_parts_from_keypoints():
    pictures = [[thing("cat head", 0, 90, turn=turn, **HEAD, **EARS)] for turn in np.linspace(-29, 29, 20)]
    head = drafted(labelled([*pictures, [thing("cat head", 0, 90, rare=0.1)]])).nodes["CatHead"]
    assert (head.rotation, head.axis) == ((-30, 30), None)
    assert {slot: (part.node.name, part.mirror, part.keypoints) for slot, part in parts(head).items()} == {
        "left_eye": ("Eye", False, ("leftEye",)),
        "right_eye": ("Eye", True, ("rightEye",)),
        "mouth": ("Mouth", False, ("mouth", "tongue")),
        "ear_l": ("Ear", False, ("ear_l_tip", "ear_l_base")),
        "ear_r": ("Ear", True, ("ear_r_base", "ear_r_tip")),
    }


def test_keypoints_tell_turning_from_facing():
    ends = {"tail": -0.45, "head": 0.45}
    fish = drafted(labelled([thing("fish", 0, 90, 30, k % 7, (-1) ** k, **ends)] for k in range(20))).nodes["Fish"]
    assert [case.mirror for case in fish.cases] == [False, True] and not fish.rotation
    pen = drafted(labelled([thing("pen", 0, 90, turn=17 * k, **ends)] for k in range(20))).nodes["Pen"]
    assert (pen.axis, pen.rotation, pen.cases) == (("tail", "head"), (-180, 180), ())


def test_parts_from_labels_inside_others():
    def plate(k):
        screws = [thing("screw", at, 20, group="1") for at in (-80 - 40j, 80 - 40j, -80 + 40j, 80 + 40j)]
        inner = [thing("gauge", 0, 80, turn=20 * k, group="1", hub=0, tip=0.4), thing("logo", 20j, 16)]
        stickers = [thing("sticker", 50j - 30, 24, 12)] * (k % 2)
        return [thing("plate", 0, 200, 120, group="1"), *np.roll(screws, k)[k % 5 == 0 :], *inner, *stickers]

    labels = labelled([*map(plate, range(20)), [thing("hammer", 0, 300)]])
    grammar = drafted(labels)
    found = parts(grammar.nodes["Plate"])
    assert [each.name for each in grammar.find] == ["Plate"] and '"hammer" (1)' in draft(labels)
    assert (found["top_right_screw"].at, found["top_right_screw"].size, len(found)) == ((0.4, -0.2), (0.1,), 6)
    assert [slot for slot, part in found.items() if part.optional] == ["sticker"]
    inside = parts(grammar.nodes["Gauge"])
    assert (inside["logo"].at, inside["pointer"].rotation) == ((0, 0.25), (-180, 180))
    assert [each.name for each in drafted(labels, find=["screw", "plate"]).find] == ["Screw", "Plate"]


def test_a_tiny_part_is_allowed_if_the_labels_show_it():
    grammar = drafted(labelled([[thing("board", 0, 2000), thing("pin", 500, 20), thing("dot", -500, 4)]] * 6))
    assert list(parts(grammar.nodes["Board"])) == ["pin"]


def only_boxes(folder, scenes):
    labels = json.loads((file := toys.write_coco(folder, scenes)).read_text())
    labels["annotations"] = [each | {"keypoints": None} for each in labels["annotations"]]
    file.write_text(json.dumps(labels))
    return file


def test_parts_and_stance_from_looks(tmp_path):
    def spot(seed):
        canvas = toys.Canvas(seed, (120, 120), clutter=12)
        for x in (-0.28, 0.28):
            canvas._frame(60 + 80 * x, 82, 80, 0)[1](toys._disc(0, 0, 0.14), 250)
        canvas._note(1, 60, 60, 80, 80)
        return canvas

    head = drafted(only_boxes(tmp_path / "spots", map(spot, range(12)))).nodes["Head"]
    assert sorted(part.at for part in head.parts[:2]) == [approx((x, 0.28), abs=0.07) for x in (-0.28, 0.28)]
    assert not head.rotation
    flags = drafted(only_boxes(tmp_path / "flags", (toys.flag_scene(seed, False) for seed in range(12)))).nodes["Flag"]
    assert [case.mirror for case in flags.cases] == [False, True] and not flags.rotation
    spun = drafted(only_boxes(tmp_path / "spun", (toys.flag_scene(seed, True) for seed in range(12)))).nodes["Flag"]
    assert (spun.rotation, spun.cases) == ((-180, 180), ())


ODD = [
    '12" pipe',
    "and",
    "mirror",
    "optional",
    "α",
    "3d",
    "猫 の 頭",
    "a\\b",
    "#",
    "aog: allow(x)",
    "İß",
    "²",
    "x" * 300,
]
NAMES = st.sampled_from(ODD) | st.text(st.characters(exclude_categories=("C", "Zl", "Zp")), min_size=1, max_size=6)


@settings(max_examples=40)
@given(st.lists(NAMES, min_size=5, max_size=5, unique=True))
def test_any_names_give_a_clean_grammar(names):
    whole, part, unused, first, second = names
    pictures = [[thing(whole, 0, 90), thing(part, 20j, 30)] for _ in range(5)] + [[thing(unused, 0, 9)]]
    for picture in pictures[:5]:
        picture[0].keypoints.update({first: (-30, 0), second: (30, 0)})
    root, *others = drafted(labelled(pictures)).nodes.values()
    assert [node.label.name for node in (root, *others) if node.label] == [whole, part]
    assert [each.keypoints for each in root.parts] == [(first,), (second,), ()]


@pytest.mark.parametrize("spots", [{"a": 0, "b": 0}, {"a": 0.1}, {str(k): k / 900 for k in range(400)}])
def test_keypoints_that_say_little(spots):
    assert 0 < len(drafted(labelled([[thing("x", 0, 90, **spots)]] * 3)).nodes["X"].parts) <= 8


def test_the_command(aog, tmp_path):
    labels = toys.write_coco(tmp_path, (toys.flag_scene(seed, True) for seed in range(12)))
    status, text, _ = aog("init", labels)
    assert (status, text) == (0, draft(labels))
    assert aog("init", labels, "-o", tmp_path / "a.aog")[0] == 0
    assert aog("lint", tmp_path / "a.aog", "--data", labels)[:2] == (0, "")
    (tmp_path / "a.aog").write_text("mine")
    assert aog("init", labels, "-o", tmp_path / "a.aog")[0] == 2 and (tmp_path / "a.aog").read_text() == "mine"
    status, _, message = aog("init", labels, "--find", "flog")
    assert status == 2 and 'It has "flag" (12)' in message
    (tmp_path / "none.json").write_text('{"images": []}')
    assert "no boxes" in aog("init", tmp_path / "none.json")[2]
