"""Drafting a grammar from labels."""

import os
from collections import Counter
from collections.abc import Iterable

import numpy as np

from aogdsl.drafting import stance
from aogdsl.drafting.keypoint_parts import slots_from_keypoints
from aogdsl.drafting.labelled_parts import nest, slots_from_labels, turn_parts, turning_axis
from aogdsl.drafting.proposed_parts import SMALLEST_PART, propose_slots
from aogdsl.drafting.sketch import Members, Node, Slot
from aogdsl.drafting.writing import write
from aogdsl.linter import lint_text
from aogdsl.syntax.formatter import format_text
from aogdsl.syntax.tree import quoted
from aogruntime import poses
from aogruntime.errors import LabelError
from aogruntime.labels import LabelSet
from aogruntime.labels.pages import printable
from aogruntime.labels.reading import read_labels
from aogruntime.learning.alignment import usual_aspect
from aogruntime.learning.scenes import Example, Scene, Scenes
from aogruntime.wording import counted

_MOST_PICTURES = 1000
_MOST_LOOKED_AT = 80
_FEWEST_EXAMPLES = 5
_MOST_FOUND = 5
_DEEPEST = 3
_SMALLEST_BOX = 2
_DOUBTS = "part-too-small", "part-outside-parent"


def draft(labels: str | os.PathLike[str] | LabelSet, find: str | Iterable[str] = ()) -> str:
    """The text of a grammar that trains on these labels.

    Args:
        labels: A file or a folder of any format, or what `read_labels` gave.
        find: The categories to find. Default: the five commonest that are not parts of another.
    """
    labels = labels if isinstance(labels, LabelSet) else read_labels(labels)
    counts = Counter(each.category for image in labels.images for each in image.annotations if not each.crowd)
    scenes = _scenes(labels)
    usable = [name for name, _ in counts.most_common() if scenes.examples(name)]
    if not usable:
        raise LabelError(f"{labels.path}: it has no boxes to draft a grammar from")
    wanted = [find] if isinstance(find, str) else list(dict.fromkeys(find))
    if unknown := [name for name in wanted if name not in usable]:
        raise LabelError(f"{labels.path}: no box has the label {quoted(unknown[0])}. It has {_listed(usable, counts)}")
    drafter = _Drafter(scenes, counts, set(wanted))
    if not wanted:
        wholes = [name for name in usable if not any(name in parts for parts in drafter.nested.values())]
        wanted = [name for name in wholes if counts[name] >= _FEWEST_EXAMPLES][:_MOST_FOUND] or wholes[:1]
    roots = [drafter.whole(name) for name in wanted]
    heading = [f"Drafted from {printable(labels.path.resolve().name)}. Whatever a grammar leaves out is learned."]
    if unused := [name for name in usable if name not in drafter.used]:
        heading.append(f"Not used: {_listed(unused, counts)}. `aog init --find NAME` drafts one of them.")
    return _allowing(format_text(write(roots, heading)))


def _allowing(text: str) -> str:
    """The linter doubts tiny and outlying parts, but the labels show that these are real."""
    lines = text.split("\n")
    for problem in reversed(lint_text(text)):
        if problem.code in _DOUBTS:
            lines.insert(problem.line - 1, f"  # aog: allow({problem.code})")
    return "\n".join(lines)


def _listed(names: list[str], counts: Counter[str]) -> str:
    return ", ".join(f"{quoted(name)} ({counts[name]})" for name in names[:30]) + ", ..." * (len(names) > 30)


def _scenes(labels: LabelSet) -> Scenes:
    """Each category's boxes as examples of a node of that name. A large set is thinned, but keeps every category."""
    seen, scenes = Counter[str](), list[Scene]()
    labelled = [image for image in labels.images if image.annotations]
    for index in np.random.default_rng(0).permutation(len(labelled)):
        image = labelled[index]
        usable = [each for each in image.annotations if not each.crowd and min(each.box[2:]) >= _SMALLEST_BOX]
        if len(scenes) < _MOST_PICTURES or any(seen[each.category] < _MOST_LOOKED_AT for each in usable):
            scenes.append(Scene(image, labels, True))
            for each in usable:
                x, y, width, height = each.box
                pose = poses.make(x + width / 2, y + height / 2, width)
                scenes[-1].examples[each.category].append(Example(pose, height / width, each.keypoints, each))
                seen[each.category] += 1
    return Scenes(scenes)


class _Drafter:
    def __init__(self, scenes: Scenes, counts: Counter[str], wholes: set[str]) -> None:
        self.scenes, self.counts, self.used = scenes, counts, set[str]()
        self.nested = {
            whole: {part: held for part, held in parts.items() if part not in wholes}
            for whole, parts in nest(scenes).items()
        }

    def whole(self, name: str) -> Node:
        node, members = Node(name, name), self.scenes.examples(name)
        self.used.add(name)
        node.remarks["label"] = f"{counted(self.counts[name], 'example')}."
        examples = [example for _, example in members]
        marked, shown = stance.from_keypoints(node, examples), self._shown(members)
        aspect = usual_aspect(marked or examples)
        for example in examples:
            example.reshape(aspect)
        if marked is None and shown:
            # A needle that points left or right does not make two kinds of gauge.
            moving = any(turning_axis(held, examples) for held in self.nested.get(name, {}).values())
            stance.from_looks(node, shown, self.scenes, may_mirror=not moving)
        examples = marked or [example for _, example in shown] or examples
        node.slots = _explained(slots_from_keypoints(examples), "Parts at the keypoints. Close ones are one part.")
        node.slots += self._labelled_slots(name, examples, 1)
        if not node.slots and shown:
            posed = [(scene, example) for scene, example in shown if marked is None or example.aligned]
            node.slots = _explained(
                propose_slots(posed or shown, self.scenes),
                "The labels have no parts. These are the regions in which the examples agree most: rename, move or "
                "drop them. `at` and `size` are in widths of the object, from its centre, y down.",
            )
        if not node.slots:
            node.remarks["node"] = (
                "No parts are proposed: the examples are too few, small or unlike, or lack their pictures."
            )
        return node

    def _shown(self, members: Members) -> Members:
        """Some whose pictures are at hand, if there are enough to compare."""
        shown = [(scene, example) for scene, example in members if scene.image.path.is_file()]
        return shown[:_MOST_LOOKED_AT] if len(shown) >= _FEWEST_EXAMPLES else []

    def _labelled_slots(self, name: str, wholes: list[Example], depth: int) -> list[Slot]:
        slots: list[Slot] = []
        widest = max(whole.pose[poses.WIDTH] for whole in wholes)
        for part, held in self.nested.get(name, {}).items() if depth <= _DEEPEST else ():
            node = Node(part, part)
            turns = turn_parts(node, held, wholes)
            inner = [each for whole in wholes for each in held.get(whole, ())]
            node.slots += self._labelled_slots(part, inner, depth + 1) if inner else []
            for slot in slots_from_labels(node, held, wholes):
                slot.turns = turns
                slots += [slot] if slot.size[0] * widest >= SMALLEST_PART else []
        self.used.update(slot.node.words for slot in slots)
        return _explained(slots, "Labelled parts, where they usually lie: in widths of this node, from its centre.")


def _explained(slots: list[Slot], remark: str) -> list[Slot]:
    if slots:
        slots[0].remark = remark
    return slots
