"""Runs a plan's training steps."""

import functools
import zlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import assert_never

import numpy as np

from aogruntime.errors import LabelError
from aogruntime.inference.executor import Executor
from aogruntime.labels import LabelSet
from aogruntime.learning import calibration
from aogruntime.learning.alignment import usual_aspect
from aogruntime.learning.detectors import fit_alpha
from aogruntime.learning.isolation import isolate
from aogruntime.learning.locating import locate
from aogruntime.learning.relations import fit_relations, fit_switch, mean_keypoints
from aogruntime.learning.scenes import Example, Scene, Scenes, gather_scenes
from aogruntime.model import Model
from aogruntime.parameters import Parameters, processes_key
from aogruntime.plan import Plan
from aogruntime.plan.inference import processes_of
from aogruntime.plan.terms import Process
from aogruntime.plan.training import (
    Calibrate,
    FitAlpha,
    FitRelations,
    FitSwitch,
    FromLabel,
    FromParent,
    Isolate,
    Locate,
)
from aogruntime.record import DataSet, Figures, Record
from aogruntime.workers import SERIAL, Workers

_PARTIAL_IMAGES = 100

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
    trainer = Trainer(plan, scenes, seed, workers, progress)
    trainer.run()
    data = [_data_set(labels.path, labels, scenes) for labels in scenes.sets]
    if background:
        data.append(_data_set(background, None, scenes))
    return Model(plan, trainer.parameters, Record(seed, tuple(data), trainer.examples, trainer.figures))


def _data_set(path: Path, labels: LabelSet | None, scenes: Scenes) -> DataSet:
    members = [scene for scene in scenes if scene.source is labels]
    role = "background" if labels is None else "labels" if members[0].complete else "partial"
    name = "/".join(path.resolve().parts[-2 if labels else -1 :])  # Models are passed around: no more of the path.
    return DataSet(name, role, len(members), sum(scene.held_back for scene in members))


class Trainer:
    def __init__(self, plan: Plan, scenes: Scenes, seed: int, workers: Workers, progress: Progress) -> None:
        self.plan, self.scenes, self.seed, self.workers, self.progress = plan, scenes, seed, workers, progress
        self.parameters = Parameters()
        self.examples: dict[str, int] = {}
        self.figures: dict[str, dict[str, Figures]] = {}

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
        self.parameters.detectors[step.node], self.examples[step.node] = fit_alpha(
            step,
            self.parameters.aspects[step.node],
            self.varied,
            self._random(step),
            self.workers,
            lambda x: advance(0.95 * x),
        )
        advance(1)

    def candidates(self) -> list[dict[str, calibration.HeldBack]]:
        executor = Executor(self.plan.inference, self.parameters)
        scenes = [scene for scene in self.scenes if scene.held_back and scene.complete]
        # Partial sets add objects but no false alarms, so many of them would make every object seem surer than it is.
        scenes += [scene for scene in self.scenes if scene.held_back and not scene.complete][:_PARTIAL_IMAGES]

        def parse(scene: Scene) -> dict[str, calibration.HeldBack]:
            tables = executor.candidates(self.scenes.picture(scene), SERIAL).items()
            return {node: calibration.HeldBack.of(scene, t, self.parameters.aspects[node]) for node, t in tables}

        found = []
        for result in self.workers.stream(parse, scenes):
            found.append(result)
            self.progress("calibrate", 0.8 * len(found) / len(scenes))
        return found

    def _calibrate(self, step: Calibrate) -> None:
        for node in step.nodes:
            if not any(scene.held_back for scene, _ in self.scenes.examples(node)):
                raise LabelError(f"{step.origin}: `{node}` is in too few images to hold some back for calibration")
        found = self.candidates()
        for node in step.nodes:
            images = [image[node] for image in found]
            weights = self.parameters.weights[node] = calibration.calibrate(images)
            written = processes_of(self.plan.inference, node)
            ablations = (written & frozenset[Process]({"alpha", other}) for other in ("alpha", "beta", "gamma"))
            self.figures[node] = {
                processes_key(processes): calibration.measure(images, weights[processes_key(processes)], processes)
                for processes in (*ablations, written)
                if processes
            }
        self.progress("calibrate", 1)
