"""Typing the measures of geometric nodes. The grammar must have no unknown names and no cycles."""

import math
from typing import NamedTuple

from attrs import Factory, define, frozen

from aogdsl.diagnostics import Problem, did_you_mean, listing, removal
from aogdsl.ir import Grammar, Node, per_grammar
from aogdsl.ir.values import BadValue, respelt_unit
from aogdsl.syntax import tree
from aogruntime.plan import measures
from aogruntime.plan.joins import Relation
from aogruntime.plan.limits import MAX_NESTING, MAX_TERMS
from aogruntime.plan.measures import CENTRE, LINE, OUTLINE, WIDTH, Call, Constant, Measure, Read

_UNITS = {"": ("number", 1.0), "px": ("length", 1.0), "deg": ("angle", 1.0), "rad": ("angle", 180 / math.pi)}
_UNIT_OF = {"length": "px", "angle": "deg", "number": ""}
_QUANTITIES = tuple(_UNIT_OF)
_FORMS = {
    name: [signature.split() for signature in function.signatures]
    for name, function in (measures.FUNCTIONS | measures.OPERATORS).items()
}


@frozen
class Typed:
    measure: Measure
    type: str
    node: str | None = None
    """For the type `part`, which node it is."""
    terms: int = 1
    nesting: int = 1


class TypedRequire(NamedTuple):
    statement: tree.Require
    conditions: list[Call]
    unit: str


class StatedMean(NamedTuple):
    statement: tree.Call
    measure: Measure
    mean: float
    unit: str


@define
class NodeMeasures:
    values: dict[str, Typed] = Factory(dict)
    """Its `let`s and outline. An Or-node has those that all its cases share."""
    requires: list[TypedRequire] = Factory(list)
    relations: list[Relation] = Factory(list)
    means: list[StatedMean] = Factory(list)
    is_whole: bool = True
    """Whether every measure of this node and of those below it could be typed."""

    @property
    def conditions(self) -> list[Measure]:
        return [condition for require in self.requires for condition in require.conditions]


class _Skipped(Exception):
    """The measure uses a name whose own fault is already reported."""


class GrammarMeasures:
    def __init__(self, grammar: Grammar) -> None:
        self.nodes, self.geometric = grammar.nodes, grammar.geometric
        self.problems: list[Problem] = []
        self.faulty = set[tuple[str, str]]()
        self._typed: dict[str, NodeMeasures] = {}
        for name in grammar.nodes:
            self.of(name)

    def of(self, name: str) -> NodeMeasures:
        if name not in self._typed:
            node, own = self.nodes[name], NodeMeasures()
            self._typed[name] = own
            if node.cases:
                own.values = self._shared_by_cases(node)
            elif name in self.geometric:
                _NodeTyper(self, node, own).run()
            own.is_whole &= all(self.of(child.name).is_whole for child in node.children)
        return self._typed[name]

    def _shared_by_cases(self, node: Node) -> dict[str, Typed]:
        def shape(value: Typed | None) -> object:
            corners = (
                value and isinstance(value.measure, Call) and value.type == OUTLINE and len(value.measure.arguments)
            )
            return value and (value.type, corners)

        first, *others = (self.of(case.node.name).values for case in node.cases)
        self.faulty |= {(node.name, name) for owner, name in self.faulty if owner in [c.node.name for c in node.cases]}
        return {name: value for name, value in first.items() if all(shape(o.get(name)) == shape(value) for o in others)}


@per_grammar
def measures_of(grammar: Grammar) -> GrammarMeasures:
    return GrammarMeasures(grammar)


def _a(type_name: str) -> str:
    return f"{'an' if type_name[0] in 'ao' else 'a'} {type_name.replace('|', ' or ')}"


