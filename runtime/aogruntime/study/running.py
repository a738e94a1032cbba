"""Runs a study: gather the material, and then each experiment that the grammar has the processes for."""

import functools
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

import numpy as np
from attrs import Factory, define

from aogruntime.learning import trainer
from aogruntime.model import Model
from aogruntime.plan import Plan
from aogruntime.plan.inference import Bind, Compete, Pursue
from aogruntime.study import binding, conditions, direct, integration
from aogruntime.study.design import Design
from aogruntime.study.direct import Task
from aogruntime.study.figures import Survey
from aogruntime.study.gathering import Data, Gathered, gather
from aogruntime.study.information import Bootstrap
from aogruntime.study.material import Material, Split, UnmeasurableError
from aogruntime.study.results import Curve, Frequency, Measurement, Results
from aogruntime.workers import Workers


@define
class Study:
    plan: Plan
    data: Data
    design: Design
    seed: int
    workers: Workers
    progress: Callable[[str, float], None]
    _measurements: list[Measurement] = Factory(list)
    _notes: list[str] = Factory(list)
    _seconds: dict[str, tuple[float, float]] = Factory(dict)

    def gather(self) -> Gathered:
        """It comes first, so that bad data stops the study before any training."""
        with self._timed("examples"):
            return gather(self.plan, self.data, self.seed, self.workers, self.progress)

    def train(self, gathered: Gathered) -> Model:
        with self._timed("training"):
            return trainer.train(
                self.plan, gathered.complete, gathered.partial, None, self.seed, self.workers, self.progress
            )

    def run(self, gathered: Gathered, model: Model) -> Results:
        scenes, splits = gathered.scenes, gathered.splits
        self._notes += gathered.notes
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
