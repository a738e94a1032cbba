"""FitRelations and FitSwitch: the prior of a parse graph (eq. 4)."""

from collections import Counter

import numpy as np

from aogruntime import poses
from aogruntime.errors import LabelError
from aogruntime.learning.scenes import Example
from aogruntime.learning.variation import jitter
from aogruntime.parameters import Placement, as_errors
from aogruntime.plan.terms import relation_key
from aogruntime.plan.training import FitRelations, FitSwitch
from aogruntime.poses import Poses

_DRAWS = 4000
_CELL = 1 / 12  # About one cell of a detector, in widths.
_LEAST_DEVIATIONS = np.array([0.04, 0.04, 0.05, 0.1])
_BLOCKS = np.array([[1, 1, 0, 0], [1, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]])  # Eq. 36: three independent factors.


def fit_relations(step: FitRelations, examples: list[Example], random: np.random.Generator) -> dict[str, Placement]:
    def fit(what: str, pairs: list[tuple[Poses, Poses]]) -> Placement:
        if not pairs:
            raise LabelError(f"{step.origin}: no example of `{step.node}` has {what}")
        frames, members = (poses.stack(list(side)) for side in zip(*pairs, strict=True))
        return _fit_placement(frames, members, np.radians(step.tolerance), random)

    placements = {}
    for part in step.parts:
        slot = part.edge.slot
        placement = fit(f"the part `{slot}`", [(e.pose, e.parts[slot].pose) for e in examples if slot in e.parts])
        if part.rotation:  # Labels seldom show how a part turns, so the stated range is taken as uniform.
            placement.covariance[3, 3] += np.radians(part.rotation[1] - part.rotation[0]) ** 2 / 12
        placements[part.edge.key] = placement
    for a, b in step.pairs:
        both = [(e.parts[a].pose, e.parts[b].pose) for e in examples if a in e.parts and b in e.parts]
        placements[relation_key(step.node, (a, b))] = fit(f"both `{a}` and `{b}`", both)
    return placements


def _fit_placement(frames: Poses, members: Poses, tolerance: float, random: np.random.Generator) -> Placement:
    inner = poses.relative(frames, members)
    angle = np.angle(np.exp(1j * inner[:, poses.ANGLE]).mean())
    hand = 1 if inner[:, poses.HAND].mean() >= 0 else -1
    x, y = inner[:, :2].mean(axis=0)
    mean = poses.make(x, y, np.exp(np.log(inner[:, poses.WIDTH]).mean()), angle, hand)
    # When parsing, the frame is a detection and not a label, so it is jittered as one.
    rows = np.resize(np.arange(len(frames)), max(_DRAWS, len(frames)))
    expected = poses.compose(jitter(frames[rows], _CELL, tolerance, random), mean)
    errors = as_errors(poses.relative(expected, members[rows]))
    few = 1 + 3 / len(frames)  # A small sample understates the spread.
    return Placement(mean, few * errors.T @ errors / len(rows) * _BLOCKS + np.diag(_LEAST_DEVIATIONS**2))


def fit_switch(step: FitSwitch, examples: list[Example]) -> dict[str, float]:
    """Cases without a stated probability share the rest by their counts, each counted once more than it was seen."""
    counts = Counter(example.case for example in examples)
    learned = {name: counts[name] + 1 for name, stated in step.stated.items() if stated is None}
    rest = 1 - sum(stated for stated in step.stated.values() if stated is not None)
    return {name: stated or rest * learned[name] / sum(learned.values()) for name, stated in step.stated.items()}


def mean_keypoints(examples: list[Example], names: tuple[str, ...]) -> dict[str, tuple[float, float]]:
    """Where each keypoint lies in the examples' own frame."""
    means = {}
    for name in names:
        if marked := [example for example in examples if name in example.keypoints]:
            points = poses.make(*np.array([example.keypoints[name] for example in marked]).T)
            x, y = poses.relative(poses.stack([example.pose for example in marked]), points)[:, :2].mean(axis=0)
            means[name] = float(x), float(y)
    return means
