"""Runs the steps of a plan. It knows operators, and nothing of grammars or objects."""

import math
from collections import defaultdict
from typing import Any, assert_never

import attrs

from aogruntime import poses
from aogruntime.external import Supplied, select
from aogruntime.features import pyramid
from aogruntime.features.sampling import Picture
from aogruntime.inference import proposing, supplying, verifying
from aogruntime.inference.geometric import steps as geometric
from aogruntime.inference.geometric.inspecting import Candidates
from aogruntime.inference.geometric.joining import Limits
from aogruntime.inference.geometric.measuring import Scene
from aogruntime.inference.sizes import finest_steps
from aogruntime.inference.tables import Parses, Proposals
from aogruntime.parameters import Parameters
from aogruntime.plan import inference as ops
from aogruntime.plan.inference import InferenceStep, Ref
from aogruntime.plan.terms import PROCESSES, Process
from aogruntime.workers import Workers


def restrict(steps: tuple[InferenceStep, ...], processes: frozenset[Process]) -> tuple[InferenceStep, ...]:
    """The plan in which only these processes propose and score the `find` nodes."""

    def restricted(step: InferenceStep) -> InferenceStep:
        match step:
            case ops.Merge(reported=True):
                return attrs.evolve(step, sources=tuple(each for each in step.sources if each.process in processes))
            case ops.Probe(reported=True) if "alpha" not in processes:
                return attrs.evolve(step, detect=False)
            case ops.Consult(reported=True) if "alpha" not in processes:
                kept = {name: getattr(step, name) for name in ("out", "origin", "node", "at", "mirrored")}
                return ops.Probe(detect=False, **kept)
            case ops.Bind(reported=True) if "beta" not in processes:
                return attrs.evolve(step, min_parts=None)
            case ops.Surround(reported=True) if "gamma" not in processes:
                return attrs.evolve(step, parents=())
            case ops.Inspect():
                joined = step.joined if "beta" in processes else ()
                swept = step.swept if "alpha" in processes and not (step.standby and joined) else ()
                return attrs.evolve(step, joined=joined, swept=swept, detect=step.detect and "alpha" in processes)
        return step

    return ops.needed(tuple(map(restricted, steps)))


