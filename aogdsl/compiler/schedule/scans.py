"""From which level of the pyramid each node must be scanned.

A node is scanned alike at all angles, and one object stands for itself at every size: shrinking a picture only shifts
its levels. So a schedule keeps the range of sizes and angles, whichever of them the labels happen to show.
"""

import functools
import operator
import statistics
from collections import defaultdict
from typing import Any

from aogruntime.plan import inference as ops
from aogruntime.plan.inference import InferenceStep, Ref
from aogruntime.plan.schedule import (
    FEWEST_OBJECTS,
    LEVELS,
    MADE_UP_SLACK,
    Enough,
    Ladder,
    Measured,
    Measurements,
    Need,
    ScanChoice,
    Sighted,
)

FirstLevels = dict[str, int]

_SHIFTS = [k / 5 for k in range(-20, 16)]  # Octaves.
_MOST_RESIZED = 200
_SPARE = 0.04  # Of the work. Within it, coarse levels are scanned even if no object needed them.


def scanning_work(steps: tuple[InferenceStep, ...], measurements: Measurements) -> float:
    """Milliseconds for each megapixel. Channels count once at each level that some scan reads."""
    scans = (step for step in steps if isinstance(step, ops.Scan))
    used = dict.fromkeys((name, level) for scan in scans for name in (scan.out, scan.channels) for level in scan.levels)
    return sum(measurements.work[name][level] for name, level in used if level < len(measurements.work[name]))


def choose_scans(
    steps: tuple[InferenceStep, ...], measurements: Measurements, budget: float | None
) -> list[ScanChoice]:
    work: dict[str, list[float]] = {}
    for step in steps:
        if isinstance(step, ops.Scan):
            own = measurements.work[step.out]
            work[step.node] = list(map(operator.add, own, work[step.node])) if step.node in work else own
    populations = [_Population(measured, measurements.ladders) for measured in measurements.finds]
    pinned = set(work) if budget is None else _pinned(steps, measurements)
    free = [node for node in work if node not in pinned]
    needed_by = {node: sum(each.lost({node: LEVELS}) for each in populations) for node in free}
    yielding = sorted(free, key=lambda node: (needed_by[node] + 1) / (sum(work[node]) + 1e-9))
    firsts: FirstLevels = {}
    # All give up their dearest level before any gives up its next, so that none spends the whole budget.
    for first in (*range(1, max(map(len, work.values()), default=0)), LEVELS):
        for node in yielding:
            if all(each.within(firsts | {node: first}, budget or 0.0) for each in populations):
                firsts[node] = first
        yielding = [node for node in yielding if firsts.get(node) == first]
    saved = sum(sum(work[node][:first]) for node, first in firsts.items())
    _restore_coarse_levels(firsts, work, scanning_work(steps, measurements) - saved)
    choices = []
    for node, by_level in work.items():
        costs = round(sum(by_level), 2), round(sum(by_level[firsts.get(node, 0) :]), 2)
        choices.append(ScanChoice(node, measurements.ladders[node], firsts.get(node, 0), costs, needed_by.get(node)))
    return choices


def _pinned(steps: tuple[InferenceStep, ...], measurements: Measurements) -> set[str]:
    """Nodes whose scans stay whatever was measured, since the labels may lack a case that depends on them."""
    makers: dict[Ref, Any] = {step.out: step for step in steps}
    few = {measured.node for measured in measurements.finds if len(measured.widths) < FEWEST_OBJECTS}
    tables = {step.table for step in steps if isinstance(step, ops.Match)}  # These parts cannot be probed for.
    for merge in (step for step in steps if isinstance(step, ops.Merge) and step.reported):
        below = [(source, makers[source.table].node) for source in merge.sources if source.process != "gamma"]
        direct, cases = {node for source, node in below if source.process == "alpha"}, {node for _, node in below}
        tables.update(s.table for s, node in below if s.process == "alpha" or (node not in direct and len(cases) > 1))
        tables.update(source.table for source in merge.sources if merge.node in few)
    for step in reversed(steps):
        if step.out in tables:
            tables.update(ops.inputs(step))
    return {step.node for step in steps if isinstance(step, ops.Scan) and step.out in tables}


def _restore_coarse_levels(firsts: FirstLevels, work: dict[str, list[float]], kept: float) -> None:
    """They cost next to nothing, and a large object may be hidden in ways that no label showed."""
    spare = _SPARE * kept
    for level in reversed(range(max(map(len, work.values()), default=0))):
        nodes = [node for node, first in firsts.items() if level < first]
        if (spare := spare - sum(work[node][level] for node in nodes)) < 0:
            return
        firsts.update(dict.fromkeys(nodes, level))


class _Population:
    """One node's objects, and after them some of those at each other size."""

    def __init__(self, measured: Measured, ladders: dict[str, Ladder]) -> None:
        self._ladders = ladders
        count = len(measured.widths)
        stride, middle = count // _MOST_RESIZED + 1, statistics.median(measured.widths or [0])
        self._count, self._sample = count, list(range(0, count, stride))
        # A small object's parts could not be seen, so only large ones say what finds a larger one.
        self._large = sum(1 << k for k, number in enumerate(self._sample) if measured.widths[number] >= middle)
        self._need = self._resized(measured.proposed)
        found, real = self._found(self._need, {}), (1 << count) - 1
        hidden = measured.hidden | sum(self._copies(measured.hidden).values())
        self._groups = [
            (found & size & state, 1 if (size, state) == (real, ~hidden) else MADE_UP_SLACK)
            for size in (real, ~real)
            for state in (~hidden, hidden)
        ]

    def lost(self, firsts: FirstLevels) -> int:
        """Of the real objects."""
        return (self._groups[0][0] & ~self._found(self._need, firsts)).bit_count()

    def within(self, firsts: FirstLevels, budget: float) -> bool:
        missed = ~self._found(self._need, firsts)
        return all((group & missed).bit_count() <= budget * slack * group.bit_count() for group, slack in self._groups)

    def _copies(self, objects: int) -> dict[float, int]:
        """By how many octaves further up they lie."""
        sampled = sum((objects >> number & 1) << k for k, number in enumerate(self._sample))
        return {
            shift: (sampled & self._large if shift > 0 else sampled) << self._count + k * len(self._sample)
            for k, shift in enumerate(_SHIFTS)
        }

    def _resized(self, need: Need) -> Need:
        if not isinstance(need, Sighted):
            return Enough(need.count, tuple(map(self._resized, need.needs)))
        levels = defaultdict(int, need.levels)
        for level, objects in need.levels.items():
            for shift, copies in self._copies(objects).items():
                if (moved := level + round(shift * self._ladders[need.node].per_octave)) >= 0:
                    levels[moved] |= copies
        return Sighted(need.node, dict(levels))

    def _found(self, need: Need, firsts: FirstLevels) -> int:
        if isinstance(need, Sighted):
            first = firsts.get(need.node, 0)
            return functools.reduce(operator.or_, (found for level, found in need.levels.items() if level >= first), 0)
        at_least = [-1] + [0] * need.count  # For each count, the objects for which so many needs hold so far.
        for each in need.needs:
            holding = self._found(each, firsts)
            for count in range(need.count, 0, -1):
                at_least[count] |= at_least[count - 1] & holding
        return at_least[-1]
