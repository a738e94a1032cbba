"""The training plan: examples first, each node's after those that they derive from, then what is fitted to them."""

from collections.abc import Iterator

from aogdsl.compiler.inherit import Inherited, edge_of, origin
from aogdsl.compiler.lower_examples import examples_handed_down, own_examples, used_slots
from aogdsl.ir import Around, Label, Node
from aogdsl.ir.reach import children_first
from aogruntime.plan.kinds import scanned_as
from aogruntime.plan.training import (
    Calibrate,
    FitAlpha,
    FitRelations,
    FitSwitch,
    Locate,
    Placed,
    TrainingStep,
)


def lower_training(inherited: Inherited) -> tuple[TrainingStep, ...]:
    if not inherited.finds:
        return ()
    upward = children_first(inherited.grammar, inherited.used)
    downward = upward[::-1]
    return (
        *(step for node in upward for step in own_examples(node, inherited)),
        *(step for node in downward for step in examples_handed_down(node, inherited)),
        *(step for node in downward for step in _fits(node, inherited)),
        Calibrate(origin=origin(inherited.finds[0]), nodes=tuple(found.name for found in inherited.finds)),
    )


def _fits(node: Node, inherited: Inherited) -> Iterator[TrainingStep]:
    tolerance = inherited.tolerance(node.name)
    if node.cases:
        yield FitSwitch(origin=origin(node), node=node.name, stated={case.name: case.p for case in node.cases})
    if node.parts:
        yield FitRelations(
            origin=origin(node),
            node=node.name,
            parts=tuple(Placed(edge_of(node, part), part.rotation) for part in node.parts),
            pairs=tuple((relation.first.name, relation.second.name) for relation in node.relations),
            tolerance=min(tolerance, scanned_as(node.alpha_kind).tilt_error),
        )
    if not node.alpha or node.alpha.supplier:
        return
    marked = (slot for slot in used_slots(node, inherited) if slot[1].keypoints or isinstance(node.label, Label))
    if edges := tuple(edge_of(*slot) for slot in marked if not isinstance(slot[0].label, Around)):
        shared = {"node": node.name, "edges": edges, "size": node.alpha.size, "tolerance": tolerance}
        yield Locate(origin=origin(node), by_network=node.alpha.kind == "network", **shared)  # type: ignore[arg-type]
    yield FitAlpha(
        origin=origin(node.alpha),
        node=node.name,
        kind=node.alpha.kind,
        size=node.alpha.size,
        options=node.alpha.options,
        tolerance=tolerance,
        is_part=_is_part(node.name, inherited),
    )


def _is_part(name: str, inherited: Inherited) -> bool:
    """Whether the node is bound into another, and is not itself to be found."""
    grammar = inherited.grammar
    if any(found.name == name for found in grammar.find):
        return False
    bound = any(parent.beta for parent, _ in grammar.slots_of(name))
    return bound or any(_is_part(choice.name, inherited) for choice, _ in grammar.choices_of(name))
