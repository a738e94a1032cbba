"""Examples across a decomposition edge: a part's from its parent's, or a parent's from its parts'."""

import numpy as np

from aogruntime import poses
from aogruntime.errors import LabelError
from aogruntime.learning.alignment import usual_aspect
from aogruntime.learning.regions import informative_region, regions_of_parts
from aogruntime.learning.scenes import Example, Scene, Scenes, box_of
from aogruntime.plan.terms import Edge
from aogruntime.plan.training import (
    DEFAULT_PART_WIDTH,
    AroundParts,
    FromParent,
    Isolate,
)

_DEFAULT_PART_HEIGHT = 1.3  # Of the parent's. It bounds the parts of a long, thin parent.
_KEYPOINT_BORDER = 1.6  # A part that spans several keypoints is this much wider than they are apart.


def from_parent(step: Isolate, source: FromParent, scenes: Scenes) -> str | None:
    edge = source.edge
    if source.at is None and not source.labelled:
        require_keypoints(step, source.keypoints, scenes)
    parents = scenes.examples(edge.parent)
    spots = {parent: _keypoint_spot(parent, source.keypoints) for _, parent in parents}
    spans = [spot[2] for spot in spots.values() if spot is not None]
    aspect = usual_aspect([parent for _, parent in parents])
    usual = min(DEFAULT_PART_WIDTH, _DEFAULT_PART_HEIGHT * aspect / source.aspect)
    span = float(np.median(spans)) if any(spans) else 0.0
    width = source.width or (_KEYPOINT_BORDER * span if any(spans) else usual)
    labelled = source.labelled and any(example.annotation for _, example in scenes.examples(edge.node))
    for scene in scenes:
        scene.unsure[edge.node] += scene.unsure[edge.parent]
        if labelled:
            _adopt_labelled(source, scene)
    exhaustive = scenes.labelling(edge) if labelled else set()
    guess = None  # It serves only where no example has the part labelled.
    if not spans and not labelled:
        guess = source.at or informative_region(scenes, parents, width, regions_of_parts([e for _, e in parents]))
    for scene, parent in parents:
        if edge.slot in parent.parts:
            continue
        if (spot := spots[parent] or guess) is None:
            if scene not in exhaustive:
                scene.unsure[edge.node].append(box_of(parent))
            continue
        stretch = np.clip(spot[-1] / span, 0.6, 1.6) if source.stretches and span and not guess else 1.0
        inner = poses.make(spot[0], spot[1], width * stretch, np.radians(source.angle), -1 if edge.mirrored else 1)
        part = Example(poses.compose(parent.pose, inner), source.aspect, parent.keypoints, None, parent.occluded)
        part.aligned, part.latent = parent.aligned and not source.turns, guess is not None
        parent.parts[edge.slot] = part
        scene.examples[edge.node].append(part)
    if source.turns and len(source.keypoints) > 1:
        _turn_by_keypoints([p.parts[edge.slot] for _, p in parents if spots[p] is not None], source.keypoints)
    return guess and f"`{edge.key}` has no labels, so it was learned latently, from ({guess[0]:.2g}, {guess[1]:.2g})."


def _turn_by_keypoints(parts: list[Example], names: tuple[str, ...]) -> None:
    """At its angle 0, a part that turns points right, from its first keypoint to its last."""
    for part in parts:
        direction = complex(*part.keypoints[names[-1]]) - complex(*part.keypoints[names[0]])
        part.pose[poses.ANGLE], part.aligned = np.angle(direction * part.pose[poses.HAND]), True


def _keypoint_spot(parent: Example, names: tuple[str, ...]) -> tuple[float, float, float] | None:
    """The keypoints' centre and their extent, in the parent's frame."""
    if not names or any(name not in parent.keypoints for name in names):
        return None
    points = np.array([parent.keypoints[name] for name in names])
    inside = poses.relative(parent.pose, poses.make(*points.T))[:, :2]
    x, y = inside.mean(axis=0).tolist()
    return x, y, float(np.ptp(inside, axis=0).max())


