"""Geometric nodes (sec. 6.1): alpha against beta on the same small patches, and how common each node is.

If segments are labelled, the two primitives beneath every figure are measured too: the edge or bar, and the flat patch
that no segment crosses.
"""

import functools
from collections.abc import Callable, Iterator

import attrs
import numpy as np
from attrs import frozen

from aogruntime import poses
from aogruntime.arrays import Bytes, Floats, Mask
from aogruntime.features.sampling import Picture
from aogruntime.inference.geometric.figures import FigureTable
from aogruntime.learning.geometric.views import View, gather_views
from aogruntime.learning.scenes import Example, Scenes
from aogruntime.plan import inference as ops
from aogruntime.plan.measures import LINE
from aogruntime.planar import Points, Shapes
from aogruntime.poses import WIDTH, Poses
from aogruntime.study import isolating, landmarks
from aogruntime.study.direct import Course, Task
from aogruntime.study.information import at_rates, choose_threshold
from aogruntime.study.landmarks import POINT_PATCH, Landmarks
from aogruntime.study.material import Found, Material, Split, Subject, UnmeasurableError
from aogruntime.study.measuring import Exam
from aogruntime.study.results import Frequency, Measurement, Setting

FLAT = "flat"
_CELL = 10  # Frequencies count cells of so many pixels.
_ON_EDGE, _OFF_EDGE = 2.5, 5.0  # Pixels from a patch's centre to a segment.
_ENLARGED = (30, 60, 90)  # Limits are stated in pixels, so beta reads a patch at whichever of these suits it best.
_NEGATIVES = 4


@frozen(eq=False)
class _Marked:
    """One node in one picture."""

    landmarks: Landmarks
    is_background: Callable[[Points, Floats], Mask] | None
    """For patches' centres and widths. None if the node may be there unlabelled."""
    cells: int
    """How many cells hold it."""


class Survey:
    """The geometric nodes that the labels can place, and their places."""

    def __init__(self, material: Material) -> None:
        self.material, model = material, material.model
        self._taught = landmarks.taught_nodes(model)
        self._views = dict(self._originals())
        known = {a.category for view in self._views.values() for a in view.annotations}
        leaves = (step.node for step in model.plan.inference if isinstance(step, ops.Segments))
        self._leaf = next((node for node in leaves if self._taught[node].label in known), None)
        joined = [step.node for step in model.plan.inference if isinstance(step, ops.Join | ops.Unite)]
        self._labelled = [node for node in joined if self._taught[node].label in known]
        figures = [node for node in joined if node in self._labelled or node in model.finds]
        self.nodes = [*([FLAT, self._leaf] if self._leaf else []), *figures]
        self._marks = {node: dict(self._mark_all(node)) for node in self.nodes}

    def _originals(self) -> Iterator[tuple[int, View]]:
        scenes, labels = self.material.scenes.all, {each.label for each in self._taught.values() if each.label}
        numbers = {id(scene): index for index, scene in enumerate(scenes)}
        for indices in self.material.splits.values():
            for views in gather_views(Scenes([scenes[k] for k in indices]), labels, self.material.random("views")):
                yield from ((numbers[id(view.scene)], view) for view in views if view.is_original)

    def _is_point(self, node: str) -> bool:
        blank = Picture(np.zeros((8, 8), np.uint8))
        table = landmarks.bind(landmarks.steps_for(self.material.model, node), self.material.model.parameters, blank)
        return table.is_point

    def _mark_all(self, node: str) -> Iterator[tuple[int, _Marked]]:
        source = node if node in self._labelled else self._leaf
        is_point = node in (FLAT, self._leaf) or self._is_point(node)
        for index, view in self._views.items() if source else ():
            if (label := self._taught[source or node].label) in view.complete:
                marked = self._mark(node, view, is_point)
                yield index, marked if view.complete[label] else attrs.evolve(marked, is_background=None)

    def _mark(self, node: str, view: View, is_point: bool) -> _Marked:
        picture = self.material.scenes.picture(view.scene)
        if node in self._labelled:
            found = landmarks.labelled_landmarks(self._taught[node], view, is_point)
        else:
            lines = landmarks.labelled_lines(self._taught[self._leaf or node], view)
            if node in (FLAT, self._leaf):
                return _primitive(node == FLAT, lines, picture, self.material.random(node, view.scene.image.id))
            found = landmarks.derived_landmarks(landmarks.steps_for(self.material.model, node), picture, lines)
        return _Marked(
            found,
            lambda centres, widths: found.fill(centres, widths, not is_point, 1.3).sum(axis=1) == 0,
            len(found.centres),
        )

    def _found(self, node: str, split: Split) -> Found:
        found = []
        for index in self.material.splits[split]:
            if marked := self._marks[node].get(index):
                picture, each = self.material.scenes.picture(self.material.scenes.all[index]), marked.landmarks
                at = poses.make(each.centres.real, each.centres.imag, each.widths, each.angles)
                inside = (at[:, :2] >= at[:, 2:3] / 3) & (at[:, :2] + at[:, 2:3] / 3 <= (picture.width, picture.height))
                found += [(index, Example(pose, 1.0)) for pose in at[inside.all(axis=1)]]
        return found

    def subject(self, node: str) -> Subject:
        marks, splits = self._marks[node], self.material.splits

        def is_background(index: int, at: Poses) -> Mask:
            judge = marks[index].is_background
            assert judge
            return judge(_centres(at), at[:, WIDTH])

        backdrops = {split: [k for k in splits[split] if k in marks and marks[k].is_background] for split in Split}
        others = [other for other in self.nodes if other not in (node, FLAT, self._leaf) and node != self._leaf]
        lookalikes = {split: [pair for other in others for pair in self._found(other, split)] for split in Split}
        examples = {split: self._found(node, split) for split in Split}
        return Subject(self.material, node, 1.0, examples, backdrops, is_background, lookalikes=lookalikes)

    def frequencies(self) -> Iterator[Frequency]:
        """In the training and held-back pictures."""
        scenes, test = self.material.scenes.all, set(self.material.splits[Split.TEST])
        for node, marks in self._marks.items():
            if counted := {k: each.cells for k, each in marks.items() if each.is_background and k not in test}:
                cells = sum(1e6 * scenes[k].megapixels for k in counted) / _CELL**2
                yield Frequency(node, sum(counted.values()), round(1000 * sum(counted.values()) / cells, 1))

    def tasks(self, node: str) -> Iterator[Task]:
        if not self._marks[node]:
            raise UnmeasurableError(f"Neither `{node}` nor its segments are labelled.")
        subject, sizes = self.subject(node).sharp_at(self.material.design.figure_sizes)
        subject = attrs.evolve(subject, least_width=np.inf)
        course = Course(subject, Exam.of(subject, _NEGATIVES))
        for size in sizes:
            yield functools.partial(course.alpha, "figures", node, size)
            yield functools.partial(_evenness if node == FLAT else self._bound, course.exam, node, size)

    def _bound(self, exam: Exam, node: str, size: int) -> list[Measurement]:
        model, (held_back, test) = self.material.model, exam.crops((size, size))
        steps = landmarks.steps_for(model, node)

        def scores(tiles: Bytes, enlarged: int) -> Floats:
            sheets = isolating.sheets(isolating.resize(tiles, (enlarged, enlarged)))
            return np.concatenate([_best(landmarks.bind(steps, model.parameters, s.picture), s) for s in sheets])

        def information(each: Floats) -> float:
            passed, true = (
                each >= choose_threshold(each, exam.held_back.true, exam.held_back.examples),
                exam.held_back.true,
            )
            return float(at_rates(passed[true].mean(), passed[~true].mean())[1])

        tried = {enlarged: scores(held_back, enlarged) for enlarged in _ENLARGED}
        best = max(tried, key=lambda enlarged: information(tried[enlarged]))
        setting = (
            Setting("figures", node, "alpha", size, "segments")
            if node == self._leaf
            else Setting("figures", node, "beta", size)
        )
        return [exam.measure(setting, [tried[best], scores(test, best)], test)]


