"""The order of a node's probes, and the partial scores below which a proposal gets no more of them."""

import math
import statistics
from collections.abc import Sequence

import attrs

from aogruntime.plan import inference as ops
from aogruntime.plan.inference import InferenceStep, Ref
from aogruntime.plan.schedule import FEWEST_OBJECTS, MADE_UP_SLACK, Check, Measured, ProbeChoice
from aogruntime.plan.terms import Process

Column = list[float | None]

_LEAST_GAIN = 0.08  # A pruning step must drop this share of the false proposals that reach it.
_CAUTION = 3.0  # Floors lie this many standard errors below what the objects reached, since others will differ.
_LEAST_MARGIN = 0.25


def order_and_prune(
    steps: tuple[InferenceStep, ...], measured: Measured, budget: float
) -> tuple[tuple[InferenceStep, ...], list[ProbeChoice]]:
    pursuit = next(step for step in steps if isinstance(step, ops.Pursue) and step.node == measured.node)
    served, checks = ops.probes_for(steps, pursuit), {Ref(check.step): check for check in measured.checks}
    processes, rounds = {p.out: process for process, p in served}, _in_order(steps, [p for _, p in served], checks)
    cases = _cases_above(steps, {name for name, process in processes.items() if process == "alpha"})
    pruner = _Pruner(pursuit, ops.proposals_for(steps, measured.node).out, measured, budget)
    choices = [ProbeChoice(pruner.last, 0, round(_separation(*measured.scores), 1), round(measured.rows, 1), 0, None)]
    for together in rounds:
        if step := pruner.prune():
            choices[-1] = attrs.evolve(choices[-1], floor=step.floor, margin=step.margin)
        for probe in together:
            check = pruner.in_the_running(checks[probe.out], cases.get(probe.out))
            rows = measured.rows * pruner.background.share_checked(check.on_background)
            figures = check.work / 1e3, _separation(*_columns(check)), rows
            work, separation, rows = (round(each, 1) for each in figures)
            choices.append(ProbeChoice(probe.out, work, separation, rows, check.useless_below, None))
            pruner.add(probe, processes[probe.out], check)
    contest = tuple(step.out for step in pruner.steps if isinstance(step, ops.Prune) and step.margin is not None)
    steps = tuple(attrs.evolve(s, after=contest) if isinstance(s, ops.Place) and s.out in cases else s for s in steps)
    return _rewritten(steps, [*pruner.steps, attrs.evolve(pursuit, after=pruner.after)]), choices


def _cases_above(steps: tuple[InferenceStep, ...], own: set[Ref]) -> dict[Ref, Ref]:
    """For the places and probes of parts: the own probe of the case that they are part of."""
    above: dict[Ref, Ref] = {}
    for step in steps:
        downward = isinstance(step, ops.Match | ops.Probe) or (isinstance(step, ops.Place) and not step.upward)
        if downward and ((at := ops.inputs(step)[0]) in own or at in above):
            above[step.out] = above.get(at, at)
    return above


class _Pruner:
    """Lays out probes, with a `Prune` between them wherever one pays."""

    def __init__(self, pursuit: ops.Pursue, proposals: Ref, measured: Measured, budget: float) -> None:
        self.pursuit, self.last, self.after, self._taken = pursuit, proposals, tuple[Ref, ...](), measured.taken
        self.objects, self.background = map(_Sums, measured.scores, measured.priors)
        self.steps, self._uncounted, self._tries = list[InferenceStep](), list[ops.Source](), 0
        hidden = {row for row in self.objects.alive if measured.hidden >> row & 1}
        self._budgets = (set(self.objects.alive) - hidden, budget), (hidden, MADE_UP_SLACK * budget)
        self._own: dict[Ref, Check] = {}
        self._best: list[Column] = []
        self._margin: float | None = None

    def add(self, probe: ops.Probe, process: Process, check: Check) -> None:
        if not any(isinstance(step, ops.Probe) for step in self.steps):
            self.objects.restart()
            self.background.restart()
        self.steps.append(attrs.evolve(probe, least_width=check.useless_below, after=self.after))
        if check.useless_below:  # It will not add what was measured.
            return
        self._uncounted.append(ops.Source(process, probe.out))
        if process == "alpha":
            self._own[probe.out] = check
        else:
            self.objects.add(check.on_objects)
            self.background.add(check.on_background)

    def in_the_running(self, check: Check, case: Ref | None) -> Check:
        """A part's check, without the rows in which its case will be too far behind."""
        if case is None or (margin := self._margin) is None:
            return check
        on_objects, on_background = (
            [
                None if own is not None and own < (top or 0) - margin else share
                for share, own, top in zip(*columns, strict=True)
            ]
            for columns in zip(_columns(check), _columns(self._own[case]), self._best, strict=True)
        )
        return attrs.evolve(check, on_objects=on_objects, on_background=on_background)

    def prune(self) -> ops.Prune | None:
        """Add a step if it pays. The first save most, so each may spend half of the budget that is left."""
        self._tries += 1
        if len(self.objects.sums) < FEWEST_OBJECTS:
            return None
        margin = self._count_cases() if self._own and not self._best else None
        floor = min(self.objects.floor(rows, share * (1 - 0.5**self._tries)) for rows, share in self._budgets)
        alive = self.background.reaching(floor)
        pays = len(alive) < (1 - _LEAST_GAIN) * len(self.background.alive) and (self._uncounted or not self.steps)
        if floor == math.inf or not (pays or margin is not None):
            return None
        self.objects.alive, self.background.alive = self.objects.reaching(floor), alive
        node, probes = self.pursuit.node, tuple(self._uncounted)
        out = Ref(f"{node}.standing#{sum(isinstance(step, ops.Prune) for step in self.steps) + 1}")
        step = ops.Prune(
            out=out, origin=self.pursuit.origin, node=node, before=self.last, probes=probes, floor=floor, margin=margin
        )
        self.steps.append(step)
        self.last, self.after, self._uncounted, self._margin = out, (out,), [], self._margin or margin
        return step

    def _count_cases(self) -> float | None:
        """Add each row's best case. Gives how far behind it the case that an object takes in the end may be."""
        for side, sums in enumerate((self.objects, self.background)):
            rows = zip(*(_columns(check)[side] for check in self._own.values()), strict=True)
            self._best.append([max((share for share in row if share is not None), default=None) for row in rows])
            sums.add(self._best[-1])
        leads = _Sums([min(own - (top or own), 0) for own, top in zip(self._taken, self._best[0], strict=True)], [])
        return -min(leads.floor(rows, share / 2) for rows, share in self._budgets) if len(self._own) > 1 else None


