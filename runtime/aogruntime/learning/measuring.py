"""What each scan and probe costs and contributes, from trials of the unscheduled plan."""

import math
from collections import Counter, defaultdict
from typing import Any

import numpy as np

from aogruntime import poses
from aogruntime.arrays import Floats, Ints
from aogruntime.inference.neighbours import pairs_within
from aogruntime.inference.probing import SMALLEST_VISIBLE
from aogruntime.inference.pruning import Standing
from aogruntime.inference.tables import Proposals
from aogruntime.learning.trials import Trial, levels_of
from aogruntime.parameters import ALL_PROCESSES, ALPHA, Parameters, as_errors
from aogruntime.plan import inference as ops
from aogruntime.plan.inference import InferenceStep, Ref
from aogruntime.plan.schedule import Check, Enough, Measured, Measurements, Need, Sighted
from aogruntime.plan.terms import Process
from aogruntime.poses import Poses

LEAST_SCORE = -1.0
"""Objects count from these log odds on, a probability of about a quarter."""

_NEAR = np.array([0.25, 0.25, math.log(1.4), math.radians(50)])  # In x, y, log width and angle.
_MOST_BACKGROUND = 2000
_FEWEST_IN_A_BAND = 30
_BAND = 2**0.25
_USEFUL = 0.58  # The chance that an object outscores a false alarm.
_NOWHERE = -1e9


def measure(steps: tuple[InferenceStep, ...], parameters: Parameters, trials: list[Trial]) -> Measurements:
    profiles = [trial.profile for trial in trials if trial.profile]
    area = sum(profile.megapixels for profile in profiles) or 1.0
    work, rows = Counter[tuple[str, int]](), Counter[str]()
    for profile in profiles:
        work.update(profile.work)
        rows.update(profile.rows)
    levels = range(max((level for _, level in work), default=0) + 1)
    by_level: dict[str, list[float]] = {
        step.out: [work[step.out, level] / area / 1e6 for level in levels]
        for step in steps
        if isinstance(step, ops.Channels | ops.Scan)
    }
    each_row = {step.out: work[step.out, 0] / max(rows[step.out], 1) for step in steps if isinstance(step, ops.Probe)}
    finds = []
    for pursuit in (step for step in steps if isinstance(step, ops.Pursue)):
        gauge = _Gauge(steps, pursuit, parameters, trials)
        checks = tuple(
            gauge.check(process, probe, each_row[probe.out]) for process, probe in ops.probes_for(steps, pursuit)
        )
        proposed = gauge.need(gauge.merge.out, gauge.at, -np.inf)
        widths, hidden = gauge.at[:, poses.WIDTH].tolist(), _bits(np.flatnonzero(gauge.hidden))
        scores, priors = gauge.split(gauge.scores), gauge.split(gauge.standing.sums)
        finds.append(
            Measured(
                pursuit.node,
                widths,
                hidden,
                proposed,
                rows[gauge.merge.out] / area,
                scores,
                priors,
                gauge.taken,
                checks,
            )
        )
    ladders = {node: each.ladder for node, each in parameters.detectors.items()}
    return Measurements(tuple(finds), by_level, ladders)


def _bits(objects: Ints) -> int:
    return sum(1 << number for number in set(objects.tolist()))


