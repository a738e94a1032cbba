"""The training plan: examples first, each node's after those that they derive from, then what is fitted to them."""

from collections.abc import Iterator

from aogdsl.compiler.inherit import Inherited, edge_of, kind_of, origin
from aogdsl.ir import UPRIGHT, Around, Label, Node, Part
from aogdsl.ir.reach import children_first
from aogruntime.plan.terms import Branch
from aogruntime.plan.training import (
    AroundParts,
    Calibrate,
    FitAlpha,
    FitRelations,
    FitSwitch,
    FromCases,
    FromChoice,
    FromLabel,
    FromParent,
    Isolate,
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
        *(step for node in upward for step in _own_examples(node, inherited)),
        *(step for node in downward for step in _examples_handed_down(node, inherited)),
        *(step for node in downward for step in _fits(node, inherited)),
        Calibrate(origin=origin(inherited.finds[0]), nodes=tuple(found.name for found in inherited.finds)),
    )


def _own_examples(node: Node, inherited: Inherited) -> Iterator[Isolate]:
    if isinstance(node.label, Label):
        turns = inherited.rotation(node.name) != UPRIGHT
        fixed = (part for part in node.parts if turns and not part.optional)
        tilt_keypoints = tuple(dict.fromkeys(name for part in fixed for name in part.keypoints))
        source = FromLabel(node.label.name, node.label.attributes, node.axis, tilt_keypoints)
        yield Isolate(origin=origin(node.label), node=node.name, source=source)
    elif isinstance(node.label, Around):
        edges = {part.slot: edge_of(node, part) for part in node.parts}
        around = AroundParts(tuple(edges[part.name] for part in node.label.parts), node.label.scale, node.label.shift)
        yield Isolate(origin=origin(node.label), node=node.name, source=around)
    labelled = [case for case in node.cases if inherited.reach.labelled(case.node.name)]
    if labelled:
        branches = tuple(Branch(case.name, case.node.name, case.mirror) for case in labelled)
        yield Isolate(origin=origin(node), node=node.name, source=FromCases(branches))


def _examples_handed_down(node: Node, inherited: Inherited) -> Iterator[Isolate]:
    for case in node.cases:
        if not inherited.reach.labelled(case.node.name):
            choice = FromChoice(node.name, Branch(case.name, case.node.name, case.mirror))
            yield Isolate(origin=origin(case), node=case.node.name, source=choice)
    surrounded = {part.name for part in node.label.parts} if isinstance(node.label, Around) else set()
    for part in node.parts:
        if part.slot not in surrounded:
            labelled = inherited.reach.labelled(part.node.name)
            angle = sum(part.rotation or UPRIGHT) / 2
            source = FromParent(
                edge_of(node, part),
                part.keypoints,
                labelled,
                part.at,
                part.size[0] if part.size else None,
                _aspect(part, inherited),
                angle,
            )
            yield Isolate(origin=origin(part), node=part.node.name, source=source)


def _aspect(part: Part, inherited: Inherited) -> float:
    """Height over width, from the part's size or else from its detector's window."""
    alpha = inherited.grammar.nodes[part.node.name].alpha
    stated = (size for size in (part.size, alpha and alpha.size) if size and len(size) == 2)
    return next((size[1] / size[0] for size in stated), 1.0)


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
            tolerance=tolerance,
        )
    slots = [(parent, part) for parent, part in inherited.grammar.slots_of(node.name) if parent.name in inherited.used]
    if node.alpha and (edges := tuple(edge_of(*slot) for slot in slots if slot[1].keypoints)):
        yield Locate(origin=origin(node), node=node.name, edges=edges, size=node.alpha.size, tolerance=tolerance)
    if node.alpha:
        yield FitAlpha(
            origin=origin(node.alpha),
            node=node.name,
            kind=kind_of(node),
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
