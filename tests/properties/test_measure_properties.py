"""What holds for joins and relations, on segments and poses that are given exactly."""

import cmath
import itertools

import attrs
import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import aogdsl
from aogruntime import poses
from aogruntime.features.sampling import Picture
from aogruntime.inference.geometric import joining
from aogruntime.inference.geometric.figures import FigureTable, mixed
from aogruntime.inference.geometric.measuring import Tracing
from aogruntime.inference.geometry import relation_scores
from aogruntime.parameters import Parameters, Placement
from aogruntime.plan.inference import Join
from aogruntime.plan.measures import LINE
from aogruntime.plan.terms import Edge
from aogruntime.scorers import Curve, Scorer
from properties import drafts, examples, synthetic

PAPER = Picture(np.zeros((120, 120), np.uint8))  # Some segments reach past it.
figures = drafts.figure("N1", "N0")


def join_of(node):
    draft = drafts.Draft(["N1"], [drafts.Node("terminal", "N0", ["alpha segments"]), node])
    return next(step for step in aogdsl.compile(draft.load(), naive=True).inference if isinstance(step, Join))


def bindings(step, lines, numbers, scorer=None):
    """Each row's segments by slot, as their numbers and starts, with its score."""
    both, numbers = np.vstack([lines, lines[:, ::-1]]), np.tile(numbers, 2)
    edges = FigureTable("N0", mixed(numbers), {LINE: both}, scores=np.zeros(len(both)))
    tables = {slot.edge.slot: edges for slot in step.slots}
    table = joining.join(step, tables, Tracing(PAPER), scorer or Scorer(), joining.Limits())
    return [
        (
            frozenset(
                (slot, numbers[k], both[k, 0]) for slot, link in table.parts.items() if (k := link.rows[row]) >= 0
            ),
            score,
        )
        for row, score in enumerate(table.scores)
    ]


def telling_apart(step):
    """As if a parent read every part, so that no binding is another's duplicate."""
    return attrs.evolve(step, exports=tuple((slot.edge.slot, LINE) for slot in step.slots))


@examples(40)
@given(figures, synthetic.seeds, st.permutations(range(7)), st.lists(st.booleans(), min_size=7, max_size=7))
def test_an_unpruned_join_equals_brute_force_whatever_the_order_or_direction(node, seed, order, reversed_):
    step, lines = join_of(node), synthetic.strokes(seed, 7)
    slots, required = [slot.edge.slot for slot in step.slots], {s.edge.slot for s in step.slots if not s.edge.optional}
    least = int(node.has("beta")[0].split()[2].rstrip(","))
    directed = [(k, line[::way]) for k, line in enumerate(lines.tolist()) for way in (1, -1)]
    expected = {
        frozenset((slot, k, line[0]) for slot, (k, line) in zip(present, chosen, strict=True))
        for count in (2, 3)
        for present in itertools.combinations(slots, count)
        if len(required.intersection(present)) >= least
        for chosen in itertools.permutations(directed, count)
        if len({k for k, _ in chosen}) == count
        and all(limit.is_met(dict(zip(present, (line for _, line in chosen), strict=True))) for limit in node.limits)
    }
    shuffled = np.where(np.array(reversed_)[:, None], lines[:, ::-1], lines)[order]
    found = [binding for binding, _ in bindings(telling_apart(step), shuffled, order)]
    assert (set(found), len(found)) == (expected, len(expected))
    once = [frozenset(k for _, k, _ in binding) for binding, _ in bindings(step, shuffled, order)]
    assert sorted(map(sorted, once)) == sorted(map(sorted, {frozenset(k for _, k, _ in each) for each in expected}))


@examples(30)
@given(figures, synthetic.seeds, st.floats(-3, 3), st.floats(0.2, 5), st.complex_numbers(max_magnitude=500))
def test_relations_on_measures_survive_moving_turning_and_scaling(node, seed, angle, scale, shift):
    near = [drafts.Limit(f"distance(s{a}, s{b}) < 0.3 * s{a}.length", (), None) for a, b in ("01", "02", "12")]
    step = telling_apart(join_of(attrs.evolve(node, limits=near[: 1 if len(node.has("part")) == 2 else 3])))
    scorer = Scorer(curves={"overlap(s0, s1)": Curve(np.array([0, 0.5, 1]), np.array([-1, 2, 0.5]))})

    def scores(lines):
        found = bindings(step, lines, np.arange(5), scorer)
        return {frozenset((slot, k, start == lines[k, 0]) for slot, k, start in parts): score for parts, score in found}

    lines = synthetic.strokes(seed, 5)
    assume(len(set(scores(lines).values())) > 1)
    assert scores(lines * cmath.rect(scale, angle) + shift) == pytest.approx(scores(lines))


place = st.floats(-100, 100)
pose = st.builds(poses.make, place, place, st.floats(0.1, 50), st.floats(-3, 3), st.sampled_from([-1, 1]))


@examples(50)
@given(pose, pose, pose, synthetic.seeds)
def test_relations_between_parts_survive_moving_turning_scaling_and_mirroring(frame, first, mean, seed):
    random = np.random.default_rng(seed)
    root, errors = random.normal(size=(4, 4)) / 8, random.normal(size=4) / 20
    covariance = root @ root.T + np.eye(4) / 100
    second = poses.compose(poses.compose(first, mean), poses.make(errors[0], errors[1], np.exp(errors[2]), errors[3]))
    parameters = Parameters(placements={"N.a~b": Placement(mean, covariance)})
    parts = poses.compose(frame, np.array([[first, second]]))
    _, scores = relation_scores("N", [Edge("N", "a", "A"), Edge("N", "b", "B")], (("a", "b"),), parts, parameters)
    assert scores[0, 0] == pytest.approx(np.log(8) - errors @ np.linalg.solve(covariance, errors) / 2, abs=1e-6)
