"""The table of a geometric node's hypotheses."""

import numpy as np
from attrs import Factory, define, frozen

from aogruntime.arrays import Array, Floats, Ints, Mask
from aogruntime.plan.measures import CENTRE, LINE, OUTLINE, WIDTH
from aogruntime.planar import Shapes, polygons
from aogruntime.scorers import Scorer


@frozen(eq=False)
class Link:
    """For each row of one table, a row of another, or -1."""

    table: "FigureTable"
    rows: Ints

    def pull(self, column: Array, absent: float = np.nan) -> Array:
        if not len(column):
            return np.full((len(self.rows), *column.shape[1:]), absent, column.dtype)
        pulled = column.take(self.rows, axis=0)
        pulled[self.rows < 0] = absent
        return pulled


@define(eq=False)
class FigureTable:
    node: str
    identity: Array
    """A hash of what each row is made of. A segment has the same one in both directions."""
    values: dict[str, Array]
    """`let`s, the outline, and a segment's own line."""
    measures: dict[str, Floats] = Factory(dict)
    """What its learned relations measure."""
    stated: Floats | float = 0.0
    """The log ratio of its stated relations."""
    variants: dict[str, Mask] = Factory(dict)
    """Which rows bind each subset of the parts, or take each case."""
    parts: dict[str, Link] = Factory(dict)
    cases: dict[str, Link] = Factory(dict)
    scores: Floats = Factory(lambda: np.empty(0))
    _read: dict[tuple[str, ...], Array] = Factory(dict)

    def __len__(self) -> int:
        return len(self.identity)

    def __getitem__(self, rows: Ints) -> "FigureTable":
        def some(columns: dict[str, Array]) -> dict[str, Array]:
            return {name: column.take(rows, axis=0) for name, column in columns.items()}

        parts, cases = (
            {n: Link(link.table, link.rows[rows]) for n, link in ls.items()} for ls in (self.parts, self.cases)
        )
        stated = self.stated[rows] if isinstance(self.stated, np.ndarray) else self.stated
        columns = some(self.values), some(self.measures), stated, some(self.variants)
        return FigureTable(self.node, self.identity[rows], *columns, parts, cases, self.scores[rows])

    def score(self, scorer: Scorer) -> "FigureTable":
        scores = np.zeros(len(self)) + self.stated
        for name, link in (self.parts | self.cases).items():
            scores += scorer.weights.get(name, 1.0) * link.pull(link.table.scores, 0.0)
        for name, measure in self.measures.items():
            if name in scorer.curves:
                scores += scorer.curves[name](measure)
        for name, rows in self.variants.items():
            scores += scorer.biases.get(name, 0.0) * rows
        self.scores = scores
        return self

    def best(self, most: float, floor: float | None = None, least: float = 0) -> "FigureTable":
        """In order of falling score. The floor spares the `least` best."""
        if floor is not None:
            most = min(most, max(least, int(np.count_nonzero(self.scores >= floor))))
        return self[np.argsort(-self.scores, kind="stable")[: int(min(most, len(self)))]]

    def read(self, path: tuple[str, ...]) -> Array:
        """The value that is reached through these slots."""
        if path not in self._read:
            if len(path) > 1:
                self._read[path] = self.parts[path[0]].pull(self.parts[path[0]].table.read(path[1:]))
            elif path[0] in self.values:
                return self.values[path[0]]
            else:
                boxes = self.boxes()
                self._read[path] = {CENTRE: (boxes[:, :2] + boxes[:, 2:] / 2) @ (1, 1j), WIDTH: boxes[:, 2].copy()}[
                    path[0]
                ]
        return self._read[path]

    def forget(self) -> None:
        """Free what `read` remembers."""
        self._read.clear()

    @property
    def is_point(self) -> bool:
        """It has a centre and no outline, as a junction does."""
        return CENTRE in self.values and OUTLINE not in self.values

    def outlines(self) -> Shapes:
        return self.values[OUTLINE] if OUTLINE in self.values else polygons.from_boxes(self.boxes())

    def boxes(self) -> Floats:
        """Round the outline, or else round all the parts."""
        return polygons.bounds(self._extent())

    def _extent(self) -> Shapes:
        if own := [self.values[name] for name in (OUTLINE, LINE) if name in self.values]:
            return own[0]
        links = (self.parts | self.cases).values()
        return np.hstack([link.pull(polygons.from_boxes(link.table.boxes())[:, ::2]) for link in links])

    def arms(self) -> Shapes:
        """(n, 2) unit vectors: along its first two segments, by `let` or else by part. They span its own frame."""
        lines = [value for value in self.values.values() if value.shape[1:] == (2,)]
        lines = lines or [self.read((slot, LINE)) for slot, link in self.parts.items() if LINE in link.table.values]
        vectors = [line[:, 1] - line[:, 0] for line in lines[:2]]
        with np.errstate(invalid="ignore", divide="ignore"):
            first, second, *_ = [vector / np.abs(vector) for vector in vectors] + [np.full(len(self), np.nan)] * 2
        first = np.where(np.isfinite(first), first, 1 + 0j)
        return np.column_stack([first, np.where(np.abs((second * first.conj()).imag) > 0.25, second, first * 1j)])


def mixed(numbers: Array) -> Array:
    """A 64-bit hash of each number."""
    numbers = (numbers.astype(np.uint64) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    numbers = (numbers ^ (numbers >> np.uint64(31))) * np.uint64(0xBF58476D1CE4E5B9)
    return numbers ^ (numbers >> np.uint64(29))


def first_of_each(keys: Array) -> Ints:
    """The row at which each key first stands, in the rows' order."""
    return np.sort(np.unique(keys, return_index=True)[1])


def concatenate(node: str, tables: list[FigureTable]) -> FigureTable:
    """One table of several that bind the same tables of parts. What one of them lacks is NaN, or absent, there."""

    def joined(columns: list[dict[str, Array]], absent: float) -> dict[str, Array]:
        models = {name: column for each in columns for name, column in each.items()}
        return {
            name: np.concatenate(
                [
                    each[name] if name in each else np.full((len(table), *model.shape[1:]), absent, model.dtype)
                    for table, each in zip(tables, columns, strict=True)
                ]
            )
            for name, model in models.items()
        }

    if len(tables) == 1:
        return tables[0]
    below = {slot: link.table for table in tables for slot, link in table.parts.items()}
    rows = joined([{slot: link.rows for slot, link in table.parts.items()} for table in tables], -1)
    return FigureTable(
        node,
        np.concatenate([table.identity for table in tables]),
        joined([table.values for table in tables], np.nan),
        joined([table.measures for table in tables], np.nan),
        np.concatenate([np.broadcast_to(table.stated, len(table)) for table in tables]),
        joined([table.variants for table in tables], False),
        {slot: Link(table, rows[slot]) for slot, table in below.items()},
        scores=np.concatenate([table.scores for table in tables]),
    )
