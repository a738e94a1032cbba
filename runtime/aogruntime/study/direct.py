"""The experiments that train a detector on isolated patches: alpha, gamma, and alpha with gamma's examples mixed in."""

import functools
from collections.abc import Callable, Iterator

import attrs
import numpy as np

from aogruntime import poses
from aogruntime.arrays import Bytes, Floats, Mask
from aogruntime.learning.congealing import blocks_for
from aogruntime.plan.inference import Choose, Match, Place
from aogruntime.plan.terms import Edge
from aogruntime.study import detectors, isolating
from aogruntime.study.material import Material, Specimens, Subject
from aogruntime.study.measuring import Exam
from aogruntime.study.results import Experiment, Measurement, Setting

Task = Callable[[], list[Measurement]]
"""A piece of an experiment that threads may run beside others."""

_NEGATIVES = 8
_IN_PLACE = 0.3  # The intersection over union from which a prediction has found its node.
_UNRECOGNISABLE = 4  # A gamma example has this many times fewer pixels across.


class Course:
    """The places that a node's detectors learn from, and those that they are then measured on."""

    def __init__(self, subject: Subject, exam: Exam | None = None) -> None:
        self.material, self.aspect = subject.material, subject.aspect
        self.lessons, self.exam = detectors.lessons(subject), exam or Exam.of(subject, _NEGATIVES)

    @property
    def specimens(self) -> tuple[Specimens, ...]:
        return self.lessons, *self.exam.specimens

    def crops(self, size: int) -> list[Bytes]:
        shape = blocks_for(self.aspect, size)
        return [isolating.crop(self.material.scenes, each.sites, shape) for each in self.specimens]

    def scores(self, setting: Setting, kind: str, tiles: list[Bytes]) -> list[Floats]:
        random = self.material.random(setting.node, setting.size)
        terminal = detectors.fit(kind, tiles[0], self.lessons, random)
        return [detectors.score(terminal, each) for each in tiles[1:]]

    def measure(self, setting: Setting, tiles: list[Bytes]) -> list[Measurement]:
        """Once for each kind of detector."""
        return [
            self.exam.measure(attrs.evolve(setting, kind=kind), self.scores(setting, kind, tiles), tiles[-1])
            for kind in self.material.design.kinds
        ]

    def alpha(self, experiment: Experiment, node: str, size: int) -> list[Measurement]:
        return self.measure(Setting(experiment, node, "alpha", size), self.crops(size))


def alpha_tasks(material: Material, node: str) -> Iterator[Task]:
    subject, sizes = material.subject(node).sharp_at(material.design.alpha_sizes)
    course = Course(subject)
    for size in sizes:
        yield functools.partial(course.alpha, "alpha", node, size)
    if node in _objects(material):
        for share in material.design.mixing_shares:
            yield functools.partial(_mixed, course, Setting("mixing", node, "alpha", sizes[-1], mixed=share))


def _objects(material: Material) -> set[str]:
    """The `find` nodes, and the cases that stand for them."""
    nodes = set(material.model.finds)
    for step in reversed(material.model.plan.inference):
        if isinstance(step, Choose) and step.node in nodes:
            nodes.update(case.branch.node for case in step.cases)
    return nodes


def _mixed(course: Course, setting: Setting) -> list[Measurement]:
    """Sec. 1.2: some positives are as a labeller boxes them who knows the node only from its context."""
    tiles = course.crops(setting.size)
    rows = course.lessons.true & (course.material.random(setting.node).random(len(tiles[0])) < setting.mixed)
    if rows.any():
        tiny = isolating.resize(tiles[0][rows], blocks_for(course.aspect, setting.size // _UNRECOGNISABLE))
        tiles[0][rows] = isolating.resize(tiny, blocks_for(course.aspect, setting.size))
    return course.measure(setting, tiles)


def gamma_edges(material: Material) -> dict[str, list[Edge]]:
    """By parent, the edges along which a node is predicted."""
    steps = material.model.plan.inference
    matched = {step.at for step in steps if isinstance(step, Match)}
    edges = dict.fromkeys(step.edge for step in steps if isinstance(step, Place) and step.out not in matched)
    return {edge.parent: [each for each in edges if each.parent == edge.parent] for edge in edges}


def gamma_tasks(material: Material, parent: str) -> Iterator[Task]:
    edges = gamma_edges(material)[parent]
    course = Course(with_parts(material.subject(parent), edges).sharp_at([material.design.gamma_size])[0])
    yield functools.partial(_gamma, course, edges, masked=False)
    for edge in edges:
        yield functools.partial(_gamma, course, [edge], masked=True)


def _gamma(course: Course, edges: list[Edge], masked: bool) -> list[Measurement]:
    """The parent's alpha. A positive counts only if the node lies where the parent predicts it (eq. 20)."""
    material, size = course.material, course.material.design.gamma_size
    tiles = course.crops(size)
    if masked:
        tiles = [
            isolating.mask(each, part_boxes(material, specimens, edges), keep=False)
            for each, specimens in zip(tiles, course.specimens, strict=True)
        ]
    measurements = []
    for kind in material.design.kinds:
        scores = course.scores(Setting("gamma", edges[0].parent, "alpha", size), kind, tiles)
        for edge in edges:
            condition = "masked" if masked else "clear"
            setting = Setting("gamma", edge.node, "gamma", size, kind, (edge.parent, edge.slot), condition)
            placed = [
                np.where(_is_misplaced(material, specimens, edge), -np.inf, each)
                for each, specimens in zip(scores, course.exam.specimens, strict=True)
            ]
            measurements.append(course.exam.measure(setting, placed, tiles[-1]))
    return measurements


def _is_misplaced(material: Material, specimens: Specimens, edge: Edge) -> Mask:
    parameters = material.model.parameters
    predicted = poses.boxes(parameters.placements[edge.key].mean, parameters.aspects[edge.node])
    return specimens.true & (poses.overlap(part_boxes(material, specimens, [edge])[:, 0], predicted) < _IN_PLACE)


def with_parts(subject: Subject, edges: list[Edge]) -> Subject:
    return subject.preferring(lambda _, example: all(edge.slot in example.parts for edge in edges))


def part_boxes(material: Material, specimens: Specimens, edges: list[Edge]) -> Floats:
    """(specimens, edges, 4): where the parts lie in each patch. One that the labels lack is where it usually is."""
    parameters, frames, boxes = material.model.parameters, specimens.frames, []
    for edge in edges:
        usual = poses.compose(frames, parameters.placements[edge.key].mean)
        own = [
            model.parts[edge.slot].pose if edge.slot in model.parts else at
            for model, at in zip(specimens.models, usual, strict=True)
        ]
        boxes.append(poses.boxes(poses.relative(frames, poses.stack(own)), parameters.aspects[edge.node]))
    return np.stack(boxes, axis=1)
