"""Runs the training steps of geometric nodes."""

import functools
from collections.abc import Callable
from typing import Any

import attrs
import numpy as np
from attrs import frozen

from aogruntime.errors import LabelError
from aogruntime.features.sampling import Picture
from aogruntime.inference.executor import Executor, restrict
from aogruntime.inference.geometric import steps
from aogruntime.inference.geometric.figures import FigureTable
from aogruntime.inference.geometric.joining import Limits
from aogruntime.inference.geometric.measuring import Tracing
from aogruntime.learning.geometric import scoring, weighing
from aogruntime.learning.geometric.judging import (
    FALSE,
    TRUE,
    Verdicts,
    examples_of,
    judge,
    judge_all,
    judge_by_bindings,
)
from aogruntime.learning.geometric.patches import Lesson, fit_patch
from aogruntime.learning.geometric.views import View, gather_views
from aogruntime.learning.isolation import require_label
from aogruntime.learning.scenes import Scenes
from aogruntime.parameters import Parameters, processes_key
from aogruntime.plan import Plan
from aogruntime.plan import inference as ops
from aogruntime.plan.measures import LINE
from aogruntime.plan.terms import Process
from aogruntime.plan.training import FitBindings, FitPatch, Weigh
from aogruntime.record import Record
from aogruntime.scorers import Convention
from aogruntime.workers import SERIAL, Workers

_SWEPT_VIEWS = 10
_FIRST_VIEWS = 60
_LOST, _LOST_IN_BETWEEN = 0.08, 0.33  # The share of examples that may fall below a floor.


@frozen(eq=False)
class _Parsed:
    view: View
    tables: dict[str, FigureTable]
    verdicts: dict[str, Verdicts]


