"""Evaluating measures on many bindings at once."""

import operator
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from aogruntime.arrays import Array, Ints
from aogruntime.features.sampling import Picture
from aogruntime.inference.geometric.figures import FigureTable
from aogruntime.plan.joins import Check
from aogruntime.plan.measures import Call, Constant, Measure, Read
from aogruntime.planar import Shapes, polygons, segments
from aogruntime.planar.sketch import Sketch


class Tracing:
    """One picture, with the segments that have been found in it."""

    def __init__(self, picture: Picture) -> None:
        self.picture = picture
        self.segments: list[Shapes] = []

    @cached_property
    def sketch(self) -> Sketch:
        return Sketch(np.vstack([np.empty((0, 2), complex), *self.segments]), self.picture.width, self.picture.height)


def as_shapes(value: Array) -> Shapes:
    return np.ascontiguousarray(value if value.ndim == 2 else value[:, None])


def _columns(*points: Array) -> Shapes:
    shapes = np.empty((len(points[0]), len(points)), complex)
    for column, values in enumerate(points):
        shapes[:, column] = values
    return shapes


def _otherwise(first: Array, second: Array) -> Array:
    return np.where(np.isnan(first), second, first)


PURE: dict[str, Callable[..., Any]] = {
    "distance": lambda a, b: segments.distances(as_shapes(a), as_shapes(b)),
    "gap": segments.gaps,
    "offset": lambda a, point: segments.in_frames(a, point).imag,
    "along": lambda a, point: segments.in_frames(a, point).real,
    "angle": lambda a, b: np.abs(segments.turns(a, b)),
    "turn": segments.turns,
    "heading": lambda a: np.angle(a[:, 1] - a[:, 0], deg=True),
    "overlap": segments.overlaps,
    "crossing": segments.crossings,
    "line": _columns,
    "ray": lambda point, a, length: segments.rays(point, a, np.full(len(a), length)),
    "middle": lambda p, q: (p + q) / 2,
    "size": lambda outline: np.sqrt(np.abs(polygons.areas(outline))),
    "convexity": polygons.least_turns,
    "abs": np.abs,
    "min": np.minimum,
    "max": np.maximum,
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": np.divide,
    "<": np.less,
    "<=": np.less_equal,
    "start": lambda a: a[:, 0].copy(),
    "end": lambda a: a[:, 1].copy(),
    "centre": lambda a: (a[:, 0] + a[:, 1]) * 0.5,
    "length": segments.lengths,
    "else": _otherwise,
    "outline": _columns,
}
IN_PICTURE: dict[str, Callable[[Tracing, Shapes], Array]] = {
    "support": lambda tracing, shapes: tracing.sketch.support(shapes),
    "coverage": lambda tracing, outline: np.abs(polygons.areas(outline)) / (1e6 * tracing.picture.megapixels),
}


_QUICK = frozenset(("<", "<=", "+", "-", "*", "min", "max", "abs", "start", "end"))  # No dearer than a gather.


class Bindings:
    """Rows that each hold one hypothesis for some slots. What has been measured is remembered, and survives `take`."""

    def __init__(self, tracing: Tracing, tables: dict[str, FigureTable], rows: dict[str, Ints]) -> None:
        self.tracing, self.tables, self.rows = tracing, tables, rows
        self._known: dict[Measure, tuple[Array, Ints | None]] = {}

    def __len__(self) -> int:
        return len(next(iter(self.rows.values())))

    def take(self, chosen: Ints, **more: Ints) -> "Bindings":
        taken = Bindings(self.tracing, self.tables, {slot: rows[chosen] for slot, rows in self.rows.items()} | more)
        # Values are gathered only if they are wanted again. Those measured together share one array of their rows.
        composed = {id(None): chosen}
        for measure, (values, rows) in self._known.items():
            if isinstance(measure, Call) and measure.function not in _QUICK:
                if id(rows) not in composed and rows is not None:
                    composed[id(rows)] = rows[chosen]
                taken._known[measure] = values, composed[id(rows)]
        return taken

    def column(self, measure: Measure) -> Array:
        value = self._evaluate(measure)
        return value if np.ndim(value) else np.full(len(self), value)

    def _evaluate(self, measure: Measure) -> Any:
        if isinstance(measure, Constant):
            return measure.value
        if known := self._known.get(measure):
            if known[1] is None:
                return known[0]
            value = known[0].take(known[1], axis=0)
        elif isinstance(measure, Read):
            value = self.tables[measure.path[0]].read(measure.path[1:]).take(self.rows[measure.path[0]], axis=0)
        else:
            arguments, name = map(self._evaluate, measure.arguments), measure.function
            value = IN_PICTURE[name](self.tracing, *arguments) if name in IN_PICTURE else PURE[name](*arguments)
        if isinstance(value, np.ndarray):
            self._known[measure] = value, None
        return value

    def passing(self, checks: tuple[Check, ...]) -> "Bindings":
        """A comparison with something undefined fails."""
        bindings, passed = self, None
        for check in checks:
            holds = bindings.column(check.condition)
            for read in check.unless_absent:
                holds = holds | np.isnan(as_shapes(bindings.column(read))[:, 0])
            passed = holds if passed is None else passed & holds
            if np.count_nonzero(passed) < 0.6 * len(passed) - 200:  # Gathering pays only if it drops many.
                bindings, passed = bindings.take(np.flatnonzero(passed)), None
        return bindings if passed is None else bindings.take(np.flatnonzero(passed))
