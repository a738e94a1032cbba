"""Join and Unite: beta for geometric nodes."""

import functools
import math
from collections.abc import Iterator

import numpy as np
from attrs import frozen

from aogruntime.arrays import Array, Floats, Ints
from aogruntime.errors import AogError
from aogruntime.inference.geometric.figures import FigureTable, Link, concatenate, first_of_each, mixed
from aogruntime.inference.geometric.measuring import Bindings, Tracing, as_shapes
from aogruntime.kernels import kernel
from aogruntime.plan.inference import Join, Unite
from aogruntime.plan.joins import Check, Pattern, Stage
from aogruntime.plan.measures import CENTRE, OUTLINE, Measure, cost
from aogruntime.planar.grid import Grid
from aogruntime.scorers import Scorer

PAIRS_PER_MEGAPIXEL = 1_000_000
"""A pruned join tries at most so many pairs for one subset of parts, beginning with the best anchors."""
ROWS_PER_MEGAPIXEL = 10_000
LEAST_MEGAPIXELS = 0.25  # A smaller picture has the limits of one this size.
_SPARED_PER_MEGAPIXEL = 600
MOST_UNPRUNED_PAIRS = 10_000_000
"""An unpruned join may keep every pair that it tries, so past so many in one step it gives up."""
_FARTHEST = 1e30  # Beyond this an outline counts as undefined. Its area could overflow.
_DEAR = 15
_SHORTLIST = 2  # Times `keep`.
PERFECT_FIT = 1.5  # A stated normal's log ratio at its mean.
_WORST_FIT = -8.0


@frozen
class Limits:
    """How much a pruned plan keeps. Training loosens it while the scores are still poor."""

    widening: int = 1
    floors: bool = True

    def rows(self, tracing: Tracing, per_megapixel: float) -> float:
        return self.widening * per_megapixel * max(tracing.picture.megapixels, LEAST_MEGAPIXELS)

    def cut(self, table: FigureTable, tracing: Tracing, most: float, floor: float | None) -> FigureTable:
        """A floor only saves time, so it spares the best rows: in a plain picture even faint ones get their chance."""
        return table.best(most, floor if self.floors else None, self.rows(tracing, _SPARED_PER_MEGAPIXEL))


def join(step: Join, tables: dict[str, FigureTable], tracing: Tracing, scorer: Scorer, limits: Limits) -> FigureTable:
    joiner = _Joiner(step, tables, tracing, scorer, limits)
    with np.errstate(invalid="ignore", divide="ignore", over="ignore"):
        table = concatenate(step.node, [joiner.run(pattern) for pattern in step.patterns])
    table = limits.cut(table, tracing, math.inf, scorer.floor if step.pruned else None)
    key = table.identity
    for path in step.exports:
        # Symmetric bindings reach the same point by different sums, so it is rounded before they are compared.
        for column in np.nan_to_num(as_shapes(table.read(path)).view(float)).T:
            key = mixed(key + (np.rint(np.clip(column, -1e9, 1e9) * 16)).astype(np.int64).view(np.uint64))
    firsts = first_of_each(key)
    return table[firsts[: int(limits.rows(tracing, ROWS_PER_MEGAPIXEL))] if step.pruned else firsts]


def unite(step: Unite, tables: list[FigureTable], scorer: Scorer) -> FigureTable:
    case_of = np.repeat(np.arange(len(tables)), [len(table) for table in tables])
    rows = np.concatenate([np.arange(len(table)) for table in tables])
    variants = {case.branch.name: case_of == k for k, case in enumerate(step.cases)}
    cases = {name: Link(t, np.where(own, rows, -1)) for (name, own), t in zip(variants.items(), tables, strict=True)}

    def form(column: Array | None) -> object:
        return column is not None and (column.dtype, column.shape[1:])

    shared = [
        name for name, first in tables[0].values.items() if all(form(t.values.get(name)) == form(first) for t in tables)
    ]
    values = {name: np.concatenate([table.values[name] for table in tables]) for name in shared}
    identity = np.concatenate([table.identity for table in tables])
    return FigureTable(step.node, identity, values, variants=variants, cases=cases).score(scorer).best(math.inf)


@functools.lru_cache(maxsize=1024)
def _by_cost(checks: tuple[Check, ...]) -> tuple[tuple[Check, ...], tuple[Check, ...]]:
    dear = tuple(check for check in checks if cost(check.condition) >= _DEAR)
    return tuple(check for check in checks if check not in dear), dear


