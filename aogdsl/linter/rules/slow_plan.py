"""Parsing will be very slow: it takes over 150 scans of each picture, or a join reaches over 500 px.

Each node that can propose an object is scanned once for each angle that its `rotation` needs, and again if it is also
mirrored. Each such view costs `active_basis` about 30 more. A join with so wide a limit tries nearly every pair.
"""

import functools

from aogdsl.ir import UPRIGHT, Degrees, Grammar
from aogdsl.ir.measures import measures_of
from aogdsl.ir.reach import Reach
from aogdsl.linter.rules import Finding, Findings, own
from aogdsl.linter.windows import scanning_alpha
from aogruntime.plan.kinds import scanned_as
from aogruntime.plan.measures import Call, Constant

NEEDS_SOUND_GRAPH = True
SEVERITY = "warning"
RELIES_ON = own()
_MOST_SCANS = 150
_GABOR_SCANS = 30
_WIDEST_JOIN = 500
BAD = """
find Cup
terminal Cup { label "cup"  alpha active_basis  rotation any }
"""
GOOD = """
find Cup
terminal Cup { label "cup"  alpha  rotation any }
"""


def check(grammar: Grammar) -> Findings:
    views = scanned_views(grammar)
    gabor = {(mirrored, count) for (name, mirrored), count in views.items() if _is_gabor(grammar, name)}
    cost = sum(views.values()) + _GABOR_SCANS * sum(count for _, count in gabor)
    if cost > _MOST_SCANS:
        hint = "narrow `rotation`, or " + ("use another kind than `active_basis`" if gabor else "bind fewer parts")
        yield Finding(grammar.find[0], f"each picture will take about {cost:,} times as long as one scan", hint)
    yield from _wide_joins(grammar)


def scanned_views(grammar: Grammar) -> dict[tuple[str, bool], int]:
    """About how many angles are scanned for each node, plain or mirrored."""
    reach, views = Reach(grammar), dict[tuple[str, bool], int]()

    @functools.cache
    def from_below(name: str, sweep: float, mirrored: bool) -> None:
        node = grammar.nodes[name]
        if alpha := scanning_alpha(node):
            count = scanned_as(alpha.kind).views(min(sweep, 360))
            views[name, mirrored] = max(count, views.get((name, mirrored), 0))
        for part in reach.voters(node):
            from_below(part.node.name, sweep + _sweep(part.rotation), mirrored != part.mirror)
        for case in node.cases:
            from_below(case.node.name, _sweep(grammar.nodes[case.node.name].rotation) or sweep, mirrored != case.mirror)

    @functools.cache
    def from_around(name: str, sweep: float) -> None:
        sweep = _sweep(grammar.nodes[name].rotation) or sweep
        from_below(name, sweep, False)
        for parent, _ in grammar.predictors_of(name):
            from_around(parent.name, sweep)

    for found in grammar.find:
        if found.name not in grammar.geometric:
            from_around(found.name, 0)
    return views


def _sweep(span: Degrees | None) -> float:
    low, high = span or UPRIGHT
    return high - low


def _is_gabor(grammar: Grammar, name: str) -> bool:
    return grammar.nodes[name].alpha_kind == "active_basis"


def _wide_joins(grammar: Grammar) -> Findings:
    """Nodes whose every limit on a distance is a wide one."""
    for name in grammar.geometric:
        limits = [
            (statement, condition.arguments[1])
            for statement, conditions, _ in measures_of(grammar).of(name).requires
            for condition in conditions
            if isinstance(side := condition.arguments[0], Call) and side.function in ("distance", "gap")
        ]
        if limits and all(isinstance(limit, Constant) and limit.value > _WIDEST_JOIN for _, limit in limits):
            yield Finding(limits[0][0], "so wide a limit leaves nearly every pair to be tried", "make it tighter")
