"""The steps of parsing, in the order of Wu and Zhu's figure 6. Angles are in degrees.

Each step reads named values and defines the value `out`. Up to `Merge`, a table holds proposals. From there on,
tables are aligned: row i of each says something about the same proposal.
"""

from collections.abc import Callable
from typing import Any, NewType, TypeVar

import attrs
from attrs import frozen

from aogruntime.plan.joins import Pattern
from aogruntime.plan.schedule import LEVELS
from aogruntime.plan.terms import PROCESSES, Branch, Edge, Process, Step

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
    """The filter bank."""


@frozen(kw_only=True)
class Scan(Operator):
    """Alpha everywhere (eq. 18)."""

    node: str
    channels: Ref
    early_rejection: bool = False
    sparse: bool = False
    """Trees try only every other row."""
    quarters: int = 0
    mirrored: bool = False
    """The detector is turned by `quarters` of a circle and then mirrored, so that such views share their channels."""
    first_level: int = 0
    """Finer levels of the pyramid are skipped."""

    @property
    def levels(self) -> range:
        return range(self.first_level, LEVELS)

    @property
    def exact(self) -> bool:
        return not (self.early_rejection or self.sparse or self.first_level)


@frozen(kw_only=True)
class Supply(Operator):
    """Alpha from the boxes that the user gives under `name`."""

    node: str
    name: str
    category: str | int | None
    mirrored: bool = False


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
    after: tuple[Ref, ...] = ()
    """The `Prune` that says for which rows this case is still in the running."""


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
    least_width: float = 0.0
    """Below so many pixels it is skipped, and the node is only predicted."""
    after: tuple[Ref, ...] = ()
    """The last `Prune`, if there was one."""

    @property
    def exact(self) -> bool:
        return not self.least_width


@frozen(kw_only=True)
class Prune(Operator):
    """Add these probes to each row's partial score, and drop the rows that are then below `floor`.

    Without probes, it goes by the scores with which the rows were proposed.
    """

    node: str
    before: Ref
    """The proposals, or the last `Prune`."""
    probes: tuple[Source, ...]
    floor: float
    margin: float | None = None
    """Of an Or-node's cases only the best counts. One that is further than this behind has its parts skipped."""

    @property
    def exact(self) -> bool:
        return False


@frozen(kw_only=True)
class Consult(Operator):
    """`Probe` for a supplied node: the best of the user's boxes near each place."""

    node: str
    at: Ref
    name: str
    category: str | int | None
    mirrored: bool = False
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
    """Attach the best of a node's possible parents as its gamma evidence (eq. 20).

    Where nothing else could check the node, that parent also places it.
    """

    node: str
    own: Ref
    parents: tuple[Slot, ...]
    reported: bool = False


@frozen(kw_only=True)
class Pursue(Operator):
    """Weigh the evidence (eq. 25), and accept parses greedily."""

    node: str
    table: Ref
    after: tuple[Ref, ...] = ()


@frozen(kw_only=True)
class Segments(Operator):
    """Edges and bars, each in both directions."""

    node: str
    min_length: float
    max_gap: float | None = None


@frozen(kw_only=True)
class Flats(Operator):
    """Squares of even gray."""

    node: str
    size: int


@frozen(kw_only=True)
class Join(Operator):
    """Beta for geometric nodes: an indexed spatial join, for each permitted subset of the parts."""

    node: str
    slots: tuple[Slot, ...]
    patterns: tuple[Pattern, ...]
    exports: tuple[tuple[str, ...], ...]
    """The paths that parents read. Bindings of the same parts are duplicates only if these agree."""
    keep: int
    """If `pruned`, how many bindings of each pattern to keep for each anchor, the part that its first stage takes."""
    pruned: bool = False

    @property
    def exact(self) -> bool:
        return not self.pruned


@frozen(kw_only=True)
class Unite(Operator):
    """A geometric Or-node: the hypotheses of all its cases."""

    node: str
    cases: tuple[Case, ...]


@frozen(kw_only=True)
class Sweep(Operator):
    """A patch's own proposals, over places and orientations."""

    node: str


