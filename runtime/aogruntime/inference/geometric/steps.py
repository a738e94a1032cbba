"""Runs one geometric step."""

from typing import Any, assert_never

from aogruntime.inference.geometric import inspecting, joining, leaves
from aogruntime.inference.geometric.joining import Limits
from aogruntime.inference.geometric.measuring import Tracing
from aogruntime.parameters import Parameters
from aogruntime.plan import inference as ops
from aogruntime.scorers import Scorer
from aogruntime.workers import Workers


def run(
    step: ops.GeometricStep,
    values: dict[ops.Ref, Any],
    tracing: Tracing,
    parameters: Parameters,
    limits: Limits,
    workers: Workers,
) -> Any:
    scorer = parameters.scorers.get(step.node)
    match step:
        case ops.Segments():
            return leaves.segments(step, tracing, scorer, limits)
        case ops.Flats():
            return leaves.flats(step, tracing, scorer)
        case ops.Join():
            tables = {slot.edge.slot: values[slot.table] for slot in step.slots}
            return joining.join(step, tables, tracing, scorer or Scorer(), limits)
        case ops.Unite():
            return joining.unite(step, [values[case.table] for case in step.cases], scorer or Scorer())
        case ops.Sweep():
            return inspecting.sweep(step.node, tracing, parameters.patches[step.node], workers)
        case ops.Inspect():
            patch = parameters.patches[step.node] if step.detect else None
            joined = [inspecting.inspect(values[name], tracing, patch, step.standby, workers) for name in step.joined]
            return [*joined, *(inspecting.as_alpha(values[name]) for name in step.swept)]
        case _:
            assert_never(step)
