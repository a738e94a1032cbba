"""For each permitted subset of a geometric node's parts: which statements apply, and in what order to join."""

import functools
import itertools
import math
from collections.abc import Iterator

from attrs import frozen

from aogdsl.ir import Grammar, Node, per_grammar
from aogdsl.ir.measures import measures_of
from aogruntime.plan import measures
from aogruntime.plan.joins import Check, Near, Pattern, Relation, Stage
from aogruntime.plan.limits import MAX_PARTS, MAX_SUBSETS
from aogruntime.plan.measures import CENTRE, OUTLINE, WIDTH, Call, Constant, Measure, Read, walk

_RELATIVE_RADIUS = 60.0  # Pixels that a limit such as `2 * a.length` is taken to span, when ordering.

# Every subset asks again about the same measures.
slots_in = functools.lru_cache(4096)(measures.slots_in)
cost = functools.lru_cache(4096)(measures.cost)


@frozen
class Subset:
    slots: tuple[str, ...]
    pattern: Pattern | None
    """None if some part is left without bounds."""


def permitted_subsets(node: Node) -> list[tuple[str, ...]]:
    required = {part.slot for part in node.required_parts}
    slots = [part.slot for part in node.parts]
    every = (chosen for count in range(len(slots), 0, -1) for chosen in itertools.combinations(slots, count))
    return [chosen for chosen in every if len(required.intersection(chosen)) >= node.min_parts]


def is_too_large(node: Node) -> bool:
    if len(node.parts) > MAX_PARTS:
        return True
    required = len(node.required_parts)
    choices = sum(math.comb(required, count) for count in range(node.min_parts, required + 1))
    return choices * 2 ** (len(node.parts) - required) > MAX_SUBSETS


def unbounded_parts(grammar: Grammar, node: Node) -> Iterator[tuple[tuple[str, ...], tuple[str, ...]]]:
    """Each subset that can be bound, with those of its slots that nothing keeps near the others."""
    for slots, resolver in _bindable(grammar, node):
        conditions = (resolver.resolve(condition) for condition in resolver.typed.conditions if _may_bound(condition))
        order = _best_order(slots, list(_bounds([c for c in conditions if c and not resolver.may_lack(c)])))
        yield slots, tuple(slot for slot in slots if slot not in order)


def _bindable(grammar: Grammar, node: Node) -> Iterator[tuple[tuple[str, ...], "_Resolver"]]:
    """A subset that leaves the outline or the centre undefined cannot be bound."""
    for slots in permitted_subsets(node):
        resolver = _Resolver(grammar, node, frozenset(slots))
        values = resolver.typed.values
        if all(resolver.resolve(values[name].measure) is not None for name in (OUTLINE, CENTRE) if name in values):
            yield slots, resolver


def subsets(grammar: Grammar, node: Node) -> Iterator[Subset]:
    """The subsets that can be bound, each with the plan of its join."""
    typed = measures_of(grammar).of(node.name)
    for slots, resolver in _bindable(grammar, node):
        values = {name: resolver.resolve(value.measure) for name, value in typed.values.items()}
        conditions = dict.fromkeys(c for c in map(resolver.resolve, typed.conditions) if c is not None)
        checks = sorted((Check(c, resolver.may_lack(c)) for c in conditions), key=lambda check: cost(check.condition))
        order = _best_order(slots, list(_bounds([check.condition for check in checks if not check.unless_absent])))
        if len(order) < len(slots):
            yield Subset(slots, None)
            continue
        related = ((relation, resolver.resolve(relation.measure)) for relation in typed.relations)
        relations = tuple(Relation(each.name, measure, each.normal) for each, measure in related if measure is not None)
        defined = tuple((name, measure) for name, measure in values.items() if measure is not None)
        yield Subset(slots, Pattern(_stages(order, checks), relations, defined))


class _Resolver:
    """Rewrites measures for the parts that are present."""

    def __init__(self, grammar: Grammar, node: Node, present: frozenset[str]) -> None:
        self.grammar, self.node, self.present = grammar, node, present
        self.typed = measures_of(grammar).of(node.name)
        self._resolved: dict[Measure, Measure | None] = {}
        self._lacking: dict[Measure, tuple[Read, ...]] = {}

    def resolve(self, measure: Measure) -> Measure | None:
        """None if it needs an absent part."""
        if not isinstance(measure, Call):
            return measure if isinstance(measure, Constant) or measure.path[0] in self.present else None
        if measure not in self._resolved:
            self._resolved[measure] = self._resolve(measure)
        return self._resolved[measure]

    def _resolve(self, measure: Call) -> Measure | None:
        arguments = [self.resolve(argument) for argument in measure.arguments]
        known = tuple(argument for argument in arguments if argument is not None)
        if measure.function == "else" and known and (len(known) == 1 or not self.may_lack(known[0])):
            return known[0]
        if len(known) < len(arguments):
            return None
        return measure if known == measure.arguments else Call(measure.function, known)

    def may_lack(self, measure: Measure) -> tuple[Read, ...]:
        """The values of parts that may be absent though the part itself is there, and have no fallback."""
        if measure not in self._lacking:
            self._lacking[measure] = self._may_lack(measure)
        return self._lacking[measure]

    def _may_lack(self, measure: Measure) -> tuple[Read, ...]:
        if isinstance(measure, Call):
            needed = measure.arguments[1:] if measure.function == "else" else measure.arguments
            return tuple(dict.fromkeys(read for argument in needed for read in self.may_lack(argument)))
        if isinstance(measure, Constant):
            return ()
        child = next(part.node.name for part in self.node.parts if part.slot == measure.path[0])
        return (measure,) if _may_lack(self.grammar, self.grammar.nodes[child], measure.path[1:]) else ()


