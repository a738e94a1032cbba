"""The values that a measure can take: by the nature of its function, and under a node's `require`s."""

import functools
import math
import operator
from collections.abc import Callable, Iterator
from typing import NamedTuple

from aogdsl.ir import Grammar, per_grammar
from aogdsl.ir.measures import measures_of
from aogdsl.syntax import tree
from aogruntime.plan.measures import WIDTH, Call, Constant, Measure, Read

_NATURAL = {
    **dict.fromkeys(("distance", "gap", "length", "size", "coverage", "abs"), (0, math.inf)),
    **dict.fromkeys(("overlap", "support"), (0, 1)),
    **dict.fromkeys(("turn", "heading", "convexity"), (-180, 180)),
    "angle": (0, 180),
}
_SYMMETRIC = ("distance", "angle", "min", "max", "+", "*")
_MONOTONE: dict[str, Callable[[float, float], float]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "min": min,
    "max": max,
}


class End(NamedTuple):
    value: float
    nudge: int = 0
    """An open end lies a hair inside its value: 1 for a lower end, and -1 for an upper."""


class Interval(NamedTuple):
    low: End = End(-math.inf)
    high: End = End(math.inf)

    def describe(self, unit: str) -> str:
        low, high = (f"{end.value:g}{unit}" for end in self)
        words = [f"{'above' if self.low.nudge else 'at least'} {low}"] * (self.low.value > -math.inf)
        words += [f"{'below' if self.high.nudge else 'at most'} {high}"] * (self.high.value < math.inf)
        return " and ".join(words)


class Limits:
    """What the conditions so far say of each measure. It follows no chains of them, so it can only say too little."""

    def __init__(self) -> None:
        self._stated: dict[Measure, Interval] = {}
        self._orders: dict[tuple[Measure, Measure], bool] = {}
        """For a smaller and a larger measure, whether they may not be equal."""

    def of(self, measure: Measure) -> Interval:
        return self._of(_canonical(measure))

    def _of(self, measure: Measure) -> Interval:
        if isinstance(measure, Constant):
            return Interval(End(measure.value), End(measure.value))
        low, high = self._natural(measure)
        stated = self._stated.get(measure, Interval())
        return Interval(max(End(low), stated.low), min(End(high), stated.high))

    def _natural(self, measure: Read | Call) -> tuple[float, float]:
        if isinstance(measure, Read):
            return 0 if measure.path[-1] == WIDTH else -math.inf, math.inf
        if combine := _MONOTONE.get(measure.function):
            first, second = map(self._of, measure.arguments)
            corners = [combine(a.value, b.value) for a in first for b in second]
            if not any(map(math.isnan, corners)):
                return min(corners), max(corners)
        return _NATURAL.get(measure.function, (-math.inf, math.inf))

    def always(self, condition: Call) -> bool:
        smaller, larger = map(self.of, condition.arguments)
        return smaller.high < larger.low or (smaller.high == larger.low and condition.function == "<=")

    def admit(self, condition: Call) -> bool:
        """Take the condition on, unless it cannot hold."""
        (smaller, larger), strict = map(_canonical, condition.arguments), condition.function == "<"
        low, high = self._of(smaller).low, self._of(larger).high
        reverse = False if smaller == larger else self._orders.get((larger, smaller))
        if low > high or (low == high and strict) or (reverse is not None and (strict or reverse)):
            return False
        self._orders[smaller, larger] = strict or self._orders.get((smaller, larger), False)
        if not isinstance(smaller, Constant):
            old = self._stated.get(smaller, Interval())
            self._stated[smaller] = old._replace(high=min(old.high, End(high.value, -1) if strict else high))
        if not isinstance(larger, Constant):
            old = self._stated.get(larger, Interval())
            self._stated[larger] = old._replace(low=max(old.low, End(low.value, 1) if strict else low))
        return True


@functools.lru_cache(4096)
def _canonical(measure: Measure) -> Measure:
    if not isinstance(measure, Call):
        return measure
    arguments = list(map(_canonical, measure.arguments))
    return Call(measure.function, tuple(sorted(arguments, key=hash) if measure.function in _SYMMETRIC else arguments))


class Clash(NamedTuple):
    statement: tree.Require
    before: Interval
    """What was known of the statement's measure."""
    unit: str


class NodeLimits(NamedTuple):
    limits: Limits
    clashes: list[Clash]


@per_grammar
def limits_of(grammar: Grammar) -> dict[str, NodeLimits]:
    found = {}
    for name in grammar.geometric:
        limits = Limits()
        found[name] = NodeLimits(limits, list(_clashes(grammar, name, limits)))
    return found


def _clashes(grammar: Grammar, name: str, limits: Limits) -> Iterator[Clash]:
    for statement, conditions, unit in measures_of(grammar).of(name).requires:
        before = limits.of(subject(conditions[0]))
        if not all(limits.admit(condition) for condition in conditions):
            yield Clash(statement, before, unit)


def subject(condition: Call) -> Measure:
    """The side of a comparison that is limited."""
    smaller, larger = condition.arguments
    return larger if isinstance(smaller, Constant) else smaller