class GeometricTrainer:
    def __init__(
        self,
        plan: Plan,
        scenes: Scenes,
        parameters: Parameters,
        record: Record,
        workers: Workers,
        progress: Callable[[str, float], None],
    ) -> None:
        self.plan, self.scenes, self.parameters, self.record = plan, scenes, parameters, record
        self.workers, self.progress = workers, progress
        self.random = np.random.default_rng([record.seed, 2])

    def fit_bindings(self, step: FitBindings) -> None:
        self.taught = {taught.node: taught for taught in step.nodes}
        labels = {taught.label for taught in step.nodes if taught.label}
        self.training, self.held_back = gather_views(self.scenes, labels, self.random)
        present = {annotation.category for view in self.training for annotation in view.annotations}
        for node, taught in self.taught.items():
            if taught.label and node in ops.finds(self.plan.inference):
                require_label(taught.label, step.origin, self.scenes)
            elif taught.label and taught.label not in present:
                self.taught[node] = attrs.evolve(taught, label=None)
                self.record.notes.append(
                    f'The labels have no "{taught.label}", so `{node}` is learned from what it is part of.'
                )
        self.parsed: list[_Parsed] = []
        for round_ in range(step.rounds):
            # The first scores are poor, so joins keep more; a few pictures are enough to make them fair.
            views, limits = (
                (self.training, Limits(1, False)) if round_ else (self.training[:_FIRST_VIEWS], Limits(4, False))
            )
            self.parsed = []
            for parsed in self.workers.stream(functools.partial(self._parse, limits=limits), views):
                self.parsed.append(parsed)
                self.progress("bindings", (round_ + 0.8 * len(self.parsed) / len(views)) / step.rounds)
            for node in self.taught:
                self._fit_node(node, step.stated.get(node, {}))
        self.progress("bindings", 1)

    def _parse(self, view: View, limits: Limits) -> _Parsed:
        picture, tables = view.picture(self.scenes), {}
        values: dict[ops.Ref, Any] = {}
        tracing = Tracing(picture)
        for step in self.plan.inference:
            if isinstance(step, ops.Segments | ops.Flats | ops.Join | ops.Unite):
                tables[step.node] = values[step.out] = steps.run(step, values, tracing, self.parameters, limits, SERIAL)
        own = ((node, judge(table, self.taught[node], view, picture)) for node, table in tables.items())
        verdicts = judge_all(tables, {node: each for node, each in own if each})
        for table in tables.values():
            table.forget()
        return _Parsed(view, tables, verdicts)

    def _judged(self, node: str) -> scoring.Judged:
        return [(parsed.tables[node], parsed.verdicts[node]) for parsed in self.parsed if node in parsed.verdicts]

    def _fit_node(self, node: str, stated: dict[str, float]) -> None:
        if not (judged := self._judged(node)):
            return
        is_choice = bool(judged[0][0].cases)
        if scorer := scoring.fit_cases(judged, stated) if is_choice else scoring.fit_scorer(judged, self.random):
            for parsed in self.parsed:
                parsed.tables[node].score(scorer)
            # An object has several derivations, so it can spare more of the parts in between.
            in_between = bool(judged[0][0].parts) and not any(verdicts.labelled for _, verdicts in judged)
            floor = None if is_choice else scoring.floor_of(judged, _LOST_IN_BETWEEN if in_between else _LOST)
            self.parameters.scorers[node] = attrs.evolve(scorer, floor=floor)
        originals = (
            (p.tables[node], p.verdicts[node]) for p in self.parsed if p.view.is_original and node in p.verdicts
        )
        self.record.examples[node] = sum(scoring.count_examples(*each) for each in originals)

    def _judge(self, view: View, table: FigureTable, picture: Picture) -> Verdicts | None:
        """By the node's own labels. If it has none, its true bindings stand in for them."""
        taught = self.taught[table.node]
        if not taught.label:
            parsed = self._parsed_once(view)
            if table.node not in parsed.verdicts:
                return None
            return judge_by_bindings(table, parsed.tables[table.node], parsed.verdicts[table.node], picture)
        return judge(table, taught, view, picture)

    def _parsed_once(self, view: View) -> _Parsed:
        return next((each for each in self.parsed if each.view is view), None) or self._parse(view, Limits())

    def fit_patch(self, step: FitPatch) -> None:
        lessons = [
            Lesson(
                functools.partial(p.view.picture, self.scenes),
                p.tables[step.node],
                p.verdicts[step.node],
                functools.partial(self._judge, p.view),
            )
            for p in self.parsed
            if step.node in p.verdicts
        ]
        if not all(any((each.verdicts.truth == wanted).any() for each in lessons) for wanted in (TRUE, FALSE)):
            raise LabelError(
                f"{step.origin}: the alpha of `{step.node}` needs both bindings that match labels and some that do not"
            )
        advance = functools.partial(self.progress, f"alpha of {step.node}")
        self.parameters.patches[step.node] = fit_patch(step, lessons, self.random, self.workers, advance)

    def weigh(self, step: Weigh) -> None:
        for node in step.nodes:
            self._note_convention(node, step)
        self.parsed = []
        inference = tuple(each for each in self.plan.inference if not isinstance(each, ops.Pursue))
        subsets = [frozenset[Process](each) for each in (("alpha",), ("beta",), ("alpha", "beta"))]
        for done, processes in enumerate(subsets, 1):
            executor, key = Executor(restrict(inference, processes), self.parameters), processes_key(processes)
            views = self.held_back if "beta" in processes else self.held_back[:_SWEPT_VIEWS]
            fields = self.workers.map(functools.partial(self._field, executor), views)
            mixes = weighing.weigh(fields)
            for node, mix in mixes.items():
                self.parameters.mixes.setdefault(node, {})[key] = mix
            originals = [field for field, view in zip(fields, views, strict=True) if view.is_original]
            for node, figures in weighing.measure(originals, mixes).items():
                if processes <= ops.processes_of(self.plan.inference, node):
                    self.record.held_back.setdefault(node, {})[key] = figures
            self.progress("weigh", done / len(subsets))
        for node in step.nodes:
            if node not in self.parameters.mixes:
                self.record.notes.append(f"No held-back image shows a true `{node}`, so its scores are uncalibrated.")

    def _field(self, executor: Executor, view: View) -> weighing.Field:
        picture = view.picture(self.scenes)
        figures = executor.candidates(executor.run(picture, SERIAL))[1]
        return [(each, self._judge(view, each.figures, picture)) for each in figures]

    def _note_convention(self, node: str, step: Weigh) -> None:
        originals = [parsed for parsed in self.parsed if parsed.view.is_original and node in parsed.verdicts]
        if not originals or LINE in originals[0].tables[node].values:
            return
        if not (sizes := [a.box[2:] for parsed in originals for a in examples_of(self.taught[node], parsed.view)]):
            return
        errors = np.concatenate([p.verdicts[node].errors[p.verdicts[node].objects >= 0] for p in originals])
        if not len(errors):
            raise LabelError(
                f"{step.origin}: no binding of `{node}` matches any of its {len(sizes)} labels; loosen its limits"
            )
        x, y = np.clip(np.median([errors.real, errors.imag], axis=1), -1, 1).tolist()
        width, height = np.median(sizes, axis=0).tolist()
        self.parameters.conventions[node] = Convention((x, y), (width, height))
