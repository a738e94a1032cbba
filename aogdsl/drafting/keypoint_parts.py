"""Parts from keypoints. Those that lie close together are one part, and a left and a right part share a node."""

import re
from itertools import combinations

import numpy as np

from aogdsl.drafting.sketch import Node, Slot
from aogdsl.drafting.stance import common_keypoints
from aogdsl.drafting.writing import words_of
from aogruntime import poses
from aogruntime.arrays import Floats
from aogruntime.learning.alignment import usual_aspect
from aogruntime.learning.scenes import Example

_MOST_PARTS = 8
_SIDES = {"left": "right", "right": "left", "l": "r", "r": "l"}
# Lengths are in sides of a square as large as the object.
_NEAR, _NEAR_IF_AKIN = 0.16, 0.55
_SIZES = 0.3, 0.7
_MIRROR_ERROR = 0.2

Group = tuple[str, ...]


def slots_from_keypoints(examples: list[Example]) -> list[Slot]:
    side = float(np.sqrt(usual_aspect(examples)))
    places = {name: _usual_place(examples, name) / side for name in common_keypoints(examples)}
    groups = [_labelled_together(group, examples) for group in _groups(places)]
    slots, spelt = list[Slot](), dict[frozenset[str], Slot]()
    for group in groups:
        slot = Slot(_words(group), Node(_words(group)), keypoints=group)
        points = np.array([places[name] for name in group])
        if (extent := 1.6 * np.ptp(points, axis=0).max()) and not _SIZES[0] <= extent <= _SIZES[1]:
            slot.size = (float(np.clip(extent, *_SIZES)) * side,)
        if twin := spelt.get(frozenset(_spelt(name, swapped=True) for name in group)):
            theirs = np.mean([places[name] for name in twin.keypoints], axis=0)
            slot.node, slot.size = twin.node, twin.size
            slot.mirror = bool(np.hypot(*(points.mean(axis=0) * (-1, 1) - theirs)) < _MIRROR_ERROR)
            slot.node.words = " ".join(word for word in words_of(twin.words) if word not in _SIDES) or "side"
        slots.append(slot)
        spelt[frozenset(map(_spelt, group))] = slot
    return slots


def _usual_place(examples: list[Example], name: str) -> Floats:
    marked = [example for example in examples if name in example.keypoints]
    points = np.array([example.keypoints[name] for example in marked])
    return np.median(poses.relative(poses.stack([each.pose for each in marked]), poses.make(*points.T))[:, :2], axis=0)


def _spelt(name: str, swapped: bool = False) -> str:
    return " ".join(_SIDES.get(word, word) if swapped else word for word in words_of(name))


def _kin(name: str) -> tuple[str, ...] | None:
    """`left_ear_tip` and `left_ear_base` have the same kin. Numbered points have none."""
    words = words_of(name)
    things = [word for word in words if word not in _SIDES]
    if len(things) < 2 or (re.fullmatch(r"\d+", things[1]) and not _SIDES.keys() & set(words)):
        return None
    return things[0], *(word for word in words if word in _SIDES)


def _groups(places: dict[str, Floats]) -> list[Group]:
    """Complete linkage, in which names that are akin may lie further apart, and a left and its right must be nearer."""
    names = list(places)
    apart = np.full((len(names), len(names)), np.inf)
    for (i, first), (k, second) in combinations(enumerate(names), 2):
        akin = _kin(first) is not None and _kin(first) == _kin(second)
        twins = _spelt(first, swapped=True) == _spelt(second)
        reach = _NEAR_IF_AKIN if akin else _NEAR / 2 if twins else _NEAR
        apart[i, k] = apart[k, i] = np.hypot(*(places[first] - places[second])) / reach
    groups: dict[int, Group] = {index: (name,) for index, name in enumerate(names)}
    while len(groups) > 1 and (apart.min() < 1 or len(groups) > _MOST_PARTS):
        i, k = sorted(divmod(int(apart.argmin()), len(names)))
        groups[i] = tuple(sorted(groups[i] + groups.pop(k), key=names.index))
        apart[i] = apart[:, i] = np.maximum(apart[i], apart[k])
        apart[k] = apart[:, k] = np.inf
    return list(groups.values())


def _labelled_together(group: Group, examples: list[Example]) -> Group:
    """An example teaches a part only if it has all its keypoints."""
    together = sum(example.keypoints.keys() >= set(group) for example in examples) >= len(examples) / 2
    return group if together else (max(group, key=lambda name: sum(name in each.keypoints for each in examples)),)


def _words(group: Group) -> str:
    """What all the names have in common, or else the first."""
    shared = [word for word in words_of(group[0]) if all(word in words_of(name) for name in group)]
    if _kin(group[0]) and set(shared) - _SIDES.keys():
        return " ".join(shared)
    return f"point {group[0]}" if group[0][:1].isdecimal() else group[0]