def _adopt_labelled(source: FromParent, scene: Scene) -> None:
    """Give each parent the labelled part of its group, or else inside it, that lies nearest to `at`."""
    edge, parents = source.edge, scene.examples[source.edge.parent]
    taken = {part for parent in parents for part in parent.parts.values()}
    free = [part for part in scene.examples[edge.node] if part not in taken]
    if not parents or not free:
        return
    seen = poses.relative(poses.stack([p.pose for p in parents])[:, None], poses.stack([p.pose for p in free]))
    half = np.array([(0.5, parent.aspect / 2) for parent in parents])[:, None]
    distance = np.linalg.norm(seen[..., :2] - (source.at or (0, 0)), axis=-1)
    inside = (np.abs(seen[..., :2]) <= half).all(axis=-1) & (seen[..., poses.WIDTH] < 1.2)
    owners, members = (np.array([e.annotation and e.annotation.group for e in each]) for each in (parents, free))
    kin = (owners[:, None] == members) & members.astype(bool)
    fits = np.where(kin.any(axis=0), kin, inside)
    for at in source.rivals:
        fits &= distance <= np.linalg.norm(seen[..., :2] - at, axis=-1)
    for i, k in sorted(np.argwhere(fits).tolist(), key=lambda pair: distance[pair[0], pair[1]]):
        if edge.slot not in parents[i].parts and free[k] not in taken:
            _attach(parents[i], edge, free[k], source.turns)
            taken.add(free[k])


def _attach(parent: Example, edge: Edge, part: Example, turns: bool = False) -> None:
    part.pose[poses.HAND] = parent.pose[poses.HAND] * (-1 if edge.mirrored else 1)
    if parent.aligned and not part.aligned and not turns:
        part.pose[poses.ANGLE], part.aligned = parent.pose[poses.ANGLE], True
    parent.parts[edge.slot] = part


def around_parts(node: str, source: AroundParts, scene: Scene) -> None:
    """One parent for each example of the first part, which takes the nearest free example of each other part."""
    first, *others = source.edges
    taken: set[Example] = set()
    for anchor in scene.examples[first.node]:
        if anchor in taken:
            continue
        members = [anchor]
        for edge in others:
            if free := [part for part in scene.examples[edge.node] if part not in taken and part not in members]:
                members.append(min(free, key=lambda part: float(np.hypot(*(part.pose - anchor.pose)[:2]))))
        if len(members) < len(source.edges):
            scene.unsure[node].append(box_of(anchor))
            continue
        taken.update(members)
        frame = poses.make(anchor.pose[poses.X], anchor.pose[poses.Y], 1.0, anchor.pose[poses.ANGLE])
        outline = np.vstack([poses.corners(poses.relative(frame, part.pose), part.aspect) for part in members])
        (x, y), (width, height) = (outline.min(axis=0) + outline.max(axis=0)) / 2, np.ptp(outline, axis=0)
        inner = poses.make(x + source.shift[0] * width, y + source.shift[1] * width, source.scale * width)
        # Context is at its most useful when the part is hidden, so such examples stay in.
        occluded = anchor.occluded and bool(source.scale < 1.5)
        parent = Example(poses.compose(frame, inner), height / width, anchor.keypoints, None, occluded, anchor.aligned)
        for edge, part in zip(source.edges, members, strict=True):
            _attach(parent, edge, part)
        scene.examples[node].append(parent)
    scene.unsure[node] += [box for edge in source.edges for box in scene.unsure[edge.node]]


def require_keypoints(step: Isolate, names: tuple[str, ...], scenes: Scenes) -> None:
    present = {name for scene in scenes for annotation in scene.image.annotations for name in annotation.keypoints}
    if lacking := [name for name in names if name not in present]:
        listed = ", ".join(f'"{name}"' for name in sorted(present)) or "none"
        raise LabelError(f'{step.origin}: no annotation has the keypoint "{lacking[0]}". The keypoints are: {listed}')
