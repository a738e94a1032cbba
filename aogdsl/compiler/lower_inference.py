"""The naive inference plan. For each node to be found: every process proposes, then all of them verify."""

import functools
import math
from typing import Any

from aogdsl.compiler.inherit import Inherited, edge_of, origin, scan_angles, turned
from aogdsl.diagnostics import GrammarError, Problem
from aogdsl.ir import Degrees, Located, Node, Part
from aogruntime.plan import inference as ops
from aogruntime.plan.inference import InferenceStep, Ref, Slot, Source
from aogruntime.plan.kinds import scanned_as
from aogruntime.plan.limits import MAX_STEPS
from aogruntime.plan.terms import Branch


def lower_inference(inherited: Inherited) -> tuple[InferenceStep, ...]:
    lowering = _Lowering(inherited)
    for found in inherited.finds:
        node, span = inherited.grammar.nodes[found.name], inherited.rotation(found.name)
        sources = lowering.from_below(node.name, span, False, None) + lowering.from_above(node, span)
        proposals = lowering.emit(ops.Merge, found, node=node.name, sources=sources, reported=True)
        parses = lowering.verify(node, proposals, reported=True)
        lowering.emit(ops.Pursue, found, node=node.name, table=lowering.surround(node, parses, reported=True))
    return tuple(lowering.steps)


