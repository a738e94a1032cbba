from pathlib import Path

import pytest

import aogdsl
from aogdsl.compiler import printer
from aogruntime.plan import inference as ops
from aogruntime.plan import training

HERE = Path(__file__).parent
ROBOT = (HERE / "grammars/toys/robot.aog").read_text(encoding="utf-8")


def steps_of(kind, text, **options):
    plan = aogdsl.compile(aogdsl.loads(text), **options)
    return [step for step in (*plan.training, *plan.inference) if isinstance(step, kind)]


@pytest.mark.parametrize("name", ["face", "junctions"])
def test_shipped_plans(name, golden):
    golden(HERE / f"golden/{name}.plan.txt", printer.as_text(aogdsl.compile(aogdsl.load(name))))


def test_the_naive_plan_is_exact_and_shares_nothing():
    assert all(step.exact for step in steps_of(ops.Operator, ROBOT, naive=True))
    assert len(steps_of(ops.Channels, ROBOT, naive=True)) == len(steps_of(ops.Scan, ROBOT)) == 5
    assert len(steps_of(ops.Channels, ROBOT)) == 1  # The mirrored eye has a mirrored detector.


def test_a_process_runs_only_if_it_is_written():
    without_beta = ROBOT.replace("beta(min_parts = 2)", "")
    assert not steps_of(ops.Vote, without_beta)
    assert {step.node for step in steps_of(ops.Scan, without_beta)} == {"Head", "Robot"}
    without_gamma = ROBOT.replace("  gamma\n", "")
    assert not steps_of(ops.Predict | ops.Surround, without_gamma)
    assert "Robot" not in {step.node for step in steps_of(training.FitAlpha, without_gamma)}


def test_a_shared_node_is_trained_once():
    assert sorted(step.node for step in steps_of(training.FitAlpha, ROBOT)) == ["Eye", "Head", "Mouth", "Robot"]


@pytest.mark.parametrize(
    ("rotation", "angles"),
    [("-15deg..15deg", [0]), ("-45deg..45deg", [-22.5, 22.5]), ("90deg", [90]), ("any", range(-180, 180, 45))],
)
def test_parts_and_context_turn_with_the_object(rotation, angles):
    text = ROBOT.replace("-15deg..15deg", rotation)
    pyramids = [step.angle for step in steps_of(ops.Pyramid, text, naive=True)]
    turned = zip(pyramids, steps_of(ops.Scan, text, naive=True), strict=True)
    assert sorted({(angle + 90 * scan.quarters + 180) % 360 - 180 for angle, scan in turned}) == list(angles)
    assert len(steps_of(ops.Pyramid, text)) == min(len(angles), 2)  # Views a right angle apart share one.
    assert len(steps_of(ops.Scan, text)) == 5 * len(angles)


def test_only_networks_that_back_the_objects_own_alpha_are_scanned_sparsely():
    def sparse(text):
        return {step.node for step in steps_of(ops.Scan, text) if step.sparse}

    networks = ROBOT.replace("boosted", "network")
    assert sparse(networks) == {"Robot", "Eye", "Mouth"}
    assert sparse(ROBOT) == sparse(networks.replace("alpha network(size = 24px, trees = 96)", "")) == set()


def test_context_never_counts_the_object_itself():
    binds = steps_of(ops.Bind, ROBOT.replace("find Head", "find Mouth"))
    assert {slot.edge.slot for step in binds for slot in step.slots} == {"left_eye", "right_eye"}


def test_a_plan_names_no_folder(tmp_path):
    assert str(tmp_path) not in printer.as_json(aogdsl.compile(aogdsl.loads(ROBOT, tmp_path / "robot.aog")))


def test_names_stay_text_in_dot(tmp_path):
    plan = aogdsl.compile(aogdsl.loads(ROBOT.replace("grammar robot", ""), tmp_path / 'a"b.aog'))
    assert printer.as_dot(plan).startswith('digraph "a\\"b" {')
