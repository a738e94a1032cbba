"""What each rigid node takes from those round it: the angles at which it appears, and so the views to scan."""

import functools
from pathlib import Path

from aogdsl.ir import UPRIGHT, Degrees, Grammar, Located, Node, Part
from aogdsl.ir.reach import Reach
from aogruntime.plan.kinds import scanned_as
from aogruntime.plan.terms import Edge


class Inherited:
    def __init__(self, grammar: Grammar) -> None:
        self.grammar, self.reach = grammar, Reach(grammar)
        self.used = [name for name in self.reach.used() if name not in grammar.geometric]
        self.finds = list({found.name: found for found in grammar.find if found.name not in grammar.geometric}.values())
        self.rotation = functools.cache(self._rotation)
        self._from_parts = functools.cache(self._rotation_of_parts)

    def _rotation(self, name: str) -> Degrees:
        """The node's own range, else that of the nodes above it. Context turns with the object that it surrounds."""
        node = self.grammar.nodes[name]
        above = [self.rotation(parent.name) for parent, _ in self.grammar.choices_of(name) if parent.name in self.used]
        above += [
            turned(self.rotation(parent.name), part, False)
            for parent, part in self.grammar.slots_of(name)
            if parent.name in self.used
        ]
        stated = [span for span in above if span != UPRIGHT]
        return node.rotation or (_hull(above) if stated else self._from_parts(name)) or UPRIGHT

    def _rotation_of_parts(self, name: str) -> Degrees | None:
        node = self.grammar.nodes[name]
        below = [
            self.grammar.nodes[part.node.name].rotation or self._from_parts(part.node.name)
            for part in node.parts
            if part.rotation is None and self.grammar.nodes[part.node.name].gamma
        ]
        return _hull([span for span in below if span]) if any(below) else None

    def tolerance(self, name: str) -> float:
        """How far the node may be tilted from the nearest scanned angle."""
        low, high = self.rotation(name)
        return (high - low) / 2 / len(scan_angles(self.grammar.nodes[name], (low, high)))


def scan_angles(node: Node, span: Degrees) -> list[float]:
    """The fewest evenly spaced angles with which the node's detector covers the range."""
    low, high = span
    count = scanned_as(node.alpha_kind).views(high - low)
    first = 0.0 if high - low >= 360 else low + (high - low) / count / 2  # Upright views are the cheapest.
    return [round((first + k * (high - low) / count + 180) % 360 - 180, 6) for k in range(count)]


def turned(span: Degrees, part: Part, mirrored: bool) -> Degrees:
    """A part's angles on screen, given its parent's."""
    low, high = part.rotation or UPRIGHT
    low, high = (span[0] - high, span[1] - low) if mirrored else (span[0] + low, span[1] + high)
    return (low, high) if high - low < 360 else (-180.0, 180.0)


def _hull(spans: list[Degrees]) -> Degrees:
    low, high = min(span[0] for span in spans), max(span[1] for span in spans)
    return (low, high) if high - low < 360 else (-180.0, 180.0)


def edge_of(parent: Node, part: Part) -> Edge:
    return Edge(parent.name, part.slot, part.node.name, part.mirror, part.optional)


def origin(item: Located) -> str:
    return f"{Path(item.span.source.path).name}:{item.span.line}:{item.span.column}"
