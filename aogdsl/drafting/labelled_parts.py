"""Parts from labels that lie inside other labels."""

from collections import Counter, defaultdict

import numpy as np
from scipy.optimize import linear_sum_assignment

from aogdsl.drafting import stance
from aogdsl.drafting.sketch import Node, Slot
from aogruntime import poses
from aogruntime.arrays import Floats, Ints
from aogruntime.labels.shapes import AXIS
from aogruntime.learning.alignment import fit_turned_boxes
from aogruntime.learning.scenes import Example, Scenes

Held = dict[Example, list[Example]]
"""For each whole, the parts of one category in it."""

_INSIDE = 0.75
_NEARLY_ALWAYS = 0.8  # Of a part's labels lie in the whole.
_OFTEN = 0.4  # Of the wholes have it.
_USUALLY = 0.6  # A part that fewer have is optional.
_MOST_SLOTS = 12
_STEADY = 30  # Degrees.
_SAME_SHAPE = 0.15


def nest(scenes: Scenes) -> dict[str, dict[str, Held]]:
    """For each category, those that are its parts. A part goes to the smallest category that nearly always holds it."""
    held: dict[tuple[str, str], Held] = defaultdict(lambda: defaultdict(list))
    sides: dict[str, list[float]] = defaultdict(list)
    for scene in scenes:
        boxes = {name: np.array([_box(each) for each in its]) for name, its in scene.examples.items() if its}
        for whole, outer in boxes.items():
            sides[whole] += outer[:, 2:].sum(axis=1).tolist()
            for part in boxes.keys() - {whole}:
                wholes, parts = scene.examples[whole], scene.examples[part]
                for k, owner in enumerate(_owners(wholes, outer, parts, boxes[part])):
                    if owner >= 0:
                        held[whole, part][wholes[owner]].append(parts[k])
    usual = {name: float(np.median(its)) for name, its in sides.items()}
    nested: dict[str, dict[str, Held]] = defaultdict(dict)
    placed = set()
    for whole, part in sorted(held, key=lambda pair: (usual[pair[0]], -usual[pair[1]], pair)):
        its = held[whole, part]
        belongs = sum(map(len, its.values())) >= _NEARLY_ALWAYS * len(sides[part])
        if belongs and len(its) >= _OFTEN * len(sides[whole]) and usual[part] < usual[whole] and part not in placed:
            nested[whole][part] = its
            placed.add(part)
    return dict(nested)


def _box(example: Example) -> tuple[float, ...]:
    assert example.annotation
    return example.annotation.box


def _group(example: Example) -> str:
    return (example.annotation and example.annotation.group) or ""


def _owners(wholes: list[Example], outer: Floats, parts: list[Example], inner: Floats) -> list[int]:
    """For each part the larger whole that holds most of it, or -1. One of its own group comes first."""
    groups = np.array([_group(each) for each in wholes])
    owners = []
    for part, box in zip(parts, inner, strict=True):
        shares = poses.shared_area(outer, box) / poses.areas(box) * (poses.areas(outer) > poses.areas(box))
        if _group(part):  # Its siblings are in its group too, so it must still lie partly inside.
            shares = np.where((groups == _group(part)) & (shares > _INSIDE / 2), 1 + shares, shares)
        owners.append(int(shares.argmax()) if shares.max() >= _INSIDE else -1)
    return owners


def turning_axis(held: Held, wholes: list[Example]) -> tuple[str, str] | None:
    """Two keypoints of the part whose direction within the whole varies, if it has such."""
    pairs = [(whole, part) for whole in wholes for part in held.get(whole, ())]
    names = stance.common_keypoints([part for _, part in pairs]) or list(AXIS)
    axis = names[0], names[-1]
    if len(names) < 2 or not (marked := [pair for pair in pairs if pair[1].keypoints.keys() >= set(axis)]):
        return None
    angles = stance.directions([part for _, part in marked], axis)
    own = poses.relative(poses.stack([whole.pose for whole, _ in marked]), poses.make(0, 0, 1, angles))[:, poses.ANGLE]
    return axis if stance.tilt_range(own - np.angle(np.exp(1j * own).sum())) > _STEADY else None


