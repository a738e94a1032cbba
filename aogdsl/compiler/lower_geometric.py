"""The naive plans for the nodes that are built on segments."""

from collections import defaultdict

from aogdsl.compiler.inherit import edge_of, origin
from aogdsl.ir import Grammar, Label, Node
from aogdsl.ir.patterns import subsets
from aogdsl.ir.reach import children_first
from aogruntime.plan import inference as ops
from aogruntime.plan.inference import InferenceStep, Ref
from aogruntime.plan.joins import Pattern
from aogruntime.plan.measures import Measure, Read, walk
from aogruntime.plan.terms import Branch
from aogruntime.plan.training import FitBindings, FitPatch, Taught, TrainingStep, Weigh

_KEEP = 4
_MIN_LENGTH = 8
_FLAT_SIZE = 8
_PATCH_SIZE = 24
_ROUNDS = 3

Path = tuple[str, ...]


def lower_geometric(grammar: Grammar) -> tuple[tuple[TrainingStep, ...], tuple[InferenceStep, ...]]:
    finds = list({found.name: found for found in grammar.find if found.name in grammar.geometric}.values())
    if not finds:
        return (), ()
    # Leaves come first, since `support` reads all their segments.
    nodes = sorted(children_first(grammar, [found.name for found in finds]), key=lambda node: bool(node.children))
    patterns = {n.name: tuple(s.pattern for s in subsets(grammar, n) if s.pattern) for n in nodes if n.parts}
    exports = _exports(nodes, patterns)
    inference = [_step(node, patterns.get(node.name, ()), exports[node.name]) for node in nodes]
    taught = tuple(
        Taught(n.name, n.label.name, n.label.attributes) if isinstance(n.label, Label) else Taught(n.name, None, {})
        for n in nodes
    )
    stated = {n.name: {case.name: case.p for case in n.cases if case.p} for n in nodes if any(c.p for c in n.cases)}
    training: list[TrainingStep] = [FitBindings(origin=origin(finds[0]), nodes=taught, rounds=_ROUNDS, stated=stated)]
    for found in finds:
        node, swept = grammar.nodes[found.name], list[Ref]()
        if node.alpha and node.children:
            size, trees = (node.alpha.size or (_PATCH_SIZE,))[0], node.alpha.options.get("trees")
            training.append(FitPatch(origin=origin(node.alpha), node=node.name, size=size, trees=trees))
            swept.append(Ref(f"{node.name} swept"))
            inference.append(ops.Sweep(origin=origin(node.alpha), out=swept[0], node=node.name))
        out, joined = Ref(f"{node.name} inspected"), [Ref(node.name)]
        if not node.children:  # A terminal's own hypotheses are its alpha.
            joined, swept = [], joined
        inference.append(
            ops.Inspect(
                origin=origin(found),
                out=out,
                node=node.name,
                joined=tuple(joined),
                swept=tuple(swept),
                detect=bool(swept and joined),
            )
        )
    names = tuple(found.name for found in finds)
    tables = tuple(Ref(f"{name} inspected") for name in names)
    inference.append(ops.Compete(origin=origin(finds[0]), out=Ref("all figures"), nodes=names, tables=tables))
    return (*training, Weigh(origin=origin(finds[0]), nodes=names)), tuple(inference)


def _step(node: Node, patterns: tuple[Pattern, ...], exports: set[Path]) -> InferenceStep:
    out, place = Ref(node.name), origin(node)
    if node.cases:
        cases = tuple(ops.Case(Branch(case.name, case.node.name), Ref(case.node.name)) for case in node.cases)
        return ops.Unite(origin=place, out=out, node=node.name, cases=cases)
    if node.beta:
        slots = tuple(ops.Slot(edge_of(node, part), Ref(part.node.name)) for part in node.parts)
        keep, read = node.beta.keep or _KEEP, tuple(sorted(exports))
        return ops.Join(origin=place, out=out, node=node.name, slots=slots, patterns=patterns, exports=read, keep=keep)
    assert node.alpha
    if node.alpha.kind == "flat":
        return ops.Flats(origin=place, out=out, node=node.name, size=(node.alpha.size or (_FLAT_SIZE,))[0])
    min_length, max_gap = node.alpha.options.get("min_length", _MIN_LENGTH), node.alpha.options.get("max_gap")
    return ops.Segments(origin=place, out=out, node=node.name, min_length=min_length, max_gap=max_gap)


def _exports(nodes: list[Node], patterns: dict[str, tuple[Pattern, ...]]) -> defaultdict[str, set[Path]]:
    """For each node, the paths that are read from above it."""
    exports = defaultdict[str, set[Path]](set)
    for node in reversed(nodes):
        for case in node.cases:
            exports[case.node.name] |= exports[node.name]
        children = {part.slot: part.node.name for part in node.parts}
        measures = (measure for pattern in patterns.get(node.name, ()) for measure in _measures(pattern))
        paths = {item.path for measure in measures for item in walk(measure) if isinstance(item, Read)}
        for path in paths | exports[node.name]:
            if path[0] in children:
                exports[children[path[0]]].add(path[1:])
    return exports


def _measures(pattern: Pattern) -> list[Measure]:
    checks = [check.condition for stage in pattern.stages for check in (*stage.filters, *stage.checks)]
    return [*checks, *(relation.measure for relation in pattern.relations), *(value for _, value in pattern.values)]
