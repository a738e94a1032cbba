"""A dry run of the geometric steps. Kernels take a segment to have two ends, so every measure is typed again."""

import functools
import math
from collections.abc import Collection
from typing import NamedTuple, assert_never

from aogruntime.parameters import Parameters
from aogruntime.plan import inference as ops
from aogruntime.plan.inference import Ref
from aogruntime.plan.joins import Check, Pattern
from aogruntime.plan.limits import MAX_DEPTH, MAX_KEEP, MAX_NESTING, MAX_PARSE_NODES, MAX_PARTS, MAX_SUBSETS, MAX_TERMS
from aogruntime.plan.measures import ALL_FUNCTIONS, CENTRE, LINE, OUTLINE, WIDTH, Call, Measure, Read
from aogruntime.validation.demands import demand, demand_distinct, demand_within

Form = str | int
"""How a column is held: as a "number", "point", "segment" or "truth", or as an outline of so many corners."""
_HELD_AS = {"length": "number", "angle": "number", "vector": "point"}
_SPECIAL = {CENTRE: "point", WIDTH: "number", OUTLINE: OUTLINE, LINE: None}
_BUILT = ops.Join, ops.Unite
_LEAVES = ops.Segments, ops.Flats


class _Table(NamedTuple):
    step: ops.GeometricStep
    values: dict[str, Form]
    parts: "dict[str, _Table]"
    size: int = 1
    depth: int = 1

    def read(self, path: tuple[str, ...]) -> Form:
        demand(path, "a measure reads a whole part")
        if len(path) > 1:
            return self.parts[path[0]].read(path[1:])
        return self.values.get(path[0]) or {CENTRE: "point", WIDTH: "number"}[path[0]]

    @property
    def arena(self) -> Form:
        """What it competes by."""
        return self.values.get(OUTLINE) or self.values.get(LINE) or self.values.get(CENTRE, 4)


class GeometricFlow:
    def __init__(self, parameters: Parameters) -> None:
        self.parameters = parameters
        self.tables: dict[Ref, _Table] = {}

    def add(self, step: ops.GeometricStep | ops.Compete) -> None:
        if isinstance(step, ops.Compete):
            nodes = tuple(self._read(name, ops.Inspect).step.node for name in step.tables)
            demand(nodes == step.nodes, "the tables are not those of the nodes")
            return
        table = self.tables[step.out] = self._result(step)
        demand(table.size <= MAX_PARSE_NODES and table.depth <= MAX_DEPTH, "a table holds too many others")

    def _read(self, name: Ref, *makers: type, node: str | None = None) -> _Table:
        table = self.tables[name]
        demand(isinstance(table.step, makers) and node in (None, table.step.node), f"{name!r} is the wrong table")
        return table

    def _result(self, step: ops.GeometricStep) -> _Table:
        match step:
            case ops.Segments():
                demand_within(4, step.min_length, 10_000, "the least length")
                demand_within(1, step.max_gap or 1, 1000, "the widest gap")
                return _Table(step, {LINE: "segment"}, {})
            case ops.Flats():
                demand_within(4, step.size, 128, "the size")
                return _Table(step, {OUTLINE: 4}, {})
            case ops.Join():
                return self._join(step)
            case ops.Unite():
                demand_distinct([case.branch.name for case in step.cases], "the cases")
                cases = [self._read(case.table, *_LEAVES, *_BUILT, node=case.branch.node) for case in step.cases]
                shared = {n: f for n, f in cases[0].values.items() if all(c.values.get(n) == f for c in cases)}
                return _Table(step, shared, {}, *_extent(cases))
            case ops.Sweep():
                corners = self.parameters.patches[step.node].prototypes.shape[1]
                return _Table(step, {OUTLINE: corners} if corners > 2 else {CENTRE: "point"}, {})
            case ops.Inspect():
                if step.detect and step.node not in self.parameters.patches:
                    raise KeyError(step.node)
                tables = [self._read(name, *_BUILT, node=step.node) for name in step.joined]
                tables += [self._read(name, ops.Sweep, *_LEAVES, node=step.node) for name in step.swept]
                # Points compete apart from outlines, so a sweep may give points for a node that has only a box.
                demand(tables and len({table.arena for table in tables} - {"point"}) <= 1, "the outlines differ")
                return _Table(step, {}, {})
            case _:
                assert_never(step)

    def _join(self, step: ops.Join) -> _Table:
        demand_distinct([slot.edge.slot for slot in step.slots], "the slots")
        demand_within(1, len(step.slots), MAX_PARTS, "the number of parts")
        demand_within(1, len(step.patterns), MAX_SUBSETS, "the number of subsets")
        demand_within(1, step.keep, MAX_KEEP, "the number of bindings to keep")
        slots = {s.edge.slot: self._read(s.table, *_LEAVES, *_BUILT, node=s.edge.node) for s in step.slots}
        typer = _Typer(slots)
        defined = [typer.values_of(pattern) for pattern in step.patterns]
        values = {name: form for each in defined for name, form in each.items()}
        for each in defined:
            demand(each.items() <= values.items(), "the subsets differ in the type of a value")
            demand(values.keys() & {OUTLINE, CENTRE} <= each.keys(), "a subset lacks the outline or the centre")
        parts = {stage.slot: slots[stage.slot] for pattern in step.patterns for stage in pattern.stages}
        table = _Table(step, values, parts, *_extent(parts.values()))
        for path in step.exports:
            table.read(path)
        return table