class Executor:
    """Steps and parameters, prepared to run on many pictures. Threads may share it."""

    def __init__(self, steps: tuple[InferenceStep, ...], parameters: Parameters, min_size: float | None = None) -> None:
        self.steps, self.parameters = steps, parameters
        self.first_step, self.finest = finest_steps(steps, parameters, min_size)
        self._scans = defaultdict[Ref, list[ops.Scan]](list)
        for step in steps:
            if isinstance(step, ops.Scan):
                self._scans[step.channels].append(step)
        last_readers = {name: step.out for step in steps for name in ops.inputs(step)}
        self._spent = defaultdict[Ref, list[Ref]](list)
        for name, reader in last_readers.items():
            self._spent[reader].append(name)

    def candidates(
        self, picture: Picture, workers: Workers, supplied: Supplied | None = None
    ) -> tuple[dict[str, Parses], list[Candidates]]:
        """What pursuit takes: every proposal, verified. By rigid `find` node, and for all the geometric ones."""
        values = self.run(picture, workers, supplied=supplied)
        rigid = {step.node: values[step.out] for step in self.steps if isinstance(step, ops.Pursue)}
        return rigid, [each for step in self.steps if isinstance(step, ops.Compete) for each in values[step.out]]

    def run(
        self, picture: Picture, workers: Workers, given: dict[Ref, Any] | None = None, supplied: Supplied | None = None
    ) -> dict[Ref, Any]:
        """The values that no step reads. Those that are `given` are not computed."""
        values, scene = dict(given or {}), Scene(picture)
        for step in self.steps:
            if step.out in values:
                pass
            elif isinstance(step, ops.GeometricStep):
                values[step.out] = geometric.run(step, values, scene, self.parameters, Limits(), workers)
            else:
                values[step.out] = self._run(step, values, picture, workers, supplied)
            for name in self._spent.get(step.out, ()):
                del values[name]
        return values

    def _run(
        self,
        step: ops.RigidStep | ops.Pursue | ops.Compete,
        values: dict[Ref, Any],
        picture: Picture,
        workers: Workers,
        supplied: Supplied | None = None,
    ) -> object:
        parameters = self.parameters
        match step:
            case ops.Pyramid():
                return step  # A level is sampled only when its channels are wanted.
            case ops.Channels():
                return self._channels(step, values[step.pyramid], picture, workers)
            case ops.Scan():
                detector = parameters.detectors[step.node]
                made = values[step.channels][detector.terminal.features]
                levels = [each for each in made if each.level.step >= self.finest[step.out]]
                return proposing.scan(picture, levels, detector, step.early_rejection, workers)
            case ops.Supply():
                boxes = select(supplied or {}, step.name, step.category)
                return supplying.propose(boxes, parameters.aspects[step.node], step.mirrored)
            case ops.Consult():
                boxes = select(supplied or {}, step.name, step.category)
                return supplying.consult(step, values[step.at], boxes, picture, parameters.aspects[step.node])
            case ops.Suppress():
                table = Proposals.join([values[name] for name in step.tables])
                return proposing.suppress(picture, table, parameters.aspects[step.node])
            case ops.Vote():
                return proposing.vote(step, [values[slot.table] for slot in step.slots], parameters)
            case ops.Predict():
                return proposing.predict(values[step.table], parameters.placements[step.edge.key])
            case ops.Merge():
                sources = sorted(step.sources, key=lambda source: PROCESSES.index(source.process))
                tables = [_as_proposed(source, values[source.table]) for source in sources]
                return proposing.merge(picture, tables, parameters.aspects[step.node])
            case ops.Place():
                placement = parameters.placements[step.edge.key]
                return verifying.place(values[step.at], placement.inverse() if step.upward else placement)
            case ops.Match():
                return verifying.match(values[step.at], values[step.table])
            case ops.Probe():
                own = parameters.detectors[step.node] if step.detect else None
                return verifying.probe(step, values[step.at], picture, own, parameters.aspects[step.node], workers)
            case ops.Bind():
                return verifying.bind(step, values[step.own], [values[slot.table] for slot in step.slots], parameters)
            case ops.Choose():
                cases = [values[case.table] for case in step.cases]
                return verifying.choose(step, cases, parameters.switches[step.node])
            case ops.Surround():
                return verifying.surround(values[step.own], [values[name] for name in step.parents])
            case ops.Pursue():
                return values[step.table]
            case ops.Compete():
                return [each for name in step.tables for each in values[name]]
            case _:
                assert_never(step)

    def _channels(self, step: ops.Channels, view: ops.Pyramid, picture: Picture, workers: Workers) -> object:
        """The levels' channels for each filter bank that some scan reads, as fine as any of them needs."""
        readers = defaultdict(list)
        for scan in self._scans[step.out]:
            terminal = self.parameters.detectors[scan.node].terminal
            readers[terminal.features].append((terminal.window, self.finest[scan.out]))
        made = {}
        for features, needs in readers.items():
            windows, finest = [window for window, _ in needs], min(finest for _, finest in needs)
            ladder = pyramid.levels(picture, self.first_step, windows, math.radians(view.angle), view.mirrored)
            wanted = [level for level in ladder if level.step >= finest]
            made[features] = pyramid.channels(picture, wanted, features, workers)
        return made


def _as_proposed(source: ops.Source, table: Proposals) -> Proposals:
    at = poses.compose(table.poses, poses.make(0, 0, hand=-1)) if source.mirrored else table.poses
    return Proposals.of(at, table.scores, 1 << PROCESSES.index(source.process))
