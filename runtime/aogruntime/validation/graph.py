"""The And-Or graph that drawing and sampling read back from the steps of training."""

import re
from collections import defaultdict
from graphlib import CycleError

from aogruntime.parameters import Parameters
from aogruntime.plan import Plan, training
from aogruntime.plan.limits import oversize
from aogruntime.plan.terms import relation_key
from aogruntime.structure import Vertex
from aogruntime.structure.planned import planned_graph
from aogruntime.validation.demands import demand


def check_graph(plan: Plan, parameters: Parameters) -> None:
    _check_size(_parts(plan))  # Reading the graph already walks these.
    vertices = planned_graph(plan, parameters).vertices
    children = {name: [vertices[link.node].name for link in vertex.links] for name, vertex in vertices.items()}
    _check_size(children)
    for name, vertex in vertices.items():
        slots = [link.name for link in vertex.links]
        demand(all(re.fullmatch(r"[\w.]+", each) for each in (name, *slots)), f"{name!r} has a name that is no word")
        demand(slots or vertex.kind != "or", f"`{name}` has no cases")
        named = [*(slot for pair in vertex.relations for slot in pair), *(vertex.around.slots if vertex.around else ())]
        demand(set(named) <= set(slots), f"`{name}` refers to a part that it does not have")
        demand(all(vertices[child].geometric == vertex.geometric for child in children[name]), f"`{name}` is mixed")
        if not vertex.geometric:
            _look_up_geometry(vertex, parameters)


def _parts(plan: Plan) -> dict[str, list[str]]:
    children = defaultdict[str, list[str]](list)
    for step in plan.training:
        match step:
            case training.FitRelations():
                children[step.node] += [part.edge.node for part in step.parts]
            case training.Isolate(source=training.FromCases(branches)):
                children[step.node] = [branch.node for branch in branches]
    return children


def _check_size(children: dict[str, list[str]]) -> None:
    try:
        for _, fault in oversize(children):
            raise ValueError(fault)
    except CycleError:
        raise ValueError("a node contains itself") from None


def _look_up_geometry(vertex: Vertex, parameters: Parameters) -> None:
    if vertex.name not in parameters.aspects:
        raise KeyError(vertex.name)
    if vertex.kind == "and":
        keys = [f"{vertex.name}.{link.name}" for link in vertex.links]
        for key in keys + [relation_key(vertex.name, pair) for pair in vertex.relations]:
            if key not in parameters.placements:
                raise KeyError(key)
