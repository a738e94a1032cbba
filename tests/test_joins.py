"""The geometric half: how joins are planned, and users' own figures."""

import json
import pickle

import attrs
import numpy as np
import pytest

import aogdsl
import toys
from aogruntime.features.sampling import Picture
from aogruntime.inference.geometric import joining
from aogruntime.inference.geometric.figures import FigureTable, mixed
from aogruntime.inference.geometric.measuring import Tracing
from aogruntime.plan.inference import Join
from aogruntime.plan.measures import LINE, show
from aogruntime.scorers import Scorer

TRIANGLE = np.array([40 + 30j, 200 + 60j, 90 + 170j])


def join_step(body, parts="ab", beta="", more="", **options):
    slots = "".join(f"part {slot}: Edge " for slot in parts)
    text = f"find N terminal Edge {{ alpha segments }} and N {{ beta{beta} {slots} {body} }} {more}"
    return [step for step in aogdsl.compile(aogdsl.loads(text), **options).inference if isinstance(step, Join)]


def run(step, lines, **tables):
    """Join these segments, each in both directions. Their numbers are their scores."""
    numbers = np.arange(len(lines))
    both = np.vstack([lines, lines[:, ::-1]])
    edges = FigureTable("Edge", mixed(np.tile(numbers, 2)), {LINE: both}, scores=np.tile(numbers, 2) * 1.0)
    slots = {slot.edge.slot: tables.get(slot.edge.slot, edges) for slot in step.slots}
    return joining.join(step, slots, Tracing(Picture(np.zeros((100, 100), np.uint8))), Scorer(), joining.Limits())


def test_the_tightest_limit_is_joined_first_and_each_check_as_early_as_it_can_be():
    body = """require distance(a, b) < 3 * b.length  require distance(b.end, c.start) < 5px
              require angle(a, c) > 20deg  require c.length > 30px  require angle(b, c) > 20deg"""
    ((pattern,),) = (step.patterns for step in join_step(body, "abc", "(min_parts = 3)"))
    assert [(stage.slot, stage.near and show(stage.near.radius)) for stage in pattern.stages] == [
        ("b", None),
        ("c", "5"),
        ("a", "(3 * b.length)"),
    ]
    assert [show(check.condition) for check in pattern.stages[1].filters] == ["30 < c.length"]
    assert "20 < angle(b, c)" in [show(check.condition) for check in pattern.stages[1].checks]


def test_two_limits_to_one_point_make_a_bound():
    body = "let centre = crossing(a, b) require distance(a.start, centre) < 8px require distance(b.start, centre) < 5px"
    near = join_step(body)[0].patterns[0].stages[1].near
    assert (show(near.key), show(near.around), show(near.radius)) == ("b.start", "a.start", "13")


def test_a_gap_bounds_nothing_without_an_overlap():
    with pytest.raises(aogdsl.GrammarError, match="unbounded-join"):
        join_step("require gap(a, b) < 10px")


def test_symmetric_bindings_are_one_unless_a_parent_can_tell_them_apart():
    crossing, body = np.array([[0, 50 + 50j], [50, 50j]]), "require distance(a, b) < 1px require turn(a, b) > 0deg"
    assert len(run(join_step(body)[0], crossing)) == 1
    parent = "find P and P { beta part n: N let tip = n.a.end }"
    assert len(run(join_step(body, more=parent)[0], crossing)) == 4


def test_statements_about_absent_parts_are_skipped_and_else_falls_back():
    body = "require distance(a.end, b.start) < 5px  let tip = b.end else a.end"
    parent = "find P and P { beta part n: N require n.b.length > 45px let span = n.b.length else 0px let end = n.tip }"
    step, above = join_step(body, beta="(min_parts = 1)", more=parent, naive=True)
    table = run(step, np.array([[0, 50], [51, 51 + 30j]]))
    pairs = table.variants["a+b"]
    assert set(table.values["tip"][pairs]) == {0, 51 + 30j}
    assert set(table.values["tip"][table.variants["a"]]) == {0, 50, 51, 51 + 30j}
    assert set(run(above, np.empty((0, 2), complex), n=table).values["span"]) == {0, 50}


def test_a_pruned_join_keeps_the_best_for_each_anchor_within_its_budget(monkeypatch):
    fan = 50 + 50j + np.exp(0.1j * np.arange(30))[:, None] * np.array([0, 40])
    (step,) = join_step("require distance(a.start, b.start) < 1px", beta="(keep = 2)")
    table = run(step, fan)
    scores = np.column_stack([link.pull(link.table.scores) for link in table.parts.values()])
    assert (len(table), set(scores.max(axis=1))) == (29 + 28, {28, 29})
    assert len(run(attrs.evolve(step, pruned=False), fan)) == 30 * 29 / 2

    monkeypatch.setattr(joining, "PAIRS_PER_MEGAPIXEL", 1000)
    crowd = 50 + 50j + np.exp(0.001j * np.arange(3000))[:, None] * np.array([0, 40])
    assert 0 < len(run(step, crowd)) < 100


