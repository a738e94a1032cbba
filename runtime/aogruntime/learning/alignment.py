"""Bringing a node's labelled examples into one frame: the same tilt, the same shape and the same box convention."""

import itertools

import numpy as np

from aogruntime import poses
from aogruntime.arrays import Floats
from aogruntime.features.gradients import SHADING, Gradients
from aogruntime.features.patches import Patches
from aogruntime.learning.congealing import blocks_for
from aogruntime.learning.scenes import Example, Scene, Scenes
from aogruntime.plan.kinds import MANY_EXAMPLES
from aogruntime.plan.training import FromLabel

_VIEW = 48  # Pixels across the mean pictures that are compared.
_REACH = 6
_TRUST = 0.8
_LEAST_SPREAD = 0.15  # In widths. Keypoints that lie closer together say little of the size.
_EXAMPLES_COMPARED = 300
_FEWEST_COMPARED = 15


def usual_aspect(examples: list[Example]) -> float:
    return float(np.median([example.aspect for example in examples]))


def orient(members: list[tuple[Scene, Example]], source: FromLabel) -> None:
    """Turn each example by its axis or, lacking one, by the best fit of its keypoints to their mean shape."""
    names = source.axis or source.tilt_keypoints
    members = [(scene, example) for scene, example in members if all(name in example.keypoints for name in names)]
    marked = [example for _, example in members]
    if len(names) < 2 or not marked:
        return
    points = np.array([[complex(*example.keypoints[name]) for name in names] for example in marked])
    few = len(marked) < MANY_EXAMPLES  # Among many, labels' errors average out, and trees learn to bear them.
    if source.axis:
        angles = np.angle(points[:, 1] - points[:, 0])
    else:
        shapes = points - points.mean(axis=1, keepdims=True)
        shapes /= np.maximum(np.linalg.norm(shapes, axis=1, keepdims=True), 1e-9)
        mean = dict(zip(names, shapes.mean(axis=0), strict=True))
        lean = np.angle(sum((mean[b] - mean[a]) ** 2 for a, b in source.twin_keypoints if a in mean and b in mean)) / 2
        angles = np.angle(shapes @ shapes.mean(axis=0).conj()) + (lean if few and abs(lean) < np.pi / 6 else 0)
    fit_turned_boxes(marked, angles)
    sets = np.array([id(scene.source) for scene, _ in members])
    for each in np.unique(sets) if few else ():  # Each set has its own box convention.
        rows = np.flatnonzero(sets == each)
        _draw_to_keypoints([marked[row] for row in rows], points[rows])


def _draw_to_keypoints(examples: list[Example], points: Floats) -> None:
    """People place keypoints more exactly than boxes. Move and scale each frame towards the keypoints' mean layout."""
    frames = poses.stack([example.pose for example in examples])
    inside = poses.relative(frames[:, None], poses.make(points.real, points.imag))[..., :2] @ (1, 1j)
    centres = inside.mean(axis=1)
    sizes = np.abs(inside - centres[:, None]).mean(axis=1)
    if np.median(sizes) < _LEAST_SPREAD:
        return
    scale = np.clip(sizes / np.median(sizes), 0.7, 1.4) ** _TRUST
    shift = _TRUST * (centres - scale * centres.mean())
    for example, pose in zip(examples, poses.compose(frames, poses.make(shift.real, shift.imag, scale)), strict=True):
        example.pose = pose


def fit_turned_boxes(examples: list[Example], angles: Floats, aspect: float | None = None) -> None:
    """A label bounds the turned object. Find the one shape that explains the labels best, as `poses.boxes` draws it."""
    turned = poses.make(0, 0, 1, angles)
    labelled = np.array([example.annotation.box[2:] for example in examples if example.annotation])

    def misfit(aspect: float) -> Floats:
        return np.log(labelled / poses.boxes(turned, aspect)[:, 2:])

    shapes = np.geomspace(1 / 12, 12, 241)
    aspect = aspect or float(min(shapes, key=lambda aspect: float(np.abs(np.diff(misfit(aspect))).sum())))
    for example, angle, width in zip(examples, angles, np.exp(misfit(aspect).mean(axis=1)), strict=True):
        example.pose[[poses.WIDTH, poses.ANGLE]] = width, angle
        example.aspect, example.aligned = aspect, True


def align_sets(node: str, scenes: Scenes) -> None:
    """The first set's boxes are the convention. Other sets get the offset that best matches its mean picture."""
    found = scenes.examples(node)
    groups = [group for labels in scenes.sets if (group := [pair for pair in found if pair[0].source is labels])]
    if not groups:
        return
    aspect = usual_aspect([example for _, example in groups[0]])
    for _, example in found:
        example.reshape(aspect)
    for group in groups[1:]:
        if min(len(group), len(groups[0])) >= _FEWEST_COMPARED:
            offset = _best_offset(groups[0], group, aspect, scenes)
            for _, example in group:
                example.pose = poses.compose(example.pose, offset)


def _best_offset(
    reference: list[tuple[Scene, Example]], other: list[tuple[Scene, Example]], aspect: float, scenes: Scenes
) -> poses.Poses:
    cols, rows = blocks_for(aspect, _VIEW // 2)
    patches = Patches(Gradients(), (2 * cols, 2 * rows), _REACH)

    def mean_channels(group: list[tuple[Scene, Example]], scale: float) -> Floats:
        clear = [pair for pair in group if not pair[1].occluded and pair[1].pose[poses.WIDTH] >= _VIEW / 2] or group
        chosen = clear[:: len(clear) // _EXAMPLES_COMPARED + 1]
        cut = (patches.cut(scenes.picture(s), e.pose[None] * (1, 1, scale, 1, 1)) for s, e in chosen)
        return np.mean([patches.features(view)[: SHADING + 1] for view in cut], axis=0)

    def centred(channels: Floats, down: int, right: int) -> Floats:
        window = channels[:, _REACH + down :, _REACH + right :][:, :rows, :cols]
        window = window - window.mean(axis=(1, 2), keepdims=True)
        return window / (np.linalg.norm(window) + 1e-9)

    target, fits = centred(mean_channels(reference, 1.0), 0, 0), []
    for scale in 1.04 ** np.arange(-10, 11):
        channels = mean_channels(other, scale)
        for down, right in itertools.product(range(-_REACH, _REACH + 1), repeat=2):
            fit = float((centred(channels, down, right) * target).sum())
            fits.append((fit, scale * right / cols, scale * down / cols, scale))
    return poses.make(*max(fits)[1:])