class _Gauge:
    """The objects of one `find` node, numbered through all the trials."""

    def __init__(
        self, steps: tuple[InferenceStep, ...], pursuit: ops.Pursue, parameters: Parameters, trials: list[Trial]
    ) -> None:
        self.parameters, self.trials = parameters, trials
        self.makers: dict[Ref, Any] = {step.out: step for step in steps}
        self.merge = ops.proposals_for(steps, pursuit.node)
        images, weights = [t.found[pursuit.node] for t in trials], parameters.weights[pursuit.node][ALL_PROCESSES]
        rows = [[row for row, _ in image.objects(weights, LEAST_SCORE).values()] for image in images]
        starts = np.cumsum([0, *(len(image.examples) for image in images)])
        self.objects = np.array([start + row for start, own in zip(starts, rows, strict=False) for row in own], int)
        self.image_of = np.repeat(np.arange(len(rows)), list(map(len, rows)))
        self.at = poses.stack([image.table.poses for image in images])[self.objects]
        proposed = Proposals.join([trial.proposals[self.merge.out] for trial in trials])
        self.scores, self.standing = proposed.scores, Standing.of(proposed.poses[:, poses.WIDTH], weights)
        terms, known = (
            np.concatenate([getattr(each.table, name)[:, ALPHA] for each in images]) for name in ("terms", "known")
        )
        self.taken: list[float] = self.standing.share("alpha", terms, known)[self.objects].tolist()
        self.led_by_parts = proposed.found_by[self.objects] & 0b11 == 0b10
        self.hidden = np.array([trial.scene.alter is not None for trial in trials])[self.image_of]
        false = np.concatenate([image.background for image in images])
        if not false.any():  # With partial labels alone, most of what matches no label is false.
            false = np.concatenate([image.examples < 0 for image in images])
        self.background = np.flatnonzero(false)[:: false.sum() // _MOST_BACKGROUND + 1]

    def split(self, column: Floats) -> tuple[list[Any], list[Any]]:
        return column[self.objects].tolist(), column[self.background].tolist()

    def need(self, table: Ref, at: Poses, least: float) -> Need:
        """What it takes for the table to have a row at each object's pose `at`, with a score above `least`."""
        placements = self.parameters.placements
        match step := self.makers[table]:
            case ops.Suppress() if isinstance(self.makers[step.tables[0]], ops.Scan):
                return Sighted(step.node, self._sightings(step, at, least))
            case ops.Suppress():
                return Enough(1, tuple(self.need(each, at, least) for each in step.tables))
            case ops.Merge():
                places = (poses.compose(at, poses.MIRROR) if source.mirrored else at for source in step.sources)
                sources = zip(step.sources, places, strict=True)
                return Enough(1, tuple(self.need(source.table, place, least) for source, place in sources))
            case ops.Predict():
                parents = poses.compose(at, placements[step.edge.key].inverse.mean)
                # Context only says roughly where. It is no stand-in where the parts gave an object its pose.
                parents[self.led_by_parts, poses.X] = _NOWHERE
                return self.need(step.table, parents, least)
            case ops.Vote():
                required = (slot for slot in step.slots if not slot.edge.optional)
                parts = (self.need(s.table, poses.compose(at, placements[s.edge.key].mean), 0) for s in required)
                return Enough(step.min_parts, tuple(parts))
        return Enough(1, ())  # Supplied boxes may be missing, so nothing is skipped on their account.

    def _sightings(self, step: ops.Suppress, at: Poses, least: float) -> dict[int, int]:
        seen = defaultdict[int, int](int)
        for image in np.unique(self.image_of).tolist():
            hits, objects = self.trials[image].proposals[step.out], np.flatnonzero(self.image_of == image)
            if not len((hits := hits[hits.scores > least]).scores):
                continue
            own, hit = pairs_within(at[objects, :2], at[objects, poses.WIDTH], hits.poses[:, :2])
            offsets = poses.relative(at[objects[own]], hits.poses[hit])
            near = (np.abs(as_errors(offsets)) <= _NEAR).all(axis=1) & (offsets[:, poses.HAND] > 0)
            levels = levels_of(hits, self.parameters.detectors[step.node])[hit[near]]
            for number, level in zip(objects[own[near]].tolist(), levels.tolist(), strict=True):
                seen[level] |= 1 << number
        return dict(seen)

    def check(self, process: Process, step: ops.Probe, work: float) -> Check:
        columns = np.hstack([trial.probes[step.out] for trial in self.trials])
        on, off = columns[:, self.objects], columns[:, self.background]
        shares = np.where(columns[1] > 0, self.standing.share(process, *columns[:2]), None)  # type: ignore[call-overload]
        visible = SMALLEST_VISIBLE * self.parameters.detectors[step.node].terminal.window[0]
        least = 0.0 if step.reported else _useless_below(on[:, on[1] > 0], off[:, off[1] > 0], visible)
        return Check(step.out, work, *self.split(shares), least)


def _useless_below(on: Floats, off: Floats, visible: float) -> float:
    """The width from which a probe helps. 0 if it helps whenever it can look, or if too few objects tell."""
    width = visible
    while width < 2 * visible:  # Beyond that it says where the part is, even if not whether the object is.
        true, false = (each[0, (width <= each[2]) & (each[2] < width * _BAND)] for each in (on, off))
        if min(len(true), len(false)) < _FEWEST_IN_A_BAND or np.sign(true[:, None] - false).mean() > 2 * _USEFUL - 1:
            break
        width *= _BAND
    return round(width, 1) if width > visible else 0.0
