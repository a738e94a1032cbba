"""What the rules under `--data` know of the labels. No picture is decoded."""

import functools
import os
from collections.abc import Iterable
from pathlib import Path

from aogdsl.ir import Around, Grammar, Label, Node
from aogdsl.ir.reach import Reach
from aogruntime.labels import Annotation, LabelSet
from aogruntime.labels.reading import read_labels

Labels = str | os.PathLike[str] | LabelSet


def read(labels: Labels | Iterable[Labels]) -> list[LabelSet]:
    several = labels if isinstance(labels, Iterable) and not isinstance(labels, str) else [labels]
    return [each if isinstance(each, LabelSet) else read_labels(Path(each)) for each in several]


class Data:
    def __init__(self, grammar: Grammar, sets: list[LabelSet]) -> None:
        self.grammar = grammar
        self.reach = Reach(grammar)
        self.used = [grammar.nodes[name] for name in self.reach.used()]
        self.found = [grammar.nodes[name] for name in dict.fromkeys(found.name for found in grammar.find)]
        self.by_label: dict[str, list[Annotation]] = {}
        for annotation in (each for labels in sets for image in labels.images for each in image.annotations):
            if not annotation.crowd:
                self.by_label.setdefault(annotation.category, []).append(annotation)
        self.keypoints = functools.cache(self._keypoints)
        self.examples = functools.cache(self._examples)

    def _examples(self, name: str) -> list[Annotation]:
        """Those of the node's own label or, if it has none, of its cases' labels."""
        node = self.grammar.nodes[name]
        if isinstance(node.label, Label):
            return [each for each in self.by_label.get(node.label.name, ()) if each.has(node.label.attributes)]
        return list({id(each): each for case in node.cases for each in self.examples(case.node.name)}.values())

    def _keypoints(self, name: str) -> frozenset[str] | None:
        """The keypoints that the node's examples have. None if there are no examples to tell by."""
        node = self.grammar.nodes[name]
        if isinstance(node.label, Around):
            sources = [node.name, *(part.node.name for part in node.parts)]
            examples = [each for source in sources for each in self.examples(source)]
        else:
            examples = self.examples(name)
        known = [frozenset(point for each in examples for point in each.keypoints)] if examples else []
        above = (*self.grammar.slots_of(name), *self.grammar.choices_of(name))  # These hand their keypoints down.
        known += [points for parent, _ in above if (points := self.keypoints(parent.name)) is not None]
        return frozenset().union(*known) if known else None

    def needs_its_label(self, node: Node) -> bool:
        """Training places other parts by `at` or by keypoints, or finds them within a labelled figure."""
        if node.name in self.grammar.geometric:
            return any(node is found for found in self.found)
        slots = self.grammar.slots_of(node.name)
        is_placed = all((part.at or part.keypoints) and not isinstance(parent.label, Around) for parent, part in slots)
        return not (slots and is_placed) and node.alpha_kind != "external"

    def aspect(self, name: str) -> float | None:
        """The usual height over width of the node's examples. A case without a label has its Or-node's."""
        choices = (self.examples(choice.name) for choice, _ in self.grammar.choices_of(name))
        examples = self.examples(name) or next(filter(None, choices), [])
        shapes = sorted(each.box[3] / each.box[2] for each in examples if min(each.box[2:]) > 0)
        return shapes[len(shapes) // 2] if shapes else None

    def widths(self, name: str) -> list[float]:
        """Of the node's examples, from the smallest. The box of one that turns says less, so its longer side counts."""
        turns = self.grammar.nodes[name].rotation
        is_upright = not turns or max(map(abs, turns)) <= 45
        return sorted(each.box[2] if is_upright else max(each.box[2:]) for each in self.examples(name))