class _Joiner:
    def __init__(
        self, step: Join, tables: dict[str, FigureTable], tracing: Tracing, scorer: Scorer, limits: Limits
    ) -> None:
        self.step, self.tables, self.tracing, self.scorer, self.limits = step, tables, tracing, scorer, limits
        self.pairs_left: float = MOST_UNPRUNED_PAIRS
        self._eligible: dict[tuple[str, tuple[Check, ...]], Bindings] = {}
        self._grids: dict[tuple[Measure, tuple[Check, ...]], Grid] = {}

    def run(self, pattern: Pattern) -> FigureTable:
        if self.step.pruned:
            self.pairs_left = self.limits.rows(self.tracing, PAIRS_PER_MEGAPIXEL)
        first, *rest = pattern.stages
        chunks = [
            self._pruned(self._figures(pattern, each), first.slot)
            for each in self._extend(self._candidates(first), rest)
        ]
        if not chunks:  # Even an empty table has its columns.
            return self._figures(
                pattern, Bindings(self.tracing, self.tables, {s.slot: np.empty(0, int) for s in pattern.stages})
            )
        return chunks[0] if len(chunks) == 1 else self._pruned(concatenate(self.step.node, chunks), first.slot)

    def _candidates(self, stage: Stage) -> Bindings:
        if (key := (stage.slot, stage.filters)) not in self._eligible:
            every = Bindings(self.tracing, self.tables, {stage.slot: np.arange(len(self.tables[stage.slot]))})
            self._eligible[key] = every.passing(stage.filters)
        return self._eligible[key]

    def _extend(self, bindings: Bindings, stages: list[Stage]) -> Iterator[Bindings]:
        """Depth first and a chunk at a time, so that memory does not grow with the number of pairs."""
        if not stages:
            yield bindings
            return
        stage, near = stages[0], stages[0].near
        assert near
        candidates, identity = self._candidates(stage), self.tables[stage.slot].identity
        if (key := (near.key, stage.filters)) not in self._grids:
            self._grids[key] = Grid(
                as_shapes(candidates.column(near.key)), self.tracing.picture.width, self.tracing.picture.height
            )
        around, radii = as_shapes(bindings.column(near.around)), np.ascontiguousarray(bindings.column(near.radius))
        cheap, dear = _by_cost(stage.checks)
        for old, found in self._grids[key].near(around, radii):
            new = candidates.rows[stage.slot][found]
            distinct = np.ones(len(old), bool)
            for slot, rows in bindings.rows.items():
                distinct &= self.tables[slot].identity[rows][old] != identity[new]
            extended = bindings.take(old[distinct], **{stage.slot: new[distinct]}).passing(cheap)
            if len(stages) == 1 and dear:
                extended = self._promising(extended, next(iter(bindings.rows)))
            extended = extended.passing(dear)
            if len(extended):
                yield from self._extend(extended, stages[1:])
            self.pairs_left -= len(old)
            if self.pairs_left <= 0 and not self.step.pruned:
                raise AogError(f"the naive plan's join of `{self.step.node}` has over {MOST_UNPRUNED_PAIRS:,} pairs")
            if self.pairs_left <= 0:
                return

    def _figures(self, pattern: Pattern, bindings: Bindings) -> FigureTable:
        for name, measure in pattern.values:
            if name in (OUTLINE, CENTRE) and not (defined := np.abs(bindings.column(measure)) < _FARTHEST).all():
                bindings = bindings.take(np.flatnonzero(as_shapes(defined).all(axis=1)))
        stated = np.zeros(len(bindings))
        for relation in pattern.relations:
            if relation.normal:
                misfit = ((bindings.column(relation.measure) - relation.normal[0]) / relation.normal[1]) ** 2 / 2
                stated += np.nan_to_num(np.maximum(PERFECT_FIT - misfit, _WORST_FIT))
        parts = {slot: Link(table, bindings.rows[slot]) for slot, table in self.tables.items() if slot in bindings.rows}
        return FigureTable(
            self.step.node,
            mixed(np.sum([link.table.identity[link.rows] for link in parts.values()], axis=0)),
            {name: bindings.column(measure) for name, measure in pattern.values},
            {each.name: bindings.column(each.measure) for each in pattern.relations if not each.normal},
            stated,
            {pattern.name: np.ones(len(bindings), bool)},
            parts,
        ).score(self.scorer)

    def _pruned(self, table: FigureTable, anchor: str) -> FigureTable:
        if not self.step.pruned:
            return table
        return table[_best_of_each(table.parts[anchor].rows, table.scores, self.step.keep * self.limits.widening)]

    def _promising(self, bindings: Bindings, anchor: str) -> Bindings:
        """Judging by their parts alone, the few for each anchor that are worth the dear measures."""
        if not self.step.pruned or len(bindings) < 200:
            return bindings
        weighed = [self.scorer.weights.get(s, 1.0) * self.tables[s].scores[rows] for s, rows in bindings.rows.items()]
        scores = np.sum(weighed, axis=0)
        return bindings.take(
            _best_of_each(bindings.rows[anchor], scores, _SHORTLIST * self.step.keep * self.limits.widening)
        )


@kernel
def _best_of_each(anchors: Ints, scores: Floats, keep: int) -> Ints:
    """The rows with the `keep` best scores in each run of one anchor."""
    kept, count, first = np.empty(len(anchors), np.int64), 0, 0
    for row in range(len(anchors)):
        if row and anchors[row] != anchors[row - 1]:
            first = count
        if count - first < keep:
            kept[count], count = row, count + 1
            continue
        worst = first
        for k in range(first + 1, count):
            if scores[kept[k]] < scores[kept[worst]]:
                worst = k
        if scores[row] > scores[kept[worst]]:
            kept[worst] = row
    return kept[:count]
