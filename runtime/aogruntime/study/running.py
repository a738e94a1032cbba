"""Runs a study: gather the material, and then each experiment that the grammar has the processes for."""

import functools
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import attrs
import numpy as np
from attrs import Factory, define, frozen

from aogruntime.errors import LabelError
from aogruntime.labels import LabelSet
from aogruntime.learning import trainer
from aogruntime.learning.scenes import Scenes, gather_scenes
from aogruntime.model import Model
from aogruntime.plan import Plan
from aogruntime.plan.inference import Bind, Compete, Pursue
from aogruntime.plan.training import Calibrate, FitAlpha, FitBindings, FitPatch, Locate, Weigh
from aogruntime.record import Record
from aogruntime.study import binding, conditions, direct, integration
from aogruntime.study.design import Design
from aogruntime.study.direct import Task
from aogruntime.study.figures import Survey
from aogruntime.study.information import Bootstrap
from aogruntime.study.material import Material, Split, UnmeasurableError
from aogruntime.study.results import Curve, Frequency, Measurement, Results
from aogruntime.workers import Workers


@frozen
class Data:
    complete: Sequence[LabelSet]
    partial: Sequence[LabelSet]
    background: Path | None
    test: Sequence[LabelSet]
    partial_test: Sequence[LabelSet]

    def describe(self) -> Iterator[str]:
        roles = {
            "training": self.complete,
            "partial": self.partial,
            "test": self.test,
            "partial test": self.partial_test,
        }
        for role, sets in roles.items():
            yield from (f"{integration.name_of(labels)} ({role}, {len(labels.images)} pictures)" for labels in sets)
        if self.background:
            yield f"{self.background.resolve().name} (background)"


