"""Drawings of grammars, models and parses."""

import itertools
import re
import subprocess
import sys
import xml.etree.ElementTree as ET
from pathlib import Path

import numpy as np
import pytest

import aogdsl
import toys
from aogdsl.pictures import written_graph
from aogruntime import poses
from aogruntime.drawing import andor, learned, svg
from aogruntime.drawing.layers import arranged
from aogruntime.drawing.likeness import likeness
from aogruntime.parameters import Placement
from aogruntime.structure.planned import planned_graph
from aogruntime.terminals.template.filter import Template

SVG = "{http://www.w3.org/2000/svg}"
ROBOT = toys.GRAMMARS / "robot.aog"


def elements(markup, name):
    return list(ET.fromstring(markup).iter(SVG + name))


def words(markup):
    return [each.text for each in elements(markup, "text")]


def test_a_grammar_is_drawn_in_the_papers_notation():
    markup = aogdsl.show(aogdsl.load("rectangle")).svg
    nodes = [circle.get("stroke-dasharray") for circle in elements(markup, "circle") if circle.get("r") == "14.0"]
    assert (nodes.count(None), len(nodes)) == (8, 11)  # The Or-nodes are dashed.
    assert words(markup).count("junctions.Segment") == 1
    assert "junctions.Parallel" not in words(markup)
    assert {"β any 2 of 4", "α patch", "by_corners"} <= set(words(markup))


def test_gamma_is_drawn_only_from_the_parents_that_it_names():
    text = """find C and A { label "a" alpha part c: C(at = (0, 0)) } and B { label "b" alpha part c: C(at = (0, 0)) }
              terminal C { alpha gamma(from = B) }"""
    graph = written_graph(aogdsl.loads(text))
    assert [graph.vertices[name].links[0].predicted for name in "AB"] == [False, True]


def test_a_large_graph_continues_in_panels_that_fit_the_page():
    groups = "".join(
        f"and G{g} {{ {''.join(f'part p{k}: N{g}_{k} ' for k in range(6))} }} "
        + "".join(f"and N{g}_{k} {{ part a: Leaf part b: L{g}_{k} }} terminal L{g}_{k} {{}} " for k in range(6))
        for g in range(8)
    )
    grammar = aogdsl.loads(
        f"and Top {{ {''.join(f'part g{g}: G{g} ' for g in range(8))} }} {groups} terminal Leaf {{}}"
    )
    panels = list(andor._panels(written_graph(grammar)))
    opened = [name for panel in panels for name, block in panel.items() if block.ports]
    assert sorted(opened) == sorted(name for name, node in grammar.nodes.items() if node.parts)
    assert {name for panel in panels for name in panel} == set(grammar.nodes)
    for panel in panels:
        piece = arranged(panel, "black")
        corners = [group.get("transform") for group in ET.fromstring(f"<g>{piece.markup}</g>").findall("g")]
        boxes = [
            np.array([*map(float, re.findall(r"[\d.-]+", corner)), block.piece.width, block.piece.height])
            for corner, block in zip(corners, panel.values(), strict=True)
        ]
        assert not any(poses.shared_area(a, b) for a, b in itertools.combinations(boxes, 2))
        assert piece.width < 1.5 * svg.PAGE


def test_users_text_stays_text(tmp_path):
    label = "<script>&amp;</text>'\x01"
    markup = aogdsl.show(aogdsl.loads(f'find A terminal A {{ label "{label}" alpha }}', tmp_path / '<b a=">.aog')).svg
    assert {'<b a=">', f'label "{label[:-1]}?"'} <= set(words(markup))
    assert not elements(markup, "script")


def test_a_model_shows_its_templates_relations_and_record(robot):
    markup = aogdsl.show(robot).svg
    figures = robot.record.held_back["Head"]["alpha+beta+gamma"]
    assert len(elements(markup, "image")) == 4
    assert robot._repr_svg_() == markup
    assert {"right_eye from left_eye", "-15° to 15°", f"{figures.recall:.1%}", "β any 2 of 3"} <= set(words(markup))


def test_a_geometric_model_shows_its_curves():
    assert {"turn(a, b)", "overlap(a, b)", "contrast"} <= set(words(aogdsl.show(aogdsl.load_model("junctions")).svg))


