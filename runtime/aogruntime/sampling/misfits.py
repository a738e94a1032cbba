"""How far a layout of a derivation's leaves is from its limits and wishes. The plan's own measures say so."""

import functools
import math
from typing import Any

import numpy as np

from aogruntime.arrays import Floats
from aogruntime.features.sampling import Picture
from aogruntime.inference.geometric.figures import FigureTable, Link
from aogruntime.inference.geometric.measuring import Bindings, Tracing
from aogruntime.kernels import nan_safe_kernel
from aogruntime.plan import inference as ops
from aogruntime.plan.joins import Pattern
from aogruntime.plan.measures import CENTRE, LINE, OUTLINE, Call, Measure, walk
from aogruntime.planar import Shapes, segments
from aogruntime.sampling.derivations import Derivation, checks_of, may_collapse
from aogruntime.sampling.room import BORDER
from aogruntime.sampling.solving import Misfits

_LOST_AT_ENDS = 10.0  # Pixels. Where strokes meet, they are found shorter than they are drawn.
_MISSHAPEN = 0.13  # Of the figure's span.
_SQUARE = np.array([-1 - 1j, 1 - 1j, 1 + 1j, -1 + 1j]) / 2
_POINTS = 4  # On each side.
_CROSSWISE = 12.0  # A line at right angles counts as so many pixels further away.


