"""Binding and pursuit on tables made by hand."""

import numpy as np
import pytest

from aogruntime import poses
from aogruntime.features.sampling import Picture
from aogruntime.inference.proposing import merge
from aogruntime.inference.pursuit import pursue
from aogruntime.inference.tables import MISSING, Parses, Proposals
from aogruntime.inference.verifying import bind
from aogruntime.parameters import Parameters, Placement, Weights
from aogruntime.plan.inference import Bind, Slot
from aogruntime.plan.terms import Edge

PLAIN_SUM = Weights(np.zeros(1), np.ones((1, 4)), np.zeros((1, 4)), np.zeros(1))
PLACEMENTS = {f"Cart.{slot}": Placement(poses.make(x, 0, 0.2), np.eye(4)) for slot, x in (("a", -0.5), ("b", 0.5))}
PARAMETERS = Parameters(aspects={"Wheel": 1.0}, placements=PLACEMENTS)


def table(node, x, width, alpha, known=1):
    count = len(x)
    terms, checks, zeros = np.zeros((count, 4)), np.zeros((count, 4)), np.zeros(count)
    terms[:, 0], checks[:, 0] = alpha, known
    return Parses(
        node,
        poses.make(x, 0, width),
        zeros + 1,
        zeros,
        terms,
        checks,
        zeros,
        zeros == 0,
        np.ones(count, int),
        zeros > 0,
    )


def carts(x, alpha, a, b, min_parts=1, optional=False, b_known=1, b_offset=50):
    """Carts 100 wide, with these scores for themselves and for their two wheels."""
    slots = Slot(Edge("Cart", "a", "Wheel"), ""), Slot(Edge("Cart", "b", "Wheel", optional=optional), "")
    step = Bind(origin="", out="", node="Cart", own="", slots=slots, pairs=(), min_parts=min_parts)
    wheels = [table("Wheel", np.add(x, -50), 20, a), table("Wheel", np.add(x, b_offset), 20, b, b_known)]
    return bind(step, table("Cart", x, 100, alpha), wheels, PARAMETERS)


def accept(candidates):
    found = pursue(candidates, PLAIN_SUM, np.ones(len(candidates.poses), bool))
    return dict(zip(found.rows.tolist(), found.evidence.sum(axis=1).tolist(), strict=True))


@pytest.mark.parametrize(
    ("options", "score"),
    [
        ({"b": 4}, 1 + 5 + 4),
        ({"b": -20}, 1 + 5 + MISSING),
        ({"b": -20, "optional": True}, 1 + 5),
        ({"b": 0, "b_known": 0}, 1 + 5),
        ({"b": -1, "min_parts": 2}, 1),
        ({"b": 4, "b_offset": -50}, 1 + 5 + MISSING),
    ],
    ids=["seen", "missing", "optional", "unknown", "too few", "one wheel in both slots"],
)
def test_what_a_part_is_worth(options, score):
    assert accept(carts([0], 1, 5, **options)) == {0: score}


def test_an_accepted_parse_claims_its_area():
    assert accept(table("Cart", [0, 20, 300, 310], [100, 100, 100, 30], [5, 6, 2, 1])) == {1: 6, 2: 2}


def test_rivals_are_scored_again_without_a_claimed_part():
    # The first two carts share the wheel at x = 50. Losing it puts the second behind the third.
    found = accept(carts([0, 100, 400], alpha=[9, 1, 0], a=[5, 6, 4], b=[6, 5, 4]))
    assert list(found.items()) == [(0, 20), (2, 8), (1, 1 + MISSING + 5)]


def test_merged_proposals_take_the_pose_of_the_first_process_and_its_best_case():
    def hit(x, score, process):
        return Proposals.of(poses.make([x], 50, 40), np.array([score]), process)

    weak, strong, by_parts = hit(50, 1.0, 0b01), hit(54, 5.0, 0b01), hit(57, 9.0, 0b10)
    merged = merge(Picture(np.zeros((100, 100), np.uint8)), [by_parts, weak, strong], 1.0)
    assert (merged.poses[:, poses.X].tolist(), merged.scores.tolist(), merged.found_by.tolist()) == ([54], [9], [0b11])
