"""Exact: put the scans first, grouped by the channels that they share, as they are run."""

import attrs

from aogruntime.plan import Plan
from aogruntime.plan.inference import Channels, InferenceStep, Pyramid, Ref, Scan


def order_steps(plan: Plan) -> Plan:
    rank: dict[Ref, tuple[int, ...]] = {}

    def place(index: int, step: InferenceStep) -> tuple[int, ...]:
        match step:
            case Pyramid():
                return 0, index
            case Channels(pyramid=source) | Scan(channels=source):
                return *rank[source], index
        return 1, index

    for index, step in enumerate(plan.inference):
        rank[step.out] = place(index, step)
    return attrs.evolve(plan, inference=tuple(sorted(plan.inference, key=lambda step: rank[step.out])))
