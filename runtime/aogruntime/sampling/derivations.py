"""The choices behind a geometric parse graph: its cases, its parts, and a value to aim at for each relation."""

from collections.abc import Iterator

import numpy as np
from attrs import Factory, frozen

from aogruntime.errors import AogError
from aogruntime.plan import Plan
from aogruntime.plan import inference as ops
from aogruntime.plan.joins import Check, Pattern
from aogruntime.plan.measures import OUTLINE, Call, Constant, Measure
from aogruntime.scorers import Curve, Scorer
from aogruntime.structure import AndOrGraph

MOST_LEAVES = 40
_SPARE_LENGTH = 30.0  # Pixels.
_SHARPNESS = 4.0  # Curves are shrunk in fitting, and each tells only a part of what makes a binding true.

_Step = ops.Segments | ops.Flats | ops.Join | ops.Unite


@frozen(eq=False)
class Derivation:
    step: _Step
    children: "dict[str, Derivation]" = Factory(dict)
    """Absent parts too, since a table needs their columns."""
    pattern: Pattern | None = None
    wishes: dict[Measure, float] = Factory(dict)

    @property
    def present(self) -> list[str]:
        return [stage.slot for stage in self.pattern.stages] if self.pattern else list(self.children)

    def leaves(self) -> "Iterator[Derivation]":
        if not self.children:
            yield self
        for name in self.present:
            yield from self.children[name].leaves()


def checks_of(pattern: Pattern) -> tuple[Check, ...]:
    return tuple(check for stage in pattern.stages for check in (*stage.filters, *stage.checks))


def may_collapse(pattern: Pattern) -> bool:
    """Whether it has an outline that could shrink to nothing. One of segments' own ends is as large as they are."""
    corners = getattr(dict(pattern.values).get(OUTLINE), "arguments", ())
    return not all(isinstance(each, Call) and each.function in ("start", "end") for each in corners)


class Deriver:
    def __init__(self, graph: AndOrGraph, plan: Plan, scorers: dict[str, Scorer]) -> None:
        self.graph, self.scorers = graph, scorers
        self.steps = {step.node: step for step in plan.inference if isinstance(step, _Step)}

    def derive(self, node: str, random: np.random.Generator, outlined: bool = False) -> Derivation:
        """It has all required parts, and each optional one half of the time. `outlined`: an outline above shapes it."""
        step, vertex = self.steps[node], self.graph.vertices[node]
        if isinstance(step, ops.Unite):
            link = vertex.links[random.choice(len(vertex.links), p=vertex.chances)]
            return Derivation(step, {link.name: self.derive(link.node, random, outlined)})
        if not isinstance(step, ops.Join):
            return Derivation(step)
        wanted = {link.name for link in vertex.links if not link.optional or random.random() < 0.5}
        pattern = next(each for each in reversed(step.patterns) if wanted <= {stage.slot for stage in each.stages})
        outlined = outlined or may_collapse(pattern)
        children = {link.name: self.derive(link.node, random, outlined) for link in vertex.links}
        wishes = _wishes(pattern, self.scorers.get(node, Scorer()).curves, outlined, random)
        derivation = Derivation(step, children, pattern, wishes)
        if sum(1 for _ in derivation.leaves()) > MOST_LEAVES:
            raise AogError(f"{step.origin}: `{node}` has over {MOST_LEAVES} segments and regions, too many to sample")
        return derivation


def _wishes(
    pattern: Pattern, curves: dict[str, Curve], outlined: bool, random: np.random.Generator
) -> dict[Measure, float]:
    """Without a wish, a measure would come to rest right at its limit."""
    lows, highs, wishes = {}, {}, dict[Measure, float]()
    for check in checks_of(pattern):
        match check.condition:
            case Call(_, (Constant(low), measure)):
                lows[measure] = low
            case Call(_, (measure, Constant(high))):
                highs[measure] = high
    for measure, low in lows.items():
        if isinstance(measure, Call) and measure.function in ("length", "offset", "gap") and not outlined:
            wishes[measure] = low + max(low, _SPARE_LENGTH) * random.uniform(0.3, 1.2)
    for measure, high in highs.items():
        if measure in lows and not outlined:
            wishes[measure] = lows[measure] + (high - lows[measure]) * random.beta(3, 3)
        elif isinstance(measure, Call) and measure.function == "distance":  # A tolerance: things are meant to meet.
            wishes[measure] = high * random.random() ** 3
    for relation in pattern.relations:
        if relation.normal:
            wishes[relation.measure] = random.normal(*relation.normal)
        elif curve := curves.get(relation.name):
            # Knots are quantiles of what training saw, true and false. The log ratio tells the true ones.
            values = np.interp(random.uniform(0, len(curve.knots) - 1, 32), range(len(curve.knots)), curve.knots)
            wishes[relation.measure] = values[np.argmax(_SHARPNESS * curve(values) + random.gumbel(size=len(values)))]
    return wishes
