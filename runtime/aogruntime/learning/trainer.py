"""Runs a plan's training steps."""

import functools
import zlib
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import assert_never

import attrs
import numpy as np

from aogruntime.errors import LabelError
from aogruntime.inference.executor import Executor
from aogruntime.labels import LabelSet
from aogruntime.learning import calibration
from aogruntime.learning.alignment import usual_aspect
from aogruntime.learning.detectors import fit_alpha
from aogruntime.learning.geometric.trainer import GeometricTrainer
from aogruntime.learning.isolation import box_of, isolate
from aogruntime.learning.locating import locate
from aogruntime.learning.relations import fit_relations, fit_switch, mean_keypoints
from aogruntime.learning.scenes import Example, Scene, Scenes, gather_scenes
from aogruntime.learning.variation import covered
from aogruntime.model import Model
from aogruntime.parameters import Parameters, processes_key
from aogruntime.plan import Plan
from aogruntime.plan.inference import Compete, needed, processes_of
from aogruntime.plan.terms import Process
from aogruntime.plan.training import (
    Calibrate,
    FitAlpha,
    FitBindings,
    FitPatch,
    FitRelations,
    FitSwitch,
    FromLabel,
    FromParent,
    Isolate,
    Locate,
    Weigh,
)
from aogruntime.poses import WIDTH
from aogruntime.record import DataSet, Record
from aogruntime.workers import SERIAL, Workers

_PARTIAL_IMAGES = 100
_MASKED_OBJECTS = 150
_LARGE = 50  # Pixels.

Progress = Callable[[str, float], None]
"""Told the task in hand, and the share of it that is done."""


def train(
    plan: Plan,
    complete: Sequence[LabelSet],
    partial: Sequence[LabelSet],
    background: Path | None,
    seed: int,
    workers: Workers,
    progress: Progress,
) -> Model:
    scenes = gather_scenes(complete, partial, background, np.random.default_rng(seed))
    data = [_data_set(labels.path, labels, scenes) for labels in scenes.sets]
    if background:
        data.append(_data_set(background, None, scenes))
    trainer = Trainer(plan, scenes, Record(seed, tuple(data)), workers, progress)
    trainer.run()
    return Model(plan, trainer.parameters, trainer.record)


def _data_set(path: Path, labels: LabelSet | None, scenes: Scenes) -> DataSet:
    members = [scene for scene in scenes if scene.source is labels]
    role = "background" if labels is None else "labels" if members[0].complete else "partial"
    name = "/".join(path.resolve().parts[-2 if labels else -1 :])  # Models are passed around: no more of the path.
    return DataSet(name, role, len(members), sum(scene.held_back for scene in members))