class _NodeTyper:
    def __init__(self, whole: GrammarMeasures, node: Node, own: NodeMeasures) -> None:
        self.whole, self.node, self.own = whole, node, own
        self.definitions: dict[str, tree.Let | tree.Outline] = {OUTLINE: node.outline} if node.outline else {}
        self.open: list[str] = []
        self.depth = 0

    def run(self) -> None:
        for let in self.node.lets:
            if let.name.text in (*self.definitions, *(part.slot for part in self.node.parts), OUTLINE):
                self.whole.problems.append(
                    Problem("duplicate-name", f"`{let.name.text}` is already in use", let.name.span)
                )
            else:
                self.definitions[let.name.text] = let
        statements: list[str | tree.Require | tree.Measured] = [*self.definitions, *self.node.requires]
        for statement in (*statements, *self.node.measured):
            self.open, self.depth = [], 0
            try:
                if isinstance(statement, tree.Require):
                    self._require(statement)
                elif isinstance(statement, tree.Measured):
                    self._relate(statement)
                else:
                    self._value(statement, self.definitions[statement])
            except (BadValue, _Skipped) as bad:
                self.whole.problems += [bad.problem] if isinstance(bad, BadValue) else []
                self.whole.faulty |= {(self.node.name, name) for name in self.open}
                self.own.is_whole = False

    def _require(self, statement: tree.Require) -> None:
        sides = [[self.type(side) for side in condition.arguments] for condition in statement.conditions]
        typed = [
            self._apply(condition, both).measure for condition, both in zip(statement.conditions, sides, strict=True)
        ]
        conditions = [condition for condition in typed if isinstance(condition, Call)]
        self.own.requires.append(TypedRequire(statement, conditions, _UNIT_OF[sides[0][0].type]))

    def _relate(self, statement: tree.Measured) -> None:
        measure, normal = self.expect(statement.measure, *_QUANTITIES), None
        if stated := statement.distribution:
            if stated.function.text != "normal" or [type(each) for each in stated.arguments] != [tree.Number] * 2:
                raise BadValue("wrong-type", "expected `normal(mean, deviation)` with two numbers", stated)
            mean, deviation = (self.expect(each, measure.type).measure for each in stated.arguments)
            assert isinstance(mean, Constant) and isinstance(deviation, Constant)
            if deviation.value <= 0:
                raise BadValue("out-of-range", "a deviation must be above 0", stated.arguments[1])
            normal = mean.value, deviation.value
            self.own.means.append(StatedMean(stated, measure.measure, mean.value, _UNIT_OF[measure.type]))
        names = {value.measure: name for name, value in self.own.values.items()}
        name = measures.show(measure.measure, names)
        if first := next((other for other in self.own.relations if name == other.name), None):
            fix = removal(statement.span) if first == Relation(name, measure.measure, normal) else None
            raise BadValue("duplicate-relation", "this measure is already related", statement, fix=fix)
        self.own.relations.append(Relation(name, measure.measure, normal))

    def _value(self, name: str, use: tree.Syntax) -> Typed:
        if (self.node.name, name) in self.whole.faulty:
            raise _Skipped
        if name in self.open:
            raise BadValue("cyclic-value", f"`{name}` depends on itself", use, " -> ".join([*self.open, name]))
        if name not in self.own.values:
            self.open.append(name)
            definition = self.definitions[name]
            if isinstance(definition, tree.Outline):
                if len(definition.points) < 3:
                    raise BadValue("wrong-type", "an outline needs at least three points", definition)
                value = _call(
                    OUTLINE, [self.expect(point, "point") for point in definition.points], OUTLINE, definition
                )
            else:
                allowed = (
                    ("point",)
                    if name == CENTRE
                    else ("length",)
                    if name == WIDTH
                    else ("point", "segment", *_QUANTITIES)
                )
                value = self.expect(definition.value, *allowed)
            self.own.values[self.open.pop()] = value
        return self.own.values[name]

    def expect(self, expression: tree.Expression, *types: str) -> Typed:
        value = self.type(expression)
        if value.type not in types:
            code = "wrong-unit" if {value.type, *types} <= set(_QUANTITIES) else "wrong-type"
            raise BadValue(code, f"expected {_a('|'.join(types))}, found {_a(value.type)}", expression)
        return value

    def type(self, expression: tree.Expression) -> Typed:
        self.depth += 1
        if self.depth > MAX_NESTING:
            raise BadValue("too-large", f"this measure nests more than {MAX_NESTING} deep", expression)
        match expression:
            case tree.Number(_, amount, unit):
                if unit not in _UNITS:
                    hint, fix = "use `px`, `deg` or `rad`", respelt_unit(expression, _UNITS)
                    raise BadValue("wrong-unit", f"the unit `{unit}` is unknown", expression, hint, fix)
                if abs(amount) > 1e12:
                    raise BadValue("out-of-range", "this number is too large", expression)
                value = Typed(Constant(amount * _UNITS[unit][1]), _UNITS[unit][0])
            case tree.Name(_, name):
                value = (
                    self._value(name, expression)
                    if name in self.definitions
                    else self._member(self.node, (), expression)
                )
            case tree.Attribute(_, owner, name):
                value = self._attribute(self.type(owner), name)
            case tree.Call():
                value = self._call(expression)
        self.depth -= 1
        return value

    def _member(self, node: Node, path: tuple[str, ...], name: tree.Name) -> Typed:
        """A part of this node or, below a `path`, also a value of that part."""
        if part := next((part for part in node.parts if part.slot == name.text), None):
            if self.whole.nodes[part.node.name].alpha_kind == "segments":
                return Typed(Read((*path, name.text, LINE)), "segment")
            return Typed(Read((*path, name.text)), "part", part.node.name)
        types = dict.fromkeys(self.definitions, "")
        if path:
            types = {CENTRE: "point", WIDTH: "length"} | {n: v.type for n, v in self.whole.of(node.name).values.items()}
        if name.text in types:
            return Typed(Read((*path, name.text)), types[name.text])
        if (node.name, name.text) in self.whole.faulty:
            raise _Skipped
        choices = [*types, *(part.slot for part in node.parts)]
        hint = did_you_mean(name.text, choices) or (f"it has {listing(choices, 'and')}" if choices else None)
        owner = f"the cases of `{node.name}` do not all have a" if node.cases else f"`{node.name}` has no part or"
        raise BadValue("unknown-name", f"{owner} value named `{name.text}`", name, hint)

    def _attribute(self, owner: Typed, name: tree.Name) -> Typed:
        if owner.node and isinstance(owner.measure, Read):
            return self._member(self.whole.nodes[owner.node], owner.measure.path, name)
        attributes = measures.SEGMENT_ATTRIBUTES if owner.type == "segment" else {}
        if name.text not in attributes:
            hint = did_you_mean(name.text, attributes) or (
                f"it has {listing(attributes, 'and')}" if attributes else None
            )
            raise BadValue("unknown-name", f"{_a(owner.type)} has no `{name.text}`", name, hint)
        return _call(name.text, [owner], attributes[name.text].signatures[0].split()[-1], name)

    def _call(self, call: tree.Call) -> Typed:
        name = call.function.text
        if name == "else":
            first = self.expect(call.arguments[0], "point", "vector", "segment", *_QUANTITIES)
            return _call(name, [first, self.expect(call.arguments[1], first.type)], first.type, call)
        if name not in _FORMS:
            hint = did_you_mean(name, measures.FUNCTIONS)
            raise BadValue("unknown-name", f"no function is named `{name}`", call.function, hint)
        return self._apply(call, [self.type(argument) for argument in call.arguments])

    def _apply(self, call: tree.Call, arguments: list[Typed]) -> Typed:
        name = call.function.text
        forms = _FORMS[name]
        for *wanted, _, result in forms:
            pairs = zip(arguments, wanted, strict=False)
            if len(wanted) == len(arguments) and all(given.type in allowed.split("|") for given, allowed in pairs):
                return _call(name, arguments, result, call)
        given = " and ".join(_a(argument.type) for argument in arguments)
        hint = f"it takes {' and '.join(map(_a, forms[0][:-2]))}" if len(forms) == 1 else None
        if len(forms) > 1 and {argument.type for argument in arguments} <= set(_QUANTITIES):
            verb = "cannot compare" if name in ("<", "<=") else f"`{name}` cannot take"
            raise BadValue("wrong-unit", f"{verb} {given}", call, "lengths take `px`, and angles `deg` or `rad`")
        raise BadValue("wrong-type", f"`{name}` cannot take {given}", call, hint)


def _call(function: str, arguments: list[Typed], result: str, place: tree.Syntax) -> Typed:
    terms, nesting = 1 + sum(each.terms for each in arguments), 1 + max(each.nesting for each in arguments)
    if terms > MAX_TERMS or nesting > MAX_NESTING:
        raise BadValue("too-large", "with its `let`s written out, this measure is too large", place)
    return Typed(Call(function, tuple(each.measure for each in arguments)), result, None, terms, nesting)
