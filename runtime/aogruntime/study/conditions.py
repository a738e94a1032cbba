"""Which process is strongest when: the model's own terms, on objects scaled, covered and blurred in their context."""

import functools
from collections.abc import Iterator

import numpy as np

from aogruntime import poses
from aogruntime.arrays import Floats
from aogruntime.inference.pursuit import weigh
from aogruntime.inference.tables import Parses
from aogruntime.learning.congealing import blocks_for
from aogruntime.parameters import TERM_PROCESSES, processes_key
from aogruntime.plan.inference import Merge, Place, Pursue, processes_of
from aogruntime.plan.terms import PROCESSES
from aogruntime.study import isolating
from aogruntime.study.direct import Task
from aogruntime.study.material import Material
from aogruntime.study.measuring import Exam
from aogruntime.study.replaying import Replay
from aogruntime.study.results import Measurement, Setting

_NEGATIVES = 3
_LARGEST_SHOWN = 40
_LEAST_REACH, _MOST_REACH = 0.4, 1.5  # Of context on each side, in sides of the object.


def condition_tasks(material: Material, node: str) -> Iterator[Task]:
    subject, sizes = material.subject(node).sharp_at(material.design.object_sizes)
    exam = Exam.of(subject, _NEGATIVES)
    for size in sizes:
        yield functools.partial(_measure, exam, node, size)


def _measure(exam: Exam, node: str, size: int) -> list[Measurement]:
    material, measurements = exam.material, []
    model, steps = material.model, material.model.plan.inference
    start = next(step.out for step in steps if isinstance(step, Merge) and step.reported and step.node == node)
    replay = Replay(model, steps, start, next(s.table for s in steps if isinstance(s, Pursue) and s.node == node))
    shape, context = blocks_for(model.parameters.aspects[node], size), round(size * _reach(material, node))
    crops, written = exam.crops(shape, context), processes_of(steps, node)
    for condition in isolating.CONDITIONS:
        tiles = [isolating.spoil_tiles(each, shape, condition, material.random(size, condition)) for each in crops]
        scores = [np.vstack([_scores(material, replay(s)) for s in isolating.sheets(each, context)]) for each in tiles]
        for column, process in enumerate((*PROCESSES, "all")):
            if process in written or (process == "all" and len(written) > 1):
                setting = Setting("conditions", node, process, size, condition=condition)
                shown = tiles[-1] if process == min(written) and size <= _LARGEST_SHOWN else None
                measurements.append(exam.measure(setting, [each[:, column] for each in scores], shown))
    return measurements


def _reach(material: Material, node: str) -> float:
    """How far the node's parents extend beyond it."""
    parameters, reach = material.model.parameters, _LEAST_REACH
    for step in material.model.plan.inference:
        if isinstance(step, Place) and step.upward and step.edge.node == node:
            parent = parameters.placements[step.edge.key].inverse.mean
            corners = poses.corners(parent, parameters.aspects[step.edge.parent])
            beyond = np.abs(corners).max(axis=0) - np.array([1, parameters.aspects[node]]) / 2
            reach = max(reach, _LEAST_REACH + float(beyond.max()) / parameters.aspects[node] ** 0.5)
    return min(reach, _MOST_REACH)


def _scores(material: Material, table: Parses) -> Floats:
    """(rows, 4): alpha, beta, gamma, and their fitted sum. What could check nothing is -inf."""
    weights = material.model.parameters.weights[table.node][processes_key(frozenset(PROCESSES))]
    together = weigh(weights, table.poses[:, poses.WIDTH], table.terms, table.known, table.prior, table.bound)
    members = np.array([[term == process for process in PROCESSES] for term in TERM_PROCESSES])
    checked = table.known @ members > 0
    scores = np.column_stack([table.terms @ members, together.sum(axis=1)])
    return np.where(np.column_stack([checked, checked.any(axis=1)]), scores, -np.inf)
