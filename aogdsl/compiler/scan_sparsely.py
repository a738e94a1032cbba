"""Approximate: the trees of a network that only backs an object's own alpha try every other row.

The network finds the exact place anyway, and what such a scan misses has another chance.
"""

import attrs

from aogruntime.plan import Plan
from aogruntime.plan.inference import Merge, Ref, Scan, inputs
from aogruntime.plan.training import FitAlpha


def scan_sparsely(plan: Plan) -> Plan:
    networks = {step.node for step in plan.training if isinstance(step, FitAlpha) and step.kind == "network"}
    in_full = set[Ref]()
    for step in reversed(plan.inference):
        if isinstance(step, Merge) and step.reported:
            in_full.update([each.table for each in step.sources if each.process == "alpha"] or inputs(step))
        elif step.out in in_full:
            in_full.update(inputs(step))
    steps = (
        attrs.evolve(step, sparse=True)
        if isinstance(step, Scan) and step.node in networks and step.out not in in_full
        else step
        for step in plan.inference
    )
    return attrs.evolve(plan, inference=tuple(steps))
