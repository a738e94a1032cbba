"""From annotations to each node's examples (sec. 4.1-4.2)."""

from collections import Counter

import numpy as np

from aogruntime import poses
from aogruntime.errors import LabelError
from aogruntime.external import select
from aogruntime.labels import Annotation
from aogruntime.learning.alignment import align_sets, orient, usual_aspect
from aogruntime.learning.cases import drawn_aspect
from aogruntime.learning.parts import around_parts, from_parent, require_keypoints
from aogruntime.learning.scenes import Example, Scene, Scenes, box_of
from aogruntime.plan.training import (
    AroundParts,
    FromCases,
    FromChoice,
    FromExternal,
    FromLabel,
    FromParent,
    Isolate,
)

_SMALLEST_BOX = 2.0
_TRUSTED = 0.3  # From this probability on, another detector's box stands in for a label.


def isolate(step: Isolate, scenes: Scenes) -> str | None:
    """Adds the examples to the scenes. Returns what the user should know of where they came from."""
    note = None
    match step.source:
        case FromLabel() as source:
            if source.optional and source.label not in _labels_in(scenes):
                return f'No annotation has the label "{source.label}". The labels are: {_listing(scenes)}.'
            _from_label(step, source, scenes)
        case FromExternal() as source:
            _from_external(step, source, scenes)
        case FromParent() as source:
            note = from_parent(step, source, scenes)
        case AroundParts() as source:
            for scene in scenes:
                around_parts(step.node, source, scene)
        case FromCases() as source:
            for scene in scenes:
                _from_cases(step.node, source, scene)
        case FromChoice() as source:
            _from_choice(source, scenes)
    if not scenes.examples(step.node):
        raise LabelError(f"{step.origin}: the labels give no example of `{step.node}`")
    return note


def _labels_in(scenes: Scenes) -> Counter[str]:
    return Counter(annotation.category for scene in scenes for annotation in scene.image.annotations)


def _listing(scenes: Scenes) -> str:
    return ", ".join(f'"{name}" ({count})' for name, count in sorted(_labels_in(scenes).items())) or "none"


def require_label(label: str, origin: str, scenes: Scenes) -> None:
    if label not in _labels_in(scenes):
        raise LabelError(f'{origin}: no annotation has the label "{label}". The labels are: {_listing(scenes)}')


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
            scene.examples[step.node].append(_example_of(annotation))
    if source.axis:
        require_keypoints(step, source.axis, scenes)
    orient(scenes.examples(step.node), source)
    align_sets(step.node, scenes)


def _from_external(step: Isolate, source: FromExternal, scenes: Scenes) -> None:
    if scenes.examples(step.node):
        return
    for scene in scenes:
        for x, y, width, height, probability in select(scene.supplied, source.name, source.category).tolist():
            if probability >= _TRUSTED:
                scene.examples[step.node].append(_example_of(Annotation("", (x, y, width, height), {}, {}, False)))
    if not (examples := [example for _, example in scenes.examples(step.node)]):
        wanted = "" if source.category is None else f" of the category {source.category!r}"
        raise LabelError(
            f"{step.origin}: `{source.name}` has no box{wanted} from a score of {_TRUSTED} in these images"
        )
    aspect = usual_aspect(examples)
    for example in examples:
        example.reshape(aspect)


def _example_of(annotation: Annotation) -> Example:
    x, y, width, height = annotation.box
    pose = poses.make(x + width / 2, y + height / 2, width)
    return Example(pose, height / width, annotation.keypoints, annotation, annotation.occluded)


def _recast(example: Example, mirrored: bool, case: str | None) -> Example:
    pose = poses.compose(example.pose, poses.make(0, 0, hand=-1 if mirrored else 1))
    return Example(
        pose, example.aspect, example.keypoints, example.annotation, example.occluded, example.aligned, {}, case
    )


def _from_cases(node: str, source: FromCases, scene: Scene) -> None:
    """Note the case of each of the Or-node's own examples, and add those that only a case has."""
    own = {id(example.annotation): example for example in scene.examples[node] if example.annotation}
    sharing = Counter(branch.node for branch in source.branches)
    for branch in {branch.node: branch for branch in source.branches}.values():
        case = branch.name if sharing[branch.node] == 1 else None  # `Cluster` tells a node from its mirror image.
        for example in scene.examples[branch.node]:
            if same := own.get(id(example.annotation)):
                same.case = same.case or case
            else:
                scene.examples[node].append(_recast(example, False, case))
            example.pose[poses.HAND] = -1 if branch.mirrored and case else 1
        labelled = {example.annotation.box for example in scene.examples[node] if example.annotation}
        scene.unsure[node] += [box for box in scene.unsure[branch.node] if box not in labelled]


def _from_choice(source: FromChoice, scenes: Scenes) -> None:
    name, node = source.branch.name, source.branch.node
    for scene in scenes:
        scene.unsure[node] += scene.unsure[source.parent]
    for scene, example in scenes.examples(source.parent):
        example.case = example.case or name
        if example.case == name:
            scene.examples[node].append(_recast(example, source.branch.mirrored, None))
        else:
            scene.unsure[node].append(box_of(example))
    # Cases may differ in shape, as a car from the side does from one from behind.
    if (upright := [e for _, e in scenes.examples(node) if e.annotation and not e.aligned]) and source.own_shape:
        aspect = float(np.median([drawn_aspect(example) for example in upright]))
        for example in (*upright, *(e for _, e in scenes.examples(source.parent) if e.case == name and not e.aligned)):
            example.reshape(aspect)