class _Lowering:
    def __init__(self, inherited: Inherited) -> None:
        self.inherited, self.reach, self.grammar = inherited, inherited.reach, inherited.grammar
        self.steps: list[InferenceStep] = []
        self.from_below = functools.cache(self._from_below)

    def emit(self, operator: type[InferenceStep], place: Located, **fields: Any) -> Ref:
        if len(self.steps) >= MAX_STEPS:
            raise GrammarError([Problem("too-large", f"the plan would have over {MAX_STEPS:,} steps", place.span)])
        self.steps.append(operator(out=Ref(f"%{len(self.steps)}"), origin=origin(place), **fields))
        return self.steps[-1].out

    def _from_below(self, name: str, span: Degrees, mirrored: bool, without: str | None) -> tuple[Source, ...]:
        """Alpha's and beta's proposals at these angles. The slot `without` takes no part."""
        node, sources = self.grammar.nodes[name], []
        if node.alpha and node.alpha.supplier:
            source, category = node.alpha.supplier
            boxes = self.emit(ops.Supply, node.alpha, node=name, name=source, category=category, mirrored=mirrored)
            sources.append(Source("alpha", boxes))
        elif node.alpha:
            scans = tuple(self._scan(node, node.alpha, angle, mirrored) for angle in scan_angles(node, span))
            sources.append(Source("alpha", self.emit(ops.Suppress, node.alpha, node=name, tables=scans)))
        if node.beta and (voters := self.reach.voters(node, without)):
            slots = tuple(Slot(edge_of(node, part), self._candidates(part, span, mirrored)) for part in voters)
            pairs = _pairs(node, slots)
            votes = self.emit(ops.Vote, node.beta, node=name, slots=slots, pairs=pairs, min_parts=node.min_parts)
            sources.append(Source("beta", self.emit(ops.Suppress, node.beta, node=name, tables=(votes,))))
        for case in node.cases:
            own_span = self.grammar.nodes[case.node.name].rotation or span
            below = self.from_below(case.node.name, own_span, mirrored != case.mirror, None)
            sources += [Source(each.process, each.table, each.mirrored != case.mirror) for each in below]
        return tuple(sources)

    def _scan(self, node: Node, place: Located, angle: float, mirrored: bool) -> Ref:
        kind = scanned_as(node.alpha_kind)
        quarters = math.ceil(angle / 90 - 0.5) if kind.turns else 0
        rest = round(angle - 90 * quarters, 6) + 0.0  # Never -0.0.
        pyramid = self.emit(ops.Pyramid, place, angle=rest, mirrored=mirrored and not kind.turns)
        channels = self.emit(ops.Channels, place, pyramid=pyramid, kind=kind.channels)
        turn = {"quarters": quarters % 4, "mirrored": mirrored and kind.turns}
        return self.emit(ops.Scan, place, node=node.name, channels=channels, **turn)

    def _candidates(self, part: Part, span: Degrees, mirrored: bool) -> Ref:
        """The proposals for one slot of a parent that lies at these angles."""
        sources = self.from_below(part.node.name, turned(span, part, mirrored), mirrored != part.mirror, None)
        return self._merged(self.grammar.nodes[part.node.name], sources)

    def _merged(self, node: Node, sources: tuple[Source, ...]) -> Ref:
        if len(sources) == 1 and not node.cases:
            return sources[0].table
        return self.emit(ops.Merge, node, node=node.name, sources=sources)

    def from_above(self, node: Node, span: Degrees) -> tuple[Source, ...]:
        """Gamma's proposals, from parents that are found without this node."""
        sources = []
        for parent, part in self._parents(node):
            low, high = part.rotation or (0, 0)
            parent_span = parent.rotation or (span if low == high == 0 else self.inherited.rotation(parent.name))
            found = self.from_below(parent.name, parent_span, False, part.slot) + self.from_above(parent, parent_span)
            predicted = self.emit(ops.Predict, part, edge=edge_of(parent, part), table=self._merged(parent, found))
            sources.append(Source("gamma", predicted))
        return tuple(sources)

    def _parents(self, node: Node) -> list[tuple[Node, Part]]:
        return [slot for slot in self.grammar.predictors_of(node.name) if self.reach.predicts(*slot)]

    def verify(
        self,
        node: Node,
        at: Ref,
        reported: bool = False,
        mirrored: bool = False,
        without: str | None = None,
        view: tuple[Degrees, bool] | None = None,
    ) -> Ref:
        """Score the node and all below it at the given places. `view` is its angles and whether it is mirrored."""
        span, flipped = view or (self.inherited.rotation(node.name), False)
        if node.cases:
            cases = []
            for case in node.cases:
                child, child_view = self.grammar.nodes[case.node.name], (span, flipped != case.mirror)
                table = self.verify(child, at, reported, mirrored != case.mirror, view=child_view)
                cases.append(ops.Case(Branch(case.name, child.name, case.mirror), table))
            return self.emit(ops.Choose, node, node=node.name, cases=tuple(cases))
        shared = {"node": node.name, "at": at, "mirrored": mirrored, "reported": reported}
        if node.alpha and node.alpha.supplier:
            own = self.emit(
                ops.Consult, node.alpha, name=node.alpha.supplier[0], category=node.alpha.supplier[1], **shared
            )
        else:
            own = self.emit(ops.Probe, node.alpha or node, detect=node.alpha is not None, **shared)
        slots = []
        for part in node.parts:
            child, edge = self.grammar.nodes[part.node.name], edge_of(node, part)
            predicted = any(parent is node for parent, _ in self.grammar.predictors_of(child.name))
            if part.slot == without or not (predicted or self.reach.detected(child.name)):
                continue
            place = self.emit(ops.Place, part, edge=edge, at=own)
            if not predicted and child.alpha_kind != "external":
                place = self.emit(ops.Match, part, at=place, table=self._candidates(part, span, flipped))
            child_view = turned(span, part, flipped), flipped != part.mirror
            slots.append(Slot(edge, self.verify(child, place, view=child_view)))
        if not slots:
            return own
        return self.emit(
            ops.Bind,
            node.beta or node,
            node=node.name,
            own=own,
            slots=tuple(slots),
            pairs=_pairs(node, tuple(slots)),
            min_parts=node.min_parts - (without is not None) if node.beta else None,
            reported=reported,
        )

    def surround(self, node: Node, own: Ref, reported: bool = False) -> Ref:
        """Add the node's context: a parent passes down its own alpha, the siblings' evidence and its own context."""
        parents, last = [], self.steps[int(own[1:])]
        # A network finds the pose without the parts' help, so the context need not wait for them.
        at = last.own if isinstance(last, ops.Bind) and node.alpha_kind == "network" else own
        for parent, part in self._parents(node):
            place = self.emit(ops.Place, part, edge=edge_of(parent, part), at=at, upward=True)
            context = self.surround(parent, self.verify(parent, place, without=part.slot))
            parents.append(Slot(edge_of(parent, part), context))
        if not parents or not node.gamma:
            return own
        return self.emit(ops.Surround, node.gamma, node=node.name, own=own, parents=tuple(parents), reported=reported)


def _pairs(node: Node, slots: tuple[Slot, ...]) -> tuple[tuple[str, str], ...]:
    present = {slot.edge.slot for slot in slots}
    pairs = ((relation.first.name, relation.second.name) for relation in node.relations)
    return tuple(pair for pair in pairs if present.issuperset(pair))
