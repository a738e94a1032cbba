"""Which levels of the pyramid a search for objects of some size needs."""

import math

from aogruntime import poses
from aogruntime.parameters import Parameters
from aogruntime.plan.inference import InferenceStep, Match, Merge, Predict, Ref, Scan, Suppress, Vote, inputs
from aogruntime.plan.schedule import LEVELS


def _scale_to_object(steps: tuple[InferenceStep, ...], parameters: Parameters) -> dict[Ref, tuple[float, float]]:
    """For each table of proposals, the least and the greatest width of the object over that of its rows."""
    ratios: dict[Ref, tuple[float, float]] = {}

    def note(table: Ref, low: float, high: float) -> None:
        old = ratios.get(table, (low, high))
        ratios[table] = min(low, old[0]), max(high, old[1])

    for step in reversed(steps):
        if isinstance(step, Merge) and step.reported:
            note(step.out, 1, 1)
        if isinstance(step, Match):
            note(step.table, math.inf, math.inf)  # These propose no object, and may be wanted at any size.
        if step.out not in ratios:
            continue
        low, high = ratios[step.out]
        if isinstance(step, Vote):
            for slot in step.slots:
                width = parameters.placements[slot.edge.key].mean[poses.WIDTH]
                note(slot.table, low / width, high / width)
        elif isinstance(step, Predict):
            width = parameters.placements[step.edge.key].mean[poses.WIDTH]
            note(step.table, low * width, high * width)
        elif isinstance(step, Merge | Suppress):
            for table in inputs(step):
                note(table, low, high)
    return ratios


def smallest_object(steps: tuple[InferenceStep, ...], parameters: Parameters) -> float:
    """The width of the narrowest object that is proposed without enlarging the picture. 0 if nothing is scanned."""
    ratios = _scale_to_object(steps, parameters)
    widths = (
        parameters.detectors[step.node].ladder.width_at(step.first_level) * ratios[step.out][0]
        for step in steps
        if isinstance(step, Scan) and step.levels
    )
    return float(min(widths, default=0))


def scanned_levels(
    steps: tuple[InferenceStep, ...], parameters: Parameters, min_size: float | None
) -> tuple[float, dict[Ref, range]]:
    """The image pixels to one pixel of the pyramid's first level, and the levels that each scan needs."""
    smallest = smallest_object(steps, parameters)
    first = min(1.0, min_size / smallest) if min_size and smallest else 1.0
    ratios, levels = _scale_to_object(steps, parameters), {}
    for step in steps:
        if isinstance(step, Scan):
            detector, scale = parameters.detectors[step.node], first * ratios[step.out][1]
            wanted = (k for k in step.levels if scale * detector.ladder.width_at(k + 0.5) >= (min_size or 0))
            levels[step.out] = range(next(wanted, LEVELS), LEVELS)
    return first, levels