@frozen(kw_only=True)
class Inspect(Operator):
    """Alpha for geometric nodes: score the patch of each hypothesis."""

    node: str
    joined: tuple[Ref, ...]
    swept: tuple[Ref, ...]
    detect: bool
    standby: bool = False
    """The sweep runs only if beta is switched off."""

    @property
    def exact(self) -> bool:
        return not self.standby


@frozen(kw_only=True)
class Compete(Operator):
    """Pursuit for geometric nodes. They may share parts and nest, so they compete by outline, or else by centre."""

    nodes: tuple[str, ...]
    tables: tuple[Ref, ...]


_Proposing = Supply | Suppress | Vote | Predict | Merge
TableStep = _Proposing | Place | Match | Probe | Prune | Consult | Bind | Choose | Surround
RigidStep = Pyramid | Channels | Scan | TableStep
GeometricStep = Segments | Flats | Join | Unite | Sweep | Inspect
InferenceStep = RigidStep | Pursue | GeometricStep | Compete


def rename_inputs(item: Item, rename: Callable[[Ref], Ref]) -> Item:
    """A copy of a step in which each value that it reads goes by another name."""
    changes: dict[str, Any] = {}
    for field in attrs.fields(type(item)):  # type: ignore[arg-type]
        value = getattr(item, field.name)
        if field.type is Ref and field.name != "out":
            changes[field.name] = rename(value)
        elif field.type == tuple[Ref, ...]:
            changes[field.name] = tuple(map(rename, value))
        elif isinstance(value, tuple) and value and isinstance(value[0], Slot | Source | Case):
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
    """The steps on which some pursuit depends."""
    wanted, kept = set[Ref](), []
    for step in reversed(steps):
        if isinstance(step, Pursue | Compete) or step.out in wanted:
            wanted.update(inputs(step))
            kept.append(step)
    return tuple(reversed(kept))


def unscheduled(steps: tuple[InferenceStep, ...]) -> tuple[InferenceStep, ...]:
    """The steps without what tuning chose, but for their order."""

    def plain(step: InferenceStep) -> InferenceStep:
        match step:
            case Scan():
                return attrs.evolve(step, first_level=0)
            case Probe():
                return attrs.evolve(step, least_width=0.0, after=())
            case Place() | Pursue():
                return attrs.evolve(step, after=())
        return step

    return tuple(plain(step) for step in steps if not isinstance(step, Prune))


def processes_of(steps: tuple[InferenceStep, ...], node: str) -> frozenset[Process]:
    """The processes that can propose a `find` node."""
    for step in steps:
        if isinstance(step, Inspect) and step.node == node:
            offers = zip(PROCESSES, (step.swept, step.joined), strict=False)
            return frozenset(process for process, tables in offers if tables)
    merges = (step for step in steps if isinstance(step, Merge) and step.reported and step.node == node)
    return frozenset(source.process for merge in merges for source in merge.sources)


def finds(steps: tuple[InferenceStep, ...]) -> tuple[str, ...]:
    """The nodes that are reported as objects."""
    rigid = (step.node for step in steps if isinstance(step, Pursue))
    return *rigid, *(node for step in steps if isinstance(step, Compete) for node in step.nodes)


def probes_for(steps: tuple[InferenceStep, ...], pursuit: Pursue) -> list[tuple[Process, Probe]]:
    """The probes that verify a `find` node's proposals, each with the process that it serves."""
    own = needed(tuple(step for step in steps if step is pursuit or not isinstance(step, Pursue | Compete)))
    context, probes = set[Ref](), list[tuple[Process, Probe]]()
    for step in own:
        if (isinstance(step, Place) and step.upward) or context.intersection(inputs(step)):
            context.add(step.out)
        if isinstance(step, Probe) and step.detect:
            probes.append(("alpha" if step.reported else "gamma" if step.out in context else "beta", step))
    return probes


def proposals_for(steps: tuple[InferenceStep, ...], node: str) -> Merge:
    return next(step for step in steps if isinstance(step, Merge) and step.reported and step.node == node)