class Problem:
    """A layout is a row of coordinates: two points for each leaf. A flat square lies halfway between its two."""

    def __init__(self, derivation: Derivation, paper: Picture, random: np.random.Generator) -> None:
        self.derivation, self.paper, self.leaves = derivation, paper, list(derivation.leaves())
        self.is_line = np.array([isinstance(leaf.step, ops.Segments) for leaf in self.leaves])
        self.size = np.array([paper.width, paper.height])
        self.span = min(np.exp(random.uniform(np.log(80), np.log(200))), 0.7 * self.size.min())
        self._wobble = random.normal(size=(64, 2)) @ (1, 1j)

    def starts(self, count: int, random: np.random.Generator) -> Floats:
        points = self.size / 2 + self.span * random.uniform(-0.5, 0.5, (count, 2 * len(self.leaves), 2))
        return points.reshape(count, -1)

    def misfits(self, layouts: Floats, wishful: bool) -> Misfits:
        ends = layouts.view(complex).reshape(len(layouts), -1, 2)
        lines = np.ascontiguousarray(ends[:, self.is_line])
        measured = self._measure(ends, _SoftTracing(self.paper, lines))
        limits = [
            np.subtract(*map(bindings.column, check.condition.arguments))
            for bindings, pattern in measured.joined
            for check in checks_of(pattern)
            if isinstance(check.condition, Call)
        ]
        for k, leaf in enumerate(self.leaves):
            if isinstance(leaf.step, ops.Segments):
                limits.append(leaf.step.min_length + _LOST_AT_ENDS - np.abs(ends[:, k, 1] - ends[:, k, 0]))
            elif isinstance(leaf.step, ops.Flats):
                middle, strokes = ends[:, k].mean(axis=1, keepdims=True), np.ascontiguousarray(lines.swapaxes(0, 1))
                limits += [0.7 * leaf.step.size - segments.distances(middle, stroke) for stroke in strokes]
        half = np.tile(self.size / 2, layouts.shape[1] // 2)
        limits.append(np.abs(layouts - half) - half + BORDER)
        wishes = (bindings.column(measure) - value for bindings, measure, value in measured.wishes if wishful)
        groups = limits, self._shape(measured, lines), wishes
        return Misfits(*(np.column_stack([np.empty((len(ends), 0)), *group]) for group in groups))

    def is_misshapen(self, layout: Floats) -> bool:
        return bool(np.abs(self.misfits(layout[None], False).shape).max(initial=0) > _MISSHAPEN * self.span)

    def _shape(self, measured: "_Measured", lines: Shapes) -> list[Floats]:
        """Limits seldom keep an outline from collapsing, so it aims at a plump polygon, turned as suits it best."""
        if (outline := measured.table.values.get(OUTLINE)) is None or not measured.joined:
            return []
        pattern, count = measured.joined[-1][1], outline.shape[1]
        if not may_collapse(pattern):
            return []
        regular = np.exp(2j * np.pi * (np.arange(count) + 0.5) / count)
        target = regular + 0.15 * self._wobble[0].real * regular.conj() + 0.1 / count * np.resize(self._wobble, count)
        target, centred = (each - each.mean(axis=-1, keepdims=True) for each in (target * self.span / 2, outline))
        turn = np.exp(1j * np.angle(centred @ target.conj()))
        wishes = [np.ascontiguousarray(centred - turn[:, None] * target).view(float)]
        if self.is_line.any() and _reads_support(pattern):  # Then its sides are meant to be drawn.
            wishes.append(_off_lines(outline, lines))
        return wishes

    def _measure(self, ends: Shapes, tracing: Tracing) -> "_Measured":
        return _Measured(self.derivation, dict(zip(self.leaves, ends.swapaxes(0, 1), strict=True)), tracing)

    def table(self, layout: Floats, shift: complex = 0) -> FigureTable | None:
        """The layout as one row of the node's table, if a join would accept it."""
        ends, tracing = layout.view(complex).reshape(1, -1, 2) + shift, Tracing(self.paper)
        tracing.segments.append(ends[0, self.is_line])
        measured = self._measure(ends, tracing)
        for bindings, pattern in measured.joined:
            needed = (bindings.column(measure) for name, measure in pattern.values if name in (OUTLINE, CENTRE))
            if not len(bindings.passing(checks_of(pattern))) or not all(np.isfinite(each).all() for each in needed):
                return None
        return measured.table


@functools.lru_cache(maxsize=64)
def _reads_support(pattern: Pattern) -> bool:
    measures = *(check.condition for check in checks_of(pattern)), *(each.measure for each in pattern.relations)
    return any(isinstance(item, Call) and item.function == "support" for each in measures for item in walk(each))


class _Measured:
    """A derivation's tables, in all of which row i belongs to layout i."""

    def __init__(self, derivation: Derivation, ends: dict[Derivation, Shapes], tracing: Tracing) -> None:
        self.ends, self.tracing = ends, tracing
        self.rows = np.arange(len(next(iter(ends.values()))))
        self.joined: list[tuple[Bindings, Pattern]] = []
        """Children before parents."""
        self.wishes: list[tuple[Bindings, Measure, float]] = []
        self.table = self._table(derivation, present=True)

    def _table(self, derivation: Derivation, present: bool) -> FigureTable:
        step, pattern, links = derivation.step, derivation.pattern, {}
        table = FigureTable(step.node, self.rows, {}, scores=np.zeros(len(self.rows)))
        for name, child in derivation.children.items():
            there = name in derivation.present
            links[name] = Link(self._table(child, present and there), np.where(there, self.rows, -1))
        if isinstance(step, ops.Join) and pattern:
            tables = {slot: link.table for slot, link in links.items()}
            bindings = Bindings(self.tracing, tables, dict.fromkeys(links, self.rows))
            table.parts, table.values = links, {name: bindings.column(measure) for name, measure in pattern.values}
            for name, measure in step.patterns[0].values:  # What needs an absent part is undefined.
                if name not in table.values:
                    table.values[name] = bindings.column(measure) * np.nan
            if present:
                self.joined.append((bindings, pattern))
                self.wishes += [(bindings, *wish) for wish in derivation.wishes.items()]
        elif links:
            (link,) = links.values()
            table.cases, table.values = links, link.table.values
        else:
            ends = np.ascontiguousarray(self.ends.get(derivation, next(iter(self.ends.values()))))
            if isinstance(step, ops.Flats):
                table.values[OUTLINE] = ends.mean(axis=1, keepdims=True) + step.size * _SQUARE
            else:
                table.values[LINE] = ends
        return table


class _SoftTracing(Tracing):
    """Each row has its own segments, and their support falls off smoothly, so that it has a slope to follow."""

    def __init__(self, paper: Picture, lines: Shapes) -> None:
        super().__init__(paper)
        self._lines = lines

    @functools.cached_property
    def sketch(self) -> Any:
        return self

    def support(self, shapes: Shapes) -> Floats:
        apart = _off_lines(shapes, self._lines)
        return (1 / (1 + (apart / 1.5) ** 2)).mean(axis=1)


@nan_safe_kernel
def _off_lines(shapes: Shapes, lines: Shapes) -> Floats:
    """(rows, points): how far points along each side lie from the nearest of the row's lines that runs that way."""
    corners = shapes.shape[1]
    sides = corners if corners > 2 else 1
    apart = np.full((len(shapes), sides * _POINTS), np.inf)
    for row in range(len(shapes)):
        for line in range(lines.shape[1]):
            origin, vector = lines[row, line, 0], lines[row, line, 1] - lines[row, line, 0]
            length = math.sqrt(vector.real**2 + vector.imag**2)
            back = vector.conjugate() * (1 / length)
            for side in range(sides):
                start = (shapes[row, side] - origin) * back
                run = (shapes[row, (side + 1) % corners] - shapes[row, side]) * back
                askew = _CROSSWISE * run.imag**2 / (run.real**2 + run.imag**2)
                for k in range(_POINTS):
                    point = start + run * (0.05 + 0.9 * k / (_POINTS - 1))
                    beyond = point.real - min(max(point.real, 0.0), length)
                    far = math.sqrt(beyond**2 + point.imag**2) + askew
                    apart[row, side * _POINTS + k] = min(apart[row, side * _POINTS + k], far)
    return apart
