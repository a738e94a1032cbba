"""Cluster: give each example of an Or-node the case that its label does not tell."""

from collections import Counter

import attrs
import numpy as np

from aogruntime import poses
from aogruntime.arrays import Floats, Ints
from aogruntime.errors import LabelError
from aogruntime.learning.alignment import usual_aspect
from aogruntime.learning.congealing import blocks_for, congeal, looks
from aogruntime.learning.regions import Agreement
from aogruntime.learning.scenes import Example, Scene, Scenes
from aogruntime.plan.training import Cluster

_KEYPOINT_WEIGHT = 3.0  # Keypoints outweigh looks: they are a person's word.
_SHAPE_WEIGHT = 1.0


def cluster(step: Cluster, scenes: Scenes, random: np.random.Generator) -> str:
    """Sets the examples' cases, and says how they were shared out."""
    names = [branch.name for branch in step.branches]
    members = [(scene, example) for scene, example in scenes.examples(step.node) if example.case is None]
    nodes = list(dict.fromkeys(branch.node for branch in step.branches))
    if len(members) < len(nodes):
        raise LabelError(f"{step.origin}: {len(members)} examples of `{step.node}` are left for {len(nodes)} cases")
    blocks = blocks_for(usual_aspect([example for _, example in members]))
    hands = poses.make(0, 0, hand=[-1 if branch.mirrored else 1 for branch in step.branches])
    keypoints = sorted({name for _, example in members for name in example.keypoints})

    def views_of(index: int) -> Floats:
        scene, example = members[index]
        frames = poses.compose(example.pose, hands)
        points = np.array([example.keypoints.get(name, example.pose[:2]) for name in keypoints]).reshape(-1, 2)
        layout = poses.relative(frames[:, None], poses.make(*points.T))[..., :2].reshape(len(frames), -1)
        shape = np.full((len(frames), 1), 0.0 if example.aligned else np.log(drawn_aspect(example)))
        seen = looks(scenes.picture(scene), frames, blocks).reshape(len(frames), -1)
        return np.hstack([seen, _KEYPOINT_WEIGHT * layout, _SHAPE_WEIGHT * shape], dtype=np.float32)

    known = np.array([_named_case(example, names) for _, example in members])
    groups = np.array([nodes.index(branch.node) for branch in step.branches])
    taken = congeal(views_of, groups, known, random)
    for group, node in enumerate(nodes):
        twins = np.flatnonzero(groups == group)
        if len(twins) == 2 and not np.isin(known, twins).any() and (rows := np.flatnonzero(np.isin(taken, twins))).size:
            chosen = [members[row] for row in rows]
            if _faces_away(scenes, chosen, hands[taken[rows]], step.regions.get(node, ())):
                taken[rows] = twins.sum() - taken[rows]
    for (scene, example), case in zip(members, taken.tolist(), strict=True):
        example.case = names[case]
        for twin in scene.examples.get(step.branches[case].node, ()):  # The case's node has the label itself.
            if example.annotation and twin.annotation is example.annotation:
                twin.pose[poses.HAND] = hands[case, poses.HAND]
    counts = ", ".join(f"{name} {Counter(taken.tolist())[k]}" for k, name in enumerate(names))
    return f"The cases of `{step.node}` were learned, as the labels do not tell them: {counts}."


def drawn_aspect(example: Example) -> float:
    """The shape of the example's box as it was labelled."""
    return example.annotation.box[3] / example.annotation.box[2] if example.annotation else example.aspect


def _named_case(example: Example, names: list[str]) -> int:
    """A few examples may name their case in an attribute: as its value, or as a flag that is set."""
    if not (annotation := example.annotation):
        return -1
    told = (k for k, name in enumerate(names) if name in annotation.attributes.values() or annotation.has({name: True}))
    return next(told, -1)


def _faces_away(
    scenes: Scenes,
    members: list[tuple[Scene, Example]],
    hands: Ints | Floats,
    regions: tuple[tuple[float, float, float], ...],
) -> bool:
    """Looks alone cannot tell a node from its mirror image. An author puts parts where there is something to see."""
    turned = [(s, attrs.evolve(e, pose=poses.compose(e.pose, h))) for (s, e), h in zip(members, hands, strict=True)]
    agreement = Agreement(scenes, turned)
    as_is, mirrored = (sum(agreement.within((side * x, y, width)) for x, y, width in regions) for side in (1, -1))
    if np.isclose(as_is, mirrored):
        return bool(hands[0, poses.HAND] < 0)  # The first example is then the unmirrored one.
    return mirrored > as_is