def _evenness(exam: Exam, node: str, size: int) -> list[Measurement]:
    """The test of `alpha flat`: how little the gray levels deviate."""
    tiles = exam.crops((size, size))
    scores = [-np.log1p(each.std(axis=(1, 2))) for each in tiles]
    return [exam.measure(Setting("figures", node, "alpha", size, "flat"), scores, tiles[-1])]


def _centres(at: Poses) -> Points:
    return np.asarray(at[:, :2] @ (1, 1j), complex)


def _best(table: FigureTable, sheet: isolating.Sheet) -> Floats:
    """For each tile, the best score of a hypothesis that fills it."""
    centres, widths = _centres(sheet.at), sheet.at[:, WIDTH]
    if LINE in table.values:
        reach = _ON_EDGE * widths[0] / POINT_PATCH
        tiles, rows = landmarks.nearest_lines(centres, table.values[LINE], reach, sheet.picture)
    else:
        tiles, rows = np.nonzero(Landmarks.of(table).fill(centres, widths, not table.is_point))
    best = np.full(len(centres), -np.inf)
    np.maximum.at(best, tiles, table.scores[rows])
    return best


def _primitive(flat: bool, lines: Shapes, picture: Picture, random: np.random.Generator) -> _Marked:
    def near(points: Points, reach: float) -> Mask:
        return np.isin(np.arange(len(points)), landmarks.nearest_lines(points, lines, reach, picture)[0])

    x, y = (np.arange(_CELL / 2, side, _CELL) for side in (picture.width, picture.height))
    cells = (x + 1j * y[:, None]).ravel()
    crossed = near(cells, _CELL / 2)
    if flat:
        places = random.permutation(cells[~near(cells, POINT_PATCH / 2)])[:200]
        return _Marked(Landmarks.round_points(places), lambda at, _: near(at, POINT_PATCH / 3), int((~crossed).sum()))
    middles = lines[np.abs(lines[:, 1] - lines[:, 0]) >= POINT_PATCH].mean(axis=1)
    return _Marked(Landmarks.round_points(middles), lambda at, _: ~near(at, _OFF_EDGE), int(crossed.sum()))
