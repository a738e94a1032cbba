"""Background from partly labelled images, when there is no other: all but what looks like an unlabelled object."""

import attrs
import numpy as np

from aogruntime import poses
from aogruntime.inference.proposing import suppress
from aogruntime.learning import mining
from aogruntime.learning.detectors import fit_alpha
from aogruntime.learning.scenes import Scene, Scenes
from aogruntime.plan.training import FitAlpha
from aogruntime.terminals import Advance
from aogruntime.workers import Workers

_SUSPECT = 2.0  # In log ratio. Examples have about 6, and plain background -6.
_TILT_STEP = np.radians(30)


def presume_background(
    steps: list[FitAlpha],
    aspects: dict[str, float],
    scenes: Scenes,
    random: np.random.Generator,
    workers: Workers,
    advance: Advance,
) -> str:
    """Make every scene complete, but for the regions in which a first detector suspects a node of `steps`.

    That detector learns against windows taken at random, of which next to none hit an object.
    """
    for scene in scenes:
        scene.complete = True
    suspects = 0
    for step in steps:
        quick, aspect = attrs.evolve(step, kind="template", options={"rounds": 0}), aspects[step.node]
        fitted = fit_alpha(quick, aspect, scenes, random, workers, advance)
        tilts = np.array([example.pose[poses.ANGLE] for _, example in scenes.examples(step.node)])
        views = np.unique(np.rint(poses.wrap(tilts) / _TILT_STEP)) * _TILT_STEP
        hands = {example.pose[poses.HAND] for _, example in scenes.examples(step.node)}

        def suspect(scene: Scene) -> int:
            picture, detector = scenes.picture(scene), fitted.unseen[scene.fold]  # noqa: B023
            detector = attrs.evolve(detector, threshold=(_SUSPECT - detector.offset) / detector.slope)
            tables = [mining.scan_view(picture, detector, 1.0, angle, hand < 0) for angle in views for hand in hands]  # noqa: B023
            found = suppress(picture, type(tables[0]).join(tables), aspect).poses  # noqa: B023
            boxes = poses.boxes(found[mining.is_background(scene, step.node, found, aspect)], aspect)  # noqa: B023
            for node in aspects:
                scene.unsure[node] += map(tuple, boxes.tolist())
            return len(boxes)

        suspects += sum(workers.map(suspect, scenes))
    return (
        f"No image is fully labelled, so the background is what lies clear of the labels and of {suspects} regions "
        "that look like unlabelled objects."
    )
