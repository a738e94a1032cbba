"""Whether a stored plan and stored parameters are safe to run together.

Kernels check no index and must never meet NaN, so a model may ask for nothing that a grammar could not. The checks
raise `KeyError` for what a step needs and the model lacks, and `ValueError` for what makes no sense.
"""

from aogruntime.parameters import Parameters
from aogruntime.plan import Plan
from aogruntime.plan import inference as ops
from aogruntime.plan.limits import MAX_STEPS
from aogruntime.plan.schedule import LEVELS
from aogruntime.validation.demands import demand
from aogruntime.validation.geometric import GeometricFlow
from aogruntime.validation.graph import check_graph
from aogruntime.validation.learned import check_ranges
from aogruntime.validation.rigid import RigidFlow


def validate(plan: Plan, parameters: Parameters) -> None:
    steps = plan.inference
    demand(len(steps) <= 2 * MAX_STEPS, "the plan has too many steps")
    demand(len({step.out for step in steps}) == len(steps), "two steps define one value")
    check_ranges(parameters)
    rigid, geometric = RigidFlow(parameters), GeometricFlow(parameters)
    for step in steps:
        try:
            if isinstance(step, ops.GeometricStep | ops.Compete):
                geometric.add(step)
            else:
                rigid.add(step)
        except ValueError as error:
            raise ValueError(f"in the step {step.out!r}, {error}") from None
    finds = ops.finds(steps)
    demand(0 < len(finds) == len(set(finds)), "the plan must find some nodes, each once")
    scans = {step.out for step in steps if isinstance(step, ops.Scan)}
    demand(not scans or scans <= {step.out for step in ops.needed(steps)}, "nothing uses one of the scans")
    for choice in plan.schedule.scans if plan.schedule else ():
        sound = min(choice.ladder.window, choice.ladder.per_octave) > 0 and 0 <= choice.first_level <= LEVELS
        demand(sound, "the schedule names a level that no pyramid has")
    check_graph(plan, parameters)
