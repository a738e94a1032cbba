"""Which result finds which label, by COCO's rules."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Literal

import numpy as np
from attrs import frozen

from aogruntime import poses
from aogruntime.arrays import Floats, Ints, Mask
from aogruntime.graphs import Parse, Point, rounded
from aogruntime.labels import Annotation
from aogruntime.plan.measures import CENTRE
from aogruntime.planar import polygons

FALSE, IGNORED = -1, -2
Rule = Literal["box", "outline", "centre"]
_ROWS_AT_ONCE = 512
_SEGMENT_WIDTH = 6.0


@frozen(eq=False)
class Pairs:
    """The results and labels of one picture that touch, and how well they fit."""

    results: Ints
    labels: Ints
    fits: Floats
    """Intersection over union, or under the rule `centre` minus the distance. With a crowd, the share inside it."""

    def match(self, count: int, crowd: Mask, least: float) -> Ints:
        """For each of `count` results, best score first: the label that it takes, FALSE, or in a crowd IGNORED."""
        outcome, taken = [FALSE] * count, set[int]()
        order = np.lexsort((-self.labels, -self.fits, crowd[self.labels], self.results))
        order = order[self.fits[order] >= least]
        for result, label in zip(self.results[order].tolist(), self.labels[order].tolist(), strict=True):
            if outcome[result] == FALSE and label not in taken:
                outcome[result] = IGNORED if crowd[label] else label
                taken.add(outcome[result])
        return np.array(outcome, int)


def rule_for(found: Parse) -> Rule:
    return "outline" if found.outline else "centre" if CENTRE in found.values else "box"


def centre_of(item: Parse | Annotation) -> Point:
    x, y, width, height = item.box
    return item.keypoints.get(CENTRE, (x + width / 2, y + height / 2))


def pair_up(results: Sequence[Parse], labels: Sequence[Annotation], crowd: Mask, distance: float) -> Pairs:
    if not results or not labels:
        return Pairs(np.empty(0, int), np.empty(0, int), np.empty(0))
    rule = rule_for(results[0])
    found, true = np.array([rounded(each.box) for each in results]), np.array([each.box for each in labels], float)
    if rule == "centre":
        centres, true_centres = (np.array([centre_of(each) for each in side]) for side in (results, labels))
        found = np.hstack([centres - 0.5, np.ones_like(centres)])
        around = np.hstack([true_centres - distance, np.full_like(true_centres, 2 * distance)])
        true = np.where(crowd[:, None], true, around)
    elif rule == "outline" and len(results[0].outline or ()) == 2:
        found, true = (boxes + np.array([-0.5, -0.5, 1, 1]) * _SEGMENT_WIDTH for boxes in (found, true))
    touching = [
        np.argwhere(poses.shared_area(found[first : first + _ROWS_AT_ONCE, None], true) > 0) + np.array([first, 0])
        for first in range(0, len(found), _ROWS_AT_ONCE)
    ]
    rows, columns = np.vstack(touching).T
    inside = poses.shared_area(found[rows], true[columns]) / poses.areas(found[rows])
    if rule == "centre":
        fits = -np.hypot(*(centres[rows] - true_centres[columns]).T)
        return Pairs(rows, columns, np.where(crowd[columns], 0, fits))
    fits = poses.overlap(found[rows], true[columns])
    if rule == "outline":
        _refit_by_outline(fits, rows, columns, results, labels)
    return Pairs(rows, columns, np.where(crowd[columns], inside, fits))


def _refit_by_outline(
    fits: Floats, rows: Ints, columns: Ints, results: Sequence[Parse], labels: Sequence[Annotation]
) -> None:
    """A label that has only a box is still compared with the result's box."""
    found = [_polygon(each.outline or ()) for each in results]
    is_segment = len(results[0].outline or ()) == 2
    true = [_polygon(tuple(each.keypoints.values()) if is_segment else each.outline or ()) for each in labels]
    by_corners = defaultdict[tuple[int, int], list[int]](list)
    for pair, (row, column) in enumerate(zip(rows.tolist(), columns.tolist(), strict=True)):
        by_corners[len(found[row]), len(true[column])].append(pair)
    for corners, pairs in by_corners.items():
        if min(corners) > 2:
            shapes = np.array([true[k] for k in columns[pairs]]), np.array([found[k] for k in rows[pairs]])
            fits[pairs] = polygons.overlaps(*shapes)


def _polygon(points: Sequence[Point]) -> list[complex]:
    """A segment counts as a strip."""
    corners = [complex(*point) for point in points]
    if len(corners) != 2 or corners[0] == corners[1]:
        return corners
    start, end = corners
    aside = 0.5j * _SEGMENT_WIDTH * (end - start) / abs(end - start)
    return [start - aside, end - aside, end + aside, start + aside]
