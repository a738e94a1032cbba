"""Turn: find the angle of each example whose label does not give it."""

import numpy as np

from aogruntime import poses
from aogruntime.arrays import Floats
from aogruntime.learning.alignment import fit_turned_boxes, usual_aspect
from aogruntime.learning.congealing import congeal, looks
from aogruntime.learning.scenes import Example, Scenes
from aogruntime.plan.kinds import MANY_EXAMPLES
from aogruntime.plan.training import Turn

_STEP = np.radians(7.5)
_UPRIGHT = np.radians(25)  # Among thousands, a search would turn more examples wrong than right.
_FEWEST_TOLD = 100
_BLOCKS = 12
_DISC = np.hypot(*(np.mgrid[:_BLOCKS, :_BLOCKS] + 0.5 - _BLOCKS / 2)) <= _BLOCKS / 2  # Corners show other things.


def turn(step: Turn, scenes: Scenes, random: np.random.Generator) -> str | None:
    members = scenes.examples(step.node)
    examples = [example for _, example in members]
    free = np.array([not example.aligned for example in examples])
    if not free.any():
        return None
    told = np.abs([example.pose[poses.ANGLE] for example in examples if example.aligned])
    if free.sum() >= MANY_EXAMPLES and len(told) >= _FEWEST_TOLD and np.quantile(told, 0.95) < _UPRIGHT:
        return f"{free.sum()} examples of `{step.node}` are taken as upright, like those whose labels tell their tilt."
    low, high = np.radians(step.rotation)
    circle = high - low > 2 * np.pi - _STEP
    reach = np.pi if circle else (high - low) / 2 + _STEP
    turns = np.arange(-int(reach / _STEP), int(reach / _STEP) + (not circle)) * _STEP
    sides = (1, -1) if step.mirrored else (1,)
    moves = poses.make(0, 0, 1, np.tile(turns, len(sides)), np.repeat(sides, len(turns)))

    def views_of(index: int) -> Floats:
        scene, example = members[index]
        frame = example.pose.copy()
        if example.annotation:  # A box's diagonal is the same at any angle.
            frame[poses.WIDTH] = 0.9 * np.hypot(*example.annotation.box[2:])
        if example.annotation and not example.aligned:
            frame[poses.ANGLE] = (low + high) / 2
        return looks(scenes.picture(scene), poses.compose(frame, moves), (_BLOCKS, _BLOCKS))[..., _DISC].reshape(
            len(moves), -1
        )

    unturned = int(np.abs(turns).argmin())
    # Without a fixed example, the first to join would set the mean at one end of the range.
    known = np.where(free, -1, unturned)
    if free.all() and not circle:
        known[_most_usual([views_of(k)[unturned] for k in range(min(len(members), 200))])] = unturned
    found = moves[congeal(views_of, np.zeros(len(moves), int), known, random), poses.ANGLE]
    if free.all():
        found = poses.wrap(found - _upright(found, examples, circle, (low + high) / 2))
    drawn = [k for k in np.flatnonzero(free).tolist() if examples[k].annotation]
    for k in np.flatnonzero(free).tolist():
        if not examples[k].annotation:
            examples[k].pose, examples[k].aligned = poses.compose(examples[k].pose, poses.make(0, 0, 1, found[k])), True
    if drawn:
        settled = [example for example in examples if example.aligned and example.annotation]
        hands = np.array([examples[k].pose[poses.HAND] for k in drawn])
        aspect = usual_aspect(settled) if settled else None
        fit_turned_boxes([examples[k] for k in drawn], hands * found[drawn] + (low + high) / 2, aspect)
    return f"The tilt of {free.sum()} examples of `{step.node}` was learned, as the labels do not tell it."


def _most_usual(views: list[Floats]) -> int:
    return int((np.array(views) @ np.mean(views, axis=0)).argmax())


def _upright(angles: Floats, examples: list[Example], circle: bool, middle: float) -> float:
    """Looks give the angles only up to a common turn. This is the one to take off."""
    usual = float(np.angle(np.exp(1j * angles).sum()))
    if not circle:
        return float(np.median(angles))
    if not all(example.annotation for example in examples):
        return usual
    # The boxes of a long object are widest when it lies along x, which is then its angle 0.
    stretch = np.array(
        [np.log(each.annotation.box[2] / each.annotation.box[3]) for each in examples if each.annotation]
    )
    axis = (stretch * np.exp(2j * angles)).mean()
    if abs(axis) < 0.05:
        return usual + middle
    along = float(np.angle(axis)) / 2 + middle
    return along if np.cos(along - usual - middle) >= 0 else along + np.pi