class Trainer:
    def __init__(self, plan: Plan, scenes: Scenes, record: Record, workers: Workers, progress: Progress) -> None:
        self.plan, self.scenes, self.record, self.workers, self.progress = plan, scenes, record, workers, progress
        self.seed, self.parameters = record.seed, Parameters()
        self.geometric = GeometricTrainer(plan, scenes, self.parameters, record, workers, progress)

    def run(self) -> None:
        # Every picture is read first, so that a bad one stops the run now and not minutes in.
        for done, _ in enumerate(self.workers.stream(self.scenes.picture, self.scenes), 1):
            self.progress("read images", done / len(self.scenes.all))
        self.varied = self.scenes.with_prints(np.random.default_rng([self.seed, 1]))
        for labels in reversed(self.scenes.sets):
            self.parameters.category_ids.update(labels.category_ids)
            self.parameters.keypoint_order.update(
                {name: names for name, names in labels.keypoint_names.items() if names}
            )
        for step in self.plan.training:
            match step:
                case Isolate():
                    self._isolate(step)
                case FitSwitch():
                    self.parameters.switches[step.node] = fit_switch(step, self._examples(step.node))
                case FitRelations():
                    self.parameters.placements.update(
                        fit_relations(step, self._examples(step.node), self._random(step))
                    )
                case Locate():
                    advance = functools.partial(self.progress, f"locate {step.node}")
                    locate(step, self.scenes, self.parameters, self._random(step), self.workers, advance)
                case FitAlpha():
                    self._fit_alpha(step)
                case Calibrate():
                    self._calibrate(step)
                case FitBindings():
                    self.geometric.fit_bindings(step)
                case FitPatch():
                    self.geometric.fit_patch(step)
                case Weigh():
                    self.geometric.weigh(step)
                case _:
                    assert_never(step)

    def _examples(self, node: str) -> list[Example]:
        return [example for _, example in self.scenes.examples(node)]

    def _random(self, step: Locate | FitAlpha | FitRelations) -> np.random.Generator:
        """Each step has its own stream, so that a change to one node leaves the others' training as it was."""
        return np.random.default_rng([self.seed, zlib.crc32(f"{type(step).__name__} {step.node}".encode())])

    def _isolate(self, step: Isolate) -> None:
        isolate(step, self.scenes)
        examples = self._examples(step.node)
        self.parameters.aspects[step.node] = usual_aspect(examples)
        match step.source:
            case FromParent(edge=edge, keypoints=names) if names:
                parts = [parent.parts[edge.slot] for parent in self._examples(edge.parent) if edge.slot in parent.parts]
                self.parameters.keypoints[edge.key] = mean_keypoints(parts, names)
            case FromLabel(axis=names) if names:
                self.parameters.keypoints[step.node] = mean_keypoints(examples, names)

    def _fit_alpha(self, step: FitAlpha) -> None:
        def advance(done: float) -> None:
            self.progress(f"alpha of {step.node}", done)

        advance(0)
        self.parameters.detectors[step.node], self.record.examples[step.node] = fit_alpha(
            step,
            self.parameters.aspects[step.node],
            self.varied,
            self._random(step),
            self.workers,
            lambda x: advance(0.95 * x),
        )
        advance(1)

    def _candidates(self, step: Calibrate) -> list[dict[str, calibration.HeldBack]]:
        executor = Executor(
            needed(tuple(s for s in self.plan.inference if not isinstance(s, Compete))), self.parameters
        )
        scenes = [scene for scene in self.scenes if scene.held_back and scene.complete]
        # Partial sets add objects but no false alarms, so many of them would make every object seem surer than it is.
        scenes += [scene for scene in self.scenes if scene.held_back and not scene.complete][:_PARTIAL_IMAGES]
        scenes += self._masked(scenes, step.nodes)

        def parse(scene: Scene) -> dict[str, calibration.HeldBack]:
            tables = executor.candidates(self.scenes.picture(scene), SERIAL)[0].items()
            return {node: calibration.HeldBack.of(scene, t, self.parameters.aspects[node]) for node, t in tables}

        found = []
        for result in self.workers.stream(parse, scenes):
            found.append(result)
            self.progress("calibrate", 0.8 * len(found) / len(scenes))
        return found

    def _masked(self, scenes: list[Scene], nodes: tuple[str, ...]) -> list[Scene]:
        """Copies with the larger objects half hidden. Few real ones are, and beta would not get its due weight."""
        masked, room = [], _MASKED_OBJECTS
        for number, scene in reversed(list(enumerate(scenes))):
            large = {n: [e for e in scene.examples.get(n, ()) if e.parts and e.pose[WIDTH] > _LARGE] for n in nodes}
            if (boxes := [box_of(example) for group in large.values() for example in group]) and room > 0:
                alter = functools.partial(covered, boxes=np.array(boxes), seed=self.seed + number)
                masked.append(attrs.evolve(scene, complete=False, alter=alter, examples=defaultdict(list, large)))
                room -= len(boxes)
        return masked

    def _calibrate(self, step: Calibrate) -> None:
        for node in step.nodes:
            if not any(scene.held_back for scene, _ in self.scenes.examples(node)):
                raise LabelError(f"{step.origin}: `{node}` is in too few images to hold some back for calibration")
        found = self._candidates(step)
        for node in step.nodes:
            images = [image[node] for image in found]
            weights = self.parameters.weights[node] = calibration.calibrate(images)
            real = [image for image in images if not image.scene.alter]
            written = processes_of(self.plan.inference, node)
            ablations = (written & frozenset[Process]({"alpha", other}) for other in ("alpha", "beta", "gamma"))
            self.record.held_back[node] = {
                processes_key(processes): calibration.measure(real, weights[processes_key(processes)], processes)
                for processes in (*ablations, written)
                if processes
            }
        self.progress("calibrate", 1)
