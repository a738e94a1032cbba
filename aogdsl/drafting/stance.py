"""How a category's examples are turned and which way they face: from their keypoints, or else from their looks."""

import math
from collections import Counter

import attrs
import numpy as np

from aogdsl.drafting.sketch import Members, Node
from aogruntime import poses
from aogruntime.arrays import Floats
from aogruntime.labels.shapes import AXIS
from aogruntime.learning.alignment import fit_turned_boxes, usual_aspect
from aogruntime.learning.cases import cluster
from aogruntime.learning.congealing import blocks_for, looks
from aogruntime.learning.scenes import Example, Scenes
from aogruntime.learning.tilts import turn
from aogruntime.plan.terms import Branch
from aogruntime.plan.training import Cluster, Turn

ANY = 180
_UPRIGHT, _USUAL_RANGE, _WIDEST_RANGE = 12, 45, 70  # Degrees. A detector takes the first in its stride.
_COMMON = 0.6
_MOST_KEYPOINTS = 100
_COMPARED = 50
_FEWEST_FACING = 0.12
# The share of the differences between examples that a trial must explain. What is nearly symmetric, like a car from
# the side, is found better by one node than by two mirrored cases.
_GAIN_OF_TILT, _GAIN_OF_MIRROR = 0.03, 0.1
_GAIN_OF_ANY, _CHANCE = 1.5, 0.12


