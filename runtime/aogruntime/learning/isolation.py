"""From annotations to each node's examples (sec. 4.1-4.2)."""

from collections import Counter

import numpy as np

from aogruntime import poses
from aogruntime.errors import LabelError
from aogruntime.learning.alignment import align_sets, orient
from aogruntime.learning.scenes import Box, Example, Scene, Scenes
from aogruntime.plan.terms import Edge
from aogruntime.plan.training import AroundParts, FromCases, FromChoice, FromLabel, FromParent, Isolate

_DEFAULT_PART_WIDTH = 0.35
_KEYPOINT_BORDER = 1.6  # A part that spans several keypoints is this much wider than they are apart.
_SMALLEST_BOX = 2.0


def isolate(step: Isolate, scenes: Scenes) -> None:
    match step.source:
        case FromLabel() as source:
            _from_label(step, source, scenes)
        case FromParent() as source:
            _from_parent(step, source, scenes)
        case AroundParts() as source:
            for scene in scenes:
                _around_parts(step.node, source, scene)
        case FromCases() as source:
            for scene in scenes:
                _from_cases(step.node, source, scene)
        case FromChoice() as source:
            if all(example.case for _, example in scenes.examples(source.parent)):
                raise LabelError(
                    f"{step.origin}: the labels give no example of the case `{source.branch.name}`. One case may take "
                    'the examples that are left; the others need a node with a label, such as `label "name"(pose = 1)`'
                )
            for scene in scenes:
                _from_choice(source, scene)
    if not scenes.examples(step.node):
        raise LabelError(f"{step.origin}: the labels give no example of `{step.node}`")


def box_of(example: Example) -> Box:
    x, y, width, height = poses.boxes(example.pose, example.aspect).tolist()
    return x, y, width, height


def require_label(label: str, origin: str, scenes: Scenes) -> None:
    present = Counter(annotation.category for scene in scenes for annotation in scene.image.annotations)
    if label not in present:
        listed = ", ".join(f'"{name}" ({count})' for name, count in sorted(present.items())) or "none"
        raise LabelError(f'{origin}: no annotation has the label "{label}". The labels are: {listed}')


def _from_label(step: Isolate, source: FromLabel, scenes: Scenes) -> None:
    require_label(source.label, step.origin, scenes)
    for scene in scenes:
        for annotation in scene.image.annotations:
            if annotation.category != source.label:
                continue
            x, y, width, height = annotation.box
            if annotation.crowd or min(width, height) < _SMALLEST_BOX or not annotation.has(source.attributes):
                scene.unsure[step.node].append((x, y, max(width, _SMALLEST_BOX), max(height, _SMALLEST_BOX)))
                continue
            pose = poses.make(x + width / 2, y + height / 2, width)
            example = Example(pose, height / width, annotation.keypoints, annotation, annotation.occluded)
            scene.examples[step.node].append(example)
    if source.axis:
        _require_keypoints(step, source.axis, scenes)
    orient([example for _, example in scenes.examples(step.node)], source)
    align_sets(step.node, scenes)


def _require_keypoints(step: Isolate, names: tuple[str, ...], scenes: Scenes) -> None:
    present = {name for scene in scenes for annotation in scene.image.annotations for name in annotation.keypoints}
    if lacking := [name for name in names if name not in present]:
        listed = ", ".join(f'"{name}"' for name in sorted(present)) or "none"
        raise LabelError(f'{step.origin}: no annotation has the keypoint "{lacking[0]}". The keypoints are: {listed}')


