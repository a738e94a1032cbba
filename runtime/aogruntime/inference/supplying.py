"""Alpha from another detector: its boxes propose, and verify whatever is expected near them."""

import numpy as np

from aogruntime import poses
from aogruntime.arrays import Floats
from aogruntime.features.pyramid import mostly_inside
from aogruntime.features.sampling import Picture
from aogruntime.inference import proposing
from aogruntime.inference.probing import VISIBLE_OVERHANG
from aogruntime.inference.tables import MISSING, Parses, Places, Proposals
from aogruntime.parameters import ALPHA, Placement
from aogruntime.plan.inference import Consult

_EVEN_ODDS = 5.0  # The log ratio of a box of probability one half. Any box at a given place is already rare.
_SUREST = 0.99
_ON_THE_SPOT = Placement(poses.make(0, 0), np.diag(np.square([0.1, 0.1, 0.15, 0.1])))


def propose(boxes: Floats, aspect: float, mirrored: bool = False) -> Proposals:
    """`boxes` have x, y, width, height and probability. Each becomes a pose of the same area in the node's shape."""
    x, y, width, height, probability = boxes.T
    probability = probability.clip(1 - _SUREST, _SUREST)
    at = poses.make(x + width / 2, y + height / 2, np.sqrt(width * height / aspect), 0, -1 if mirrored else 1)
    return Proposals.of(at, _EVEN_ODDS + np.log(probability / (1 - probability)))


def consult(step: Consult, at: Proposals | Places, boxes: Floats, picture: Picture, aspect: float) -> Parses:
    expected, spread = (at.poses, _ON_THE_SPOT) if isinstance(at, Proposals) else (at.expected, at.spread)
    offered, count = propose(boxes, aspect), len(expected)
    # A box has no hand. It is upright, so a tilt counts against its fit.
    taken, _ = proposing.match(poses.make(*expected[:, :3].T), spread, offered, scanned=1)
    rows, found, aspects = np.flatnonzero(taken >= 0), expected.copy(), np.full(count, aspect)
    found[rows, :3], found[rows, poses.ANGLE] = offered.poses[taken[rows], :3], 0
    fit = spread.penalty(poses.relative(expected, found)) * isinstance(at, Places)
    found[:, poses.HAND] *= -1 if step.mirrored else 1
    aspects[rows] = boxes[taken[rows], 3] / boxes[taken[rows], 2]
    terms, known = np.zeros((count, 4)), np.zeros((count, 4))
    known[:, ALPHA] = (taken >= 0) | mostly_inside(picture, expected, aspect, VISIBLE_OVERHANG)
    terms[:, ALPHA] = np.append(offered.scores, MISSING)[taken] * known[:, ALPHA]
    found_by = at.found_by if isinstance(at, Proposals) else np.zeros(count, int)
    bound = np.ones(count, bool)
    return Parses(step.node, found, aspects, fit, terms, known, np.zeros(count), bound, found_by, clipped=~bound)
