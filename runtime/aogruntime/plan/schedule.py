"""What tuning measures, and the record of what the compiler chose from it.

Work is counted, not clocked, so that the same data gives the same model. Its unit is the time that such operations
usually take. A set of objects is an integer with one bit for each.
"""

from collections.abc import Iterator

from attrs import frozen

LEVELS = 100
"""More than any pyramid has."""
DEFAULT_BUDGET = 0.01
FEWEST_OBJECTS = 10
"""Nothing is decided on fewer."""
MADE_UP_SLACK = 2
"""Resized and half-hidden copies of the objects may be lost so many times as often as the objects."""


@frozen
class Ladder:
    window: int
    """The width of the objects that the first level finds."""
    per_octave: int

    def width_at(self, level: float) -> float:
        return float(self.window * 2 ** (level / self.per_octave))


@frozen
class Sighted:
    """By level: the objects for which a scan of `node` has a hit in the right place."""

    node: str
    levels: dict[int, int]


@frozen
class Enough:
    """The objects that at least `count` of the needs hold for."""

    count: int
    needs: "tuple[Need, ...]"


Need = Sighted | Enough


@frozen
class Check:
    """What one probe adds to the partial score of each row. It is None where the probe could not look."""

    step: str
    work: float
    """Nanoseconds for a row."""
    on_objects: list[float | None]
    on_background: list[float | None]
    useless_below: float
    """The width in pixels below which it does not tell objects from false alarms."""


@frozen
class Measured:
    """The labelled objects of one `find` node that the unscheduled plan reports."""

    node: str
    widths: list[float]
    hidden: int
    """Those that were half covered for the test."""
    proposed: Need
    rows: float
    """Proposals for each megapixel."""
    scores: tuple[list[float], list[float]]
    """Those with which the objects were proposed, and some false proposals."""
    priors: tuple[list[float], list[float]]
    """The partial scores of the same, before any probe."""
    taken: list[float]
    """What its own alpha adds to each object, in the case that it took."""
    checks: tuple[Check, ...]


@frozen
class Measurements:
    finds: tuple[Measured, ...]
    work: dict[str, list[float]]
    """By `Channels` or `Scan` step and then by level: milliseconds for each megapixel."""
    ladders: dict[str, Ladder]
    """By scanned node."""


@frozen
class ScanChoice:
    node: str
    ladder: Ladder
    first_level: int
    work: tuple[float, float]
    """Milliseconds for each megapixel: at every level, and as scheduled."""
    needed_by: int | None
    """The objects that nothing would propose without this scan. None if it may not be skipped."""


@frozen
class ProbeChoice:
    step: str
    work: float
    """Microseconds for a row."""
    separation: float
    """What it adds to the score of an object, less what it adds to that of a false proposal."""
    rows: float
    """How many it checks for each megapixel."""
    least_width: float
    floor: float | None
    margin: float | None = None


@frozen
class Schedule:
    budget: float
    """The recall that it was allowed to lose, from 0 to 1."""
    objects: int
    """Those that are labelled."""
    work: tuple[float, float]
    """Milliseconds for each megapixel: unscheduled, and as scheduled."""
    scans: tuple[ScanChoice, ...]
    probes: tuple[ProbeChoice, ...]
    lost: int = 0
    """Counted by parsing the images again."""

    @property
    def summary(self) -> str:
        return (
            f"Scheduled: counted work falls from {self.work[0]:.0f} to {self.work[1]:.0f} ms for each megapixel, "
            f"and {self.lost} of {self.objects} objects are lost (the budget is {100 * self.budget:g}%)."
        )

    def __str__(self) -> str:
        return "\n".join([self.summary, *self._scan_lines(), *self._probe_lines()])

    def _scan_lines(self) -> Iterator[str]:
        width = max((len(each.node) for each in self.scans), default=0) + 2
        if self.scans:
            yield f"  {'scan':{max(width, 6)}}{'ms/MP':>7}{'of':>7}{'needed by':>11}  by its own width"
        for each in self.scans:
            needed = "pinned" if each.needed_by is None else each.needed_by
            yield f"  {each.node:{max(width, 6)}}{each.work[1]:7.1f}{each.work[0]:7.1f}{needed:>11}  {_ranges(each)}"

    def _probe_lines(self) -> Iterator[str]:
        width = max((len(each.step) for each in self.probes), default=0) + 2
        if self.probes:
            yield f"  {'then, in order':{max(width, 17)}}{'us/row':>7}{'rows/MP':>9}{'separation':>12}"
        for each in self.probes:
            notes = [f"skipped below {each.least_width:.0f} px"] if each.least_width else []
            notes += [] if each.floor is None else [f"then drop rows below {each.floor:+.1f}"]
            notes += [] if each.margin is None else [f"and cases {each.margin:.1f} behind the best"]
            figures = f"{each.work:7.0f}{each.rows:9.0f}{each.separation:12.1f}"
            yield f"  {each.step:{max(width, 17)}}{figures}  {'; '.join(notes)}".rstrip()


def _ranges(choice: ScanChoice) -> str:
    if not 0 < choice.first_level < LEVELS:
        return "only probed" if choice.first_level else "scanned everywhere"
    return f"scanned from {choice.ladder.width_at(choice.first_level):.0f} px, else only probed"