def _from_parent(step: Isolate, source: FromParent, scenes: Scenes) -> None:
    edge = source.edge
    if source.at is None and not source.labelled:
        _require_keypoints(step, source.keypoints, scenes)
    parents = scenes.examples(edge.parent)
    spots = {parent: _keypoint_spot(parent, source.keypoints) for _, parent in parents}
    spans = [spot[2] for spot in spots.values() if spot is not None]
    usual = _KEYPOINT_BORDER * float(np.median(spans)) if spans and len(source.keypoints) > 1 else _DEFAULT_PART_WIDTH
    width = source.width or usual
    for scene in scenes:
        scene.unsure[edge.node] += scene.unsure[edge.parent]
        if source.labelled:
            _adopt_labelled(source, scene)
    for scene, parent in parents:
        if edge.slot in parent.parts:
            continue
        # `at` is a guess, so it serves only where no example has the part labelled.
        spot = spots[parent] or (source.at if not spans and not source.labelled else None)
        if spot is None:
            scene.unsure[edge.node].append(box_of(parent))
            continue
        inner = poses.make(spot[0], spot[1], width, np.radians(source.angle), -1 if edge.mirrored else 1)
        part = Example(poses.compose(parent.pose, inner), source.aspect, parent.keypoints, None, parent.occluded)
        part.aligned = parent.aligned
        parent.parts[edge.slot] = part
        scene.examples[edge.node].append(part)


def _keypoint_spot(parent: Example, names: tuple[str, ...]) -> tuple[float, float, float] | None:
    """The keypoints' centre and their extent, in the parent's frame."""
    if not names or any(name not in parent.keypoints for name in names):
        return None
    points = np.array([parent.keypoints[name] for name in names])
    inside = poses.relative(parent.pose, poses.make(*points.T))[:, :2]
    x, y = inside.mean(axis=0).tolist()
    return x, y, float(np.ptp(inside, axis=0).max())


def _adopt_labelled(source: FromParent, scene: Scene) -> None:
    """Give each parent the labelled part inside it that lies nearest to `at`, nearest pairs first."""
    edge, parents = source.edge, scene.examples[source.edge.parent]
    taken = {part for parent in parents for part in parent.parts.values()}
    free = [part for part in scene.examples[edge.node] if part not in taken]
    if not parents or not free:
        return
    seen = poses.relative(poses.stack([p.pose for p in parents])[:, None], poses.stack([p.pose for p in free]))
    half = np.array([(0.5, parent.aspect / 2) for parent in parents])[:, None]
    distance = np.linalg.norm(seen[..., :2] - (source.at or (0, 0)), axis=-1)
    inside = np.argwhere((np.abs(seen[..., :2]) <= half).all(axis=-1) & (seen[..., poses.WIDTH] < 1.2))
    for i, k in sorted(inside.tolist(), key=lambda pair: distance[pair[0], pair[1]]):
        if edge.slot not in parents[i].parts and free[k] not in taken:
            _attach(parents[i], edge, free[k])
            taken.add(free[k])


def _attach(parent: Example, edge: Edge, part: Example) -> None:
    part.pose[poses.HAND] = parent.pose[poses.HAND] * (-1 if edge.mirrored else 1)
    if parent.aligned and not part.aligned:
        part.pose[poses.ANGLE], part.aligned = parent.pose[poses.ANGLE], True
    parent.parts[edge.slot] = part


def _around_parts(node: str, source: AroundParts, scene: Scene) -> None:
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


def _recast(example: Example, mirrored: bool, case: str | None) -> Example:
    pose = poses.compose(example.pose, poses.make(0, 0, hand=-1 if mirrored else 1))
    return Example(
        pose, example.aspect, example.keypoints, example.annotation, example.occluded, example.aligned, {}, case
    )


def _from_cases(node: str, source: FromCases, scene: Scene) -> None:
    """Note the case of each of the Or-node's own examples, and add those that only a case has."""
    own = {id(example.annotation): example for example in scene.examples[node] if example.annotation}
    for branch in source.branches:
        for example in scene.examples[branch.node]:
            if same := own.get(id(example.annotation)):
                same.case = same.case or branch.name
            else:
                scene.examples[node].append(_recast(example, False, branch.name))
            example.pose[poses.HAND] = -1 if branch.mirrored else 1
        labelled = {example.annotation.box for example in scene.examples[node] if example.annotation}
        scene.unsure[node] += [box for box in scene.unsure[branch.node] if box not in labelled]


def _from_choice(source: FromChoice, scene: Scene) -> None:
    scene.unsure[source.branch.node] += scene.unsure[source.parent]
    for example in scene.examples[source.parent]:
        if example.case is None:
            example.case = source.branch.name
            scene.examples[source.branch.node].append(_recast(example, source.branch.mirrored, None))
        else:
            scene.unsure[source.branch.node].append(box_of(example))
