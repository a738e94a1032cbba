"""The reported box of an object: its frame, corrected by where its parts turned out to lie."""

import numpy as np

from aogruntime import poses
from aogruntime.arrays import Array, Floats, Ints
from aogruntime.inference.tables import Parses
from aogruntime.parameters import Parameters
from aogruntime.poses import Poses

_MOST_CORRECTION = 0.35


def layout(table: Parses, rows: Ints, parameters: Parameters) -> Floats:
    """(rows, 1 + 3 slots): a constant, and how far each seen part is off its place in x, y and log width."""
    columns = [np.ones((len(rows), 1))]
    if binding := table.binding:
        for slot, (edge, part) in enumerate(zip(binding.edges, binding.parts, strict=True)):
            inner, mean = poses.relative(table.poses[rows], part.poses[rows]), parameters.placements[edge.key].mean
            size = mean[poses.WIDTH] * np.log(inner[:, poses.WIDTH] / mean[poses.WIDTH])
            columns.append(np.column_stack([inner[:, :2] - mean[:2], size]) * binding.seen[rows, slot, None])
    return np.hstack(columns)


def corrected(at: Poses, aspects: Floats, features: Floats, coefficients: Array) -> tuple[Poses, Floats]:
    """`coefficients` give the shift in x and y and the log change of width and of height, in the object's frame."""
    x, y, wider, taller = np.clip(features @ coefficients, -_MOST_CORRECTION, _MOST_CORRECTION).T
    return poses.compose(at, poses.make(x, y, np.exp(wider))), aspects * np.exp(taller - wider)
