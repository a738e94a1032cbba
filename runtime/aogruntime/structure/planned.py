"""The And-Or graph that a model runs, read back from its plan."""

from collections import defaultdict
from typing import Any

import attrs

from aogruntime.parameters import Parameters
from aogruntime.plan import Plan, training
from aogruntime.plan import inference as ops
from aogruntime.plan.terms import Edge
from aogruntime.structure import AndOrGraph, Around, Degrees, Link, Vertex, tied_slots


def planned_graph(plan: Plan, parameters: Parameters) -> AndOrGraph:
    reader = _Reader(plan, parameters)
    for lesson in plan.training:
        reader.note_training(lesson)
    for step in plan.inference:
        reader.note_inference(step)
    finds = ops.finds(plan.inference)
    vertices = {
        name: Vertex(name, **{"kind": "terminal", **reader.fields[name]}, label=plan.labels.get(name))
        for name in dict.fromkeys((*finds, *reader.fields))
    }
    graph = AndOrGraph(plan.name, vertices, finds)
    for name in {*finds, *graph.roots}:
        vertices[name] = attrs.evolve(vertices[name], rotation=reader.rotation(name))
    return graph


class _Reader:
    def __init__(self, plan: Plan, parameters: Parameters) -> None:
        self.parameters, self.fields = parameters, defaultdict[str, dict[str, Any]](dict)
        self.makers = {step.out: step for step in plan.inference}
        self.tolerances: dict[str, float] = {}
        self.angles = defaultdict[str, set[float]](set)
        self.stated: dict[str, dict[str, float]] = {}
        # These look a part up among hypotheses that exist anyway, which takes no gamma.
        lookups = (step.at for step in plan.inference if isinstance(step, ops.Match | ops.Consult))
        matched = {at for at in lookups if not getattr(self.makers[at], "upward", False)}
        self.predicted = {
            step.edge
            for step in plan.inference
            if isinstance(step, ops.Place | ops.Predict) and step.out not in matched
        }

    def note_training(self, step: training.TrainingStep) -> None:
        match step:
            case training.Isolate(node=node, source=source):
                own = self.fields[node]
                if isinstance(source, training.FromLabel):
                    own.update(attributes=source.attributes, axis=source.axis)
                elif isinstance(source, training.AroundParts):
                    own["around"] = Around(tuple(edge.slot for edge in source.edges), source.scale, source.shift)
                elif isinstance(source, training.FromChoice):
                    self._note_case(source.parent, Link(*attrs.astuple(source.branch)))
                elif isinstance(source, training.FromCases):
                    for branch in source.branches:
                        self._note_case(node, Link(*attrs.astuple(branch)))
            case training.FitRelations():
                links = tuple(self._link(part.edge, part.rotation) for part in step.parts)
                self.fields[step.node].update(kind="and", links=links, relations=step.pairs)
            case training.FitAlpha():
                detector = self.parameters.detectors[step.node]
                kind = type(detector.network or detector.terminal).__module__.split(".")[-2]  # Named like its folder.
                self.fields[step.node].update(alpha=kind, window=detector.terminal.window)
                self.tolerances[step.node] = step.tolerance
            case training.FitPatch():
                self.fields[step.node].update(alpha="patch", window=(step.size,))
            case training.FitBindings():
                self.stated = step.stated
                for taught in step.nodes:
                    self.fields[taught.node].update(geometric=True, attributes=taught.attributes)

    def note_inference(self, step: ops.InferenceStep) -> None:
        match step:
            case ops.Scan():
                (pyramid,) = ops.inputs(self.makers[step.channels])
                self.angles[step.node].add(
                    (getattr(self.makers[pyramid], "angle", 0.0) + 90 * step.quarters + 180) % 360 - 180
                )
            case ops.Supply() | ops.Consult():
                self.fields[step.node]["alpha"] = "external"
            case ops.Vote():
                self.fields[step.node]["min_parts"] = step.min_parts
            case ops.Bind() if step.min_parts is not None:
                at, *_ = ops.inputs(self.makers[step.own])
                as_context = getattr(self.makers[at], "upward", False)  # It is then bound without one of its parts.
                self.fields[step.node]["min_parts"] = step.min_parts + as_context
            case ops.Segments():
                self.fields[step.node]["alpha"] = "segments"
            case ops.Flats():
                self.fields[step.node].update(alpha="flat", window=(step.size,))
            case ops.Unite():
                for case in step.cases:
                    self._note_case(step.node, Link(*attrs.astuple(case.branch)))
            case ops.Join():
                self._note_join(step)

    def _note_case(self, node: str, link: Link) -> None:
        chances = self.parameters.switches.get(node) or self.stated.get(node, {})
        links = {each.name: each for each in self.fields[node].get("links", ())}
        links[link.name] = attrs.evolve(link, p=chances.get(link.name))
        order = [name for name in dict.fromkeys((*self.parameters.switches.get(node, ()), *links)) if name in links]
        self.fields[node].update(kind="or", links=tuple(links[name] for name in order))

    def _note_join(self, step: ops.Join) -> None:
        links = tuple(self._link(slot.edge) for slot in step.slots)
        required = {link.name for link in links if not link.optional}
        fewest = min(sum(stage.slot in required for stage in pattern.stages) for pattern in step.patterns)
        whole = step.patterns[0]
        measures = [check.condition for stage in whole.stages for check in stage.checks]
        relations = tied_slots([link.name for link in links], measures + [each.measure for each in whole.relations])
        self.fields[step.node].update(kind="and", links=links, min_parts=fewest, relations=relations)

    def _link(self, edge: Edge, rotation: Degrees | None = None) -> Link:
        return Link(edge.slot, edge.node, edge.mirrored, edge.optional, edge in self.predicted, rotation=rotation)

    def rotation(self, node: str) -> Degrees | None:
        """The angles that the node's scans cover, or else those of something fixed in it. None if it is upright."""
        if not (angles := sorted(self.angles[node])):
            fixed = (link.node for link in self.fields[node].get("links", ()) if not link.rotation)
            return None if self.fields[node].get("geometric") else next(filter(None, map(self.rotation, fixed)), None)
        # The range is the circle without the widest gap between scanned angles.
        gap, first = max((angle - angles[k - 1] + 360 * (k == 0), angle) for k, angle in enumerate(angles))
        low, high = first - self.tolerances[node], first + 360 - gap + self.tolerances[node]
        return (-180.0, 180.0) if high - low > 359.99 else (low, high) if low or high else None
