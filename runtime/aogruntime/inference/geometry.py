"""The geometry of a binding. `parts` is (rows, slots, 5): one pose for each slot of each candidate parent."""

import itertools

import numpy as np

from aogruntime import poses
from aogruntime.arrays import Floats, Mask
from aogruntime.inference.tables import MISSING
from aogruntime.parameters import Parameters
from aogruntime.plan.terms import Edge, relation_key
from aogruntime.poses import Poses

SAME_PART = 0.6  # Intersection over union, from which two boxes show one thing.
_PERFECT_RELATION = np.log(8)  # A Gaussian's peak, over a flat background that is four deviations in radius.


def relation_scores(
    node: str, edges: list[Edge], pairs: tuple[tuple[str, str], ...], parts: Poses, parameters: Parameters
) -> tuple[tuple[tuple[int, int], ...], Floats]:
    """The slot numbers of each pair, and (rows, pairs) log ratios (eq. 44)."""
    number = {edge.slot: k for k, edge in enumerate(edges)}
    numbered = tuple((number[a], number[b]) for a, b in pairs)
    scores = np.empty((len(parts), len(pairs)))
    for k, (pair, (a, b)) in enumerate(zip(pairs, numbered, strict=True)):
        placement = parameters.placements[relation_key(node, pair)]
        scores[:, k] = placement.penalty(poses.relative(poses.compose(parts[:, a], placement.mean), parts[:, b]))
    return numbered, np.maximum(scores + _PERFECT_RELATION, MISSING)


def distinct(edges: list[Edge], parts: Poses, gains: Floats, seen: Mask, parameters: Parameters) -> Mask:
    """`seen`, except that where two slots took the same thing, only the better keeps it."""
    kept = seen.copy()
    for a, b in itertools.combinations(range(len(edges)), 2):
        if edges[a].node == edges[b].node:
            boxes = poses.boxes(parts[:, (a, b)], parameters.aspects[edges[a].node])
            same = seen[:, a] & seen[:, b] & (poses.overlap(boxes[:, 0], boxes[:, 1]) > SAME_PART)
            kept[same & (gains[:, a] < gains[:, b]), a] = False
            kept[same & (gains[:, a] >= gains[:, b]), b] = False
    return kept


def fit_to_parts(parents: Poses, expected: Poses, parts: Poses, seen: Mask, located: bool) -> Poses:
    """Move, turn and scale each parent so that its seen parts lie nearer to where it expects them.

    This is least squares in the complex plane, held back by the pose so far: firmly if alpha has `located` the node.
    """
    source, target = (poses.relative(parents[:, None], each)[..., :2] @ (1, 1j) for each in (expected, parts))
    anchor, stiffness = (1.5, 0.08) if located else (0.01, 0.02)
    total = seen.sum(axis=1) + anchor
    source_mean, target_mean = ((points * seen).sum(axis=1) / total for points in (source, target))
    spread = (np.abs(source) ** 2 * seen).sum(axis=1) - total * np.abs(source_mean) ** 2
    agreement = (target * source.conj() * seen).sum(axis=1) - total * target_mean * source_mean.conj()
    turn = (agreement + stiffness) / (spread + stiffness)
    shift = target_mean - turn * source_mean
    return poses.compose(parents, poses.make(shift.real, shift.imag, np.clip(np.abs(turn), 0.5, 2), np.angle(turn)))
