"""Exact: give each value a name that says what it holds."""

from collections import Counter

import attrs

from aogruntime.plan import Plan
from aogruntime.plan import inference as ops
from aogruntime.plan.inference import InferenceStep, Ref, rename_inputs

_HOLDS = {
    ops.Supply: "supplied",
    ops.Consult: "consulted",
    ops.Scan: "scan",
    ops.Suppress: "peaks",
    ops.Vote: "votes",
    ops.Merge: "proposals",
    ops.Probe: "probe",
    ops.Prune: "standing",
    ops.Bind: "bound",
    ops.Choose: "chosen",
    ops.Surround: "in_context",
    ops.Pursue: "objects",
    ops.Segments: "found",
    ops.Flats: "found",
    ops.Join: "joined",
    ops.Unite: "united",
    ops.Sweep: "swept",
    ops.Inspect: "inspected",
}


def name_values(plan: Plan) -> Plan:
    names: dict[Ref, Ref] = {}
    uses, steps = Counter[str](), []
    for step in plan.inference:
        stem = _stem(step)
        uses[stem] += 1
        names[step.out] = Ref(stem if uses[stem] == 1 else f"{stem}#{uses[stem]}")
        steps.append(attrs.evolve(rename_inputs(step, names.__getitem__), out=names[step.out]))
    return attrs.evolve(plan, inference=tuple(steps))


def _stem(step: InferenceStep) -> str:
    match step:
        case ops.Pyramid() | ops.Channels() | ops.Match():
            return type(step).__name__.lower()
        case ops.Compete():
            return "figures"
        case ops.Predict(edge=edge):
            return f"{edge.node}.predicted"
        case ops.Place(edge=edge, upward=upward):
            return f"{edge.parent if upward else edge.slot}.place"
        case _:
            return f"{step.node}.{_HOLDS[type(step)]}"
