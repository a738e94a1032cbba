"""Runs a plan's training steps."""

import functools
import zlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import assert_never

import numpy as np

from aogruntime import poses
from aogruntime.external import Sources
from aogruntime.labels import LabelSet
from aogruntime.learning import calibration
from aogruntime.learning.alignment import usual_aspect
from aogruntime.learning.boxes import fit_boxes
from aogruntime.learning.cases import cluster
from aogruntime.learning.detectors import fit_alpha
from aogruntime.learning.geometric.trainer import GeometricTrainer
from aogruntime.learning.isolation import isolate
from aogruntime.learning.locating import Locator
from aogruntime.learning.presuming import presume_background
from aogruntime.learning.relations import fit_relations, fit_switch, mean_keypoints
from aogruntime.learning.samples import Sites
from aogruntime.learning.scenes import Example, Scenes, gather_scenes, supply
from aogruntime.learning.tilts import turn
from aogruntime.learning.trials import Trials
from aogruntime.learning.tuning import Scheduler, tune
from aogruntime.model import Model
from aogruntime.parameters import Detector, Parameters, processes_key
from aogruntime.plan import Plan
from aogruntime.plan.inference import processes_of
from aogruntime.plan.schedule import DEFAULT_BUDGET
from aogruntime.plan.terms import Process
from aogruntime.plan.training import (
    Calibrate,
    Cluster,
    FitAlpha,
    FitBindings,
    FitPatch,
    FitRelations,
    FitSwitch,
    FromLabel,
    FromParent,
    Isolate,
    Locate,
    Settle,
    Turn,
    Weigh,
)
from aogruntime.record import DataSet, Record
from aogruntime.workers import Workers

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
    external: Sources | None = None,
    scheduler: Scheduler | None = None,
) -> Model:
    scenes = gather_scenes(complete, partial, background, np.random.default_rng(seed))
    supply(scenes, external or {}, functools.partial(progress, "external"))
    data = [_data_set(labels.path, labels, scenes) for labels in scenes.sets]
    if background:
        data.append(_data_set(background, None, scenes))
    trainer = Trainer(plan, scenes, Record(seed, tuple(data), notes=notes_on((*complete, *partial))), workers, progress)
    trainer.scheduler = scheduler
    trainer.run()
    return Model(trainer.plan, trainer.parameters, trainer.record)


def notes_on(sets: Sequence[LabelSet]) -> list[str]:
    return [f"{labels.path.name}: {note}" for labels in sets for note in labels.notes]


def _data_set(path: Path, labels: LabelSet | None, scenes: Scenes) -> DataSet:
    members = [scene for scene in scenes if scene.source is labels]
    role = "background" if labels is None else "labels" if members[0].complete else "partial"
    name = "/".join(path.resolve().parts[-2 if labels else -1 :])  # Models are passed around: no more of the path.
    return DataSet(name, role, len(members), sum(scene.held_back for scene in members))