def _columns(check: Check) -> tuple[Column, Column]:
    return check.on_objects, check.on_background


def _separation(on_objects: Sequence[float | None], on_background: Sequence[float | None]) -> float:
    on, off = ([ratio for ratio in each if ratio is not None] for each in (on_objects, on_background))
    return statistics.fmean(on) - statistics.fmean(off) if on and off else 0.0


def _in_order(
    steps: tuple[InferenceStep, ...], served: list[ops.Probe], checks: dict[Ref, Check]
) -> list[list[ops.Probe]]:
    """The object's own probes together. Then, of those whose places are known, the one that tells most for its work."""

    def merit(check: Check) -> float:
        """Its work counts only by the root, since a look that ends a row saves all the later ones."""
        looks = sum(ratio is not None for ratio in check.on_objects)
        return looks * _separation(*_columns(check)) / math.sqrt(check.work + 1)

    probes, earlier = {probe.out: probe for probe in served}, dict[Ref, set[Ref]]()
    for step in steps:
        earlier[step.out] = {each for name in ops.inputs(step) for each in earlier[name] | ({name} & probes.keys())}
    rounds = [[probe for probe in probes.values() if probe.reported]]
    done = {probe.out for probe in rounds[0]}
    waiting = sorted((name for name in probes if name not in done), key=lambda name: -merit(checks[name]))
    while waiting:
        waiting.remove(name := next(name for name in waiting if earlier[name] <= done))
        done.add(name)
        rounds.append([probes[name]])
    return [each for each in rounds if each]


def _rewritten(steps: tuple[InferenceStep, ...], ordered: list[InferenceStep]) -> tuple[InferenceStep, ...]:
    """The plan with these steps in this order, each after what it reads. What does not depend on them goes first."""
    makers = {step.out: step for step in (*steps, *ordered)}
    later = {step.out for step in ordered}
    for step in steps:
        if later.intersection(ops.inputs(step)):
            later.add(step.out)
    placed = {step.out: step for step in steps if step.out not in later}

    def place(name: Ref) -> None:
        if name not in placed:
            for each in ops.inputs(makers[name]):
                place(each)
            placed[name] = makers[name]

    for step in ordered:
        place(step.out)
    return tuple(placed.values())


class _Sums:
    """The partial scores of some rows, as `Prune` will see them. A row that nothing has checked has None."""

    def __init__(self, proposed: list[float], priors: list[float]) -> None:
        self.priors, self.alive = priors, list(range(len(proposed)))
        self.sums: Column = list(proposed)

    def restart(self) -> None:
        """Probes score afresh what was proposed."""
        self.sums = [None] * len(self.sums)

    def add(self, shares: Column) -> None:
        rows = zip(self.priors, self.sums, shares, strict=True)
        self.sums = [old if new is None else new + (prior if old is None else old) for prior, old, new in rows]

    def share_checked(self, shares: Column) -> float:
        return sum(shares[row] is not None for row in self.alive) / max(len(shares), 1)

    def reaching(self, floor: float) -> list[int]:
        return [row for row in self.alive if (total := self.sums[row]) is None or total >= floor]

    def floor(self, rows: set[int], share: float) -> float:
        """A sum that all but `share` of these rows reach, counting those already lost."""
        alive = [row for row in self.alive if row in rows]
        sums = sorted(total for row in alive if (total := self.sums[row]) is not None)
        if not sums:
            return math.inf
        spare = min(max(int(share * len(rows)) - (len(rows) - len(alive)), 0), len(sums) - 1)
        return round(sums[spare] - max(_CAUTION * statistics.pstdev(sums) / math.sqrt(len(sums)), _LEAST_MARGIN), 2)