def _extent(children: Collection[_Table]) -> tuple[int, int]:
    return 1 + sum(child.size for child in children), 1 + max(child.depth for child in children)


class _Typed(NamedTuple):
    form: Form
    slots: frozenset[str] = frozenset()
    nesting: int = 1


class _Typer:
    def __init__(self, slots: dict[str, _Table]) -> None:
        self.slots = slots
        self._type = functools.cache(self._type_afresh)

    def values_of(self, pattern: Pattern) -> dict[str, Form]:
        demand_distinct([stage.slot for stage in pattern.stages], "the slots of a subset")
        bound = set[str]()
        for stage in pattern.stages:
            demand((stage.near is None) == (not bound), "only a join's first part may be unbounded")
            if stage.near:
                self._expect(stage.near.key, {stage.slot}, "point", "segment")
                self._expect(stage.near.around, bound, "point", "segment")
                self._expect(stage.near.radius, bound, "number")
            bound.add(stage.slot)
            self._check(stage.filters, {stage.slot})
            self._check(stage.checks, bound)
        for relation in pattern.relations:
            self._expect(relation.measure, bound, "number")
            mean, deviation = relation.normal or (0, 1)
            demand(math.isfinite(mean) and 0 < deviation < math.inf, "a stated normal is none")
        values = {}
        for name, measure in pattern.values:
            allowed = [_SPECIAL[name]] if name in _SPECIAL else ["number", "point", "segment"]
            values[name] = self._expect(measure, bound, *allowed)
        return values

    def _check(self, checks: tuple[Check, ...], bound: set[str]) -> None:
        for check in checks:
            self._expect(check.condition, bound, "truth")
            for read in check.unless_absent:
                self._expect(read, bound, "number", "point", "segment", OUTLINE)

    def _expect(self, measure: Measure, bound: set[str], *allowed: str | None) -> Form:
        typed = self._type(measure)
        demand(typed.slots <= bound, "a measure reads a part that is not bound")
        demand(_word(typed.form) in allowed, "a measure has the wrong type")
        return typed.form

    def _type_afresh(self, measure: Measure) -> _Typed:
        if isinstance(measure, Read):
            return _Typed(self.slots[measure.path[0]].read(measure.path[1:]), frozenset(measure.path[:1]))
        if not isinstance(measure, Call):
            return _Typed("number")
        arguments = list(map(self._type, measure.arguments))
        form = _result(measure.function, tuple(each.form for each in arguments))
        nesting = 1 + max(each.nesting for each in arguments)
        demand(nesting <= MAX_NESTING + 1, "a measure nests too deep")  # The compiler may add two radii.
        return _Typed(form, frozenset().union(*(each.slots for each in arguments)), nesting)


def _word(form: Form) -> str:
    return OUTLINE if isinstance(form, int) else form


@functools.lru_cache(256)
def _result(function: str, forms: tuple[Form, ...]) -> Form:
    if function == OUTLINE and 3 <= len(forms) <= MAX_TERMS and set(forms) == {"point"}:
        return len(forms)
    if function == "else" and len(forms) == 2 and forms[0] == forms[1] != "truth":
        return forms[0]
    for signature in ALL_FUNCTIONS[function].signatures:
        *wanted, _, result = ([_HELD_AS.get(name, name) for name in word.split("|")] for word in signature.split())
        if len(wanted) == len(forms) and all(_word(form) in each for form, each in zip(forms, wanted, strict=True)):
            return result[0]
    raise ValueError(f"`{function}` cannot take its arguments")
