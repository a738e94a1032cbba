"""The categories that a model reports, and the labels that count for each."""

from aogruntime.labels import Annotation
from aogruntime.plan import Plan
from aogruntime.plan.inference import Bind, Choose, Join, Unite, finds
from aogruntime.plan.terms import Scalar
from aogruntime.plan.training import FitBindings, FromLabel, Isolate, Taught


def reported_categories(plan: Plan) -> dict[str, bool]:
    """Each category, and whether only parts have it. An Or-node's label covers those of its cases."""
    parts = {s.node: [slot.edge.node for slot in s.slots] for s in plan.inference if isinstance(s, Bind | Join)}
    cases = {s.node: [case.branch.node for case in s.cases] for s in plan.inference if isinstance(s, Choose | Unite)}

    def labels(node: str) -> list[str | None]:
        if node in plan.labels or node not in cases:
            return [plan.labels.get(node)]
        return [label for case in cases[node] for label in labels(case)]

    categories = {label or node: False for node in finds(plan.inference) for label in labels(node)}
    reached = list(finds(plan.inference))
    for node in reached:
        reached += [below for below in dict.fromkeys(parts.get(node, []) + cases.get(node, [])) if below not in reached]
        for part in parts.get(node, ()):
            categories |= {label: True for label in labels(part) if label and label not in categories}
    return categories


def wanted_attributes(plan: Plan, category: str) -> list[dict[str, Scalar]]:
    """What the grammar's nodes ask of a label of this category."""
    sources = (step.source for step in plan.training if isinstance(step, Isolate))
    taught = (node for step in plan.training if isinstance(step, FitBindings) for node in step.nodes)
    asking: list[FromLabel | Taught] = [*(source for source in sources if isinstance(source, FromLabel)), *taught]
    return [each.attributes for each in asking if each.label == category] or [{}]


def is_ignored(annotation: Annotation, wanted: list[dict[str, Scalar]]) -> bool:
    return annotation.crowd or not any(map(annotation.has, wanted))
