"""The order of a node's probes, and the partial scores below which a proposal gets no more of them."""

import math
import statistics
from typing import Any

import attrs

from aogruntime.plan import inference as ops
from aogruntime.plan.inference import InferenceStep, Ref
from aogruntime.plan.schedule import Check, Measured, ProbeChoice

_LEAST_GAIN = 0.15  # A pruning step must drop this share of the false proposals that reach it.
_HIDDEN_SLACK = 10
_CAUTION = 4.0  # Floors lie this many standard errors below what the objects reached, since others will differ.
_LEAST_MARGIN = 0.25
_FEWEST_OBJECTS = 10


def order_and_prune(
    steps: tuple[InferenceStep, ...], measured: Measured, budget: float
) -> tuple[tuple[InferenceStep, ...], list[ProbeChoice]]:
    pursuit = next(step for step in steps if isinstance(step, ops.Pursue) and step.node == measured.node)
    served, checks = ops.probes_for(steps, pursuit), {Ref(check.step): check for check in measured.checks}
    processes, rounds = {p.out: process for process, p in served}, _in_order(steps, [p for _, p in served], checks)
    objects, background = map(_Sums, measured.priors)
    hidden = {row for row in objects.alive if measured.hidden >> row & 1}
    budgets = (set(objects.alive) - hidden, budget), (hidden, _HIDDEN_SLACK * budget)
    ordered, choices, uncounted = list[InferenceStep](), list[ProbeChoice](), list[ops.Source]()
    prunes: list[Ref] = []
    for number, together in enumerate(rounds, 1):
        for probe in together:
            check = checks[probe.out]
            ordered.append(attrs.evolve(probe, least_width=check.useless_below, after=tuple(prunes[-1:])))
            rows = measured.rows * background.share_checked(check.on_background)
            figures = round(check.work / 1e3, 1), round(_separation(check), 1), round(rows, 1)
            choices.append(ProbeChoice(probe.out, *figures, check.useless_below, None))
            if not check.useless_below:  # Otherwise it will not add what was measured.
                uncounted.append(ops.Source(processes[probe.out], probe.out))
                objects.add(check.on_objects)
                background.add(check.on_background)
        # The first steps save most, so each may spend most of the budget that is left.
        floor = min(objects.floor(rows, share * (1 - 0.4**number)) for rows, share in budgets)
        if number == len(rounds) or len(objects.sums) < _FEWEST_OBJECTS or floor == math.inf:
            continue
        if len(background.reaching(floor)) < (1 - _LEAST_GAIN) * len(background.alive):
            objects.alive, background.alive = objects.reaching(floor), background.reaching(floor)
            before = prunes[-1] if prunes else ops.proposals_for(steps, measured.node).out
            prunes.append(Ref(f"{measured.node}.standing#{len(prunes) + 1}"))
            fields: dict[str, Any] = {
                "node": measured.node,
                "before": before,
                "probes": tuple(uncounted),
                "floor": floor,
            }
            ordered.append(ops.Prune(out=prunes[-1], origin=pursuit.origin, **fields))
            choices[-1], uncounted = attrs.evolve(choices[-1], floor=floor), []
    return _rewritten(steps, [*ordered, attrs.evolve(pursuit, after=tuple(prunes[-1:]))]), choices


def _separation(check: Check) -> float:
    on, off = ([ratio for ratio in each if ratio is not None] for each in (check.on_objects, check.on_background))
    return statistics.fmean(on) - statistics.fmean(off) if on and off else 0.0


def _in_order(
    steps: tuple[InferenceStep, ...], served: list[ops.Probe], checks: dict[Ref, Check]
) -> list[list[ops.Probe]]:
    """The object's own probes together. Then, of those whose places are known, the one that tells most for its work."""

    def merit(check: Check) -> float:
        looks = sum(ratio is not None for ratio in check.on_objects)
        return looks * _separation(check) / math.sqrt(check.work + 1)  # A look that ends a row saves all later ones.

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

    def __init__(self, priors: list[float]) -> None:
        self.priors, self.alive = priors, list(range(len(priors)))
        self.sums: list[float | None] = [None] * len(priors)

    def add(self, shares: list[float | None]) -> None:
        rows = zip(self.priors, self.sums, shares, strict=True)
        self.sums = [old if new is None else new + (prior if old is None else old) for prior, old, new in rows]

    def share_checked(self, shares: list[float | None]) -> float:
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