def common_keypoints(examples: list[Example]) -> list[str]:
    counts = Counter(name for example in examples for name in example.keypoints)
    common = [name for name, count in counts.items() if count >= _COMMON * len(examples) and name not in AXIS]
    return common[:: len(common) // _MOST_KEYPOINTS + 1]


def tilt_range(angles: Floats) -> int:
    """Degrees to each side that hold nearly all these angles."""
    most, nearly_all = np.percentile(np.abs(np.degrees(poses.wrap(angles))), (90, 98)).tolist()
    if not _UPRIGHT < most <= _WIDEST_RANGE:
        return ANY if most > _UPRIGHT else 0
    return 5 * math.ceil(min(nearly_all, 1.5 * most) / 5)


def directions(examples: list[Example], axis: tuple[str, str]) -> Floats:
    return np.angle([complex(*each.keypoints[axis[1]]) - complex(*each.keypoints[axis[0]]) for each in examples])


def from_keypoints(node: Node, examples: list[Example]) -> list[Example] | None:
    """Turns the examples as training will, and gives those that have the keypoints. None if too few have."""
    if boxes := [example for example in examples if AXIS[0] in example.keypoints]:
        node.tilt = tilt_range(angles := directions(boxes, AXIS))
        if node.tilt:
            node.axis, node.remarks["axis"] = AXIS, "The boxes were drawn turned. These are the middles of their sides."
            fit_turned_boxes(boxes, angles)
            return boxes
    names = common_keypoints(examples)
    while len(marked := [each for each in examples if each.keypoints.keys() >= set(names)]) < len(examples) / 3:
        names.remove(min(names, key=lambda name: sum(name in each.keypoints for each in examples)))
    points = np.array([[complex(*example.keypoints[name]) for name in names] for example in marked])
    if len(names) < 2 or not np.abs(np.diff(points)).any():
        return None
    points -= points.mean(axis=1, keepdims=True)
    shapes = points / np.maximum(np.linalg.norm(points, axis=1, keepdims=True), 1e-9)
    spans = np.abs(shapes[:_COMPARED, :, None] - shapes[:_COMPARED, None]).mean(axis=0)
    first, second = sorted(divmod(int(spans.argmax()), len(names)))
    mirrored = _mirrored(shapes, shapes[:, second] - shapes[:, first])
    shapes[mirrored] = -shapes[mirrored].conj()
    angles = np.angle(shapes @ shapes.mean(axis=0).conj())
    node.tilt, node.two_way = tilt_range(angles), bool(mirrored.any())
    if node.tilt == ANY:
        angles = np.angle(shapes[:, second] - shapes[:, first])
        if not node.two_way:  # In a mirror image the axis would point backwards.
            node.axis, node.remarks["axis"] = (names[first], names[second]), "At angle 0, these point right."
    if node.tilt:
        node.remarks["rotation"] = "As the keypoints lie in the labels."
        fit_turned_boxes(marked, np.where(mirrored, -angles, angles))
    for example, flipped in zip(marked, mirrored, strict=True):
        example.pose[poses.HAND] = -1 if flipped else 1
    return marked


def _mirrored(shapes: Floats, lengthwise: Floats) -> Floats:
    """Which shapes are mirror images of the commoner kind. None are, if only a few seem so."""
    fits = np.abs(shapes @ shapes[:_COMPARED].conj().T) - np.abs(shapes @ shapes[:_COMPARED].T)
    handedness = fits[:, np.abs(fits).mean(axis=0).argmax()]
    level = np.abs(lengthwise.real) > 1.2 * np.abs(lengthwise.imag)
    # Points in a row, as on a fish, look the same mirrored and upside down. Things that lie level are taken as upright.
    by_shape = (handedness < 0) & (np.median(np.abs(handedness)) > 0.05)
    mirrored = lengthwise.real < 0 if level.mean() > 0.85 else by_shape
    mirrored ^= mirrored.mean() > 0.5
    return mirrored & (mirrored.mean() >= _FEWEST_FACING)


def from_looks(node: Node, members: Members, scenes: Scenes, may_mirror: bool) -> None:
    """Lets training's own steps turn and mirror copies of the examples, and keeps what makes them more alike."""
    random, name, before = np.random.default_rng(0), node.words, _likeness(members, scenes)
    aligned = members  # A slight tilt needs no `rotation`, but would pass for facing left and right.
    for reach in (ANY, _USUAL_RANGE):
        turned = _on_trial(name, members, scenes)
        turn(Turn(origin="", node=name, rotation=(-reach, reach), mirrored=False), scenes, random)
        tilt = tilt_range(np.array([example.pose[poses.ANGLE] for _, example in turned]))
        # Things that lie any way round have next to nothing in common until they are turned.
        needed = max(_GAIN_OF_ANY * before, before + _CHANCE) if reach == ANY else _explaining(_GAIN_OF_TILT, before)
        if (tilt == ANY) == (reach == ANY) and (after := _likeness(turned, scenes)) > needed:
            node.tilt, node.remarks["rotation"] = tilt, "They look more alike when turned. Training finds each angle."
            before, aligned = after, turned
            if tilt:
                for (_, example), (_, copy) in zip(members, turned, strict=True):
                    example.pose, example.aspect = copy.pose, copy.aspect
            break
    if not may_mirror:
        return
    faced = _on_trial(name, aligned, scenes)
    branches = Branch("plain", name, False), Branch("mirrored", name, True)
    cluster(Cluster(origin="", node=name, branches=branches, regions={}), scenes, random)
    for _, example in faced:
        example.pose[poses.HAND] = -1 if example.case == "mirrored" else 1
    share = np.mean([example.case == "mirrored" for _, example in faced])
    if min(share, 1 - share) >= _FEWEST_FACING and _likeness(faced, scenes) > _explaining(_GAIN_OF_MIRROR, before):
        node.two_way = True
        for (_, example), (_, copy) in zip(members, faced, strict=True):
            example.pose[poses.HAND] = copy.pose[poses.HAND]


def _explaining(share: float, likeness: float) -> float:
    return likeness + share * (1 - likeness)


def _on_trial(name: str, members: Members, scenes: Scenes) -> Members:
    """Makes copies of the members the only examples of that name."""
    copies = [(scene, attrs.evolve(example, pose=example.pose.copy())) for scene, example in members]
    for scene in scenes:
        scene.examples[name] = []
    for scene, example in copies:
        scene.examples[name].append(example)
    return copies


def _likeness(members: Members, scenes: Scenes) -> float:
    """The mean correlation between the looks of two examples."""
    blocks = blocks_for(usual_aspect([example for _, example in members]))
    total = sum(looks(scenes.picture(scene), example.pose[None], blocks) for scene, example in members)
    return float(np.square(total).sum() - len(members)) / (len(members) * (len(members) - 1))
