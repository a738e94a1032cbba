"""Tuning: measure the unscheduled plan, let the compiler choose, and check what its choice loses."""

from collections.abc import Callable, Sequence
from pathlib import Path

import attrs
import numpy as np

from aogruntime.errors import AogError, LabelError
from aogruntime.external import Sources
from aogruntime.labels import LabelSet
from aogruntime.learning.calibration import HeldBack
from aogruntime.learning.isolation import isolate
from aogruntime.learning.measuring import LEAST_SCORE, measure
from aogruntime.learning.scenes import Scenes, gather_scenes, supply
from aogruntime.learning.trials import Trial, Trials
from aogruntime.model import Model
from aogruntime.parameters import ALL_PROCESSES, Parameters
from aogruntime.plan import Plan
from aogruntime.plan.inference import finds
from aogruntime.plan.schedule import FEWEST_OBJECTS, MADE_UP_SLACK, Measurements
from aogruntime.plan.training import Isolate
from aogruntime.terminals import FOLDS, Advance
from aogruntime.workers import Workers

Scheduler = Callable[[Plan, Measurements, float | None, float], Plan]
"""The compiler's pass. It is given the budgets for scans, or None if it may skip none, and for probes."""

_SHARES = (1.0, 0.5), (0.4, 0.1), (0.0, 0.0), (None, 0.5), (None, 0.0)
"""Of the budget, for scans and for probes, from bold to safe. The compiler can only estimate what they lose."""
_MOST_MEGAPIXELS = 150


def tune(
    plan: Plan, trials: Trials, tried: list[Trial], scheduler: Scheduler, budget: float, workers: Workers
) -> tuple[Plan, list[dict[str, HeldBack]]]:
    """The scheduled plan, and what it finds in each trial's image. Few objects leave it unscheduled."""
    measured, before = measure(trials.steps, trials.parameters, tried), [trial.found for trial in tried]
    (labelled, found), (masked, found_masked) = (_recall(before, trials.parameters, hidden) for hidden in (False, True))
    if found < FEWEST_OBJECTS:
        return plan, before
    refused = None
    for scans, probes in _SHARES:
        scheduled = scheduler(plan, measured, None if scans is None else scans * budget, probes * budget)
        if scheduled.inference == refused:
            continue
        refused, after = scheduled.inference, trials.replay(scheduled, tried, workers)
        lost = round(max(found - _recall(after, trials.parameters, hidden=False)[1], 0))
        lost_masked = round(found_masked - _recall(after, trials.parameters, hidden=True)[1])
        if lost <= budget * labelled and lost_masked <= MADE_UP_SLACK * budget * masked:
            assert scheduled.schedule
            schedule = attrs.evolve(scheduled.schedule, budget=budget, objects=labelled, lost=lost)
            return attrs.evolve(scheduled, schedule=schedule), after
    return plan, before


def _recall(parsed: list[dict[str, HeldBack]], parameters: Parameters, hidden: bool) -> tuple[int, float]:
    """How many objects are labelled, and how many found: in the real images, or in the copies where they are `hidden`.

    An object counts in full only from 1 above the line, so that none is lost just by slipping across.
    """
    images = [(node, image) for each in parsed for node, image in each.items() if bool(image.scene.alter) == hidden]
    found = (image.objects(parameters.weights[node][ALL_PROCESSES], LEAST_SCORE) for node, image in images)
    counts = (min(score - LEAST_SCORE, 1) for objects in found for _, score in objects.values())
    return sum(len(image.scene.examples.get(node, ())) for node, image in images), sum(counts)


def retune(
    model: Model,
    complete: Sequence[LabelSet],
    partial: Sequence[LabelSet],
    background: Path | None,
    external: Sources,
    scheduler: Scheduler,
    budget: float,
    workers: Workers,
    advance: Advance,
) -> Model:
    """The model with a schedule from these images. Its parameters stay as they are."""
    random = np.random.default_rng(0)
    plan = model.plan.unscheduled
    unseen = {node: dict.fromkeys(range(FOLDS), each) for node, each in model.parameters.detectors.items()}
    everything = gather_scenes(complete, partial, background, random).all
    scenes, area = Scenes([]), 0.0
    trials = Trials(plan, model.parameters, unseen, scenes, 0)
    if not (nodes := finds(trials.steps)):
        raise AogError(f"`{plan.name}` finds only geometric nodes, which have no scans or probes to schedule")
    for index in random.permutation(len(everything)):
        if area < _MOST_MEGAPIXELS:
            scenes.all.append(everything[index])
            area += scenes.picture(everything[index]).megapixels
    supply(scenes, external, lambda _: None)
    _isolate(plan, nodes, scenes)
    tried = trials.run(scenes.all, nodes, workers, lambda done: advance(0.8 * done))
    scheduled = tune(plan, trials, tried, scheduler, budget, workers)[0]
    if not scheduled.schedule:
        raise LabelError(f"tuning needs at least {FEWEST_OBJECTS} labelled objects that the model finds")
    advance(1)
    return attrs.evolve(model, plan=scheduled)


def _isolate(plan: Plan, nodes: tuple[str, ...], scenes: Scenes) -> None:
    """Only the objects' own boxes are needed, so the labels may lack parts and keypoints."""
    for step in plan.training:
        if isinstance(step, Isolate):
            try:
                isolate(step, scenes)
            except LabelError:
                if step.node in nodes and not scenes.examples(step.node):
                    raise
