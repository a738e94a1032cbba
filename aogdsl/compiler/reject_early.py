"""Approximate: a scan gives up on a window once its partial score is below what held-back positives reach."""

import attrs

from aogruntime.plan import Plan
from aogruntime.plan.inference import Scan


def reject_early(plan: Plan) -> Plan:
    steps = (attrs.evolve(step, early_rejection=True) if isinstance(step, Scan) else step for step in plan.inference)
    return attrs.evolve(plan, inference=tuple(steps))
