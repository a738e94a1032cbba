"""A dry run of the rigid steps, on descriptions of their values."""

import math
from collections.abc import Iterable
from typing import Literal, NamedTuple, assert_never

from aogruntime import poses
from aogruntime.parameters import ALL_PROCESSES, Parameters, processes_key
from aogruntime.plan import inference as ops
from aogruntime.plan.inference import Ref
from aogruntime.plan.limits import MAX_DEPTH, MAX_STEPS
from aogruntime.plan.schedule import LEVELS
from aogruntime.plan.terms import PROCESS_SUBSETS, Edge, relation_key
from aogruntime.terminals.active_basis.template import ActiveBasis
from aogruntime.validation.demands import demand, demand_distinct, demand_within

Kind = Literal[
    "a view", "channels", "raw hits", "proposals", "candidates", "places", "probes", "standing", "parses", "objects"
]
"""Candidates are the proposals for a `find` node. Probes are parses that have no parts yet."""
_PARSES: tuple[Kind, ...] = "probes", "parses"


class _Value(NamedTuple):
    kind: Kind
    node: str = ""
    rows: str = ""
    """The candidates with which its rows are aligned."""
    size: int = 1
    """How many tables it is made of."""
    depth: int = 0
    scaling: float = 0.0
    """The most powers of ten by which placements have scaled its poses."""
    shapes: frozenset[tuple[str, int]] = frozenset()
    """The nodes that its cases lead to, with the number of their parts."""


