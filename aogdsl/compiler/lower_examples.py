"""The training steps that find each node's examples: in the labels, in its parents, or latently."""

import itertools
from collections import Counter
from collections.abc import Iterator

from aogdsl.compiler.inherit import Inherited, edge_of, origin, scan_angles
from aogdsl.ir import UPRIGHT, Around, Label, Node, Part
from aogruntime.plan.terms import Branch
from aogruntime.plan.training import (
    DEFAULT_PART_WIDTH,
    AroundParts,
    Cluster,
    FromCases,
    FromChoice,
    FromExternal,
    FromLabel,
    FromParent,
    Isolate,
    Settle,
    TrainingStep,
    Turn,
)


def own_examples(node: Node, inherited: Inherited) -> Iterator[Isolate]:
    if isinstance(node.label, Label):
        turns = inherited.rotation(node.name) != UPRIGHT
        fixed = (part for part in node.parts if turns and not part.optional and not _turns(part))
        tilt_keypoints = tuple(dict.fromkeys(name for part in fixed for name in part.keypoints))
        twins = tuple(
            pair
            for a, b in itertools.combinations(node.parts if turns else (), 2)
            if a.node.name == b.node.name and a.mirror != b.mirror
            for pair in zip(a.keypoints, b.keypoints, strict=False)
        )
        slots = used_slots(node, inherited)
        placed = bool(slots) and all(part.at or part.keypoints for _, part in slots)
        optional = placed and all(
            inherited.reach.has_examples(parent.name) and not isinstance(parent.label, Around) for parent, _ in slots
        )
        source = FromLabel(
            node.label.name,
            node.label.attributes,
            node.axis,
            tilt_keypoints,
            twins,
            optional or node.alpha_kind == "external",
        )
        yield Isolate(origin=origin(node.label), node=node.name, source=source)
    elif isinstance(node.label, Around):
        edges = {part.slot: edge_of(node, part) for part in node.parts}
        around = AroundParts(tuple(edges[part.name] for part in node.label.parts), node.label.scale, node.label.shift)
        yield Isolate(origin=origin(node.label), node=node.name, source=around)
    if node.alpha and node.alpha.supplier:
        yield Isolate(origin=origin(node.alpha), node=node.name, source=FromExternal(*node.alpha.supplier))
    labelled = [case for case in node.cases if inherited.reach.labelled(case.node.name)]
    if labelled:
        branches = tuple(Branch(case.name, case.node.name, case.mirror) for case in labelled)
        yield Isolate(origin=origin(node), node=node.name, source=FromCases(branches))


def examples_handed_down(node: Node, inherited: Inherited) -> Iterator[TrainingStep]:
    yield from _latent(node, inherited)
    for case in node.cases:
        if not inherited.reach.labelled(case.node.name):
            own_shape = any(other.node.name != case.node.name for other in node.cases)
            choice = FromChoice(node.name, Branch(case.name, case.node.name, case.mirror), own_shape)
            yield Isolate(origin=origin(case), node=case.node.name, source=choice)
    surrounded = {part.name for part in node.label.parts} if isinstance(node.label, Around) else set()
    # A part with no stated place takes the best region that the others leave, so it comes last.
    for part in sorted(
        node.parts, key=lambda part: not (part.keypoints or part.at or inherited.reach.labelled(part.node.name))
    ):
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
                turns=_turns(part),
                stretches=len(part.keypoints) > 1 and inherited.grammar.nodes[part.node.name].alpha_kind == "network",
                rivals=tuple(
                    each.at for each in node.parts if part.at and each.at and each.node.name == part.node.name
                ),
            )
            yield Isolate(origin=origin(part), node=part.node.name, source=source)


def _latent(node: Node, inherited: Inherited) -> Iterator[TrainingStep]:
    """What the labels may leave out of the node's own examples: their tilt, their exact place, and their case."""
    grammar, slots = inherited.grammar, used_slots(node, inherited)
    own = [part.rotation for _, part in slots if part.rotation and _turns(part)]
    drawn = isinstance(node.label, Label) or bool(grammar.choices_of(node.name) and node.rotation)
    free = drawn and (not slots or node.rotation is not None)  # A part that is fixed turns with its parent.
    span = own[0] if own else inherited.rotation(node.name)
    if (own or free) and len(scan_angles(node, span)) > 1:
        mirrored = any(case.mirror for case in node.cases)
        yield Turn(origin=origin(node), node=node.name, rotation=span, mirrored=mirrored)
    guessed = (
        slot for slot in slots if not isinstance(slot[0].label, Around) and (slot[1].at or not slot[1].keypoints)
    )
    if node.alpha and not node.alpha.supplier and (edges := tuple(edge_of(*slot) for slot in guessed)):
        tolerance = inherited.tolerance(node.name)
        yield Settle(origin=origin(node), node=node.name, edges=edges, size=node.alpha.size, tolerance=tolerance)
    sharing = Counter(case.node.name for case in node.cases)
    untold = [
        case for case in node.cases if not inherited.reach.labelled(case.node.name) or sharing[case.node.name] > 1
    ]
    if len(untold) > 1:
        regions = {
            case.node.name: tuple(
                (*part.at, part.size[0] if part.size else DEFAULT_PART_WIDTH)
                for part in grammar.nodes[case.node.name].parts
                if part.at
            )
            for case in untold
        }
        branches = tuple(Branch(case.name, case.node.name, case.mirror) for case in untold)
        yield Cluster(origin=origin(node), node=node.name, branches=branches, regions=regions)


def _aspect(part: Part, inherited: Inherited) -> float:
    """Height over width, from the part's size or else from its detector's window."""
    alpha = inherited.grammar.nodes[part.node.name].alpha
    stated = (size for size in (part.size, alpha and alpha.size) if size and len(size) == 2)
    return next((size[1] / size[0] for size in stated), 1.0)


def _turns(part: Part) -> bool:
    return part.rotation is not None and part.rotation[0] < part.rotation[1]


def used_slots(node: Node, inherited: Inherited) -> list[tuple[Node, Part]]:
    return [(parent, part) for parent, part in inherited.grammar.slots_of(node.name) if parent.name in inherited.used]
