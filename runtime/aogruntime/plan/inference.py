"""The steps of parsing, in the order of Wu and Zhu's figure 6. Angles are in degrees.

Each step reads named values and defines the value `out`. Up to `Merge`, a table holds proposals. From there on,
tables are aligned: row i of each says something about the same proposal.
"""

from collections.abc import Callable
from typing import Any, NewType, TypeVar

import attrs
from attrs import frozen

from aogruntime.plan.terms import Branch, Edge, Process, Step

Ref = NewType("Ref", str)
"""The name of a value."""
Item = TypeVar("Item")


@frozen(kw_only=True)
class Operator(Step):
    out: Ref = attrs.field(eq=False)

    @property
    def exact(self) -> bool:
        """False if the step may lose what the naive plan finds."""
        return True


@frozen(kw_only=True)
class Pyramid(Operator):
    """The picture at a ladder of scales, turned and mirrored so that such objects stand upright."""

    angle: float
    mirrored: bool


@frozen(kw_only=True)
class Channels(Operator):
    pyramid: Ref
    kind: str
    """The kind of alpha that reads them."""


@frozen(kw_only=True)
class Scan(Operator):
    """Alpha everywhere (eq. 18)."""

    node: str
    channels: Ref
    early_rejection: bool = False
    first_octave: int = 0
    """Finer levels than this are skipped."""

    @property
    def exact(self) -> bool:
        return not self.early_rejection and not self.first_octave


@frozen(kw_only=True)
class Suppress(Operator):
    """Local inhibition: of hypotheses in one place, keep the best."""

    node: str
    tables: tuple[Ref, ...]


@frozen
class Slot:
    edge: Edge
    table: Ref


@frozen(kw_only=True)
class Vote(Operator):
    """Beta's proposals: each part proposes the parent, and every slot takes its best match (eq. 45)."""

    node: str
    slots: tuple[Slot, ...]
    pairs: tuple[tuple[str, str], ...]
    min_parts: int


@frozen(kw_only=True)
class Predict(Operator):
    """Gamma's proposals: the part where its parent expects it (eq. 52)."""

    edge: Edge
    table: Ref


@frozen
class Source:
    process: Process
    table: Ref
    mirrored: bool = False


@frozen(kw_only=True)
class Merge(Operator):
    """Join compatible proposals of different processes."""

    node: str
    sources: tuple[Source, ...]
    reported: bool = False
    """The table proposes a `find` node, whose processes the user may switch off."""


@frozen(kw_only=True)
class Place(Operator):
    """Where to look for a part, or if `upward` for the parent."""

    edge: Edge
    at: Ref
    upward: bool = False


@frozen(kw_only=True)
class Match(Operator):
    """Move each place to the best proposal near it. For a part that has no gamma, and so may not be probed."""

    at: Ref
    table: Ref


@frozen(kw_only=True)
class Probe(Operator):
    """Alpha around the given places. Without `detect`, the node has no alpha, and only takes its place."""

    node: str
    at: Ref
    mirrored: bool = False
    detect: bool = True
    reported: bool = False


@frozen(kw_only=True)
class Bind(Operator):
    """Attach parts to their parent. With `min_parts`, they and their relations are its beta evidence (eq. 19)."""

    node: str
    own: Ref
    slots: tuple[Slot, ...]
    pairs: tuple[tuple[str, str], ...]
    min_parts: int | None
    reported: bool = False


@frozen
class Case:
    branch: Branch
    table: Ref


@frozen(kw_only=True)
class Choose(Operator):
    """An Or-node takes its best case, by evidence and switching probability."""

    node: str
    cases: tuple[Case, ...]


@frozen(kw_only=True)
class Surround(Operator):
    """Attach the best of a node's possible parents as its gamma evidence (eq. 20)."""

    node: str
    own: Ref
    parents: tuple[Ref, ...]
    reported: bool = False


@frozen(kw_only=True)
class Pursue(Operator):
    """Weigh the evidence (eq. 25), and accept parses greedily."""

    node: str
    table: Ref


InferenceStep = (
    Pyramid | Channels | Scan | Suppress | Vote | Predict | Merge | Place | Match | Probe | Bind | Choose | Surround
) | Pursue


def rename_inputs(item: Item, rename: Callable[[Ref], Ref]) -> Item:
    """A copy of a step in which each value that it reads goes by another name."""
    changes: dict[str, Any] = {}
    for field in attrs.fields(type(item)):  # type: ignore[arg-type]
        value = getattr(item, field.name)
        if field.type is Ref and field.name != "out":
            changes[field.name] = rename(value)
        elif field.type == tuple[Ref, ...]:
            changes[field.name] = tuple(map(rename, value))
        elif isinstance(value, tuple) and value and attrs.has(type(value[0])):
            changes[field.name] = tuple(rename_inputs(member, rename) for member in value)
    return attrs.evolve(item, **changes)  # type: ignore[misc]


def inputs(step: InferenceStep) -> list[Ref]:
    read: list[Ref] = []

    def note(name: Ref) -> Ref:
        read.append(name)
        return name

    rename_inputs(step, note)
    return read


def needed(steps: tuple[InferenceStep, ...]) -> tuple[InferenceStep, ...]:
    """The steps on which some `Pursue` depends."""
    wanted, kept = set[Ref](), []
    for step in reversed(steps):
        if isinstance(step, Pursue) or step.out in wanted:
            wanted.update(inputs(step))
            kept.append(step)
    return tuple(reversed(kept))


def processes_of(steps: tuple[InferenceStep, ...], node: str) -> frozenset[Process]:
    """The processes that can propose a `find` node."""
    merges = (step for step in steps if isinstance(step, Merge) and step.reported and step.node == node)
    return frozenset(source.process for merge in merges for source in merge.sources)
