"""Learning how an object's box follows from its parts: ridge regression on parses of unseen images."""

from collections.abc import Iterator

import numpy as np
from attrs import frozen

from aogruntime import poses
from aogruntime.arrays import Floats, Ints
from aogruntime.inference.boxes import layout
from aogruntime.inference.tables import Parses
from aogruntime.learning.scenes import Example
from aogruntime.parameters import Parameters

_RIDGES = 0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 1e6
_FEWEST = 10


@frozen(eq=False)
class Miss:
    """How one parse's box differs from its label."""

    node: str
    features: Floats
    error: Floats


def misses(table: Parses, matches: Ints, examples: list[Example], parameters: Parameters) -> Iterator[Miss]:
    """One for each labelled example that some row `matches`: that of the best row."""
    scores = table.terms.sum(axis=1)
    for number, example in enumerate(examples):
        if not example.annotation or not len(rows := np.flatnonzero(matches == number)):
            continue
        row = int(rows[scores[rows].argmax()])
        case, (x, y, width, height) = table.resolve(row), example.annotation.box
        at = case.poses[row]
        sides = np.log((width, height) / poses.boxes(at, parameters.aspects[case.node])[2:])
        on_its_side = abs(np.sin(at[poses.ANGLE])) > 0.5**0.5
        shift = poses.relative(at, poses.make(x + width / 2, y + height / 2))[:2]
        error = np.concatenate([shift, sides[::-1] if on_its_side else sides])
        yield Miss(case.node, layout(case, np.array([row]), parameters)[0], error)


def fit_boxes(found: list[Miss]) -> dict[str, Floats]:
    """Coefficients by node. Each of the four outputs takes the ridge that does best when one parse is left out."""
    fitted = {}
    for node in dict.fromkeys(miss.node for miss in found):
        features = np.array([miss.features for miss in found if miss.node == node])
        errors = np.array([miss.error for miss in found if miss.node == node])
        if len(errors) < _FEWEST:
            continue
        errors = errors.clip(*np.quantile(errors, (0.03, 0.97), axis=0))
        tries, losses = [], []
        for ridge in _RIDGES:
            penalty = np.diag([1.0, *[ridge] * (features.shape[1] - 1)])
            solver = np.linalg.solve(features.T @ features + penalty, features.T)
            tries.append(solver @ errors)
            leverage = (features * solver.T).sum(axis=1, keepdims=True)
            losses.append(np.square((errors - features @ tries[-1]) / (1 - leverage)).sum(axis=0))
        fitted[node] = np.array(tries)[np.argmin(losses, axis=0), :, np.arange(4)].T
    return fitted
