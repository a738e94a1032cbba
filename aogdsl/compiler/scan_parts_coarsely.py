"""Approximate: parts that only vote skip the pyramid's finest octave, which holds three quarters of its windows.

That is safe where the parent has an alpha to propose it when small. Its parts are still probed at every size.
"""

import attrs

from aogruntime.plan import Plan
from aogruntime.plan.inference import Pursue, Ref, Scan, Vote, inputs


def scan_parts_coarsely(plan: Plan) -> Plan:
    scanned = {step.node for step in plan.inference if isinstance(step, Scan)}
    in_full = set[Ref]()
    for step in reversed(plan.inference):
        has_stand_in = isinstance(step, Vote) and step.node in scanned
        if (isinstance(step, Pursue) or step.out in in_full) and not has_stand_in:
            in_full.update(inputs(step))
    steps = (
        attrs.evolve(step, first_octave=1) if isinstance(step, Scan) and step.out not in in_full else step
        for step in plan.inference
    )
    return attrs.evolve(plan, inference=tuple(steps))