def test_a_triangle_needs_no_labels_and_no_python(toy_plan):
    model = aogdsl.train(toy_plan("triangle"), progress=False)
    image = toys.drawing([(170 + 120j, 230 + 120j, 230 + 190j)], [(TRIANGLE, 90)])
    (triangle,) = model.parse(image, threshold=0)
    assert np.abs(np.sort(np.array(triangle.outline) @ (1, 1j)) - np.sort(TRIANGLE)).max() < 1
    assert triangle.values["sharpest"] == pytest.approx(55.6, abs=1)
    assert not triangle.calibrated
    assert {slot: part.state for slot, part in triangle.parts.items()} == dict.fromkeys(
        ("a", "b", "c", "inside"), "seen"
    )
    assert pickle.loads(pickle.dumps(triangle)) == triangle

    hatched = toys.drawing([(110 + k + 75j, 110 + k + 99j) for k in range(-12, 13, 4)], [(TRIANGLE, 90)])
    assert model.parse(hatched)[0].parts["inside"].state == "missing"


@pytest.fixture(scope="module")
def arrow_labels(tmp_path_factory):
    return toys.write_coco(tmp_path_factory.mktemp("arrows"), map(toys.ArrowScene, range(25)))


def test_an_arrowhead_is_learned_with_the_unlabelled_nodes_below_it(toy_plan, arrow_labels, tmp_path):
    aogdsl.train(toy_plan("arrow"), arrow_labels, progress=False).save(tmp_path / "arrow.aogm")
    model = aogdsl.load_model(tmp_path / "arrow.aogm")
    barb_angle = model.parameters.scorers["Barbs"].curves["turn(right, left)"](np.array([80.0, 40, 110]))
    assert barb_angle[0] > barb_angle[1:].max() + 1
    for scene in map(toys.ArrowScene, range(100, 106)):
        (arrow,) = model.parse(scene.pixels())
        assert abs(complex(*arrow.keypoints["centre"]) - scene.tip) < 3
        assert arrow.box[2:] == pytest.approx((16, 16))
        assert arrow.calibrated
        assert sum(attrs.astuple(arrow.evidence)) == pytest.approx(arrow.score)
        assert list(arrow.parts["barbs"].parts) == ["left", "right"]
    swept = model.parse(scene.pixels(), threshold=0, only="alpha")[0]
    assert (swept.found_by, swept.evidence.beta) == (("alpha",), 0)
    assert abs(complex(*swept.keypoints["centre"]) - scene.tip) < 4


def test_categories_may_come_from_several_files_for_the_same_pictures(arrow_labels):
    document = json.loads(arrow_labels.read_text())
    document["categories"] = [{"id": 1, "name": "stroke", "keypoints": ["start", "end"]}]
    document["annotations"] = [
        {
            "image_id": seed + 1,
            "category_id": 1,
            "bbox": [0, 0, 1, 1],
            "keypoints": [p.real, p.imag, 2, q.real, q.imag, 2],
        }
        for seed in range(25)
        for p, q in toys.ArrowScene(seed).strokes[:6]
    ]
    arrow_labels.with_name("strokes.json").write_text(json.dumps(document))
    text = (toys.GRAMMARS / "arrow.aog").read_text().replace("{ alpha segments", '{ label "stroke" alpha segments')
    grammar = aogdsl.loads(text.replace("alpha patch(trees = 50)", ""))
    both = aogdsl.train(grammar, [arrow_labels, arrow_labels.with_name("strokes.json")], progress=False).record
    assert both.examples["Stroke"] == pytest.approx(20 * 6, rel=0.15)
    assert (both.held_back["Arrow"]["beta"].objects, both.notes) == (5, [])
    assert 'no "stroke"' in aogdsl.train(grammar, arrow_labels, progress=False).record.notes[0]


def test_segments_themselves_may_be_found():
    model = aogdsl.train(aogdsl.loads("find Stroke terminal Stroke { alpha segments }"), progress=False)
    found = model.parse(toys.drawing([(30 + 30j, 170 + 160j), (30 + 160j, 170 + 30j)]))
    assert [(each.found_by, len(each.outline), each.evidence.beta) for each in found] == [(("alpha",), 2, 0)] * 2


def test_rigid_and_geometric_nodes_may_be_found_together(arrow_labels):
    text = (toys.GRAMMARS / "arrow.aog").read_text().replace("alpha patch(trees = 50)", "")
    text += 'find Tip terminal Tip { label "arrow" alpha boosted(size = 16px, trees = 44) }'
    model = aogdsl.train(aogdsl.loads(text), arrow_labels, progress=False)
    assert {each.node for each in model.parse(toys.ArrowScene(100).pixels(), threshold=0)} == {"Arrow", "Tip"}