def turn_parts(node: Node, held: Held, wholes: list[Example]) -> bool:
    """Turns the parts as training will. True if they turn within their wholes."""
    for whole in wholes:
        for part in held.get(whole, ()):
            part.pose[[poses.ANGLE, poses.HAND]] = whole.pose[[poses.ANGLE, poses.HAND]]
    if not (axis := turning_axis(held, wholes)):
        return False
    parts = [part for whole in wholes for part in held.get(whole, ()) if part.keypoints.keys() >= set(axis)]
    if axis != AXIS and np.std(np.log([part.aspect for part in parts])) < _SAME_SHAPE:
        remark = "These keypoints turn, but the box round them keeps its shape."
        node.slots.append(Slot("pointer", Node("pointer"), keypoints=axis, turns=True, remark=remark))
        return False
    node.axis = axis
    fit_turned_boxes(parts, stance.directions(parts, axis))
    return True


def slots_from_labels(node: Node, held: Held, wholes: list[Example]) -> list[Slot]:
    """As many slots as a whole often has of the part, each at its usual place."""
    found = [poses.relative(each.pose, poses.stack([p.pose for p in held[each]])) for each in wholes if each in held]
    if not found:
        return []
    counts = np.sort([len(held.get(each, ())) for each in wholes])[::-1]
    count = int(np.clip(counts[int(_OFTEN * len(counts))], 1, _MOST_SLOTS))
    starts = [its[:count, :2] for its in sorted(found, key=len) if len(its) >= count][:10]
    _, taken = min((_settle(start, found) for start in starts), key=lambda each: each[0])
    parts = [part for each in wholes if each in held for part in held[each]]
    everything, aspect = np.vstack(found), float(np.median([part.aspect for part in parts]))
    width, slots = float(np.median(everything[:, poses.WIDTH])), []
    for number in range(count):
        if len(its := everything[taken == number]):
            x, y = np.median(its[:, :2], axis=0).tolist()
            optional = len(its) < _USUALLY * len(wholes)
            slots.append(Slot(node.words, node, optional=optional, at=(x, y), size=(width, width * aspect)))
    return _named(slots)


def _settle(centres: Floats, found: list[Floats]) -> tuple[float, Ints]:
    """K-means in which the parts of one whole take different slots. Gives the misfit, and each part's slot or -1."""
    points = np.vstack(found)[:, :2]
    for _ in range(5):
        choices, misfit = [], 0.0
        for its in found:
            apart = np.linalg.norm(its[:, None, :2] - centres, axis=-1)
            rows, slots = linear_sum_assignment(apart**2)
            choices.append(np.full(len(its), -1))
            choices[-1][rows], misfit = slots, misfit + apart[rows, slots].sum()
        taken = np.concatenate(choices)
        centres = np.array([np.median(points[taken == k], axis=0) for k in np.unique(taken[taken >= 0])])
    return misfit, taken


def _named(slots: list[Slot]) -> list[Slot]:
    """By where they lie, such as `top left screw`, or else numbered in the order of reading."""
    places = np.array([slot.at for slot in slots])
    margin = 0.2 * np.ptp(places, axis=0).max()
    offsets = places - (places.min(axis=0) + places.max(axis=0)) / 2
    cells = [(int(y > margin) - int(y < -margin), int(x > margin) - int(x < -margin)) for x, y in offsets]
    order = sorted(range(len(slots)), key=lambda k: (cells[k], offsets[k, 0]))
    for number, k in enumerate(order, 1):
        where = f"{('', 'bottom', 'top')[cells[k][0]]} {('', 'right', 'left')[cells[k][1]]}".strip() or "middle"
        if len(slots) > 1:
            alone = max(Counter(cells).values()) == 1
            slots[k].words = f"{where} {slots[k].words}" if alone else f"{slots[k].words} {number}"
    return [slots[k] for k in order]
