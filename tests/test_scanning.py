"""Work that scans share or split changes no result."""

import json

import attrs
import numpy as np
import pytest
from PIL import Image

import aogdsl
import toys
from aogruntime.features import pyramid
from aogruntime.features.gradients import Gradients
from aogruntime.terminals.template.filter import DEPTH, Template

IMAGE = toys.Canvas(7, (300, 900), 90).robot(90, 90, 70).robot(150, 430, 40).robot(200, 800, 13).pixels()
TEMPLATE = Template.of(np.random.default_rng(0).normal(0, 1e-3, (DEPTH, 3, 5)), np.full((DEPTH, 3, 5), 99.0), 0.0)


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("quarters", range(4))
def test_a_turned_detector_scores_as_the_upright_one_does_on_the_turned_picture(robot, quarters, mirrored):
    def every_score(terminal, image):
        channels = Gradients()(np.ascontiguousarray(image))
        return terminal.scan(channels, -1e9, early_rejection=False).scores.reshape(
            channels.shape[1] - terminal.window[1] // 2 + 1, -1
        )

    def seen(values):
        return np.rot90(values, quarters)[:, :: -1 if mirrored else 1]

    for terminal in (TEMPLATE, robot.parameters.detectors["Mouth"].terminal):
        turned = every_score(terminal.turned(quarters, mirrored), IMAGE[40:140, 40:160])
        differences = np.abs(seen(turned) - every_score(terminal, seen(IMAGE[40:140, 40:160])))
        assert np.quantile(differences, 0.98) < 0.005 < turned.std() / 10


@pytest.mark.parametrize("kind", ["trees", "a template"])
def test_bands_give_the_hits_and_the_objects_of_whole_levels(robot, toy_plan, monkeypatch, kind):
    detectors = robot.parameters.detectors
    if kind == "a template":
        detectors = detectors | {"Mouth": attrs.evolve(detectors["Mouth"], terminal=TEMPLATE, threshold=0.9)}
    model = aogdsl.Model(toy_plan("robot"), attrs.evolve(robot.parameters, detectors=detectors), robot.record)
    whole, cut = aogdsl.Profile(), aogdsl.Profile()
    expected = model.parse(IMAGE, 0, profile=whole)
    monkeypatch.setattr(pyramid, "_BAND_PIXELS", 1)
    monkeypatch.setattr(pyramid, "_BAND_WINDOWS", 1.5)
    assert model.parse(IMAGE, 0, threads=2, profile=cut) == expected
    assert len(expected) >= 3
    assert cut.rows["Mouth.peaks"] == whole.rows["Mouth.peaks"] > 0
    assert cut.work["channels", 0] > 1.5 * whole.work["channels", 0]


def test_the_command_line_joins_models_and_prints_a_profile(aog, robot_file, tmp_path):
    Image.fromarray(IMAGE).save(tmp_path / "a.png")
    options = tmp_path / "a.png", "--format", "coco", "--threshold", 0
    status, out, error = aog("parse", robot_file, *options, "--also", "car", "--profile")
    ids = {item["category"]: item["category_id"] for item in json.loads(out)}
    assert (status, ids["head"], ids["car"]) == (0, 1, 5)  # After the three categories of the toys, and `wheel`.
    assert [item for item in json.loads(out) if item["category"] == "head"] == json.loads(
        aog("parse", robot_file, *options)[1]
    )
    assert {"channels", "Head.scan", "Side.probe", "all"} <= {line.split()[0] for line in error.splitlines()}


def test_models_on_one_picture_share_channels_and_keep_their_results(robot):
    models, apart, together = [robot, aogdsl.load_model("car")], aogdsl.Profile(), aogdsl.Profile()
    expected = [model.parse(IMAGE, 0, profile=apart) for model in models]
    assert aogdsl.parse_with(models, IMAGE, 0, profile=together) == expected
    assert together.work["channels", 0] < 0.6 * apart.work["channels", 0]