@per_grammar
def _known_lacks(_: Grammar) -> dict[tuple[str, tuple[str, ...]], bool]:
    return {}


def _may_lack(grammar: Grammar, node: Node, path: tuple[str, ...]) -> bool:
    if path in ((CENTRE,), (WIDTH,), (OUTLINE,)) or not (node.parts or node.cases):
        return False
    known = _known_lacks(grammar)
    if (node.name, path) not in known:
        known[node.name, path] = _some_binding_lacks(grammar, node, path)
    return known[node.name, path]


def _some_binding_lacks(grammar: Grammar, node: Node, path: tuple[str, ...]) -> bool:
    if node.cases:
        return any(_may_lack(grammar, grammar.nodes[case.node.name], path) for case in node.cases)
    value = measures_of(grammar).of(node.name).values.get(path[0])
    for slots in permitted_subsets(node):
        resolver = _Resolver(grammar, node, frozenset(slots))
        resolved = resolver.resolve(value.measure if value else Read(path))
        if resolved is None or resolver.may_lack(resolved):
            return True
    return False


def _may_bound(condition: Measure) -> bool:
    sides = condition.arguments if isinstance(condition, Call) else ()
    return any(isinstance(side, Call) and side.function in ("distance", "gap", "overlap", "else") for side in sides)


def _bounds(conditions: list[Measure]) -> Iterator[Near]:
    """Every way in which the conditions keep one part near others."""
    limits, overlapping = [], set[frozenset[Measure]]()
    for condition in conditions:
        match condition:
            case Call("<" | "<=", (Call("distance" | "gap" as function, (first, second)), radius)):
                limits.append((function, first, second, radius))
            case Call(comparison, (Constant(least), Call("overlap", pair))) if least > 0 or (comparison, least) == (
                "<",
                0,
            ):
                overlapping.add(frozenset(pair))
    # Segments that run side by side come at least as near as their gap.
    near = [limit[1:] for limit in limits if limit[0] == "distance" or frozenset(limit[1:3]) in overlapping]
    directed = [(a, b, radius) for first, second, radius in near for a, b in ((first, second), (second, first))]
    yield from (Near(*limit) for limit in directed)
    for (key, via, first), (around, other, second) in itertools.permutations(directed, 2):
        if via == other and isinstance(via, Call) and via.function in ("crossing", "middle", "start", "end", "centre"):
            both = isinstance(first, Constant) and isinstance(second, Constant)
            total = Constant(first.value + second.value) if both else Call("+", (first, second))  # type: ignore[union-attr]
            yield Near(key, around, total)  # Two things near one point are near each other.


def _reach(near: Near) -> float:
    """How dear a lookup is likely to be. Points are found more sharply than whole segments."""
    wide = sum(isinstance(side, Read) and side.path[-1] != CENTRE for side in (near.key, near.around))
    relative = _RELATIVE_RADIUS * (1 + sum(isinstance(each, Read) for each in walk(near.radius)) / 10)
    return (near.radius.value if isinstance(near.radius, Constant) else relative) + 10 * wide


def _best_order(slots: tuple[str, ...], bounds: list[Near]) -> dict[str, Near | None]:
    """From each first slot, always take the most tightly bounded next. The longest order wins, then the cheapest."""
    offers = [(near, slots_in(near.key), slots_in(near.around) | slots_in(near.radius)) for near in bounds]
    orders = []
    for first in slots:
        order: dict[str, Near | None] = {first: None}
        while usable := [
            (near, min(new))
            for near, new, old in offers
            if len(new) == 1 and new - order.keys() and old <= order.keys()
        ]:
            near, slot = min(usable, key=lambda offer: _reach(offer[0]))
            order[slot] = near
        orders.append(order)
    return min(orders, key=lambda order: (-len(order), sum(_reach(near) for near in order.values() if near)))


def _stages(order: dict[str, Near | None], checks: list[Check]) -> tuple[Stage, ...]:
    """Each check goes to the first stage that has all its parts."""
    stages, bound, waiting = [], set[str](), checks
    for slot, near in order.items():
        bound.add(slot)
        ready = [check for check in waiting if slots_in(check.condition) <= bound]
        waiting = [check for check in waiting if check not in ready]
        filters = tuple(check for check in ready if slots_in(check.condition) <= {slot})
        stages.append(Stage(slot, filters, near, tuple(check for check in ready if check not in filters)))
    return tuple(stages)
