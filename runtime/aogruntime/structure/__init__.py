"""An And-Or graph as plain data, for drawing and sampling. A grammar gives one, and so does a model's plan."""

from typing import Literal

from attrs import Factory, frozen

from aogruntime.plan.measures import Measure, slots_in
from aogruntime.plan.terms import Scalar

Degrees = tuple[float, float]


@frozen
class Link:
    """A decomposition edge or a switching edge."""

    name: str
    node: str
    mirrored: bool = False
    optional: bool = False
    predicted: bool = False
    """Gamma runs down this edge."""
    p: float | None = None
    rotation: Degrees | None = None
    keypoints: tuple[str, ...] = ()
    """From here on, what only a grammar states. A model has learned it."""
    at: tuple[float, float] | None = None
    size: tuple[float, ...] | None = None


@frozen
class Around:
    slots: tuple[str, ...]
    scale: float
    shift: tuple[float, float]


@frozen
class Vertex:
    name: str
    kind: Literal["and", "or", "terminal"]
    links: tuple[Link, ...] = ()
    relations: tuple[tuple[str, str], ...] = ()
    geometric: bool = False
    alpha: str | None = None
    """Its kind, which is empty if training is yet to choose."""
    window: tuple[int, ...] | None = None
    min_parts: int | None = None
    """None without beta."""
    rotation: Degrees | None = None
    label: str | None = None
    attributes: dict[str, Scalar] = Factory(dict)
    axis: tuple[str, str] | None = None
    around: Around | None = None

    @property
    def chances(self) -> list[float]:
        """Of each case. Those without a probability share the rest evenly."""
        stated = [link.p for link in self.links if link.p is not None]
        shares = [
            (1 - sum(stated)) / (len(self.links) - len(stated)) if link.p is None else link.p for link in self.links
        ]
        return [share / sum(shares) for share in shares]


@frozen
class AndOrGraph:
    """It has no cycles."""

    name: str
    vertices: dict[str, Vertex]
    finds: tuple[str, ...]

    @property
    def roots(self) -> list[str]:
        below = {link.node for vertex in self.vertices.values() for link in vertex.links}
        return [name for name in self.vertices if name not in below]

    def below(self, tops: list[str]) -> list[str]:
        """These nodes and all under them, breadth first."""
        order, known = list(tops), set(tops)
        for name in order:
            fresh = [
                node for node in dict.fromkeys(link.node for link in self.vertices[name].links) if node not in known
            ]
            order += fresh
            known.update(fresh)
        return order

    def taken(self, node: str, case: str | None) -> list[Vertex]:
        """The node, and those that a parse's `case` leads through. The last is no Or-node."""
        chain = [self.vertices[node]]
        for name in case.split(".") if case else ():
            chain += [self.vertices[link.node] for link in chain[-1].links if link.name == name]
        return chain


def tied_slots(slots: list[str], measures: list[Measure]) -> tuple[tuple[str, str], ...]:
    """The pairs of slots that one measure reads together."""
    groups = set(map(slots_in, measures))
    return tuple((a, b) for k, a in enumerate(slots) for b in slots[k + 1 :] if any({a, b} <= each for each in groups))
