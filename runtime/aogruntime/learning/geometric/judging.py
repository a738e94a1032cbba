"""Which hypotheses are true: by their own labels, by the objects that they derive, or by their parts."""

import numpy as np
from attrs import frozen

from aogruntime.arrays import Floats, Ints
from aogruntime.features.sampling import Picture
from aogruntime.inference.geometric.competing import one_in_each_place
from aogruntime.inference.geometric.figures import FigureTable
from aogruntime.labels import Annotation
from aogruntime.learning.geometric.views import View
from aogruntime.plan.measures import CENTRE, LINE
from aogruntime.plan.training import Taught
from aogruntime.planar import Points, polygons
from aogruntime.planar.grid import Grid
from aogruntime.planar.sketch import Sketch

TRUE, FALSE, UNSURE = 1, 0, -1
_GOOD_OUTLINE, _POOR_OUTLINE = 0.75, 0.62  # Intersection over union.
_GOOD_POINT, _POOR_POINT = 3.5, 4.5  # Pixels.
_GOOD_SEGMENT, _POOR_SEGMENT = 0.7, 0.4  # The share of it that lies on labelled segments.


@frozen(eq=False)
class Verdicts:
    truth: Ints
    objects: Ints
    """The labelled object that each true row matches, or -1."""
    errors: Points
    """From each true row's centre to its object's."""
    fit: Floats
    """How well it matches: positive, and the more the better."""
    labelled: int = 0
    """How many objects there are."""

    def __getitem__(self, rows: Ints) -> "Verdicts":
        return Verdicts(self.truth[rows], self.objects[rows], self.errors[rows], self.fit[rows], self.labelled)

    @staticmethod
    def of(truth: Ints) -> "Verdicts":
        return Verdicts(truth, np.full(len(truth), -1), np.zeros(len(truth), complex), np.zeros(len(truth)))


def examples_of(taught: Taught, view: View) -> list[Annotation]:
    return [a for a in view.annotations if a.category == taught.label and not a.crowd and a.has(taught.attributes)]


def judge(table: FigureTable, taught: Taught, view: View, picture: Picture) -> Verdicts | None:
    """By the node's own labels, if the view has that category."""
    if taught.label not in view.complete:
        return None
    examples = examples_of(taught, view)
    if LINE in table.values:
        ends = (_points(tuple(each.keypoints.values())) for each in examples)
        shapes = [line for line in ends if len(line) == 2]
    elif table.is_point:
        shapes = [
            _points((a.keypoints[CENTRE],)) if CENTRE in a.keypoints else outline_of(a).mean(keepdims=True)
            for a in examples
        ]
    else:
        shapes = list(map(outline_of, examples))
    verdicts = _compare(table, [view.move(shape, picture) for shape in shapes], picture)
    unsure = np.full(len(table), not view.complete[taught.label])
    centres, wanted = table.read((CENTRE,)), set(map(id, examples))
    for other in view.annotations:
        if other.category == taught.label and id(other) not in wanted:
            x, y, width, height = polygons.bounds(view.move(outline_of(other), picture)[None])[0]
            unsure |= (abs(centres.real - x - width / 2) <= width / 2) & (
                abs(centres.imag - y - height / 2) <= height / 2
            )
    verdicts.truth[unsure & (verdicts.truth == FALSE)] = UNSURE
    return verdicts


def judge_by_bindings(table: FigureTable, bindings: FigureTable, known: Verdicts, picture: Picture) -> Verdicts:
    """For a node without labels: against its true bindings, of which those in one place count once."""
    true = one_in_each_place(bindings[np.flatnonzero(known.truth == TRUE)].best(np.inf))
    shapes = true.values[CENTRE][:, None] if true.is_point else true.outlines()
    return _compare(table, list(shapes), picture)


def _compare(table: FigureTable, shapes: list[Points], picture: Picture) -> Verdicts:
    if LINE in table.values:
        sketch = Sketch(np.array(shapes, complex).reshape(-1, 2), picture.width, picture.height)
        objects, fit, errors = (
            np.full(len(table), -1),
            sketch.support(table.values[LINE]),
            np.zeros(len(table), complex),
        )
        good, poor, power = _GOOD_SEGMENT, _POOR_SEGMENT, 1
    elif table.is_point:
        objects, fit, errors = _nearest(table.values[CENTRE], np.array(shapes, complex).ravel(), picture)
        good, poor, power = -_GOOD_POINT, -_POOR_POINT, 1
    else:
        objects, fit, errors = _most_overlapping(table, shapes)
        good, poor, power = _GOOD_OUTLINE, _POOR_OUTLINE, 6  # Most near misses are a wrong side, not a rough one.
    truth = np.where(fit >= good, TRUE, np.where(fit < poor, FALSE, UNSURE))
    labelled = int((truth == TRUE).sum()) if LINE in table.values else len(shapes)  # Segments do not pair off.
    return Verdicts(
        truth, np.where(truth == TRUE, objects, -1), errors, np.maximum(fit - poor, 1e-3) ** power, labelled
    )


