"""Locate: label a part in the parents that lack it, with a quick detector trained on those that have it."""

import numpy as np

from aogruntime import poses
from aogruntime.arrays import Floats
from aogruntime.inference import probing
from aogruntime.learning.detectors import fit_alpha
from aogruntime.learning.scenes import Example, Scene, Scenes
from aogruntime.parameters import Parameters
from aogruntime.plan.terms import Edge
from aogruntime.plan.training import FitAlpha, Locate
from aogruntime.poses import Poses
from aogruntime.terminals import Advance
from aogruntime.workers import SERIAL, Workers

_QUICK_TREES = 80
_TRUSTED_SHARE = 0.6  # In the rest, the part may well be hidden or turned away.
_FEWEST_WORTH_IT = 0.2  # Of the number of labelled examples.


def locate(
    step: Locate,
    scenes: Scenes,
    parameters: Parameters,
    random: np.random.Generator,
    workers: Workers,
    advance: Advance,
) -> None:
    jobs = [
        (scene, edge, lacking)
        for edge in step.edges
        for scene in scenes
        if (lacking := [e for e in scene.examples.get(edge.parent, ()) if edge.slot not in e.parts and not e.occluded])
    ]
    if sum(len(lacking) for _, _, lacking in jobs) < _FEWEST_WORTH_IT * len(scenes.examples(step.node)):
        return
    aspect, options = parameters.aspects[step.node], {"trees": _QUICK_TREES}
    quick = FitAlpha(
        kind="boosted",
        options=options,
        is_part=True,
        size=step.size,
        tolerance=step.tolerance,
        node=step.node,
        origin=step.origin,
    )
    detector, _ = fit_alpha(quick, aspect, scenes, random, workers, advance)

    def search(job: tuple[Scene, Edge, list[Example]]) -> tuple[Poses, Floats]:
        scene, edge, parents = job
        picture, placement = scenes.picture(scene), parameters.placements[edge.key]
        expected = poses.compose(poses.stack([parent.pose for parent in parents]), placement.mean)
        found, raw = probing.probe(picture, detector, expected, placement, SERIAL)
        gains = detector.log_ratio(raw) + placement.penalty(poses.relative(expected, found))
        return found, np.where(probing.is_visible(picture, detector, expected), gains, -np.inf)

    results = workers.map(search, jobs)
    every_gain = np.concatenate([gains[np.isfinite(gains)] for _, gains in results])
    least = np.quantile(every_gain, 1 - _TRUSTED_SHARE) if len(every_gain) else np.inf
    for (scene, edge, parents), (found, gains) in zip(jobs, results, strict=True):
        for row in np.flatnonzero(gains >= least):
            part = parents[row].parts[edge.slot] = Example(found[row], aspect)
            scene.examples[step.node].append(part)
