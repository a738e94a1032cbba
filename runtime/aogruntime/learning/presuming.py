"""Background from partly labelled images, when there is no other: all but what looks like an unlabelled object."""

import functools
import itertools
from collections.abc import Sequence

import attrs
import numpy as np

from aogruntime import poses
from aogruntime.inference.proposing import suppress
from aogruntime.inference.tables import Proposals
from aogruntime.learning import mining
from aogruntime.learning.alignment import usual_aspect
from aogruntime.learning.detectors import Fitted, fit_alpha
from aogruntime.learning.scenes import Box, Scene, Scenes
from aogruntime.plan.training import FitAlpha, Isolate, TrainingStep
from aogruntime.terminals import Advance
from aogruntime.workers import Workers

_SUSPECT = 2.0  # In log ratio. Examples have about 6, and plain background -6.
_TILT_STEP = np.radians(30)


def presume_background(
    plan: Sequence[TrainingStep], scenes: Scenes, random: np.random.Generator, workers: Workers, advance: Advance
) -> str:
    """Make every scene complete, but for the regions in which a first detector suspects an object.

    That detector learns against windows taken at random, of which next to none hit an object.
    """
    for scene in scenes:
        scene.complete = True
    steps = [step for step in plan if isinstance(step, FitAlpha) and scenes.examples(step.node)]
    nodes, count = {step.node for step in plan if isinstance(step, Isolate)}, 0
    for step in [step for step in steps if not step.is_part] or steps:
        examples = [example for _, example in scenes.examples(step.node)]
        quick, aspect = attrs.evolve(step, kind="template", options={"rounds": 0}), usual_aspect(examples)
        fitted, at = fit_alpha(quick, aspect, scenes, random, workers, advance), poses.stack([e.pose for e in examples])
        angles = np.unique(np.rint(poses.wrap(at[:, poses.ANGLE]) / _TILT_STEP)) * _TILT_STEP
        views = list(itertools.product(angles.tolist(), np.unique(at[:, poses.HAND] < 0).tolist()))
        search = functools.partial(_suspects, scenes, step.node, fitted, aspect, views)
        for scene, boxes in zip(scenes, workers.map(search, scenes), strict=True):
            count += len(boxes)
            for node in nodes:
                scene.unsure[node] += boxes
    return (
        f"No image is fully labelled, so the background is what lies clear of the labels and of {count} regions "
        "that look like unlabelled objects."
    )


def _suspects(
    scenes: Scenes, node: str, fitted: Fitted, aspect: float, views: list[tuple[float, bool]], scene: Scene
) -> list[Box]:
    picture, detector = scenes.picture(scene), fitted.unseen[scene.fold]
    detector = attrs.evolve(detector, threshold=(_SUSPECT - detector.offset) / detector.slope)
    scanned = Proposals.join([mining.scan_view(picture, detector, 1.0, *view) for view in views])
    found = suppress(picture, scanned, aspect).poses
    return list(map(tuple, poses.boxes(found[mining.is_background(scene, node, found, aspect)], aspect).tolist()))
