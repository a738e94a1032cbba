"""Exact: drop what no reported object needs. Above all, a detector that is never run is not trained."""

import attrs

from aogruntime.plan import Plan
from aogruntime.plan.inference import Probe, Scan, needed
from aogruntime.plan.training import FitAlpha, Locate, Settle


def drop_unused(plan: Plan) -> Plan:
    inference = needed(plan.inference)
    run = {step.node for step in inference if isinstance(step, Scan | Probe)}
    training = tuple(
        step for step in plan.training if not isinstance(step, Settle | Locate | FitAlpha) or step.node in run
    )
    return attrs.evolve(plan, training=training, inference=inference)
