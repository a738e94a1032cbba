"""Steps 1 to 4 of figure 6: alpha, beta and gamma each propose, and compatible proposals merge."""

import functools

import numpy as np

from aogruntime import poses
from aogruntime.arrays import Floats, Ints
from aogruntime.features.pyramid import mostly_inside
from aogruntime.features.sampling import Picture
from aogruntime.inference.geometry import distinct, fit_to_parts, relation_scores
from aogruntime.inference.neighbours import leaders, pairs_within
from aogruntime.inference.tables import Proposals
from aogruntime.parameters import Parameters, Placement
from aogruntime.plan.inference import Vote
from aogruntime.poses import Poses

_SAME_PEAK = 0.35
_SAME_PROPOSAL = 0.55
_SAME_ANGLE = np.radians(15)
_SCAN_ERROR = np.diag(np.square([0.08, 0.08, 0.14, 0.1]))  # A peak is least sure of its scale.
_MATCH_REACH = 3.0  # Standard deviations.
_MOST_PER_MEGAPIXEL = 2000  # Far above any real crowd. It bounds the time that a repeating pattern can take.


def suppress(picture: Picture, table: Proposals, aspect: float) -> Proposals:
    if len(table.scores) < 2:
        return table
    ranking = np.argsort(-table.scores, kind="stable")
    leader = leaders(table.poses, aspect, ranking, _SAME_PEAK, 2 * _SAME_ANGLE)
    return table[ranking[leader[ranking] == ranking][: 200 + int(_MOST_PER_MEGAPIXEL * picture.megapixels)]]


def merge(picture: Picture, tables: list[Proposals], aspect: float) -> Proposals:
    """Where proposals agree, the pose comes from the earliest process, and among its cases from the best."""
    table = Proposals.join(tables)
    table = table[mostly_inside(picture, table.poses, aspect, overhang=0.5)]
    rows = np.arange(len(table.poses))
    leader = leaders(table.poses, aspect, np.lexsort((-table.scores, table.found_by)), _SAME_PROPOSAL, _SAME_ANGLE)
    np.bitwise_or.at(table.found_by, leader, table.found_by.copy())
    np.maximum.at(table.scores, leader, table.scores.copy())
    return table[leader == rows]


def predict(parents: Proposals, placement: Placement) -> Proposals:
    return Proposals.of(poses.compose(parents.poses, placement.mean), parents.scores)


def match(expected: Poses, spread: Placement, candidates: Proposals, scanned: int) -> tuple[Ints, Floats]:
    """For each place, the candidate whose score outweighs its misfit most, or -1; and by how much.

    The errors of so many `scanned` hypotheses add up between a place and its candidate.
    """
    spread = _with_scan_errors(spread, scanned)
    reach = _MATCH_REACH * spread.deviations[:2].max() * expected[:, poses.WIDTH]
    place, candidate = pairs_within(expected[:, :2], reach, candidates.poses[:, :2])
    offsets = poses.relative(expected[place], candidates.poses[candidate])
    penalty = spread.penalty(offsets)
    gains = candidates.scores[candidate] + penalty
    fits = np.flatnonzero((gains > 0) & (penalty > -(_MATCH_REACH**2) / 2 - 2) & (offsets[:, poses.HAND] > 0))
    fits = fits[np.lexsort((-gains[fits], place[fits]))]
    best = fits[np.diff(place[fits], prepend=-1) > 0]
    taken, gain = np.full(len(expected), -1), np.zeros(len(expected))
    taken[place[best]], gain[place[best]] = candidate[best], gains[best]
    return taken, gain


@functools.lru_cache(maxsize=1024)
def _with_scan_errors(spread: Placement, scanned: int) -> Placement:
    return Placement(spread.mean, scanned * (spread.covariance + _SCAN_ERROR))


def vote(step: Vote, tables: list[Proposals], parameters: Parameters) -> Proposals:
    edges = [slot.edge for slot in step.slots]
    if sum(bool(len(table.scores)) for table in tables) < max(step.min_parts, 1):
        return Proposals.none()
    placements = [parameters.placements[edge.key] for edge in edges]
    seeds = poses.stack([predict(table, p.inverse).poses for table, p in zip(tables, placements, strict=True)])
    expected = poses.compose(seeds[:, None], poses.stack([placement.mean for placement in placements]))
    parts: Poses = expected.copy()
    gains: Floats = np.zeros(expected.shape[:2])
    for k, (table, placement) in enumerate(zip(tables, placements, strict=True)):
        taken, gains[:, k] = match(expected[:, k], placement, table, scanned=2)  # The seed is itself a scanned part.
        parts[taken >= 0, k] = table.poses[taken[taken >= 0]]
    # Most parts stand alone, and are dropped before the dearer checks.
    several = np.flatnonzero((gains > 0).sum(axis=1) >= step.min_parts)
    if not len(several):
        return Proposals.none()
    seeds, expected, parts, gains = (column[several] for column in (seeds, expected, parts, gains))
    seen = distinct(edges, parts, gains, gains > 0, parameters)
    enough = (seen & [not edge.optional for edge in edges]).sum(axis=1) >= step.min_parts
    seeds, expected, parts, gains, seen = (column[enough] for column in (seeds, expected, parts, gains, seen))
    pairs, relations = relation_scores(step.node, edges, step.pairs, parts, parameters)
    scores = (gains * seen).sum(axis=1)
    for (a, b), relation in zip(pairs, relations.T, strict=True):
        scores += relation * (seen[:, a] & seen[:, b])
    return Proposals.of(fit_to_parts(seeds, expected, parts, seen, located=False), scores)
