"""Parse graphs of geometric nodes: choose a derivation, then move random segments until its limits hold."""

import functools

import attrs
import numpy as np

from aogruntime.errors import AogError
from aogruntime.features.sampling import Picture
from aogruntime.graphs import Parse, State
from aogruntime.inference.geometric.assembly import assemble
from aogruntime.inference.geometric.competing import Winners
from aogruntime.inference.geometric.figures import FigureTable
from aogruntime.inference.geometric.inspecting import Candidates
from aogruntime.parameters import Parameters
from aogruntime.plan import Plan
from aogruntime.sampling.derivations import Deriver
from aogruntime.sampling.misfits import Problem
from aogruntime.sampling.room import Room
from aogruntime.sampling.solving import settle
from aogruntime.structure import AndOrGraph

_STARTS = 8
_DERIVATIONS, _ATTEMPTS = 5, 4  # A derivation has several attempts, or cases that are hard to lay out would be rare.


class GeometricSampler:
    def __init__(self, graph: AndOrGraph, plan: Plan, parameters: Parameters, size: tuple[int, int]) -> None:
        self.deriver, self.labels, self.size = Deriver(graph, plan, parameters.scorers), plan.labels, size
        unshifted = {name: attrs.evolve(each, shift=(0.0, 0.0)) for name, each in parameters.conventions.items()}
        self._conventions = Parameters(conventions=unshifted)

    @functools.cached_property
    def _paper(self) -> Picture:
        return Picture(np.zeros(self.size[::-1], np.uint8))

    @np.errstate(invalid="ignore", divide="ignore", over="ignore")
    def sample(self, node: str, room: Room, random: np.random.Generator) -> Parse | None:
        """None if the room is full."""
        for _ in range(_DERIVATIONS):
            problem = Problem(self.deriver.derive(node, random), self._paper, random)
            for left in reversed(range(_ATTEMPTS)):
                for layout in settle(problem.misfits, problem.starts(_STARTS, random)):
                    if left and problem.is_misshapen(layout):  # The limits may allow no better, so the last is taken.
                        break
                    if problem.table(layout) is None:
                        continue
                    if (shift := room.claim(layout.reshape(-1, 2), random)) is None:
                        return None
                    if (table := problem.table(layout, complex(*shift))) is not None:
                        return self._parse(table)
                    room.give_back()  # Support is counted in whole pixels, so a shift may just tip it.
        origin, (width, height) = self.deriver.steps[node].origin, self.size
        raise AogError(f"{origin}: found no `{node}` that meets all its limits in {width} x {height} pixels")

    def _parse(self, table: FigureTable) -> Parse:
        winners = Winners(Candidates(table, np.zeros(1), "beta"), np.zeros(1, int), np.zeros((1, 3)))
        return _as_drawn(assemble(winners, self._conventions, self.labels, 0)[0])


def _as_drawn(parse: Parse) -> Parse:
    parts = {slot: _as_drawn(part) for slot, part in parse.parts.items() if part.state is State.SEEN}
    return attrs.evolve(parse, parts=parts, probability=1.0, evidence=None, found_by=(), calibrated=True)