def test_a_likeness_is_what_its_detector_looks_for(robot):
    eye = likeness(robot.parameters.detectors["Eye"].terminal).astype(float)
    real = toys.Canvas(0, clutter=0).robot(100, 100, 16 / 0.45).pixels()[87:103, 84:100]
    assert np.corrcoef(eye.ravel(), real.ravel())[0, 1] > 0.5


def test_an_ellipse_lies_at_two_deviations_even_in_a_mirrored_part():
    covariance = np.diag([0.09, 0.01, 1, 1])
    covariance[0, 1] = covariance[1, 0] = 0.02
    placement, frame = Placement(poses.make(0.3, 0.1, 0.5, 0.4, -1), covariance), poses.make(5, 5, 3, 1)
    expected = poses.compose(frame, placement.mean)
    points = np.tile(expected, (37, 1))
    points[:, :2] = learned._ellipse(frame, placement)
    assert placement.penalty(poses.relative(expected, points)) == pytest.approx(-2)


@pytest.mark.parametrize(("rotation", "span"), [("any", (-180, 180)), ("120deg..250deg", (120, 250)), ("0deg", None)])
def test_a_models_rotation_is_read_back_from_its_scans(robot, rotation, span):
    plan = aogdsl.compile(aogdsl.loads(ROBOT.read_text().replace("-15deg..15deg", rotation)))
    assert planned_graph(plan, robot.parameters).vertices["Head"].rotation == (span and pytest.approx(span, abs=1e-3))


def test_notebooks_show_grammars_and_parses(robot):
    grammar = aogdsl.load(ROBOT)
    assert grammar._repr_mimebundle_(include=None, exclude=None)["image/svg+xml"] == aogdsl.show(grammar).svg
    assert "no node is named `B`" in aogdsl.loads("and A { part b: B }")._repr_mimebundle_()["text/plain"]
    (head,) = robot.parse(toys.Canvas(101).robot(120, 90, 60, hide=["left_eye"]).pixels())
    shown = words(head._repr_svg_())
    assert shown[shown.index("left_eye") + 2].startswith("missing")
    assert {"context", "Robot", f"{head.evidence.gamma:+.1f}"} <= set(shown)


def test_the_command_draws_a_model_and_prints_its_record(aog, robot, robot_file, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    status, out, _ = aog("show", robot_file)
    assert (status, str(robot.record) in out) == (0, True)
    assert "Training record" in words(Path("robot.aogm.svg").read_text(encoding="utf-8"))


def test_the_command_draws_an_unfinished_grammar_and_says_what_it_lacks(aog, tmp_path):
    (tmp_path / "a.aog").write_text("and A { part b: B relate b, c } and C { part c: B } terminal B {}")
    status, _, errors = aog("show", tmp_path / "a.aog", "-o", tmp_path / "a.svg")
    assert (status, "missing-find" in errors) == (1, True)
    assert {"A", "b", "B"} <= set(words((tmp_path / "a.svg").read_text(encoding="utf-8")))


@pytest.mark.parametrize(
    ("text", "output", "cause"),
    [("and A { part a: A }", "a.svg", "cyclic-node"), ("", "a.png", "must end in .svg"), ("", "a.aog", "is an input")],
)
def test_the_command_refuses(aog, tmp_path, text, output, cause):
    (tmp_path / "a.aog").write_text(text)
    status, _, errors = aog("show", tmp_path / "a.aog", "-o", tmp_path / output)
    assert (status, cause in errors, [path.name for path in tmp_path.iterdir()]) == (2, True, ["a.aog"])


def test_drawing_a_grammar_imports_no_numerics():
    script = "import sys, aogdsl; aogdsl.show(aogdsl.load('face')); sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


def test_the_manual_shows_the_face_grammar(golden):
    golden(Path(__file__).parents[1] / "docs/face.svg", aogdsl.show(aogdsl.load("face")).svg)


def test_a_linear_template_is_drawn_with_its_edges():
    weights = np.zeros((8, 4, 6), np.int32)
    weights[0, 1, 2] = 100  # A gradient across, which is an upright edge.
    drawn = svg.Drawing.of(learned.template_picture(Template(weights, 1.0, 0.0)), "").svg
    assert [bar.get("points") for bar in elements(drawn, "polyline")] == ["55.0,22.0 55.0,44.0"]
