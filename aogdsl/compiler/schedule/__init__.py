"""Approximate: from measured costs and contributions, choose what to scan, the order of probes, and when to give up."""

import attrs

from aogdsl.compiler.schedule.probes import order_and_prune
from aogdsl.compiler.schedule.scans import choose_scans, scanning_work
from aogruntime.plan import Plan
from aogruntime.plan.inference import Scan
from aogruntime.plan.schedule import Measurements, ProbeChoice, Schedule


def schedule(plan: Plan, measurements: Measurements, scan_budget: float | None, probe_budget: float) -> Plan:
    """A budget is the share of the objects that may be lost. Without one, no scan is skipped."""
    scans = choose_scans(plan.inference, measurements, scan_budget)
    firsts = {choice.node: choice.first_level for choice in scans}
    steps = tuple(attrs.evolve(s, first_level=firsts[s.node]) if isinstance(s, Scan) else s for s in plan.inference)
    before, after = (scanning_work(each, measurements) for each in (plan.inference, steps))
    probes: list[ProbeChoice] = []
    for measured in measurements.finds:
        steps, choices = order_and_prune(steps, measured, probe_budget)
        probes += choices
        for check in measured.checks:
            looked = sum(ratio is not None for ratio in check.on_background) / max(len(check.on_background), 1)
            before += measured.rows * looked * check.work / 1e6
    after += sum(choice.rows * choice.work for choice in probes) / 1e3
    objects = sum(len(measured.widths) for measured in measurements.finds)
    record = Schedule(
        (scan_budget or 0) + probe_budget, objects, (round(before, 1), round(after, 1)), tuple(scans), tuple(probes)
    )
    return attrs.evolve(plan, inference=steps, schedule=record, passes=(*plan.passes, "schedule"))
