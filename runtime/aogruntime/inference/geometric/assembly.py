"""From the winning rows of geometric nodes to parse graphs.

A picture may hold thousands of them, so a field is built for a whole table when it is first asked of any row.
"""

from functools import cached_property
from typing import Any

import attrs
import numpy as np

from aogruntime.arrays import Array, Floats, Ints
from aogruntime.graphs import Evidence, Parse, State
from aogruntime.inference.assembly import probability
from aogruntime.inference.geometric.competing import Winners
from aogruntime.inference.geometric.figures import FigureTable
from aogruntime.parameters import Parameters
from aogruntime.plan.measures import CENTRE, LINE, OUTLINE
from aogruntime.planar import Shapes, polygons
from aogruntime.scorers import Convention

_POINT_BOX = 12.0
_FIELDS = attrs.fields_dict(Parse)


def assemble(winners: Winners, parameters: Parameters, labels: dict[str, str], least_width: float) -> list[Parse]:
    table = winners.candidates.figures
    shift = complex(*parameters.conventions.get(table.node, Convention()).shift)
    style = _Style(parameters.conventions, labels, shift, table.node in parameters.mixes)
    fields = _Fields(style, table, winners.rows, winners)
    return [found for found in fields.parses() if not least_width or found.box[2] >= least_width]


@attrs.frozen
class _Style:
    conventions: dict[str, Convention]
    labels: dict[str, str]
    shift: complex
    calibrated: bool


class _Row(Parse):
    """A parse whose fields are read from its table. A copy of it, changed or not, is a plain one."""

    __slots__ = ("_fields", "_row")
    _fields: "_Fields"
    _row: int

    def __new__(cls, *values: Any, **named: Any) -> Any:
        return Parse(*values, **named)

    def __reduce__(self) -> tuple[Any, ...]:
        return Parse, self._values()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Parse) and self._values() == _Row._values(other)

    def __repr__(self) -> str:
        return repr(Parse(*self._values()))

    _repr_pretty_ = Parse._repr_pretty_  # IPython would stop at the nearer `__repr__`.

    def _values(self: Parse) -> tuple[Any, ...]:
        return tuple(getattr(self, name) for name in _FIELDS)


def _reader(name: str) -> property:
    def read(parse: _Row) -> Any:
        column = getattr(parse._fields, name)
        return column[parse._row] if type(column) is list else column

    return property(read)


for _name in _FIELDS:
    setattr(_Row, _name, _reader(_name))


class _Fields:
    """Each field of `Parse`, as a list with an item for each row, or as one value for all."""

    state, mirrored, context = State.SEEN, False, None

    def __init__(self, style: _Style, table: FigureTable, rows: Ints, winners: Winners | None = None) -> None:
        self.style, self.table, self.winners = style, table[rows], winners
        self.table.values = {n: c + style.shift if c.dtype.kind == "c" else c for n, c in self.table.values.items()}
        self.node, self.label, self.calibrated = table.node, style.labels.get(table.node), style.calibrated
        self.found_by = (winners.candidates.process,) if winners else ()
        self.score = (winners.evidence.sum(axis=1) if winners else self.table.scores).tolist()
        self._outlines: Shapes | None = self.table.values.get(OUTLINE, self.table.values.get(LINE))

    def parses(self) -> list[Parse]:
        found: list[Parse] = [object.__new__(_Row) for _ in self.score]
        for row, parse in enumerate(found):
            object.__setattr__(parse, "_fields", self)
            object.__setattr__(parse, "_row", row)
        return found

    @cached_property
    def _boxes(self) -> Floats:
        if not self.table.is_point:
            return self.table.boxes()
        reach = complex(*(self.style.conventions.get(self.node, Convention()).box or (_POINT_BOX, _POINT_BOX))) / 2
        return polygons.bounds(self.table.values[CENTRE][:, None] + np.array([-reach, reach]))

    @cached_property
    def box(self) -> list[Any]:
        return list(zip(*self._boxes.T.tolist(), strict=True))

    @cached_property
    def angle(self) -> list[float]:
        ways = self.table.arms()[:, 0] if self._outlines is None else self._outlines[:, 1] - self._outlines[:, 0]
        return np.angle(ways, deg=True).tolist()

    @cached_property
    def corners(self) -> list[Any]:
        is_quad = self._outlines is not None and self._outlines.shape[1] == 4
        return self.outline if is_quad and self.outline else _plain(polygons.from_boxes(self._boxes))

    @cached_property
    def outline(self) -> list[Any] | None:
        return None if self._outlines is None else _plain(self._outlines)

    @cached_property
    def probability(self) -> list[float]:
        return list(map(probability, self.score))

    @cached_property
    def evidence(self) -> list[Evidence] | None:
        if not self.winners:
            return None
        return [Evidence(alpha, beta, 0.0, prior) for alpha, beta, prior in self.winners.evidence.tolist()]

    @cached_property
    def values(self) -> list[dict[str, Any]]:
        return self._records([name for name in self.table.values if name not in (OUTLINE, LINE)])

    @cached_property
    def keypoints(self) -> list[dict[str, Any]]:
        return self._records(
            [n for n, column in self.table.values.items() if column.dtype.kind == "c" and column.ndim == 1]
        )

    def _records(self, names: list[str]) -> list[dict[str, Any]]:
        """For each row, those of these values that are defined."""
        records: list[dict[str, Any]] = [{} for _ in self.score]
        for name in names:
            column = self.table.values[name]
            rows = np.flatnonzero(np.isfinite(column if column.ndim == 1 else column.sum(axis=1)))
            for row, value in zip(rows.tolist(), _plain(column[rows]), strict=True):
                records[row][name] = value
        return records

    @cached_property
    def _cases(self) -> "list[tuple[str, list[int], _Fields]]":
        taken = ((name, link, np.flatnonzero(link.rows >= 0)) for name, link in self.table.cases.items())
        return [(name, rows.tolist(), _Fields(self.style, link.table, link.rows[rows])) for name, link, rows in taken]

    @cached_property
    def case(self) -> list[str | None]:
        names: list[str | None] = [None] * len(self.score)
        for name, rows, fields in self._cases:
            for row, below in zip(rows, fields.case, strict=True):
                names[row] = f"{name}.{below}" if below else name
        return names

    @cached_property
    def parts(self) -> list[dict[str, Parse]]:
        found: list[dict[str, Parse]] = [{} for _ in self.score]
        for _, rows, fields in self._cases:
            for row, parts in zip(rows, fields.parts, strict=True):
                found[row] = parts
        for slot, link in self.table.parts.items():
            seen = iter(_Fields(self.style, link.table, link.rows[link.rows >= 0]).parses())
            for row, below in enumerate(link.rows.tolist()):
                found[row][slot] = next(seen) if below >= 0 else self._missing(link.table.node, row)
        return found

    def _missing(self, node: str, row: int) -> Parse:
        """Nothing says where in its parent an absent part should be, so it has the parent's box."""
        box, corners, label = self.box[row], self.corners[row], self.style.labels.get(node)
        return Parse(node, label, State.MISSING, box, 0.0, corners, False, 0.0, 0.5, None, {}, {})


def _plain(column: Array) -> list[Any]:
    """Numbers as they are, points as (x, y), and shapes as tuples of those."""
    if column.dtype.kind != "c":
        return column.tolist()
    if column.ndim == 1:
        return list(zip(column.real.tolist(), column.imag.tolist(), strict=True))
    return list(zip(*map(_plain, column.T), strict=True))