@define
class Study:
    plan: Plan
    data: Data
    design: Design
    seed: int
    workers: Workers
    progress: Callable[[str, float], None]
    _scenes: Scenes = Factory(lambda: Scenes([]))
    _splits: dict[Split, list[int]] = Factory(dict)
    _measurements: list[Measurement] = Factory(list)
    _notes: list[str] = Factory(list)
    _seconds: dict[str, tuple[float, float]] = Factory(dict)

    def prepare(self) -> None:
        """Read the pictures and find the examples, so that bad data stops the study before any training."""
        with self._timed("examples"):
            self._scenes, self._splits = self._gather()

    def train(self) -> Model:
        """On the pictures that are not held back. Given few, training would otherwise learn from them all."""
        held_back = {self._scenes.all[index].image.path.resolve() for index in self._splits[Split.HELD_BACK]}
        complete = list(self.data.complete)
        if self.data.background:
            pictures = tuple(s.image for s in self._scenes if s.source is None)
            known = {k: v for each in (*complete, *self.data.partial) for k, v in each.category_ids.items()}
            complete.append(LabelSet(self.data.background, pictures, known, {}))
        complete, partial = (
            [attrs.evolve(s, images=tuple(i for i in s.images if i.path.resolve() not in held_back)) for s in sets]
            for sets in (complete, self.data.partial)
        )
        with self._timed("training"):
            return trainer.train(self.plan, complete, partial, None, self.seed, self.workers, self.progress)

    def run(self, model: Model) -> Results:
        scenes, splits = self._scenes, self._splits
        if (model.record.seed, sum(each.images for each in model.record.data)) != (self.seed, len(splits[Split.TRAIN])):
            self._notes.append("The model was trained apart, so it may have seen the pictures that set its thresholds.")
        bootstrap = Bootstrap.of(len(splits[Split.TEST]), np.random.default_rng(self.seed))
        material = Material(model, self.design, self.seed, scenes, splits, bootstrap)
        finds = [step.node for step in self.plan.inference if isinstance(step, Pursue)]
        for stage, tasks, nodes in (
            ("alpha", direct.alpha_tasks, model.parameters.detectors),
            ("beta", binding.beta_tasks, reversed(binding.bindings(material))),
            ("gamma", direct.gamma_tasks, direct.gamma_edges(material)),
            ("conditions", conditions.condition_tasks, finds),
        ):
            self._measure(stage, functools.partial(tasks, material), nodes)
        frequencies: tuple[Frequency, ...] = ()
        if any(isinstance(step, Compete) for step in self.plan.inference):
            survey = Survey(material)
            self._measure("figures", survey.tasks, survey.nodes)
            frequencies = tuple(survey.frequencies())
        with self._timed("integration"):
            curves = tuple(self._curves(material, spoil=bool(finds)))
        return Results(
            self.plan.name,
            self.seed,
            self.design,
            tuple(self.data.describe()),
            _parts(self.plan),
            model.finds,
            tuple(self._measurements),
            curves,
            frequencies,
            tuple(dict.fromkeys(self._notes)),
            self._seconds,
        )

    def _gather(self) -> tuple[Scenes, dict[Split, list[int]]]:
        """Training's own scenes and examples, with the test scenes added as if they were held back."""
        data, random = self.data, np.random.default_rng(self.seed)
        seen = gather_scenes(data.complete, data.partial, data.background, random).all
        test = [attrs.evolve(each, fold=0) for each in gather_scenes(data.test, data.partial_test, None, random)]
        self._notes += [note for each in Scenes([*seen, *test]).sets for note in each.notes]
        if not any(scene.complete for scene in test):
            raise LabelError("a study needs test pictures in which every object is labelled")
        if both := {s.image.path.resolve() for s in seen} & {s.image.path.resolve() for s in test}:
            raise LabelError(f"{min(both)} is both a training and a test picture; a study needs them apart")
        scenes = Scenes([*seen, *test])
        fitting = FitAlpha | Locate | Calibrate | FitBindings | FitPatch | Weigh
        examples_only = attrs.evolve(
            self.plan, training=tuple(s for s in self.plan.training if not isinstance(s, fitting))
        )
        trainer.Trainer(examples_only, scenes, Record(self.seed, ()), self.workers, self.progress).run()
        splits = {
            Split.TRAIN: [index for index, scene in enumerate(seen) if not scene.held_back],
            Split.HELD_BACK: [index for index, scene in enumerate(seen) if scene.held_back],
            Split.TEST: list(range(len(seen), len(scenes.all))),
        }
        return scenes, splits

    def _measure(self, stage: str, tasks_of: Callable[[str], Iterator[Task]], nodes: Iterable[str]) -> None:
        if not (nodes := list(nodes)):
            return
        with self._timed(stage):
            tasks: list[Task] = []
            for node in nodes:
                try:
                    tasks += tasks_of(node)
                except UnmeasurableError as reason:
                    self._notes.append(f"{reason} It is left out.")
            for done, measurements in enumerate(self.workers.stream(lambda task: task(), tasks), 1):
                self._measurements += measurements
                self.progress(f"study: {stage}", done / len(tasks))

    def _curves(self, material: Material, spoil: bool) -> Iterator[Curve]:
        """Only the first test set is also covered and blurred."""
        runs = [*((labels, False) for labels in self.data.test), *([(self.data.test[0], True)] if spoil else [])]
        for number, (labels, spoilt) in enumerate(runs):

            def advance(done: float, number: int = number) -> None:
                self.progress("study: integration", (number + done) / len(runs))

            yield from integration.curves(material, labels, spoilt, self.workers, advance)

    @contextmanager
    def _timed(self, stage: str) -> Iterator[None]:
        wall, processor = time.monotonic(), time.process_time()
        yield
        self._seconds[stage] = round(time.monotonic() - wall, 1), round(time.process_time() - processor, 1)


def _parts(plan: Plan) -> dict[str, tuple[str, ...]]:
    binds = (step for step in plan.inference if isinstance(step, Bind))
    return {step.node: tuple(dict.fromkeys(slot.edge.node for slot in step.slots)) for step in binds}