class Trainer:
    def __init__(self, plan: Plan, scenes: Scenes, record: Record, workers: Workers, progress: Progress) -> None:
        self.plan, self.scenes, self.record, self.workers, self.progress = plan, scenes, record, workers, progress
        self.seed, self.parameters = record.seed, Parameters()
        self.unseen: dict[str, dict[int, Detector]] = {}
        self.false_alarms: dict[str, Sites] = {}
        self.scheduler: Scheduler | None = None
        self.geometric = GeometricTrainer(plan, scenes, self.parameters, record, workers, progress)

    def run(self) -> None:
        # Every picture is read first, so that a bad one stops the run now and not minutes in.
        for done, _ in enumerate(self.workers.stream(self.scenes.picture, self.scenes), 1):
            self.progress("read images", done / len(self.scenes.all))
        sets, self.scenes = self.scenes.sets, self.scenes.with_mosaics()
        for labels in reversed(sets):
            self.parameters.category_ids.update(labels.category_ids)
            self.parameters.keypoint_order.update(
                {name: names for name, names in labels.keypoint_names.items() if names}
            )
        for step in self.plan.training:
            match step:
                case Isolate():
                    self._note(isolate(step, self.scenes))
                    self._measure(step)
                case Turn():
                    self._note(turn(step, self.scenes, self._random(step)))
                    self.parameters.aspects[step.node] = usual_aspect(self._examples(step.node))
                case Cluster():
                    self._note(cluster(step, self.scenes, self._random(step)))
                case Settle():
                    self._locator(step).settle(step)
                case FitSwitch():
                    self.parameters.switches[step.node] = fit_switch(step, self._examples(step.node))
                case FitRelations():
                    self.parameters.placements.update(
                        fit_relations(step, self._examples(step.node), self._random(step))
                    )
                case Locate():
                    self._note(self._locator(step).locate(step))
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

    def _random(self, step: Turn | Cluster | Settle | Locate | FitAlpha | FitRelations) -> np.random.Generator:
        """Each step has its own stream, so that a change to one node leaves the others' training as it was."""
        return np.random.default_rng([self.seed, zlib.crc32(f"{type(step).__name__} {step.node}".encode())])

    def _note(self, note: str | None) -> None:
        if note and note not in self.record.notes:
            self.record.notes.append(note)

    def _locator(self, step: Locate | Settle) -> Locator:
        self._ensure_background()
        advance = functools.partial(self.progress, f"locate {step.node}")
        return Locator(self.scenes, self.parameters, self._random(step), self.workers, advance)

    def _ensure_background(self) -> None:
        if not any(scene.complete for scene in self.scenes):
            advance, random = functools.partial(self.progress, "find background"), np.random.default_rng([self.seed, 2])
            self._note(presume_background(self.plan.training, self.scenes, random, self.workers, advance))

    @functools.cached_property
    def varied(self) -> Scenes:
        return self.scenes.with_prints(np.random.default_rng([self.seed, 1]))

    def _measure(self, step: Isolate) -> None:
        if not (examples := self._examples(step.node)):
            return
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

        self._ensure_background()
        advance(0)
        node, placements = step.node, self.parameters.placements
        lures = [
            Sites(alarms.scenes, poses.compose(alarms.poses, placements[part.edge.key].mean))
            for fit in self.plan.training
            if isinstance(fit, FitRelations) and (alarms := self.false_alarms.get(fit.node))
            for part in fit.parts
            if part.edge.node == node
        ]
        fitted = fit_alpha(
            step,
            self.parameters.aspects[step.node],
            self.varied,
            self._random(step),
            self.workers,
            lambda x: advance(0.95 * x),
            lures,
        )
        self.parameters.detectors[node], self.record.examples[node], self.unseen[node], self.false_alarms[node] = fitted
        advance(1)

    def _calibrate(self, step: Calibrate) -> None:
        trials = Trials(self.plan, self.parameters, self.unseen, self.scenes, self.seed)
        scenes = trials.held_back(step)
        tried = trials.run(scenes, step.nodes, self.workers, lambda done: self.progress("calibrate", 0.8 * done))
        believed = all(detector.bears_hiding for detector in self.parameters.detectors.values())
        self.record.folds.extend(trials.folds)
        for node in step.nodes:
            images = [trial.found[node] for trial in tried]
            self.parameters.boxes.update(fit_boxes([miss for image in images for miss in image.misses]))
            self.parameters.weights[node] = calibration.calibrate(images, believed)
        self.progress("calibrate", 1)
        scheduled = [trial.found for trial in tried]
        if self.scheduler:
            self.progress("tune", 0)
            self.plan, scheduled = tune(self.plan, trials, tried, self.scheduler, DEFAULT_BUDGET, self.workers)
            self.progress("tune", 1)
        for node in step.nodes:
            written, figures = processes_of(self.plan.inference, node), self.record.held_back.setdefault(node, {})
            ablations = (written & frozenset[Process]({"alpha", other}) for other in ("alpha", "beta", "gamma"))
            for processes in filter(None, (*ablations, written)):
                found = scheduled if processes == written else [trial.found for trial in tried]
                real, key = [image[node] for image in found if not image[node].scene.alter], processes_key(processes)
                figures[key] = calibration.measure(real, self.parameters.weights[node][key], processes)
