"""Whether a stored plan and stored parameters belong together. Each terminal checks its own arrays."""

from aogruntime.parameters import Parameters, processes_key
from aogruntime.plan import Plan
from aogruntime.plan import inference as ops
from aogruntime.plan.terms import PROCESS_SUBSETS, relation_key

_LARGEST_WINDOW = 2048


def validate(plan: Plan, parameters: Parameters) -> None:
    """Raises `KeyError` for what a step needs and the model lacks, and `ValueError` for what makes no sense."""
    defined = set[ops.Ref]()
    for step in plan.inference:
        for name in ops.inputs(step):
            if name not in defined:
                raise KeyError(name)
        defined.add(step.out)
        if not min(_positive_parameters(step, parameters), default=1) > 0:
            raise ValueError(f"a parameter of `{step.out}` is not positive")
    slots = {step.node: len(step.slots) for step in plan.inference if isinstance(step, ops.Bind) and step.reported}
    if any(each.shape != (1 + 3 * slots.get(node, 0), 4) for node, each in parameters.boxes.items()):
        raise ValueError("the coefficients of a box do not fit its parts")
    if any(max(detector.terminal.window) > _LARGEST_WINDOW for detector in parameters.detectors.values()):
        raise ValueError("a detector's window is too large")


def _positive_parameters(step: ops.InferenceStep, parameters: Parameters) -> list[float]:
    """Looks up all that the step reads, and gives one number from each that must be positive."""
    numbers = (
        [parameters.aspects[step.node]] if hasattr(step, "node") and not isinstance(step, ops.GeometricStep) else []
    )
    keys = []
    match step:
        case ops.Scan() | ops.Probe(detect=True):
            numbers.append(parameters.detectors[step.node].slope)
        case ops.Vote() | ops.Bind():
            keys = [slot.edge.key for slot in step.slots] + [relation_key(step.node, pair) for pair in step.pairs]
        case ops.Predict() | ops.Place():
            keys = [step.edge.key]
        case ops.Sweep() | ops.Inspect(detect=True):
            numbers.append(len(parameters.patches[step.node].prototypes))
        case ops.Segments():
            numbers.append(step.min_length - 3)
        case ops.Flats():
            numbers.append(step.size - 1)
        case ops.Choose():
            numbers += [parameters.switches[step.node][case.branch.name] for case in step.cases]
        case ops.Pursue():
            numbers += [len(parameters.weights[step.node][processes_key(subset)].prior) for subset in PROCESS_SUBSETS]
    return numbers + [parameters.placements[key].deviations.min() for key in keys]
