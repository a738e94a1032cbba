"""Approximate: a join keeps only the best few bindings for each anchor, and a patch sweeps only in beta's stead.

Joins explode: a city photo holds thousands of parallel pairs, and millions of pairs of those. A sweep costs many times
what all the joins do, and adds few objects to theirs.
"""

import attrs

from aogruntime.plan import Plan
from aogruntime.plan.inference import InferenceStep, Inspect, Join


def prune_joins(plan: Plan) -> Plan:
    def pruned(step: InferenceStep) -> InferenceStep:
        if isinstance(step, Join):
            return attrs.evolve(step, pruned=True)
        return attrs.evolve(step, standby=True) if isinstance(step, Inspect) and step.swept else step

    return attrs.evolve(plan, inference=tuple(map(pruned, plan.inference)))
