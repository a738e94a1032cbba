"""The typed IR: a grammar as the And-Or graph of the papers' section 2.1.

Angles are in degrees. Equality ignores source spans, so two grammars are equal if they say the same.
"""

import bisect
import math
from collections.abc import Callable
from functools import cached_property, wraps
from typing import Any, Literal, TypeVar

from attrs import field, frozen

from aogdsl.diagnostics import Problem, Source, Span
from aogdsl.syntax import tree
from aogdsl.syntax.tree import UNKNOWN as UNKNOWN
from aogruntime.plan.terms import Scalar

Degrees = tuple[float, float]
ANY_ANGLE: Degrees = (-180.0, 180.0)
UPRIGHT: Degrees = (0.0, 0.0)
GEOMETRIC_LEAVES = ("segments", "flat")
WHOLE_GRAMMAR = ""
T = TypeVar("T")


@frozen
class Located:
    span: Span = field(eq=False, repr=False)


@frozen
class Reference(Located):
    """The name of a node or of a slot, where it is used."""

    name: str


@frozen
class Part(Located):
    """A decomposition edge."""

    slot: str
    node: Reference
    optional: bool = False
    mirror: bool = False
    keypoints: tuple[str, ...] = ()
    at: tuple[float, float] | None = None
    size: tuple[float, ...] | None = None
    rotation: Degrees | None = None


@frozen
class Case(Located):
    """A switching edge."""

    name: str
    node: Reference
    mirror: bool = False
    p: float | None = None


@frozen
class Alpha(Located):
    """A terminating edge. Without a kind, training chooses."""

    kind: str | None = None
    size: tuple[int, ...] | None = None
    options: dict[str, int] = field(factory=dict)
    supplier: tuple[str, str | int | None] | None = None
    """For `external`, the name of its source and the category wanted."""


@frozen
class Relation(Located):
    """A relation edge between two slots."""

    first: Reference
    second: Reference


@frozen
class Beta(Located):
    min_parts: int | None = None
    keep: int | None = None


@frozen
class Gamma(Located):
    parents: tuple[Reference, ...] = ()
    """None named means every parent."""


@frozen
class Label(Located):
    name: str
    attributes: dict[str, Scalar]


@frozen
class Around(Located):
    parts: tuple[Reference, ...]
    scale: float = 1.0
    shift: tuple[float, float] = (0.0, 0.0)


@frozen
class Node(Located):
    kind: Literal["and", "or", "terminal"]
    name: str
    label: Label | Around | None = None
    axis: tuple[str, str] | None = None
    rotation: Degrees | None = None
    alpha: Alpha | None = None
    beta: Beta | None = None
    gamma: Gamma | None = None
    parts: tuple[Part, ...] = ()
    cases: tuple[Case, ...] = ()
    relations: tuple[Relation, ...] = ()
    lets: tuple[tree.Let, ...] = ()
    """Measures stay as they were written, since their types depend on other nodes. `ir.measures` types them."""
    requires: tuple[tree.Require, ...] = ()
    measured: tuple[tree.Measured, ...] = ()
    outline: tree.Outline | None = None

    @property
    def alpha_kind(self) -> str | None:
        return self.alpha.kind if self.alpha else None

    @property
    def children(self) -> tuple[Reference, ...]:
        return (*(part.node for part in self.parts), *(case.node for case in self.cases))

    @property
    def required_parts(self) -> tuple[Part, ...]:
        return tuple(part for part in self.parts if not part.optional)

    @property
    def min_parts(self) -> int:
        """How many parts beta needs: by default half, rounded up, and at least two if there are two."""
        required = len(self.required_parts)
        return (self.beta and self.beta.min_parts) or max(math.ceil(required / 2), min(required, 2), 1)


@frozen(slots=False)
class Grammar(Located):
    name: str
    find: tuple[Reference, ...]
    nodes: dict[str, Node]
    """Those of a used grammar are named `alias.Node`."""
    files: dict[str, tree.File] = field(eq=False, repr=False)
    """By the prefix of their nodes' names. The grammar's own file is first, and has none."""
    problems: tuple[Problem, ...] = field(eq=False, repr=False)
    """What was wrong with the text. The statements at fault are left out, and `lint` reports them."""
    lost: dict[str, frozenset[str]] = field(eq=False, repr=False)
    """By node or `WHOLE_GRAMMAR`, what was left out: see `tree.Broken`. `parent` is an edge that may have led here."""
    _derived: dict[str, Any] = field(factory=dict, init=False, eq=False, repr=False)

    @property
    def sources(self) -> tuple[Source, ...]:
        return tuple(file.span.source for file in self.files.values())

    def string_after(self, place: Located, text: str) -> tree.Token | Located:
        """Where a string of this statement or node is written."""
        tokens = next(file.tokens for file in self.files.values() if file.span.source is place.span.source)
        first = bisect.bisect_left(tokens, place.span.start, key=lambda token: token.span.start)
        return next((tokens[k] for k in range(first, len(tokens)) if tokens[k].text == tree.quoted(text)), place)

    @cached_property
    def slot_owners(self) -> dict[str, str]:
        """For each name of a slot, a node that has it."""
        return {part.slot: node.name for node in self.nodes.values() for part in node.parts}

    @cached_property
    def _uses(self) -> dict[str, list[tuple[Node, Part | Case]]]:
        uses: dict[str, list[tuple[Node, Part | Case]]] = {}
        for node in self.nodes.values():
            edges: tuple[Part | Case, ...] = (*node.parts, *node.cases)
            for edge in edges:
                uses.setdefault(edge.node.name, []).append((node, edge))
        return uses

    @cached_property
    def geometric(self) -> frozenset[str]:
        """The nodes that are segments or flat regions, or are built on those."""
        found = {name for name, node in self.nodes.items() if node.alpha_kind in GEOMETRIC_LEAVES}
        pending = list(found)
        while pending:
            parents = {parent.name for parent, _ in self._uses.get(pending.pop(), ())} - found
            found |= parents
            pending += parents
        return frozenset(found)

    def _repr_mimebundle_(self, **_: object) -> dict[str, str]:
        """How a notebook shows it."""
        import aogdsl

        try:
            return {"image/svg+xml": aogdsl.show(self).svg, "text/plain": f"<Grammar {self.name}>"}
        except aogdsl.GrammarError as error:
            return {"text/plain": str(error)}

    def slots_of(self, name: str) -> list[tuple[Node, Part]]:
        """The And-nodes of which this node is a part, each with the edge."""
        return [(node, edge) for node, edge in self._uses.get(name, ()) if isinstance(edge, Part)]

    def choices_of(self, name: str) -> list[tuple[Node, Case]]:
        """The Or-nodes of which this node is a case, each with the edge."""
        return [(node, edge) for node, edge in self._uses.get(name, ()) if isinstance(edge, Case)]

    def predictors_of(self, name: str) -> list[tuple[Node, Part]]:
        """The slots from which gamma may predict this node."""
        gamma = self.nodes[name].gamma
        named = {parent.name for parent in gamma.parents} if gamma else set()
        return [(node, part) for node, part in self.slots_of(name) if gamma and (not named or node.name in named)]


def per_grammar(derive: Callable[[Grammar], T]) -> Callable[[Grammar], T]:
    """Several rules and the compiler ask the same things, so an answer is kept for as long as the grammar lives."""

    @wraps(derive)
    def remembered(grammar: Grammar) -> T:
        if derive.__qualname__ not in grammar._derived:
            grammar._derived[derive.__qualname__] = derive(grammar)
        return grammar._derived[derive.__qualname__]

    return remembered
