"""Drawing grammars and models."""

from typing import TYPE_CHECKING

from aogdsl import ir
from aogdsl.diagnostics import GrammarError
from aogdsl.ir.measures import measures_of
from aogdsl.ir.reach import Reach
from aogdsl.ir.soundness import cycles, references
from aogdsl.linter import lint
from aogruntime.drawing.andor import graph_figure
from aogruntime.drawing.svg import Drawing
from aogruntime.structure import AndOrGraph, Around, Link, Vertex, tied_slots

if TYPE_CHECKING:
    from aogruntime.model import Model


def show(subject: "ir.Grammar | Model") -> Drawing:
    """The And-Or graph as SVG, and for a model also its templates, relations and training record.

    A grammar need not be finished. It raises `GrammarError` only if its nodes do not form a graph.
    """
    if not isinstance(subject, ir.Grammar):
        from aogruntime.drawing.sheet import model_drawing  # A grammar is drawn without numerics.

        return model_drawing(subject.plan, subject.parameters, subject.record)
    errors = [problem for problem in lint(subject) if problem.severity == "error"]
    has_unknown = any(each.name not in subject.nodes for each in references(subject))
    if has_unknown or cycles(subject) or any(problem.code in ("duplicate-name", "too-large") for problem in errors):
        raise GrammarError(errors)
    return Drawing.of(graph_figure(written_graph(subject)), subject.name)


def written_graph(grammar: ir.Grammar) -> AndOrGraph:
    """The grammar's own nodes, and those of other grammars that it needs."""
    finds = tuple(dict.fromkeys(found.name for found in grammar.find))
    whole = AndOrGraph(grammar.name, {name: _vertex(grammar, node) for name, node in grammar.nodes.items()}, finds)
    tops = dict.fromkeys((*Reach(grammar).used(), *(name for name in grammar.nodes if "." not in name)))
    return AndOrGraph(grammar.name, {name: whole.vertices[name] for name in whole.below([*tops])}, finds)


def _vertex(grammar: ir.Grammar, node: ir.Node) -> Vertex:
    geometric, label = node.name in grammar.geometric, node.label
    slots = [part.slot for part in node.parts]
    pairs = ((relation.first.name, relation.second.name) for relation in node.relations)
    relations = tuple(pair for pair in pairs if set(pair).issubset(slots))  # The grammar may be unfinished.
    if geometric:
        typed = measures_of(grammar).of(node.name)
        measures = [*typed.conditions, *(relation.measure for relation in typed.relations)]
        relations = tied_slots(slots, measures)
    cases = (Link(case.name, case.node.name, case.mirror, p=case.p) for case in node.cases)
    return Vertex(
        node.name,
        node.kind,
        (*(_link(grammar, node, part) for part in node.parts), *cases),
        relations,
        geometric,
        alpha=(node.alpha.kind or "patch" * geometric) if node.alpha else None,
        window=node.alpha.size if node.alpha else None,
        min_parts=node.min_parts if node.beta else None,
        rotation=node.rotation,
        label=label.name if isinstance(label, ir.Label) else None,
        attributes=label.attributes if isinstance(label, ir.Label) else {},
        axis=node.axis,
        around=Around(tuple(part.name for part in label.parts), label.scale, label.shift)
        if isinstance(label, ir.Around)
        else None,
    )


def _link(grammar: ir.Grammar, node: ir.Node, part: ir.Part) -> Link:
    gamma = grammar.nodes[part.node.name].gamma
    predicted = gamma is not None and (not gamma.parents or any(parent.name == node.name for parent in gamma.parents))
    stated = part.rotation, part.keypoints, part.at, part.size
    return Link(part.slot, part.node.name, part.mirror, part.optional, predicted, None, *stated)
