"""Where geometric nodes are in the labelled pictures: by their own labels, or by binding the labelled segments."""

from typing import Any

import numpy as np
from attrs import frozen

from aogruntime.arrays import Floats, Ints, Mask
from aogruntime.evaluation.matching import centre_of
from aogruntime.features.sampling import Picture
from aogruntime.inference.geometric import steps as geometric
from aogruntime.inference.geometric.competing import one_in_each_place
from aogruntime.inference.geometric.figures import FigureTable, mixed
from aogruntime.inference.geometric.joining import Limits
from aogruntime.inference.geometric.measuring import Tracing
from aogruntime.learning.geometric.judging import examples_of, outline_of
from aogruntime.learning.geometric.views import View
from aogruntime.model import Model
from aogruntime.parameters import Parameters
from aogruntime.plan import inference as ops
from aogruntime.plan.measures import CENTRE, LINE
from aogruntime.plan.training import FitBindings, Taught
from aogruntime.planar import Points, Shapes, polygons
from aogruntime.planar.grid import Grid
from aogruntime.planar.segments import distances
from aogruntime.study.replaying import upstream
from aogruntime.workers import SERIAL

POINT_PATCH = 30.0
"""Pixels across the patch round a point, as in the papers."""
_SURROUND = 1.4  # A patch is this much wider than the outline in it.
_SAME_PLACE = 0.15  # Of a patch's width.
_SAME_WIDTH = 1.35


@frozen(eq=False)
class Landmarks:
    """Square patches round figures."""

    centres: Points
    widths: Floats
    angles: Floats

    @staticmethod
    def round_points(points: Points) -> "Landmarks":
        return Landmarks(points, np.full(len(points), POINT_PATCH), np.zeros(len(points)))

    @staticmethod
    def round_outlines(outlines: Shapes) -> "Landmarks":
        """Turned by less than 45 degrees, so that the first side is level or upright."""
        angles = (np.angle(outlines[:, 1] - outlines[:, 0]) + np.pi / 4) % (np.pi / 2) - np.pi / 4
        boxes = polygons.bounds(outlines * np.exp(-1j * angles)[:, None])
        centres = (boxes[:, :2] + boxes[:, 2:] / 2) @ (1, 1j) * np.exp(1j * angles)
        return Landmarks(centres, _SURROUND * boxes[:, 2:].max(axis=1), angles)

    @staticmethod
    def of(table: FigureTable) -> "Landmarks":
        if table.is_point or not len(table):
            return Landmarks.round_points(table.values[CENTRE] if len(table) else np.empty(0, complex))
        return Landmarks.round_outlines(table.outlines())

    def fill(self, centres: Points, widths: Floats, by_width: bool, slack: float = 1.0) -> Mask:
        """(patches, landmarks): whether the landmark is what that patch shows."""
        near = np.abs(centres[:, None] - self.centres) < slack * _SAME_PLACE * widths[:, None]
        return (
            near & (np.abs(np.log(widths[:, None] / self.widths)) < slack * np.log(_SAME_WIDTH)) if by_width else near
        )


def taught_nodes(model: Model) -> dict[str, Taught]:
    return {each.node: each for step in model.plan.training if isinstance(step, FitBindings) for each in step.nodes}


def steps_for(model: Model, node: str) -> list[ops.GeometricStep]:
    """Those that make a node's bindings. All the leaves come first, since `support` reads their segments."""
    steps = model.plan.inference
    out = next(
        s.out for s in steps if isinstance(s, ops.Segments | ops.Flats | ops.Join | ops.Unite) and s.node == node
    )
    needed = {step.out for step in upstream(steps, out)}
    binds = not any(isinstance(step, ops.Segments | ops.Flats) and step.out == out for step in steps)
    return [
        step
        for step in steps
        if isinstance(step, ops.GeometricStep) and (step.out in needed or (binds and isinstance(step, ops.Segments)))
    ]


def bind(
    steps: list[ops.GeometricStep], parameters: Parameters, picture: Picture, lines: Shapes | None = None
) -> FigureTable:
    """The last step's table, with room for a picture that is dense with figures. `lines` stand in for the segments."""
    values: dict[ops.Ref, Any] = {}
    tracing = Tracing(picture)
    for step in steps:
        if isinstance(step, ops.Segments) and lines is not None:
            both_ways, identity = np.vstack([lines, lines[:, ::-1]]), mixed(np.tile(np.arange(len(lines)), 2))
            values[step.out] = FigureTable(step.node, identity, {LINE: both_ways}, scores=np.zeros(len(both_ways)))
            tracing.segments.append(lines)
        else:
            values[step.out] = geometric.run(step, values, tracing, parameters, Limits(3, floors=False), SERIAL)
    return values[steps[-1].out]


def labelled_lines(taught: Taught, view: View) -> Shapes:
    ends = [[complex(*point) for point in each.keypoints.values()] for each in examples_of(taught, view)]
    return np.array([line for line in ends if len(line) == 2 and line[0] != line[1]], complex).reshape(-1, 2)


def labelled_landmarks(taught: Taught, view: View, is_point: bool) -> Landmarks:
    labels = examples_of(taught, view)
    if is_point or not labels:
        return Landmarks.round_points(np.array([complex(*centre_of(each)) for each in labels], complex))
    each = [Landmarks.round_outlines(outline_of(label)[None]) for label in labels]
    return Landmarks(
        *(np.concatenate([getattr(one, name) for one in each]) for name in ("centres", "widths", "angles"))
    )


def derived_landmarks(steps: list[ops.GeometricStep], picture: Picture, lines: Shapes) -> Landmarks:
    """For a node without labels: what the grammar's limits admit among the labelled segments, once in each place."""
    return Landmarks.of(one_in_each_place(bind(steps, Parameters(), picture, lines)))


def nearest_lines(points: Points, lines: Shapes, reach: float, picture: Picture) -> tuple[Ints, Ints]:
    """Pairs of a point and a line that passes within reach of it."""
    rows, near = Grid(lines, picture.width, picture.height).all_near(points[:, None], np.full(len(points), reach))
    close = distances(np.ascontiguousarray(points[rows, None]), lines[near]) <= reach
    return rows[close], near[close]
