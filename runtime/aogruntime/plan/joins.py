"""How a `Join` binds one subset of a node's parts."""

from attrs import frozen

from aogruntime.plan.measures import Measure, Read


@frozen(cache_hash=True)
class Check:
    condition: Measure
    unless_absent: tuple[Read, ...] = ()
    """Values of parts' parts. Where one is absent, the check is skipped."""


@frozen
class Near:
    """A limit pushed into a spatial index: `key`, of the new part, lies within `radius` of `around`."""

    key: Measure
    around: Measure
    radius: Measure


@frozen
class Stage:
    """Fill one more slot."""

    slot: str
    filters: tuple[Check, ...]
    """On the new part alone, so they are applied before it is indexed."""
    near: Near | None
    """Only the first stage has none."""
    checks: tuple[Check, ...]


@frozen
class Relation:
    name: str
    """Its text, under which what is learned for it is stored."""
    measure: Measure
    normal: tuple[float, float] | None = None


@frozen
class Pattern:
    stages: tuple[Stage, ...]
    relations: tuple[Relation, ...]
    values: tuple[tuple[str, Measure], ...]
    """The node's `let`s and its outline, as far as these parts define them."""

    @property
    def name(self) -> str:
        return "+".join(sorted(stage.slot for stage in self.stages))