class RigidFlow:
    def __init__(self, parameters: Parameters) -> None:
        self.parameters = parameters
        self.values: dict[Ref, _Value] = {}

    def add(self, step: ops.RigidStep | ops.Pursue) -> None:
        if (node := getattr(step, "node", None)) is not None and node not in self.parameters.aspects:
            raise KeyError(node)
        value = self.values[step.out] = self._result(step)
        # A parse nests downwards through its parts, and upwards through its context.
        demand(value.size <= MAX_STEPS and value.depth <= 2 * MAX_DEPTH, "a table holds too many others")
        demand(value.scaling < 60, "poses are scaled too far")

    def _read(self, name: Ref, *kinds: Kind) -> _Value:
        if (value := self.values[name]).kind not in kinds:
            raise ValueError(f"{name!r} holds {value.kind}, not {' or '.join(kinds)}")
        return value

    def _result(self, step: ops.RigidStep | ops.Pursue) -> _Value:
        match step:
            case ops.Pyramid():
                demand_within(-360, step.angle, 360, "the angle")
                return _Value("a view")
            case ops.Channels():
                self._read(step.pyramid, "a view")
                return _Value("channels")
            case ops.Scan():
                self._read(step.channels, "channels")
                self._look_up_detector(step.node)
                demand_within(0, step.first_level, LEVELS, "the first level")
                demand_within(0, step.quarters, 3, "the number of quarter turns")
                if step.quarters or step.mirrored:
                    terminal = self.parameters.detectors[step.node].terminal
                    demand(not isinstance(terminal, ActiveBasis), "an active basis cannot be turned")
                return _Value("raw hits")
            case ops.Supply():
                return _Value("proposals")
            case ops.Suppress():
                return self._pooled("proposals", step.tables, "raw hits")._replace(size=1)
            case ops.Vote():
                self._check_slots(step)
                votes = self._pooled("raw hits", (slot.table for slot in step.slots), "proposals")
                return self._placed(votes, *(slot.edge for slot in step.slots))
            case ops.Predict():
                return self._placed(self._read(step.table, "proposals"), step.edge)
            case ops.Merge():
                merged = self._pooled("proposals", (source.table for source in step.sources), "proposals")
                return _Value("candidates", rows=step.out, scaling=merged.scaling) if step.reported else merged
            case ops.Place():
                at = self._read(step.at, *_PARSES)
                self._check_after(step.after, at)
                return self._placed(_Value("places", rows=at.rows, scaling=at.scaling), step.edge)
            case ops.Match():
                self._read(step.table, "proposals")
                return self._read(step.at, "places")
            case ops.Probe() | ops.Consult():
                if isinstance(step, ops.Probe) and step.detect:
                    self._look_up_detector(step.node)
                at = self._read(step.at, "candidates", "places")
                self._check_after(getattr(step, "after", ()), at)
                return at._replace(kind="probes", node=step.node, shapes=frozenset({(step.node, 0)}))
            case ops.Prune():
                if ALL_PROCESSES not in self.parameters.weights[step.node]:
                    raise KeyError(ALL_PROCESSES)
                demand((step.margin or 0) >= 0, "the margin is negative")
                probes = [self._read(source.table, "probes") for source in step.probes]
                before = self._read(step.before, "candidates", "standing")
                return _Value("standing", rows=self._holding(before, probes).rows)
            case ops.Bind():
                self._check_slots(step)
                own = self._own(step.node, step.own, "probes")
                whole = self._holding(own, [self._own(slot.edge.node, slot.table, *_PARSES) for slot in step.slots])
                return whole._replace(shapes=frozenset({(step.node, len(step.slots))}))
            case ops.Choose():
                demand_distinct([case.branch.name for case in step.cases], "the cases")
                if lacking := {case.branch.name for case in step.cases} - self.parameters.switches[step.node].keys():
                    raise KeyError(min(lacking))
                cases = [self._own(case.branch.node, case.table, *_PARSES) for case in step.cases]
                shapes = frozenset(shape for case in cases for shape in case.shapes)
                return self._holding(cases[0]._replace(node=step.node, size=1, depth=0, shapes=shapes), cases)
            case ops.Surround():
                parents = [self._placed(self._read(slot.table, *_PARSES), slot.edge) for slot in step.parents]
                return self._holding(self._own(step.node, step.own, *_PARSES), parents)
            case ops.Pursue():
                self._check_pursuit(self._own(step.node, step.table, *_PARSES))
                self._check_after(step.after, self.values[step.table])
                return _Value("objects")
            case _:
                assert_never(step)

    def _check_after(self, names: tuple[Ref, ...], table: _Value) -> None:
        self._holding(table, [self._read(name, "standing") for name in names])

    def _own(self, node: str, name: Ref, *kinds: Kind) -> _Value:
        value = self._read(name, *kinds)
        demand(value.node == node, f"{name!r} is not about {node!r}")
        return value

    def _pooled(self, result: Kind, names: Iterable[Ref], kind: Kind) -> _Value:
        tables = [self._read(name, kind) for name in names]
        return _Value(result, size=sum(t.size for t in tables), scaling=max((t.scaling for t in tables), default=0))

    def _placed(self, value: _Value, *edges: Edge) -> _Value:
        widths = (self.parameters.placements[edge.key].mean[poses.WIDTH] for edge in edges)
        return value._replace(scaling=value.scaling + max(abs(math.log10(width)) for width in widths))

    @staticmethod
    def _holding(own: _Value, others: list[_Value]) -> _Value:
        demand(all(other.rows == own.rows for other in others), "the tables are about different proposals")
        depth = max([own.depth, *(other.depth + 1 for other in others)])
        return own._replace(kind="parses", size=own.size + sum(other.size for other in others), depth=depth)

    def _look_up_detector(self, node: str) -> None:
        if node not in self.parameters.detectors:
            raise KeyError(node)

    def _check_slots(self, step: ops.Vote | ops.Bind) -> None:
        slots = [slot.edge.slot for slot in step.slots]
        demand_distinct(slots, "the slots")
        demand_within(0, step.min_parts or 0, 1000, "the least number of parts")
        demand({slot for pair in step.pairs for slot in pair} <= set(slots), "a relation names no slot")
        for key in [slot.edge.key for slot in step.slots] + [relation_key(step.node, pair) for pair in step.pairs]:
            if key not in self.parameters.placements:
                raise KeyError(key)
        for slot in step.slots:
            if slot.edge.node not in self.parameters.aspects:
                raise KeyError(slot.edge.node)

    def _check_pursuit(self, table: _Value) -> None:
        if lacking := set(map(processes_key, PROCESS_SUBSETS)) - self.parameters.weights[table.node].keys():
            raise KeyError(min(lacking))
        for node, parts in table.shapes:
            coefficients = self.parameters.boxes.get(node)
            demand(coefficients is None or coefficients.shape == (1 + 3 * parts, 4), "a box does not fit its parts")
