"""Exact: steps that would compute the same value become one, so that nodes share pyramids, channels and scans."""

import attrs

from aogruntime.plan import Plan
from aogruntime.plan.inference import InferenceStep, Ref, rename_inputs


def share_work(plan: Plan) -> Plan:
    first_of: dict[InferenceStep, InferenceStep] = {}  # Steps are equal whatever their names and origins.
    shared: dict[Ref, Ref] = {}
    for step in plan.inference:
        renamed = rename_inputs(step, shared.__getitem__)
        shared[step.out] = first_of.setdefault(renamed, renamed).out
    return attrs.evolve(plan, inference=tuple(first_of))