def _points(pairs: tuple[tuple[float, float], ...]) -> Points:
    return np.array([complex(*pair) for pair in pairs], complex)


def outline_of(annotation: Annotation) -> Points:
    return _points(annotation.outline) if annotation.outline else polygons.from_boxes(np.array([annotation.box]))[0]


def _nearest(found: Points, labelled: Points, picture: Picture) -> tuple[Ints, Floats, Points]:
    objects, fit, errors = np.full(len(found), -1), np.full(len(found), -np.inf), np.zeros(len(found), complex)
    grid = Grid(labelled[:, None], picture.width, picture.height)
    rows, near = grid.all_near(found[:, None], np.full(len(found), _POOR_POINT))
    order = np.argsort(-np.abs(labelled[near] - found[rows]), kind="stable")  # The nearest is written last.
    rows, near = rows[order], near[order]
    objects[rows], errors[rows] = near, labelled[near] - found[rows]
    fit[rows] = -np.abs(errors[rows])
    return objects, fit, errors


def _most_overlapping(table: FigureTable, labelled: list[Points]) -> tuple[Ints, Floats, Points]:
    outlines = table.outlines()
    objects, fit, errors = np.full(len(table), -1), np.zeros(len(table)), np.zeros(len(table), complex)
    centres = outlines.mean(axis=1)
    for number, outline in enumerate(labelled):
        rows = np.flatnonzero(np.abs(centres - outline.mean()) < 0.4 * np.abs(outline - outline.mean()).max())
        overlaps = polygons.overlaps(np.tile(outline, (len(rows), 1)), outlines[rows])
        rows, overlaps = rows[overlaps > fit[rows]], overlaps[overlaps > fit[rows]]
        objects[rows], fit[rows], errors[rows] = number, overlaps, outline.mean() - centres[rows]
    return objects, fit, errors


def judge_all(tables: dict[str, FigureTable], own: dict[str, Verdicts]) -> dict[str, Verdicts]:
    """Verdicts for the unlabelled nodes too, as far as the view tells. `tables` has children before parents."""
    verdicts = dict(own)
    best, other = ({node: np.zeros(len(table), bool) for node, table in tables.items()} for _ in range(2))
    derived = set[str]()
    for node, table in reversed(tables.items()):
        if node not in verdicts and node in derived:
            # Every hypothesis that is made of the same things is as true, such as a segment in its other direction.
            true, unsure = (np.isin(table.identity, table.identity[marks[node]]) for marks in (best, other))
            verdicts[node] = Verdicts.of(np.where(true, TRUE, np.where(unsure, UNSURE, FALSE)))
        if node not in verdicts:
            continue
        known, chosen = verdicts[node], _best_derivations(table, verdicts[node])
        for link in table.cases.values():
            if node in own and link.table.node not in verdicts:
                rows = np.flatnonzero(link.rows >= 0)
                verdicts[link.table.node] = known[rows[np.argsort(link.rows[rows])]]
        for link in (table.parts | table.cases).values():
            derived.add(link.table.node)
            best[link.table.node][link.rows[chosen & (link.rows >= 0)]] = True
            other[link.table.node][link.rows[(known.truth != FALSE) & (link.rows >= 0)]] = True
    for node, table in tables.items():
        links = (table.parts | table.cases).values()
        if node not in verdicts and links and all(link.table.node in verdicts for link in links):
            below = np.array([link.pull(verdicts[link.table.node].truth, TRUE) for link in links])
            verdicts[node] = Verdicts.of(np.where((below == FALSE).any(axis=0), FALSE, below.min(axis=0)))
    return verdicts


def _best_derivations(table: FigureTable, verdicts: Verdicts) -> np.ndarray:
    """For each labelled object and each subset of parts, the row that fits it best. Without objects, all true rows."""
    chosen = (verdicts.truth == TRUE) & (verdicts.objects < 0)
    for own in table.variants.values():
        rows = np.flatnonzero(own & (verdicts.objects >= 0))
        rows = rows[np.argsort(-verdicts.fit[rows], kind="stable")]
        chosen[rows[np.unique(verdicts.objects[rows], return_index=True)[1]]] = True
    return chosen
