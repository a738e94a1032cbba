"""Runs the steps of a plan. It knows operators, and nothing of grammars or objects."""

import math
import time
from collections import defaultdict
from typing import Any, assert_never

import attrs

from aogruntime import poses
from aogruntime.external import Supplied, select
from aogruntime.features.pyramid import View
from aogruntime.features.sampling import Picture
from aogruntime.inference import proposing, pruning, supplying, verifying
from aogruntime.inference.geometric import steps as geometric
from aogruntime.inference.geometric.inspecting import Candidates
from aogruntime.inference.geometric.joining import Limits
from aogruntime.inference.geometric.measuring import Tracing
from aogruntime.inference.probing import SharedPatches
from aogruntime.inference.scanning import Scanner, scan
from aogruntime.inference.sizes import scanned_levels
from aogruntime.inference.tables import Parses, Proposals
from aogruntime.parameters import ALL_PROCESSES, Parameters
from aogruntime.plan import inference as ops
from aogruntime.plan.inference import InferenceStep, Ref
from aogruntime.plan.terms import PROCESSES, Process
from aogruntime.profiling import Profile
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

    if tuple(map(restricted, steps)) == steps:
        return ops.needed(steps)
    return ops.needed(tuple(map(restricted, ops.unscheduled(steps))))  # The schedule counts on every process.


class Executor:
    """Steps and parameters, prepared to run on many pictures. Threads may share it."""

    def __init__(self, steps: tuple[InferenceStep, ...], parameters: Parameters, min_size: float | None = None) -> None:
        self.steps, self.parameters = steps, parameters
        self.first_step, levels = scanned_levels(steps, parameters, min_size)
        makers: dict[Ref, Any] = {step.out: step for step in steps}
        self.scanners: dict[Ref, Scanner] = {}
        for step in steps:
            if isinstance(step, ops.Scan):
                pyramid, detector = makers[makers[step.channels].pyramid], parameters.detectors[step.node]
                self.scanners[step.out] = Scanner(
                    View(self.first_step, detector.per_octave, math.radians(pyramid.angle), pyramid.mirrored),
                    detector,
                    levels[step.out],
                    step.early_rejection,
                    step.sparse,
                    step.quarters,
                    step.mirrored,
                    (step.channels, step.out),
                )
        self._later = [step for step in steps if not isinstance(step, ops.Pyramid | ops.Channels | ops.Scan)]
        last_readers = {name: step.out for step in self._later for name in ops.inputs(step)}
        self._spent = defaultdict[Ref, list[Ref]](list)
        for name, reader in last_readers.items():
            self._spent[reader].append(name)

    def candidates(self, values: dict[Ref, Any]) -> tuple[dict[str, Parses], list[Candidates]]:
        """What pursuit takes from a run: every proposal, verified. By rigid `find` node, and for all the geometric."""
        rigid = {step.node: values[step.out] for step in self.steps if isinstance(step, ops.Pursue)}
        return rigid, [each for step in self.steps if isinstance(step, ops.Compete) for each in values[step.out]]

    def run(
        self,
        picture: Picture,
        workers: Workers,
        given: dict[Ref, Any] | None = None,
        supplied: Supplied | None = None,
        profile: Profile | None = None,
        keep: bool = False,
    ) -> dict[Ref, Any]:
        """The values that no step reads, or with `keep` all. Those that are `given` are not computed."""
        values, tracing, shared = dict(given or {}), Tracing(picture), SharedPatches()
        if due := {name: scanner for name, scanner in self.scanners.items() if name not in values}:
            values.update(zip(due, scan(picture, list(due.values()), workers, profile), strict=True))
        for step in self._later:
            started = time.perf_counter()
            if step.out in values:
                pass
            elif isinstance(step, ops.GeometricStep):
                values[step.out] = geometric.run(step, values, tracing, self.parameters, Limits(), workers)
            else:
                values[step.out] = self._run(step, values, picture, workers, supplied, profile, shared)
            if profile:
                made = values[step.out]
                profile.add(
                    step.out, time.perf_counter() - started, len(made.scores) if isinstance(made, Proposals) else 0
                )
            for name in () if keep else self._spent.get(step.out, ()):
                del values[name]
        return values

    def _run(
        self,
        step: ops.TableStep | ops.Pursue | ops.Compete,
        values: dict[Ref, Any],
        picture: Picture,
        workers: Workers,
        supplied: Supplied | None,
        profile: Profile | None,
        shared: SharedPatches,
    ) -> object:
        parameters = self.parameters
        standing = next((values[name] for name in getattr(step, "after", ())), None)
        match step:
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
                tables = [_as_proposed(source, values[source.table]) for source in step.sources]
                return proposing.merge(picture, tables, parameters.aspects[step.node])
            case ops.Place():
                dropped = standing.behind.get(step.at) if standing else None
                return verifying.place(values[step.at], parameters.placements[step.edge.key], step.upward, dropped)
            case ops.Match():
                return verifying.match(values[step.at], values[step.table])
            case ops.Probe():
                own = parameters.detectors[step.node] if step.detect else None
                aspect = parameters.aspects[step.node]
                return verifying.probe(step, values[step.at], picture, own, aspect, standing, workers, profile, shared)
            case ops.Prune():
                probes = [values[source.table] for source in step.probes]
                return pruning.prune(step, values[step.before], probes, parameters.weights[step.node][ALL_PROCESSES])
            case ops.Bind():
                return verifying.bind(step, values[step.own], [values[slot.table] for slot in step.slots], parameters)
            case ops.Choose():
                cases = [values[case.table] for case in step.cases]
                return verifying.choose(step, cases, parameters.switches[step.node])
            case ops.Surround():
                return verifying.surround(
                    step, values[step.own], [values[slot.table] for slot in step.parents], parameters
                )
            case ops.Pursue():
                return pruning.survivors(values[step.table], standing)
            case ops.Compete():
                return [each for name in step.tables for each in values[name]]
            case _:
                assert_never(step)


def _as_proposed(source: ops.Source, table: Proposals) -> Proposals:
    at = poses.compose(table.poses, poses.MIRROR) if source.mirrored else table.poses
    return Proposals.of(at, table.scores, 1 << PROCESSES.index(source.process))
